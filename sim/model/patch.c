#include "sim/model/patch.h"

#include <string.h>

#include "sim/model/cache.h"
#include "sim/model/maps.h"
#include "sim/model/shapes.h"

_Static_assert(WS_MAX_SHAPES <= INT16_MAX, "a shape's index fits");

// The node of the user's grid whose medium a position has.
int ws_user_node(const ws_builder *builder, int axis, int position) {
  int sign;
  const int node = ws_fold(&builder->axis[axis], position, &sign) - builder->axis[axis].pml[0];
  return WS_MIN(WS_MAX(node, 0), builder->size[axis] - 1);
}

void ws_patch_place(const ws_builder *builder, ws_medium_patch *patch, ws_rect area, int halo) {
  for (int axis = 0; axis < 2; axis++) {
    ws_line *line = &patch->line[axis];
    patch->first[axis] = (axis == 0 ? area.x : area.y) - halo;
    line->count = (axis == 0 ? area.width : area.height) + 2 * halo;
    for (int i = 0; i < line->count; i++)
      line->node[i] = ws_user_node(builder, axis, patch->first[axis] + i);
  }
}

ws_ray ws_half_of(const ws_builder *builder, int axis, int position, int end) {
  int node = ws_user_node(builder, axis, position), step = end ? 1 : -1;
  if (builder->axis[axis].edge[0] != WS_EDGE_PERIODIC) {
    step = ws_user_node(builder, axis, position + step) - node;
  } else if (node + step < 0) {
    node = builder->size[axis];
  }
  return (ws_ray){node * builder->spacing[axis], 0.5 * step * builder->spacing[axis]};
}

void ws_crop_values(const ws_medium_patch *patch, int halo, void *values, size_t value_bytes) {
  const size_t old_row = patch->line[0].count * value_bytes, margin = halo * value_bytes;
  const size_t row = old_row - 2 * margin;
  for (int j = 0; j < patch->line[1].count - 2 * halo; j++) {
    memmove((char *)values + j * row, (char *)values + (j + halo) * old_row + margin, row);
  }
}

void ws_patch_crop(const ws_builder *builder, ws_medium_patch *patch, int halo) {
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (builder->model->has_property[p])
      ws_crop_values(patch, halo, patch->property[p], sizeof(double));
  }
  ws_crop_values(patch, halo, patch->obstacle, 1);
  const ws_rect area = {patch->first[0], patch->first[1], patch->line[0].count,
                        patch->line[1].count};
  ws_patch_place(builder, patch, area, -halo);
  patch->cut_count = 0;
}

// A shape that sets a property also removes any obstacle under it, so it can cut a slit in one.
static void paint(const ws_builder *builder, int index, ws_medium_patch *patch) {
  const ws_spec_shape *shape = &builder->spec->medium.shapes[index];
  const int cells = ws_patch_cells(patch);
  const bool covers_all = !memchr(patch->covered, 0, (size_t)cells);
  const uint8_t obstacle = (uint8_t)shape->obstacle;
  for (int cell = 0; cell < cells; cell++) {
    patch->obstacle[cell] = patch->covered[cell] ? obstacle : patch->obstacle[cell];
    if (patch->covered[cell]) patch->top_shape[cell] = (int16_t)index;
  }
  for (int property = 0; property < WS_PROPERTIES; property++) {
    if (shape->property[property].kind == WS_MAP_ABSENT) continue;
    double *values = covers_all ? patch->property[property] : patch->scratch[0];
    ws_map_fill(builder, &shape->property[property], patch->line, values);
    for (int cell = 0; cell < cells; cell++) {
      if (!patch->covered[cell]) continue;
      patch->property[property][cell] = values[cell];
      patch->shape_of[property][cell] = (int16_t)index;
    }
  }
}

void ws_patch_sample(const ws_builder *builder, ws_medium_patch *patch, bool *shape_is_used) {
  const int cells = ws_patch_cells(patch);
  for (int property = 0; property < WS_PROPERTIES; property++) {
    if (!builder->model->has_property[property]) continue;
    const ws_spec_map map = ws_map_of(builder, WS_BACKGROUND, property);
    ws_map_fill(builder, &map, patch->line, patch->property[property]);
    for (int cell = 0; cell < cells; cell++) patch->shape_of[property][cell] = WS_BACKGROUND;
  }
  memset(patch->obstacle, WS_OBSTACLE_NONE, (size_t)cells);
  for (int cell = 0; cell < cells; cell++) patch->top_shape[cell] = WS_BACKGROUND;
  patch->cut_count = patch->nearby_count = 0;
  const ws_box window = ws_surroundings(builder, patch->line);
  for (int s = 0; s < builder->spec->medium.shape_count; s++) {
    const ws_outline *outline = &builder->outlines->at[s];
    if (!ws_boxes_overlap(&outline->bounds, &window)) continue;
    patch->nearby[patch->nearby_count++] = (int16_t)s;
    if (!ws_shape_cover(builder, outline, patch->line, patch->covered)) continue;
    paint(builder, s, patch);
    if (!shape_is_used) continue;
#pragma omp atomic write
    shape_is_used[s] = true;
  }
}

ws_medium_patch *ws_patch_allocate(const ws_builder *builder) {
  return ws_cache_take_scratch(builder->options.cache, builder->physics->patch_bytes);
}

void ws_patch_free(const ws_builder *builder, ws_medium_patch *patch) {
  ws_cache_return_scratch(builder->options.cache, patch);
}

wavesim_status ws_each_tile(const ws_builder *builder, ws_rect area, ws_tile_visitor *visit,
                            void *context, wavesim_error *error) {
  const int64_t across = ws_divide_up(area.width, WS_TILE_SIDE);
  const int64_t tiles = across * ws_divide_up(area.height, WS_TILE_SIDE);
  bool is_done = true;
#pragma omp parallel num_threads(ws_threads_for(builder, tiles)) reduction(&& : is_done)
  {
    ws_medium_patch *patch = NULL;
#pragma omp for schedule(dynamic) nowait
    for (int64_t index = 0; index < tiles; index++) {
      const int x = (int)(index % across) * WS_TILE_SIDE, y = (int)(index / across) * WS_TILE_SIDE;
      const ws_rect tile = {area.x + x, area.y + y, WS_MIN(WS_TILE_SIDE, area.width - x),
                            WS_MIN(WS_TILE_SIDE, area.height - y)};
      if (!patch) patch = ws_patch_allocate(builder);
      if (patch) visit(builder, patch, tile, context);
      is_done = is_done && patch;
    }
    ws_patch_free(builder, patch);
  }
  return is_done ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

ws_rect ws_representative_area(const ws_builder *builder, ws_rect area) {
  bool uniform = builder->spec->medium.shape_count == 0;
  for (int property = 0; property < WS_PROPERTIES; property++) {
    const ws_map_kind kind = builder->spec->medium.property[property].kind;
    uniform = uniform && (kind == WS_MAP_ABSENT || kind == WS_MAP_CONSTANT);
  }
  return uniform ? (ws_rect){area.x, area.y, 1, 1} : area;
}

ws_rect ws_own_tiles(const ws_builder *builder, ws_rect area) {
  const int first = builder->slab.own.first - area.y, end = first + builder->slab.own.count;
  const int top = (int)WS_MIN(ws_round_up(WS_MAX(first, 0), WS_TILE_SIDE), area.height);
  const int bottom = (int)WS_MIN(ws_round_up(WS_MAX(end, 0), WS_TILE_SIDE), area.height);
  return (ws_rect){area.x, area.y + top, area.width, bottom - top};
}
