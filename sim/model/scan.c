#include "sim/model/scan.h"

#include "sim/model/initial_values.h"
#include "sim/model/maps.h"
#include "sim/model/outline.h"
#include "sim/model/subcell.h"
#include "sim/model/unresolved.h"

static const ws_interval empty = {INFINITY, -INFINITY};

// Of some tiles.
typedef struct {
  ws_medium_ranges ranges;
  ws_unresolved unresolved;
  int64_t first_bad;  // (y * nx + x) * WS_PROPERTIES + property; INT64_MAX for none
} scan_result;

typedef struct {
  ws_derived_range *derive;
  scan_result found;
  bool *shape_is_used;
} medium_scan;

static scan_result empty_result(void) {
  scan_result result = {.ranges.derived = empty, .first_bad = INT64_MAX};
  for (int p = 0; p < WS_PROPERTIES; p++) result.ranges.property[p] = empty;
  return result;
}

static void merge(void *value, const void *other, WS_UNUSED size_t bytes) {
  scan_result *all = value;
  const scan_result *found = other;
  for (int p = 0; p < WS_PROPERTIES; p++) {
    ws_widen(&all->ranges.property[p], found->ranges.property[p]);
  }
  for (int kind = 0; kind < WS_OBSTACLE_KINDS; kind++) {
    all->ranges.has_obstacle[kind] |= found->ranges.has_obstacle[kind];
  }
  ws_widen(&all->ranges.derived, found->ranges.derived);
  all->unresolved.has_narrow_gap |= found->unresolved.has_narrow_gap;
  all->unresolved.softest_film =
      WS_MAX(all->unresolved.softest_film, found->unresolved.softest_film);
  all->first_bad = WS_MIN(all->first_bad, found->first_bad);
}

static ws_rect user_grid(const ws_builder *builder) {
  return (ws_rect){builder->axis[0].pml[0], builder->axis[1].pml[0], builder->size[0],
                   builder->size[1]};
}

static ws_node node_at(const ws_builder *builder, int64_t cell) {
  return (ws_node){.x = (int)(cell % builder->size[0]), .y = (int)(cell / builder->size[0])};
}

// Whether this rank's slab owns a node of the user's grid.
static bool owns(const ws_builder *builder, ws_node node) {
  return ws_slab_owns(&builder->slab, builder->axis[1].pml[0] + node.y);
}

static void scan_property(const ws_builder *builder, const ws_medium_patch *patch,
                          ws_property property, scan_result *found) {
  const int width = patch->line[0].count, cells = ws_patch_cells(patch);
  ws_interval range = empty;
  for (int cell = 0; cell < cells; cell++) {
    const double value = patch->property[property][cell];
    if ((value >= range.low && value <= range.high) || patch->obstacle[cell]) continue;
    if (!ws_is_valid(property, value)) {
      const int64_t row = (int64_t)patch->line[1].node[cell / width] * builder->size[0];
      const int64_t bad = (row + patch->line[0].node[cell % width]) * WS_PROPERTIES + property;
      found->first_bad = WS_MIN(found->first_bad, bad);
      return;
    }
    ws_widen(&range, (ws_interval){value, value});
  }
  ws_widen(&found->ranges.property[property], range);
}

static void scan_nodes(const ws_builder *builder, const ws_medium_patch *patch,
                       ws_derived_range *derive, scan_result *found) {
  for (int property = 0; property < WS_PROPERTIES; property++) {
    if (builder->model->has_property[property]) scan_property(builder, patch, property, found);
  }
  if (derive) derive(builder, patch, &found->ranges.derived);
}

// The means of cut cells lie among the values at the nodes, except where a shape has no node.
static void scan_cut_cells(const ws_builder *builder, ws_medium_patch *patch, ws_rect tile,
                           const medium_scan *all, scan_result *found) {
  if (!ws_cuts_cells(builder)) return;
  ws_patch_place(builder, patch, tile, 2);
  if (!ws_find_outlines(builder, patch)) return;
  ws_patch_sample(builder, patch, NULL);
  ws_average_cut_cells(builder, patch, all->shape_is_used);
  found->unresolved = ws_find_unresolved(builder, patch);
  memset(patch->obstacle, WS_OBSTACLE_RIGID, (size_t)ws_patch_cells(patch));
  for (const ws_cut_cell *cut = patch->cut; cut < patch->cut + patch->cut_count; cut++) {
    found->ranges.has_obstacle[WS_OBSTACLE_RIGID] |= cut->has_obstacle[WS_OBSTACLE_RIGID];
    found->ranges.has_obstacle[WS_OBSTACLE_FREE] |= cut->has_obstacle[WS_OBSTACLE_FREE];
    if (cut->has_thin_piece) patch->obstacle[cut->cell] = (uint8_t)cut->obstacle;
  }
  scan_nodes(builder, patch, all->derive, found);
}

static void scan_tile(const ws_builder *builder, ws_medium_patch *patch, ws_rect tile,
                      void *context) {
  medium_scan *all = context;
  scan_result found = empty_result();
  ws_patch_place(builder, patch, tile, 0);
  ws_patch_sample(builder, patch, all->shape_is_used);
  const int cells = ws_patch_cells(patch);
  for (int kind = 0; kind < WS_OBSTACLE_KINDS; kind++) {
    found.ranges.has_obstacle[kind] = memchr(patch->obstacle, kind, (size_t)cells) != NULL;
  }
  scan_nodes(builder, patch, all->derive, &found);
  scan_result in_cuts = empty_result();
  scan_cut_cells(builder, patch, tile, all, &in_cuts);
  in_cuts.first_bad = INT64_MAX;  // a bad mean comes from a bad node, which its own tile reports
  in_cuts.ranges.derived.low = INFINITY;  // a sliver of a shape must not stretch the range down
  merge(&found, &in_cuts, sizeof found);
#pragma omp critical(ws_scan)
  merge(&all->found, &found, sizeof found);
}

static wavesim_status reject_value(const ws_builder *builder, const ws_spec_map *map,
                                   ws_origin group, const char *member, ws_node node,
                                   const char *wanted, wavesim_error *error) {
  const ws_line line[2] = {{1, {node.x}}, {1, {node.y}}};
  double value;
  ws_map_fill(builder, map, line, &value);
  const char *path = map->kind == WS_MAP_ARRAY ? builder->spec->arrays[map->array].path : NULL;
  const ws_point at = ws_user_point(
      builder, (ws_point){node.x * builder->spacing[0], node.y * builder->spacing[1]});
  return WS_REJECT(
      error, group, member,
      "%s%sthe value at node (%d, %d), x = %.10g m, y = %.10g m, is %g%s; it must be %s",
      path ? path : "", path ? ": " : "", node.x, node.y, at.x, at.y, value,
      path && isnan(value) ? " (or the file marks it as missing or invalid)" : "", wanted);
}

// Cites the last shape that sets the bad value, or else the medium. Only the rank that owns the
// node fails.
static wavesim_status reject_medium(const ws_builder *builder, int64_t bad, wavesim_error *error) {
  const ws_property property = (ws_property)(bad % WS_PROPERTIES);
  const ws_node node = node_at(builder, bad / WS_PROPERTIES);
  if (!owns(builder, node)) return WAVESIM_OK;
  ws_medium_patch *patch = malloc(sizeof *patch);
  if (!patch) return WS_OUT_OF_MEMORY(error);
  patch->line[0] = (ws_line){1, {node.x}};
  patch->line[1] = (ws_line){1, {node.y}};
  ws_patch_sample(builder, patch, NULL);
  const int shape = patch->shape_of[property][0];
  free(patch);
  const ws_spec_map map = ws_map_of(builder, shape, property);
  const ws_origin group = shape == WS_BACKGROUND ? builder->spec->medium.origin
                                                 : builder->spec->medium.shapes[shape].origin;
  const char *wanted =
      ws_properties[property].may_be_zero ? "finite and not negative" : "finite and positive";
  return reject_value(builder, &map, group, ws_properties[property].name, node, wanted, error);
}

static void warn_of_unused_shapes(ws_builder *builder, const bool *shape_is_used) {
  int64_t first = 0, count = 0;
  for (int64_t s = builder->spec->medium.shape_count - 1; s >= 0; s--) {
    if (shape_is_used[s]) continue;
    first = s;
    count++;
  }
  if (count == 0) return;
  WS_WARN(
      builder, builder->spec->medium.shapes[first].origin, NULL,
      "covers no node, so it has no effect; is it outside the grid, or %s? Shapes like this: %lld",
      builder->spec->medium.subcell ? "smaller than an eighth of a cell" : "thinner than a cell",
      (long long)count);
}

static wavesim_status scan_tiles(ws_builder *builder, medium_scan *all, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  ws_ranks *ranks = &builder->ranks;
  scan_result *found = &all->found;
  const ws_rect area = ws_own_tiles(builder, ws_representative_area(builder, user_grid(builder)));
  WS_TRY(ws_each_tile(builder, area, scan_tile, all, error));
  WS_TRY(ws_ranks_reduce(ranks, found, sizeof *found, merge, error));
  if (found->first_bad != INT64_MAX) {
    return ws_ranks_agree(ranks, reject_medium(builder, found->first_bad, error), error);
  }
  ws_interval *derived = &found->ranges.derived;
  if (isfinite(derived->high)) derived->low = WS_MIN(derived->low, derived->high);
  const bool *has = found->ranges.has_obstacle;
  if (!has[WS_OBSTACLE_NONE]) {
    return WS_REJECT(error, spec->medium.origin, "shapes", "obstacles cover the whole grid");
  }
  builder->model->has_obstacles = has[WS_OBSTACLE_RIGID] || has[WS_OBSTACLE_FREE];
  builder->has_free_obstacles = has[WS_OBSTACLE_FREE];
  builder->unresolved = found->unresolved;
  const size_t bytes = (size_t)spec->medium.shape_count * sizeof(bool);
  WS_TRY(ws_ranks_reduce(ranks, all->shape_is_used, bytes, ws_reduce_or, error));
  for (int64_t s = 0; s < spec->medium.shape_count; s++) {
    builder->has_absorbing_obstacles |=
        all->shape_is_used[s] && builder->outlines->at[s].admittance > 0.0;
  }
  warn_of_unused_shapes(builder, all->shape_is_used);
  return WAVESIM_OK;
}

wavesim_status ws_scan_medium(ws_builder *builder, ws_derived_range *derive,
                              ws_medium_ranges *ranges, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  WS_TRY(ws_index_outlines(builder, spec->medium.shapes, (size_t)spec->medium.shape_count,
                           spec->medium.subcell, &builder->outlines, error));
  medium_scan all = {derive, empty_result(),
                     calloc((size_t)spec->medium.shape_count + 1, sizeof(bool))};
  if (!all.shape_is_used) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status = scan_tiles(builder, &all, error);
  free(all.shape_is_used);
  *ranges = all.found.ranges;
  return status;
}

typedef struct {
  double squares, slopes, peak;
  int64_t first_bad;  // 1 + y * nx + x; 0 for none
} field_sums;

// Each tile has sums of its own, so that their total depends on neither threads nor ranks.
static void sum_initial_tile(const ws_builder *builder, ws_medium_patch *patch, ws_rect tile,
                             void *context) {
  const int width = tile.width + 2;
  const double *p = patch->scratch[0];
  ws_patch_place(builder, patch, tile, 1);
  ws_sample_initial(builder, patch);
  field_sums sums = {0};
  for (int j = 1; j <= tile.height; j++) {
    for (int i = 1, cell = j * width + 1; i <= tile.width; i++, cell++) {
      const double across = (p[cell + 1] - p[cell]) / builder->spacing[0];
      const double down = (p[cell + width] - p[cell]) / builder->spacing[1];
      sums.squares += p[cell] * p[cell];
      sums.slopes += across * across + down * down;
      sums.peak = WS_MAX(sums.peak, fabs(p[cell]));
      if (isfinite(p[cell]) || sums.first_bad) continue;
      sums.first_bad =
          1 + (int64_t)patch->line[1].node[j] * builder->size[0] + patch->line[0].node[i];
    }
  }
  const int64_t row = patch->line[1].node[1] / WS_TILE_SIDE;
  const int64_t column = patch->line[0].node[1] / WS_TILE_SIDE;
  ((field_sums *)context)[row * ws_divide_up(builder->size[0], WS_TILE_SIDE) + column] = sums;
}

// Cites the value of a map that has spoilt a node. Only the rank that owns the node fails.
static wavesim_status reject_initial(const ws_builder *builder, ws_node node,
                                     wavesim_error *error) {
  if (!owns(builder, node)) return WAVESIM_OK;
  const ws_bad_pressure bad = ws_find_bad_pressure(builder, node);
  if (bad.map)
    return reject_value(builder, bad.map, bad.group, "pressure", bad.node, "finite", error);
  return ws_check_magnitude(builder, INFINITY, builder->spec->initial.origin, NULL, error);
}

wavesim_status ws_scan_initial(ws_builder *builder, wavesim_error *error) {
  if (!builder->model->has_initial_field) return WAVESIM_OK;
  const int64_t tiles =
      ws_divide_up(builder->size[0], WS_TILE_SIDE) * ws_divide_up(builder->size[1], WS_TILE_SIDE);
  field_sums *sums = calloc((size_t)tiles, sizeof *sums), all = {0};
  if (!sums) return WS_OUT_OF_MEMORY(error);
  wavesim_status status = ws_each_tile(builder, ws_own_tiles(builder, user_grid(builder)),
                                       sum_initial_tile, sums, error);
  if (status == WAVESIM_OK) {
    status = ws_ranks_reduce(&builder->ranks, sums, tiles * sizeof *sums, ws_reduce_or, error);
  }
  for (int64_t tile = 0; tile < tiles && !all.first_bad; tile++) {
    all = (field_sums){all.squares + sums[tile].squares, all.slopes + sums[tile].slopes,
                       WS_MAX(all.peak, sums[tile].peak), sums[tile].first_bad};
  }
  free(sums);
  WS_TRY(status);
  const ws_origin initial = builder->spec->initial.origin;
  if (all.first_bad) {
    status = reject_initial(builder, node_at(builder, all.first_bad - 1), error);
    return ws_ranks_agree(&builder->ranks, status, error);
  }
  const char *member = builder->spec->initial.shape_count > 0 ? "shapes" : "pressure";
  WS_TRY(ws_check_magnitude(builder, all.peak, initial, member, error));
  builder->initial_wavenumber = all.squares > 0.0 ? sqrt(all.slopes / all.squares) : 0.0;
  return WAVESIM_OK;
}
