// Sweeps tiles: the order of rows and steps, the probes, and the prefetching.
#include <limits.h>
#include <omp.h>

#include "kernels/bits.h"
#include "kernels/cpu/maps.h"
#include "kernels/cpu/transfer.h"
#include "kernels/host/float_mode.h"

enum { LINE_REALS = WS_CACHE_LINE / sizeof(real) };

// The progress of one step of a pass down the tile.
typedef struct {
  int64_t step;                  // that it starts from
  ws_index_range rows, columns;  // all that later steps need of it
  int point[WS_POINT_KINDS];     // the first point below the rows that it has advanced
  int point_row;                 // the least y of those points, or 0 before the first block
  const real *forces;            // its rows of the window's tables, or NULL where it has none
  real *responses, *probes;
} stage;

typedef struct {
  ws_tile tile;
  ws_cpu_step *step;
  real *ring;
  ws_index_range user[2];             // the nodes between the PMLs
  const real *planes[WS_MAX_PLANES];  // of the medium
  int plane_count;

  int steps;
  stage stage[WS_MAX_HALO];
  int point_end[WS_POINT_KINDS];
  bool has_maps;
  ws_index_range mapped[2];  // the columns and rows of the user's nodes that the tile owns

  uint64_t tile_steps, probe_seal;
} worker;

static void lay_out_ring(worker *self) {
  ws_tile *tile = &self->tile;
  const ws_span *span = tile->span;
  // Spare room between two planes absorbs the reads that run past their ends, or continues the
  // strips. With an odd number of lines, the rows of a block fall in different
  // sets of the cache.
  const int spare = WS_IS_IN_STRIPS(tile) ? tile->layout->radius * LANES : LINE_REALS;
  const int lines = (int)ws_divide_up(span[0].load_end - span[0].load_begin + spare, LINE_REALS);
  const int pitch = (lines | 1) * LINE_REALS;
  int next = LINE_REALS;
  for (int f = 0; f < WS_EVOLVED_FIELDS; f++) {
    const ws_field_info *info = &tile->layout->physics->field[f];
    const bool used = tile->layout->field[f].width > 0 &&
                      (info->region[0] != WS_REGION_PML || span[0].has_pml) &&
                      (info->region[1] != WS_REGION_PML || span[1].has_pml);
    const bool twice = ws_has_stencil(info, tile->layout->transposed);
    tile->plane[f][0] = used ? next : 0;
    tile->plane[f][1] = used ? next + twice * pitch : 0;
    next += used * (1 + twice) * pitch;
  }
  for (int m = 0; WS_IS_IN_STRIPS(tile) && m < WS_MAX_PLANES; m++) {
    tile->medium_plane[m] = tile->layout->medium.plane[m] ? next : 0;
    next += tile->medium_plane[m] ? pitch : 0;
  }
  for (int j = 0, at = 0; j < span[1].load_end - span[1].load_begin; j++) {
    tile->row[j] = self->ring + (int64_t)at * (next - LINE_REALS);
    at = at + 1 == tile->sweep->ring_rows ? 0 : at + 1;
  }
}

static ws_index_range shifted(ws_index_range range, int by) {
  return (ws_index_range){range.begin + by, range.end + by};
}

// The positions within `distance` of the tile's own, but for those that need no steps.
static ws_index_range cone(const ws_tile *tile, int a, int distance) {
  const ws_layout *layout = tile->layout;
  const ws_edge *edge = layout->axis[a].edge;
  const ws_span *span = &tile->span[a];
  ws_index_range range = {span->begin - distance, span->end + distance};
  if (ws_steps_stop_at(edge[0], &tile->sweep->profile)) range.begin = WS_MAX(range.begin, 0);
  if (ws_steps_stop_at(edge[1], &tile->sweep->profile)) {
    range.end = WS_MIN(range.end, layout->axis[a].size);
  }
  return shifted(range, -span->load_begin);
}

static int vector_below(int column) {
  return column & -LANES;
}

static int vector_above(int column) {
  return vector_below(column + LANES - 1);
}

static ws_index_range whole_vectors(ws_index_range columns) {
  return (ws_index_range){vector_below(columns.begin), vector_above(columns.end)};
}

// Sets the columns that the first step advances, and their order in the ring. Short rows or a
// short pass would not repay transposing them.
static void plan_columns(worker *self) {
  enum { SHORTEST_STRIP = 16, LEAST_HALO = 8 };
  ws_tile *tile = &self->tile;
  const int reach = tile->layout->reach;
  tile->strip = 0;
  tile->stepped[0] = whole_vectors(cone(tile, 0, (self->steps - 1) * reach));
  if (!WS_MAKES_STRIPS || !tile->sweep->profile.steps_strips) return;
  if (self->has_maps || tile->span[0].has_pml || tile->span[1].has_pml) return;
  const ws_index_range read = whole_vectors(cone(tile, 0, self->steps * reach));
  const int strip = (read.end - read.begin) / LANES;
  if (strip < SHORTEST_STRIP || self->steps * reach < LEAST_HALO) return;
  tile->strip = strip;
  tile->stepped[0] = read;
}

// A flip in the table of first points must not send a step outside the list.
static int first_point(const ws_point_list *list, int tile) {
  return WS_MAX(0, WS_MIN(list->first[tile], list->count));
}

static void plan_stage(worker *self, int index, int s, int64_t step) {
  const ws_tile *tile = &self->tile;
  const ws_layout *layout = tile->layout;
  const int distance = (self->steps - 1 - s) * layout->reach;
  stage *now = &self->stage[s];
  *now = (stage){
      .step = step,
      .rows = cone(tile, 1, distance),
      .columns = WS_IS_IN_STRIPS(tile) ? tile->stepped[0] : whole_vectors(cone(tile, 0, distance)),
  };
  for (int kind = 0; kind < WS_POINT_KINDS; kind++) {
    now->point[kind] = first_point(&layout->points[kind], index);
  }
  if (step >= layout->active_step && step < layout->active_step + layout->active_steps) {
    const int64_t row = (step - layout->active_step) * layout->points[WS_SOURCES].count;
    now->forces = (const real *)layout->forces + row;
    now->responses = (real *)layout->responses + row;
  }
  if ((step + 1) % layout->sample_every == 0) {
    const int64_t sample = (step + 1) / layout->sample_every - layout->first_sample;
    now->probes = (real *)layout->probes + sample * layout->points[WS_PROBES].count;
  }
}

static void find_coefficients(ws_tile *tile) {
  const ws_layout *layout = tile->layout;
  const ws_span *span = tile->span;
  tile->plane_origin = ws_plane_start(layout, span[1].shot) +
                       ws_plane_index(layout->plane_pitch, span[0].load_begin, span[1].load_begin);
  for (int a = 0; a < 2; a++) {
    tile->damping[a] = (const real *)layout->axis[a].damping +
                       ws_damping_start(layout, a, span[1].shot) + WS_MARGIN + span[a].load_begin;
  }
}

static void plan_tile(worker *self, const ws_passes *passes, int64_t k, int part_index,
                      int64_t first_step) {
  ws_tile *tile = &self->tile;
  const ws_layout *layout = tile->layout;
  const ws_tiled_axis *x = &layout->axis[0];
  const int index = ws_part_tile(layout, passes->part, part_index);
  tile->span[0] = x->spans[index % x->span_count];
  tile->span[1] = layout->axis[1].spans[index / x->span_count];
  tile->from = ws_pass_input(passes, k) + tile->span[1].shot * layout->shot_bytes;
  tile->to = passes->to[k & 1] + tile->span[1].shot * layout->shot_bytes;
  for (int kind = 0; kind < WS_POINT_KINDS; kind++) {
    self->point_end[kind] = first_point(&layout->points[kind], index + 1);
  }
  for (int a = 0; a < 2; a++) {
    const ws_index_range user = shifted(self->user[a], -tile->span[a].load_begin);
    const ws_edge *edge = layout->axis[a].edge;
    const bool has_pml = tile->span[a].has_pml;
    self->mapped[a] = ws_overlap(cone(tile, a, 0), user);
    tile->outside_pml[a] =
        (ws_index_range){has_pml && edge[0] == WS_EDGE_VOID ? user.begin : 0,
                         has_pml && edge[1] == WS_EDGE_VOID ? user.end : INT_MAX};
  }
  tile->outside_pml[0] = (ws_index_range){vector_above(tile->outside_pml[0].begin),
                                          vector_below(tile->outside_pml[0].end)};
  self->has_maps = layout->maps_from != INT64_MAX && self->mapped[0].begin < self->mapped[0].end;

  find_coefficients(tile);
  plan_columns(self);
  lay_out_ring(self);
  ws_find_runs(tile);
  for (int s = 0; s < self->steps; s++) plan_stage(self, index, s, first_step + s);
  tile->stepped[1] = self->stage[0].rows;
}

// The points of one kind on `rows`. A stage must ask for its rows in order.
static ws_index_range points_on(const worker *self, stage *now, ws_point_kind kind,
                                ws_index_range rows) {
  const ws_tile_point *points = self->tile.layout->points[kind].points;
  int *next = &now->point[kind];
  while (*next < self->point_end[kind] && points[*next].y < rows.begin) ++*next;
  const int first = *next;
  while (*next < self->point_end[kind] && points[*next].y < rows.end) ++*next;
  return (ws_index_range){first, *next};
}

static void read_probes(worker *self, int s, ws_index_range probes) {
  const stage *now = &self->stage[s];
  for (int n = probes.begin; n < probes.end; n++) {
    const ws_tile_point *point = &self->tile.layout->points[WS_PROBES].points[n];
    const real value =
        ws_canonical(ws_spread(*ws_ring_cell(&self->tile, WS_PRIMARY, s + 1, point)))[0];
    now->probes[n] = value;
    self->probe_seal += ws_seal(ws_bits(value));
  }
}

static int first_point_row(const worker *self, const stage *now) {
  int row = INT_MAX;
  for (int kind = 0; kind < WS_POINT_KINDS; kind++) {
    if (now->point[kind] >= self->point_end[kind]) continue;
    row = WS_MIN(row, self->tile.layout->points[kind].points[now->point[kind]].y);
  }
  return row;
}

static void step_with_points(worker *self, ws_block_step *block) {
  stage *now = &self->stage[block->index];
  const ws_index_range sources = points_on(self, now, WS_SOURCES, block->rows),
                       probes = points_on(self, now, WS_PROBES, block->rows);
  block->walls = points_on(self, now, WS_WALLS, block->rows);
  if (now->forces) block->sources = sources;
  block->forces = now->forces;
  block->responses = now->responses;
  self->step(&self->tile, block);
  if (now->probes) read_probes(self, block->index, probes);
  now->point_row = first_point_row(self, now);
}

static void take_step(worker *self, int s, ws_index_range rows) {
  const ws_tile *tile = &self->tile;
  const ws_layout *layout = tile->layout;
  const stage *now = &self->stage[s];
  ws_block_step block = {.index = s, .rows = rows, .columns = now->columns};
  if (now->point_row < rows.end) {
    step_with_points(self, &block);
  } else {
    self->step(tile, &block);
  }
  if (self->has_maps && now->step + 1 >= layout->maps_from) {
    ws_accumulate_maps(&self->tile, s + 1, now->step + 1, ws_overlap(rows, self->mapped[1]),
                       self->mapped[0]);
  }
  if (rows.end == now->rows.end) self->tile_steps++;
}

// Lists the rows of main memory that the next block will load, and that this one will store.
static int list_prefetch_rows(const worker *self, ws_index_range loaded, ws_index_range stored,
                              const char **rows) {
  const ws_tile *tile = &self->tile;
  const ws_layout *layout = tile->layout;
  const int x = tile->span[0].load_begin, fields = tile->sweep->profile.prefetched_fields;
  int count = 0;
  for (int j = loaded.begin; j < loaded.end; j++) {
    const int y = ws_fold_index(ws_row_fold(tile, WS_REGION_GRID, j));
    for (int f = 0; y >= 0 && f < fields; f++) {
      rows[count++] = tile->from + ws_state_offset(layout, f, x, y);
    }
    // A tile in strips loads the medium with each row. Otherwise the first step reads it later.
    const int64_t at = ws_medium_row(tile, WS_IS_IN_STRIPS(tile) ? j : j - layout->reach);
    for (int m = 0; m < self->plane_count; m++) {
      rows[count++] = (const char *)(self->planes[m] + at);
    }
  }
  for (int j = stored.begin; j < stored.end; j++) {
    const int y = tile->span[1].load_begin + j;
    for (int f = 0; f < fields; f++) rows[count++] = tile->to + ws_state_offset(layout, f, x, y);
  }
  return count;
}

// Assigns those rows to the rows that the steps advance behind `top`, half a row each if there are
// enough of them. Spreading the requests keeps few of them waiting for memory at once.
static void plan_prefetch(worker *self, int top, ws_index_range loaded, ws_index_range stored) {
  ws_tile *tile = &self->tile;
  const int reach = tile->layout->reach;
  const size_t half_bytes =
      (size_t)(tile->span[0].load_end - tile->span[0].load_begin) * sizeof(real) / 2;
  const char *rows[WS_TALL_BLOCK * (WS_MAX_PLANES + 2 * WS_EVOLVED_FIELDS)];
  const int count = list_prefetch_rows(self, loaded, stored, rows);
  const int height =
      tile->sweep->profile.prefetches_per_block ? 1 : tile->sweep->profile.block_rows;
  const int halves = 2 * count <= self->steps * height ? 1 : 2;  // for each stepped row
  tile->prefetch_pace = halves * (int)sizeof(real) / 2;
  for (int r = 0, half = 0; r < height; r++) {
    for (int s = 0; s < self->steps; s++, half += halves) {
      const unsigned j = (unsigned)(top - (s + 1) * reach + r);
      tile->prefetch_row[s][j % WS_TALL_BLOCK] =
          half < 2 * count ? rows[half / 2] + half % 2 * half_bytes : NULL;
    }
  }
}

// Each iteration loads a block of rows, advances every step by a block, and stores a block.
static void sweep_tile(worker *self) {
  ws_tile *tile = &self->tile;
  const int reach = tile->layout->reach, height = tile->sweep->profile.block_rows,
            lag = self->steps * reach;
  const ws_index_range all = {0, tile->span[1].load_end - tile->span[1].load_begin};
  const ws_index_range owned = cone(tile, 1, 0);
  for (int top = 0; top < WS_MAX(all.end, owned.end + lag); top += height) {
    const ws_index_range front = {top, top + height},
                         done = ws_overlap(shifted(front, -lag), owned);
    ws_load_rows(tile, ws_overlap(front, all));
    if (self->has_maps) ws_begin_maps(tile, ws_overlap(front, self->mapped[1]), self->mapped[0]);
    if (tile->sweep->prefetch) {
      plan_prefetch(self, top, ws_overlap(shifted(front, height), all), done);
    }
    for (int s = 0; s < self->steps; s++) {
      const ws_index_range rows = ws_overlap(shifted(front, -(s + 1) * reach), self->stage[s].rows);
      if (rows.begin < rows.end) take_step(self, s, rows);
    }
    ws_store_rows(tile, self->steps, done);
    if (self->has_maps) ws_end_maps(tile, ws_overlap(done, self->mapped[1]), self->mapped[0]);
  }
}

// One thread's part of all passes. Its first tile is always the same, which on a small grid keeps
// that tile in its cache. The other tiles are scheduled dynamically.
static void take_passes(worker *self, const ws_passes *passes) {
  const ws_layout *layout = self->tile.layout;
  const int64_t count = ws_pass_count(layout, passes);
  const int tiles = ws_part_tiles(layout, passes->part);
  const int me = omp_get_thread_num(), threads = omp_get_num_threads();
  for (int64_t k = 0; k < count; k++) {
    const int64_t step = ws_pass_step(layout, passes, count, k);
    self->steps = (int)(ws_pass_step(layout, passes, count, k + 1) - step);
    if (me < tiles) {
      plan_tile(self, passes, k, me, step);
      sweep_tile(self);
    }
#pragma omp for schedule(dynamic)
    for (int index = threads; index < tiles; index++) {
      plan_tile(self, passes, k, index, step);
      sweep_tile(self);
    }
  }
}

static void list_planes(worker *self, const ws_medium *medium) {
  for (int i = 0; i < WS_MAX_PLANES; i++) {
    if (medium->plane[i]) self->planes[self->plane_count++] = medium->plane[i];
  }
}

void WS_SIMD(ws_advance)(const ws_cpu *cpu, const ws_layout *layout, const ws_passes *passes) {
#pragma omp parallel num_threads(cpu->host.threads)
  {
    const unsigned mode = ws_enter_float_mode(layout->precision);
    worker self = {
        .tile = {.layout = layout,
                 .sweep = &cpu->sweep,
                 .weights = ws_weights_of(&layout->stencil)},
        .step = cpu->kernels.step,
        .ring = (real *)(cpu->rings + (size_t)omp_get_thread_num() * cpu->sweep.ring_bytes),
        .user = {ws_user_nodes(&layout->axis[0]), ws_user_nodes(&layout->axis[1])},
    };
    list_planes(&self, &layout->medium);
    take_passes(&self, passes);
#pragma omp critical(ws_counters)
    {
      layout->counters->tile_steps += self.tile_steps;
      layout->counters->balance += self.tile.balance;
      layout->counters->tables_written += self.probe_seal;
    }
    ws_leave_float_mode(mode);
  }
}
