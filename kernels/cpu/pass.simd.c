// Sweeps tiles: the order of rows and steps, and what happens at single nodes.
#include <limits.h>
#include <omp.h>

#include "kernels/acoustic/fields.h"
#include "kernels/bits.h"
#include "kernels/cpu/tile.h"
#include "kernels/host/float_mode.h"

enum { LINE_REALS = WS_CACHE_LINE / sizeof(real) };

// One step of a pass, on its way down the tile.
typedef struct {
  int64_t step;               // that it starts from
  ws_interval rows, columns;  // all that later steps need of it
  int point[WS_POINT_KINDS];  // the first that it has yet to pass
  const real *forces;         // its rows of the window's tables, or NULL where it has none
  real *responses, *probes;
} stage;

typedef struct {
  ws_tile tile;
  real *ring;
  ws_interval user[2];                        // the nodes between the layers
  const real *planes[2 + 2 * WS_MAX_RADIUS];  // of the medium
  int plane_count;

  int steps;
  stage stage[WS_MAX_HALO];
  int point_end[WS_POINT_KINDS];
  bool has_points, has_maps;
  ws_interval mapped[2];  // the columns and rows of the user's nodes that the tile owns

  uint64_t tile_steps, probe_seal;
} worker;

static void lay_out_ring(worker *self) {
  ws_tile *tile = &self->tile;
  const ws_span *span = tile->span;
  // The line between two planes takes the reads that run past their ends. With an odd number of
  // lines, the rows of a block fall in different sets of the cache.
  const int lines = (int)ws_divide_up(span[0].load_end - span[0].load_begin, LINE_REALS) + 1;
  const int pitch = (lines | 1) * LINE_REALS;
  int next = LINE_REALS;
  for (int f = 0; f < WS_PEAK; f++) {
    const bool of_pml = f >= WS_PSI && f < WS_MEMORY;
    const bool used = of_pml ? span[(f - WS_PSI) % 2].has_pml : tile->layout->field[f].width > 0;
    const bool twice = f == WS_P || (of_pml && f < WS_ZETA);
    tile->plane[f][0] = used ? next : 0;
    tile->plane[f][1] = used ? next + twice * pitch : 0;
    next += used * (1 + twice) * pitch;
  }
  for (int j = 0, at = 0; j < span[1].load_end - span[1].load_begin; j++) {
    tile->row[j] = self->ring + (int64_t)at * (next - LINE_REALS);
    at = at + 1 == tile->sweep->ring_rows ? 0 : at + 1;
  }
}

static ws_interval shifted(ws_interval range, int by) {
  return (ws_interval){range.begin + by, range.end + by};
}

// The positions within `distance` of the tile's own, but for those that need no steps.
static ws_interval cone(const ws_tile *tile, int a, int distance) {
  const ws_layout *layout = tile->layout;
  const ws_edge *edge = layout->axis[a].edge;
  const ws_span *span = &tile->span[a];
  ws_interval range = {span->begin - distance, span->end + distance};
  if (ws_steps_stop_at(edge[0], layout->radius, &layout->medium))
    range.begin = WS_MAX(range.begin, 0);
  if (ws_steps_stop_at(edge[1], layout->radius, &layout->medium)) {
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

static void plan_stage(worker *self, int index, int s, int64_t step) {
  const ws_tile *tile = &self->tile;
  const ws_layout *layout = tile->layout;
  const int distance = (self->steps - 1 - s) * layout->radius;
  const ws_interval columns = cone(tile, 0, distance);
  stage *now = &self->stage[s];
  *now = (stage){
      .step = step,
      .rows = cone(tile, 1, distance),
      .columns = {vector_below(columns.begin), vector_above(columns.end)},
  };
  for (int kind = 0; kind < WS_POINT_KINDS; kind++)
    now->point[kind] = layout->points[kind].first[index];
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
  lay_out_ring(self);
  ws_find_runs(tile);
  for (int s = 0; s < self->steps; s++) plan_stage(self, index, s, first_step + s);
  tile->stepped[0] = self->stage[0].columns;
  tile->stepped[1] = self->stage[0].rows;

  self->has_points = false;
  for (int kind = 0; kind < WS_POINT_KINDS; kind++) {
    self->point_end[kind] = layout->points[kind].first[index + 1];
    self->has_points |= self->point_end[kind] > layout->points[kind].first[index];
  }
  for (int a = 0; a < 2; a++) {
    const ws_interval user = shifted(self->user[a], -tile->span[a].load_begin);
    const ws_edge *edge = layout->axis[a].edge;
    const bool has_pml = tile->span[a].has_pml;
    self->mapped[a] = ws_overlap(cone(tile, a, 0), user);
    tile->open[a] = (ws_interval){has_pml && edge[0] == WS_EDGE_VOID ? user.begin : 0,
                                  has_pml && edge[1] == WS_EDGE_VOID ? user.end : INT_MAX};
  }
  tile->open[0] = (ws_interval){vector_above(tile->open[0].begin), vector_below(tile->open[0].end)};
  self->has_maps = layout->maps_from != INT64_MAX && self->mapped[0].begin < self->mapped[0].end;
}

// The slots of one kind on `rows`, which follow the rows that the stage last asked about.
static ws_interval points_on(const worker *self, stage *now, ws_point_kind kind, ws_interval rows) {
  const ws_tile_point *points = self->tile.layout->points[kind].points;
  int *next = &now->point[kind];
  while (*next < self->point_end[kind] && points[*next].y < rows.begin) ++*next;
  const int first = *next;
  while (*next < self->point_end[kind] && points[*next].y < rows.end) ++*next;
  return (ws_interval){first, *next};
}

static real *cell(const ws_tile *tile, int field, int steps, const ws_tile_point *point) {
  return ws_ring_row(tile, field, steps, point->y) + point->x;
}

static void damp_walls(worker *self, int s, ws_interval rows) {
  const ws_layout *layout = self->tile.layout;
  const ws_interval walls = points_on(self, &self->stage[s], WS_WALLS, rows);
  for (int n = walls.begin; n < walls.end; n++) {
    real *v = cell(&self->tile, WS_V, s, &layout->points[WS_WALLS].points[n]);
    *v = ws_damp(ws_spread(*v), ws_spread(((const real *)layout->loss)[n]))[0];
  }
}

// Adds a force to a node that has been stepped, and moves it again. Returns its v.
static real inject(const ws_tile *tile, int s, const ws_tile_point *point, real force) {
  const ws_medium *medium = &tile->layout->medium;
  const int64_t at = ws_medium_row(tile, point->y) + point->x;
  const bool attenuates = medium->plane[WS_RELAXATION] != NULL;
  ws_vector memory[WS_MECHANISMS] = {0};
  for (int m = 0; attenuates && m < WS_MECHANISMS; m++) {
    memory[m] = ws_spread(*cell(tile, WS_MEMORY + m, s, point));
  }
  real *v = cell(tile, WS_V, s, point);
  *v = ws_inject(&tile->weights, ws_spread(*v),
                 ws_spread(((const real *)medium->plane[WS_STIFFNESS])[at]), ws_spread(force),
                 ws_spread(attenuates ? ((const real *)medium->plane[WS_RELAXATION])[at] : 0),
                 attenuates ? memory : NULL)[0];
  for (int m = 0; attenuates && m < WS_MECHANISMS; m++) {
    *cell(tile, WS_MEMORY + m, s, point) = memory[m][0];
  }
  *cell(tile, WS_P, s + 1, point) = *cell(tile, WS_P, s, point) + *v;
  return *v;
}

static void inject_sources(worker *self, int s, ws_interval rows) {
  stage *now = &self->stage[s];
  if (!now->forces) return;
  const ws_interval sources = points_on(self, now, WS_SOURCES, rows);
  for (int n = sources.begin; n < sources.end; n++) {
    const ws_tile_point *point = &self->tile.layout->points[WS_SOURCES].points[n];
    const real v = inject(&self->tile, s, point, now->forces[n]);
    if (point->owned) now->responses[n] = v;
  }
}

static void read_probes(worker *self, int s, ws_interval rows) {
  stage *now = &self->stage[s];
  if (!now->probes) return;
  const ws_interval probes = points_on(self, now, WS_PROBES, rows);
  for (int n = probes.begin; n < probes.end; n++) {
    const ws_tile_point *point = &self->tile.layout->points[WS_PROBES].points[n];
    const real p = ws_canonical(ws_spread(*cell(&self->tile, WS_P, s + 1, point)))[0];
    now->probes[n] = p;
    self->probe_seal += ws_seal(ws_bits(p));
  }
}

static void take_step(worker *self, int s, ws_interval rows) {
  const ws_tile *tile = &self->tile;
  const ws_layout *layout = tile->layout;
  const stage *now = &self->stage[s];
  if (self->has_points) damp_walls(self, s, rows);
  ws_step_rows(tile, s, rows, now->columns);
  if (self->has_points) {
    inject_sources(self, s, rows);
    read_probes(self, s, rows);
  }
  if (self->has_maps && now->step + 1 >= layout->maps_from) {
    const double *phasors =
        layout->phasors + (now->step - layout->first_step) * 2 * layout->frequency_count;
    ws_accumulate_maps(tile, s + 1, ws_overlap(rows, self->mapped[1]), self->mapped[0], phasors);
  }
  if (rows.end == now->rows.end) self->tile_steps++;
}

// Lists the rows of main memory that the next turn will load, and that this one will store.
static int list_prefetch_rows(const worker *self, ws_interval loaded, ws_interval stored,
                              const char **rows) {
  const ws_tile *tile = &self->tile;
  const ws_layout *layout = tile->layout;
  const int x = tile->span[0].load_begin;
  int count = 0;
  for (int j = loaded.begin; j < loaded.end; j++) {
    const int y = ws_fold_index(ws_row_fold(tile, WS_REGION_GRID, j));
    for (int f = WS_P; y >= 0 && f <= WS_V; f++) {
      rows[count++] = tile->from + ws_state_offset(layout, f, x, y);
    }
    // A step reads the medium only of the rows that it advances.
    const int64_t at = ws_medium_row(tile, j - layout->radius);
    for (int m = 0; m < self->plane_count; m++) {
      rows[count++] = (const char *)(self->planes[m] + at);
    }
  }
  for (int j = stored.begin; j < stored.end; j++) {
    const int y = tile->span[1].load_begin + j;
    for (int f = WS_P; f <= WS_V; f++) rows[count++] = tile->to + ws_state_offset(layout, f, x, y);
  }
  return count;
}

// Deals them out to the rows that the steps advance behind `top`, in halves if there are enough of
// those: the slower the requests come, the fewer wait for memory at once.
static void plan_prefetch(worker *self, int top, ws_interval loaded, ws_interval stored) {
  ws_tile *tile = &self->tile;
  const int radius = tile->layout->radius, height = tile->sweep->block_rows;
  const size_t half_bytes =
      (size_t)(tile->span[0].load_end - tile->span[0].load_begin) * sizeof(real) / 2;
  const char *rows[WS_TALL_BLOCK * (2 * WS_MAX_RADIUS + 6)];
  const int count = list_prefetch_rows(self, loaded, stored, rows);
  const bool one_a_block = radius == 1 && ws_is_plain(&tile->layout->medium);
  const int stepped_rows = self->steps * (one_a_block ? 1 : height);
  const int halves = 2 * count <= stepped_rows ? 1 : 2;  // for each taker
  tile->prefetch_pace = halves * (int)sizeof(real) / 2;
  for (int r = 0, half = 0; r < height; r++) {
    for (int s = 0; s < self->steps; s++, half += halves) {
      const unsigned j = (unsigned)(top - (s + 1) * radius + r);
      tile->prefetch_row[s][j % WS_TALL_BLOCK] =
          half < 2 * count ? rows[half / 2] + half % 2 * half_bytes : NULL;
    }
  }
}

// In each turn a few rows are loaded, every step advances by as many, and as many are stored.
static void sweep_tile(worker *self) {
  ws_tile *tile = &self->tile;
  const int radius = tile->layout->radius, height = tile->sweep->block_rows,
            lag = self->steps * radius;
  const ws_interval all = {0, tile->span[1].load_end - tile->span[1].load_begin};
  const ws_interval owned = cone(tile, 1, 0);
  for (int top = 0; top < WS_MAX(all.end, owned.end + lag); top += height) {
    const ws_interval front = {top, top + height}, done = ws_overlap(shifted(front, -lag), owned);
    ws_load_rows(tile, ws_overlap(front, all));
    if (self->has_maps) ws_begin_maps(tile, ws_overlap(front, self->mapped[1]), self->mapped[0]);
    if (tile->sweep->prefetch) {
      plan_prefetch(self, top, ws_overlap(shifted(front, height), all), done);
    }
    for (int s = 0; s < self->steps; s++) {
      const ws_interval rows = ws_overlap(shifted(front, -(s + 1) * radius), self->stage[s].rows);
      if (rows.begin < rows.end) take_step(self, s, rows);
    }
    ws_store_rows(tile, self->steps, done);
    if (self->has_maps) ws_end_maps(tile, ws_overlap(done, self->mapped[1]), self->mapped[0]);
  }
}

// One thread's part of all passes. Its first tile is always the same, which on a small grid keeps
// the tile in its cache; the rest go to whoever is free.
static void work(worker *self, const ws_passes *passes) {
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
  self->planes[self->plane_count++] = medium->plane[WS_STIFFNESS];
  if (medium->plane[WS_RELAXATION])
    self->planes[self->plane_count++] = medium->plane[WS_RELAXATION];
  for (int i = 0; i < 2 * WS_MAX_RADIUS && medium->plane[ws_coupling(i % 2, i / 2)]; i++) {
    self->planes[self->plane_count++] = medium->plane[ws_coupling(i % 2, i / 2)];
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
        .ring = (real *)(cpu->rings + (size_t)omp_get_thread_num() * cpu->sweep.ring_bytes),
        .user = {ws_user_nodes(&layout->axis[0]), ws_user_nodes(&layout->axis[1])},
    };
    list_planes(&self, &layout->medium);
    work(&self, passes);
#pragma omp critical(ws_counters)
    {
      layout->counters->tile_steps += self.tile_steps;
      layout->counters->balance += self.tile.balance;
      layout->counters->tables_written += self.probe_seal;
    }
    ws_leave_float_mode(mode);
  }
}
