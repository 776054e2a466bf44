#include "kernels/engine/setup.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/engine/points.h"

size_t ws_lay_out_fields(const ws_problem *problem, ws_field_layout fields[WS_FIELDS]) {
  int64_t offset = 0;
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_field field = ws_field_of(problem, f);
    if (field.width == 0) {
      const ws_field_layout *primary = &fields[WS_PRIMARY];
      fields[f] = (ws_field_layout){.offset = primary->offset - primary->pitch * primary->size,
                                    .size = primary->size};
      continue;
    }
    const int64_t pitch = ws_round_up(ws_round_up(field.width, 4) + 4, 16);
    offset += ws_round_up((pitch + 4) * field.precision, 256);
    fields[f] = (ws_field_layout){
        .offset = offset,
        .pitch = pitch,
        .width = field.width,
        .height = field.height,
        .own_begin = field.own_first,
        .own_end = field.own_first + field.own_rows,
        .first_index = ws_field_row_index(problem, &field, 0, 0),
        .shot_cells = (int64_t)field.whole_width * field.whole_height,
        .size = (uint8_t)field.precision,
        .region = {(uint8_t)field.region[0], (uint8_t)field.region[1]},
    };
    offset += ws_round_up(fields[f].pitch * field.height * field.precision, 256);
  }
  return (size_t)offset;
}

void ws_lay_out_scalars(const ws_problem *problem, const ws_shape *shape, ws_layout *layout) {
  layout->physics = problem->physics;
  layout->precision = problem->precision;
  layout->radius = problem->radius;
  layout->reach = ws_reach(problem);
  layout->driven = problem->physics->driven;
  layout->pass_steps = shape->steps;
  layout->stencil = ws_stencil_of(problem);
  layout->dt = problem->dt;
  layout->plane_pitch = ws_plane_pitch(problem->axis[0].size);
  layout->plane_numbers = (int64_t)(ws_plane_bytes(problem) / problem->precision);
  layout->shots = ws_shots(problem);
  layout->medium_shots = layout->shots / ws_media(problem);
  layout->transposed = problem->transposed;
  layout->shot_bytes = (int64_t)ws_lay_out_fields(problem, layout->field);
  layout->map_from[0] = problem->maps.first_step - problem->maps.peak_lead;
  layout->map_from[1] = problem->maps.first_step;
  layout->maps_from =
      ws_has_maps(problem) ? WS_MIN(layout->map_from[0], layout->map_from[1]) : INT64_MAX;
  if (problem->maps.lags) layout->maps_from = 1;
  layout->frequency_count = problem->maps.frequency_count;
  memcpy(layout->frequency, problem->maps.frequency, sizeof layout->frequency);
}

static int fold_of(const ws_axis *axis, ws_region region, int position) {
  int sign;
  const int node = ws_fold(axis, position, &sign);
  if (region != WS_REGION_GRID && node != position) return 0;
  return sign * (ws_region_index(axis, region, node) + 1);
}

static bool make_index_map(const ws_axis *axis, ws_region region, ws_tiled_axis *tiled,
                           ws_constants *constants) {
  ws_index_map *map = &tiled->index_map[region];
  int *fold = ws_constants_make(constants, (void *)&map->fold, (size_t)ws_plane_pitch(axis->size),
                                sizeof(int));
  int *readers = ws_constants_make(constants, (void *)&map->readers,
                                   (size_t)ws_region_size(axis, region), sizeof(int));
  if (!fold || !readers) return false;
  for (int position = -WS_MARGIN; position < axis->size + WS_MARGIN; position++) {
    fold[position + WS_MARGIN] = fold_of(axis, region, position);
  }
  for (const ws_span *span = tiled->spans; span < tiled->spans + tiled->shot_spans; span++) {
    const int begin = region == WS_REGION_USER ? span->begin : span->load_begin;
    const int end = region == WS_REGION_USER ? span->end : span->load_end;
    for (int position = begin; position < end; position++) {
      const int to = fold[position + WS_MARGIN];
      if (to != 0) readers[ws_fold_index(to)]++;
    }
  }
  return true;
}

static int farthest_reader(const ws_axis_tiling *tiling, bool periodic) {
  int farthest = 0;
  for (int s = 0; s < tiling->shot_spans; s++) {
    const ws_span *span = &tiling->spans[s];
    for (int i = tiling->first_image[span->begin]; i < tiling->first_image[span->end]; i++) {
      int distance = abs(tiling->images[i].span - s);
      if (periodic) distance = WS_MIN(distance, tiling->shot_spans - distance);
      farthest = WS_MAX(farthest, distance);
    }
  }
  return farthest;
}

static bool make_axis(const ws_axis *axis, int radius, const ws_axis_tiling *tiling,
                      ws_tiled_axis *tiled, ws_constants *constants) {
  *tiled = (ws_tiled_axis){
      .size = axis->size,
      .edge = {axis->edge[0], axis->edge[1]},
      .undamped = {WS_MAX(axis->pml[0] - radius, 0), axis->size - WS_MAX(axis->pml[1] - radius, 0)},
      .span_count = tiling->span_count,
      .shot_spans = tiling->shot_spans,
      .neighbours = farthest_reader(tiling, axis->edge[0] == WS_EDGE_PERIODIC),
  };
  const size_t count = (size_t)tiling->span_count;
  ws_span *spans = ws_constants_make(constants, (void *)&tiled->spans, count, sizeof *spans);
  if (!spans) return false;
  memcpy(spans, tiling->spans, count * sizeof *spans);
  for (ws_region region = 0; region < WS_REGIONS; region++) {
    if (!make_index_map(axis, region, tiled, constants)) return false;
  }
  return true;
}

static bool make_damping(const ws_problem *problem, int a, ws_layout *layout,
                         ws_constants *constants) {
  const int64_t pitch = ws_plane_pitch(problem->axis[a].size), numbers = WS_PML_TERMS * pitch;
  void *table = ws_constants_make(constants, (void *)&layout->axis[a].damping,
                                  (size_t)(ws_media(problem) * numbers), problem->precision);
  if (!table) return false;
  for (int medium = 0; medium < ws_media(problem); medium++) {
    for (int i = 0; i < pitch; i++) {
      const ws_damping damping = ws_damping_at(problem, a, medium, i - WS_MARGIN);
      for (int t = 0; t < WS_PML_TERMS; t++) {
        if (damping.term[t] == 0) continue;
        ws_put(problem->precision, table, medium * numbers + t * pitch + i, damping.term[t]);
      }
    }
  }
  return true;
}

static bool make_losses(const ws_problem *problem, ws_layout *layout, ws_constants *constants) {
  const ws_point_list *walls = &layout->points[WS_WALLS];
  void *loss =
      ws_constants_make(constants, (void *)&layout->loss, (size_t)walls->count, problem->precision);
  if (!loss) return false;
  const int shot_tiles = layout->axis[0].span_count * layout->axis[1].shot_spans;
  for (int s = 0; s < walls->count; s++) {
    const ws_tile_point *point = &walls->points[s];
    const int medium = ws_medium_of(problem, point->tile / shot_tiles);
    ws_put(problem->precision, loss, s,
           problem->walls.loss[medium * problem->walls.nodes.count + point->node]);
  }
  return true;
}

bool ws_lay_out_medium(const ws_problem *problem, const ws_tiling *tiling, ws_layout *layout,
                       ws_constants *constants) {
  for (int i = 0; i < WS_MAX_PLANES; i++) {
    ws_constants_borrow(constants, (void *)&layout->medium.plane[i], problem->medium.plane[i],
                        (size_t)ws_media(problem) * ws_plane_bytes(problem));
  }
  for (int a = 0; a < 2; a++) {
    if (!make_axis(&problem->axis[a], problem->radius, &tiling->axis[a], &layout->axis[a],
                   constants) ||
        !make_damping(problem, a, layout, constants)) {
      return false;
    }
  }
  return ws_list_points(problem, tiling, WS_WALLS, &layout->points[WS_WALLS], constants) &&
         make_losses(problem, layout, constants);
}

// Returns the layout's own copy of the taps.
static ws_tap *copy_taps(const ws_taps *from, ws_taps *to, ws_constants *constants) {
  const size_t count = from->rows > 0 ? (size_t)from->first[from->rows] : 0;
  to->rows = from->rows;
  ws_constants_borrow(constants, (void *)&to->first, from->first,
                      (size_t)(from->rows + 1) * sizeof *from->first);
  ws_tap *taps = ws_constants_make(constants, (void *)&to->taps, count, sizeof *taps);
  if (taps && count > 0) memcpy(taps, from->taps, count * sizeof *taps);
  return taps;
}

static bool copy_sources(const ws_problem *problem, ws_layout *layout, ws_constants *constants) {
  layout->source_count = problem->sources.count;
  ws_constants_borrow(constants, (void *)&layout->wavelets, problem->sources.wavelets,
                      (size_t)problem->sources.count * sizeof(ws_wavelet));
  ws_constants_borrow(constants, (void *)&layout->wavelet_samples, problem->sources.samples,
                      (size_t)problem->sources.sample_count * sizeof(double));
  return copy_taps(&problem->sources.taps, &layout->source_taps, constants) != NULL;
}

static bool copy_receivers(const ws_problem *problem, ws_layout *layout, ws_constants *constants) {
  const ws_point_list *probes = &layout->points[WS_PROBES];
  const ws_taps *from = &problem->receivers.taps;
  layout->sample_every = WS_MAX(problem->receivers.every, 1);
  ws_tap *taps = copy_taps(from, &layout->receiver_taps, constants);
  int *point_of_node = calloc((size_t)probes->count + 1, sizeof(int));
  const bool made = taps && point_of_node;
  if (made && from->rows > 0) {
    for (int s = 0; s < probes->count; s++) point_of_node[probes->points[s].node] = s;
    for (int64_t t = 0; t < from->first[from->rows]; t++) {
      taps[t].index = point_of_node[taps[t].index];
    }
  }
  free(point_of_node);
  return made;
}

bool ws_lay_out_shots(const ws_problem *problem, const ws_tiling *tiling, ws_layout *layout,
                      ws_constants *constants) {
  return ws_list_points(problem, tiling, WS_SOURCES, &layout->points[WS_SOURCES], constants) &&
         ws_list_points(problem, tiling, WS_PROBES, &layout->points[WS_PROBES], constants) &&
         copy_sources(problem, layout, constants) && copy_receivers(problem, layout, constants);
}
