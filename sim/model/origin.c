// Moves the shapes of the builder's spec to grid coordinates. Points are moved by their ws_shift,
// and generated maps as they are filled.
#include "sim/model/stages.h"

// A polygon's corners go to `*corners`, which is advanced.
static ws_spec_shape moved_shape(ws_spec_shape shape, ws_point first_node, ws_point **corners) {
  shape.top -= first_node.y;
  shape.bottom -= first_node.y;
  shape.from = ws_point_difference(shape.from, first_node);
  shape.to = ws_point_difference(shape.to, first_node);
  shape.center = ws_point_difference(shape.center, first_node);
  for (int64_t c = 0; c < shape.points.count; c++) {
    (*corners)[c] = ws_point_difference(shape.points.at[c], first_node);
  }
  shape.points.at = *corners;
  *corners += shape.points.count;
  return shape;
}

// Points `*shapes` at a moved copy, which is one block from malloc and is also put in `*block`.
static wavesim_status move_list(const ws_spec_shape **shapes, int64_t count, ws_point first_node,
                                void **block, wavesim_error *error) {
  if (count == 0) return WAVESIM_OK;
  size_t corner_count = 0;
  for (int64_t s = 0; s < count; s++) corner_count += (size_t)(*shapes)[s].points.count;
  ws_spec_shape *moved = *block =
      malloc((size_t)count * sizeof *moved + corner_count * sizeof(ws_point));
  if (!moved) return WS_OUT_OF_MEMORY(error);
  ws_point *corners = (ws_point *)(moved + count);
  for (int64_t s = 0; s < count; s++) moved[s] = moved_shape((*shapes)[s], first_node, &corners);
  *shapes = moved;
  return WAVESIM_OK;
}

wavesim_status ws_move_shapes(ws_builder *builder, ws_point first_node, wavesim_error *error) {
  ws_spec *spec = &builder->own_spec;
  if (first_node.x == 0.0 && first_node.y == 0.0) return WAVESIM_OK;
  WS_TRY(move_list(&spec->initial.shapes, spec->initial.shape_count, first_node,
                   &builder->moved_initial_shapes, error));
  return move_list(&spec->medium.shapes, spec->medium.shape_count, first_node,
                   &builder->moved_shapes, error);
}
