#include "sim/model/initial_values.h"

#include "sim/model/outline.h"
#include "sim/model/smoothing.h"

typedef struct {
  ws_lattice nodes;
  ws_initial_visitor *visit;
  void *context;
  bool is_out_of_memory;
} tile_walk;

static bool evaluate(const ws_builder *builder, ws_lattice nodes, ws_medium_patch *patch,
                     double *values) {
  if (!ws_initial_is_plain(builder))
    return ws_paint_initial_among_obstacles(builder, nodes, patch, values);
  ws_line *line = patch->line;
  line[0].count = nodes.width;
  line[1].count = nodes.height;
  for (int i = 0; i < nodes.width; i++)
    line[0].node[i] =
        ws_user_node(builder, 0, builder->axis[0].pml[0] + nodes.x + i * nodes.stride);
  for (int j = 0; j < nodes.height; j++)
    line[1].node[j] =
        ws_user_node(builder, 1, builder->axis[1].pml[0] + nodes.y + j * nodes.stride);
  ws_map_fill(builder, &builder->spec->initial.pressure, line, values);
  return true;
}

static void visit_tile(const ws_builder *builder, ws_medium_patch *patch, ws_rect tile,
                       void *context) {
  tile_walk *walk = context;
  const int stride = walk->nodes.stride;
  const ws_lattice nodes = {walk->nodes.x + tile.x * stride, walk->nodes.y + tile.y * stride,
                            tile.width, tile.height, stride};
  if (evaluate(builder, nodes, patch, patch->scratch[1])) {
    walk->visit(builder, nodes, patch->scratch[1], walk->context);
    return;
  }
#pragma omp atomic write
  walk->is_out_of_memory = true;
}

wavesim_status ws_each_initial_tile(const ws_builder *builder, ws_lattice nodes,
                                    ws_initial_visitor *visit, void *context,
                                    wavesim_error *error) {
  tile_walk walk = {nodes, visit, context, false};
  WS_TRY(
      ws_each_tile(builder, (ws_rect){0, 0, nodes.width, nodes.height}, visit_tile, &walk, error));
  return walk.is_out_of_memory ? WS_OUT_OF_MEMORY(error) : WAVESIM_OK;
}

void ws_sample_initial(const ws_builder *builder, ws_medium_patch *patch) {
  if (ws_initial_is_plain(builder)) {
    ws_map_fill(builder, &builder->spec->initial.pressure, patch->line, patch->scratch[0]);
    return;
  }
  const ws_lattice nodes = {patch->first[0] - builder->axis[0].pml[0],
                            patch->first[1] - builder->axis[1].pml[0], patch->line[0].count,
                            patch->line[1].count, 1};
  ws_paint_initial(builder, nodes, patch->scratch[0]);
}

ws_bad_pressure ws_find_bad_pressure(const ws_builder *builder, ws_node node) {
  const ws_spec *spec = builder->spec;
  if (ws_initial_is_plain(builder))
    return (ws_bad_pressure){&spec->initial.pressure, spec->initial.origin, node};
  double value;
  return ws_paint_initial(builder, (ws_lattice){node.x, node.y, 1, 1, 1}, &value);
}

static void warn_of_shapes_outside(ws_builder *builder) {
  ws_box grid;
  for (int a = 0; a < 2; a++) {
    const ws_interval cells = ws_drawing_extent(builder, a);
    grid.along[a] =
        (ws_interval){cells.low * builder->spacing[a], cells.high * builder->spacing[a]};
  }
  int64_t first = 0, count = 0;
  for (int64_t s = builder->spec->initial.shape_count - 1; s >= 0; s--) {
    if (ws_boxes_overlap(&builder->initial_outlines->at[s].bounds, &grid)) continue;
    first = s;
    count++;
  }
  if (count == 0) return;
  WS_WARN(builder, builder->spec->initial.shapes[first].origin, NULL,
          "has no effect: it lies outside the grid, which %s. Shapes like this: %lld",
          ws_grid_extent(builder).text, (long long)count);
}

wavesim_status ws_prepare_initial_values(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  if (!builder->model->has_initial_field) return WAVESIM_OK;
  builder->model->smoothing = (ws_point){ws_smoothing_width(spec, 0), ws_smoothing_width(spec, 1)};
  for (int a = 0; a < 2; a++) {
    const double cells = ws_coordinate(builder->model->smoothing, a) / builder->spacing[a];
    if (cells <= WS_WIDEST_SMOOTHING + WS_SNAP) continue;
    return WS_REJECT(error, spec->initial.smoothing.origin, NULL,
                     "is a width in metres, and spans %.4g cells along %c; the limit is %d", cells,
                     "xy"[a], WS_WIDEST_SMOOTHING);
  }
  WS_TRY(ws_index_outlines(builder, spec->initial.shapes, (size_t)spec->initial.shape_count, true,
                           &builder->initial_outlines, error));
  warn_of_shapes_outside(builder);
  return WAVESIM_OK;
}
