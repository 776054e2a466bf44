#include "sim/model/patch.h"

#include <omp.h>
#include <string.h>

#include "sim/model/maps.h"
#include "sim/model/shapes.h"

static void place_line(const ws_builder *builder, int axis, int first, int count, ws_line *line) {
  const ws_axis *whole = &builder->axis[axis];
  line->count = count;
  for (int i = 0; i < count; i++) {
    int sign;
    const int node = ws_fold(whole, first + i, &sign) - whole->pml[0];
    line->node[i] = WS_MIN(WS_MAX(node, 0), builder->size[axis] - 1);
  }
}

void ws_patch_place(const ws_builder *builder, ws_medium_patch *patch, ws_rect area, int halo) {
  place_line(builder, 0, area.x - halo, area.width + 2 * halo, &patch->line[0]);
  place_line(builder, 1, area.y - halo, area.height + 2 * halo, &patch->line[1]);
}

// A shape that sets a property also removes any obstacle under it, so it can cut a slit in one.
static void paint(const ws_builder *builder, const ws_spec_shape *shape, ws_medium_patch *patch) {
  const int cells = ws_patch_cells(patch);
  const bool covers_all = !memchr(patch->covered, 0, (size_t)cells);
  const uint8_t obstacle = (uint8_t)shape->obstacle;
  for (int cell = 0; cell < cells; cell++) {
    patch->obstacle[cell] = patch->covered[cell] ? obstacle : patch->obstacle[cell];
  }
  for (int property = 0; property < WS_PROPERTIES; property++) {
    if (shape->property[property].kind == WS_MAP_ABSENT) continue;
    double *values = covers_all ? patch->property[property] : patch->scratch[0];
    ws_map_fill(builder, &shape->property[property], patch->line, values);
    for (int cell = 0; cell < cells && !covers_all; cell++) {
      if (patch->covered[cell]) patch->property[property][cell] = values[cell];
    }
  }
}

void ws_patch_sample(const ws_builder *builder, ws_medium_patch *patch, bool *shape_is_used) {
  for (int property = 0; property < WS_PROPERTIES; property++) {
    if (!builder->model->has_property[property]) continue;
    ws_spec_map map = builder->spec->medium.property[property];
    if (map.kind == WS_MAP_ABSENT) {
      map = (ws_spec_map){WS_MAP_CONSTANT, .value = ws_properties[property].infinity};
    }
    ws_map_fill(builder, &map, patch->line, patch->property[property]);
  }
  memset(patch->obstacle, WS_OBSTACLE_NONE, (size_t)ws_patch_cells(patch));
  for (int64_t s = 0; s < builder->spec->medium.shape_count; s++) {
    const ws_spec_shape *shape = &builder->spec->medium.shapes[s];
    if (!ws_shape_cover(builder, shape, patch->line, patch->covered)) continue;
    paint(builder, shape, patch);
    if (!shape_is_used) continue;
#pragma omp atomic write
    shape_is_used[s] = true;
  }
}

wavesim_status ws_each_tile(const ws_builder *builder, ws_rect area, ws_tile_visitor *visit,
                            void *context, wavesim_error *error) {
  const int64_t across = ws_divide_up(area.width, WS_TILE_SIDE);
  const int64_t tiles = across * ws_divide_up(area.height, WS_TILE_SIDE);
  const int allowed =
      builder->options.threads > 0 ? builder->options.threads : omp_get_max_threads();
  const int threads = (int)WS_MIN(allowed, 1 + tiles / 16);
  char *patches = malloc((size_t)threads * builder->physics->patch_bytes);
  if (!patches) return WS_OUT_OF_MEMORY(error);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 8)
  for (int64_t index = 0; index < tiles; index++) {
    const int x = (int)(index % across) * WS_TILE_SIDE, y = (int)(index / across) * WS_TILE_SIDE;
    const ws_rect tile = {area.x + x, area.y + y, WS_MIN(WS_TILE_SIDE, area.width - x),
                          WS_MIN(WS_TILE_SIDE, area.height - y)};
    void *patch = patches + (size_t)omp_get_thread_num() * builder->physics->patch_bytes;
    visit(builder, patch, tile, context);
  }
  free(patches);
  return WAVESIM_OK;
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
