// Sweeps tiles: the order of rows and steps, and what happens at single nodes.
#include <limits.h>
#include <omp.h>

#include "kernels/acoustic/acoustic.h"
#include "kernels/bits.h"
#include "kernels/cpu/tile.h"
#include "kernels/host/float_mode.h"

enum { LINE_REALS = WS_CACHE_LINE / sizeof(real) };

// One step of a pass, on its way down the tile.
typedef struct {
  int64_t step;             // that it starts from
  ws_range rows, columns;   // all that later steps need of it
  int slot[WS_SLOT_KINDS];  // the first that it has yet to pass
  const real *forces;       // its rows of the window's tables, or NULL where it has none
  real *responses, *probes;
} stage;

typedef struct {
  ws_tile tile;
  real *ring;
  ws_range user[2];                           // the nodes between the layers
  const real *planes[2 + 2 * WS_MAX_RADIUS];  // of the medium
  int plane_count;

  int steps;
  stage stage[WS_MAX_HALO];
  int slot_end[WS_SLOT_KINDS];
  bool has_slots, has_maps;
  ws_range mapped[2];  // the columns and rows of the user's nodes that the tile owns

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
    const bool of_layer = f >= WS_PSI && f < WS_MEMORY;
    const bool used = of_layer ? span[(f - WS_PSI) % 2].layered : tile->job->field[f].width > 0;
    const bool twice = f == WS_P || (of_layer && f < WS_ZETA);
    tile->plane[f][0] = used ? next : 0;
    tile->plane[f][1] = used ? next + twice * pitch : 0;
    next += used * (1 + twice) * pitch;
  }
  for (int j = 0, at = 0; j < span[1].load_end - span[1].load_begin; j++) {
    tile->row[j] = self->ring + (int64_t)at * (next - LINE_REALS);
    at = at + 1 == tile->sweep->ring_rows ? 0 : at + 1;
  }
}

static ws_range shifted(ws_range range, int by) {
  return (ws_range){range.begin + by, range.end + by};
}

// The positions within `distance` of the tile's own, but for those that need no steps.
static ws_range cone(const ws_tile *tile, int a, int distance) {
  const ws_job *job = tile->job;
  const ws_edge *edge = job->axis[a].edge;
  const ws_span *span = &tile->span[a];
  ws_range range = {span->begin - distance, span->end + distance};
  if (ws_steps_stop_at(edge[0], job->radius, &job->medium)) range.begin = WS_MAX(range.begin, 0);
  if (ws_steps_stop_at(edge[1], job->radius, &job->medium)) {
    range.end = WS_MIN(range.end, job->axis[a].size);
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
  const ws_job *job = tile->job;
  const int distance = (self->steps - 1 - s) * job->radius;
  const ws_range columns = cone(tile, 0, distance);
  stage *now = &self->stage[s];
  *now = (stage){
      .step = step,
      .rows = cone(tile, 1, distance),
      .columns = {vector_below(columns.begin), vector_above(columns.end)},
  };
  for (int kind = 0; kind < WS_SLOT_KINDS; kind++) now->slot[kind] = job->slots[kind].first[index];
  if (step >= job->loud_step && step < job->loud_step + job->loud_steps) {
    const int64_t row = (step - job->loud_step) * job->slots[WS_SOURCES].count;
    now->forces = (const real *)job->forces + row;
    now->responses = (real *)job->responses + row;
  }
  if ((step + 1) % job->sample_every == 0) {
    const int64_t sample = (step + 1) / job->sample_every - job->first_sample;
    now->probes = (real *)job->probes + sample * job->slots[WS_PROBES].count;
  }
}

static void plan_tile(worker *self, const ws_passes *passes, int64_t k, int part_index,
                      int64_t first_step) {
  ws_tile *tile = &self->tile;
  const ws_job *job = tile->job;
  const ws_tiled_axis *x = &job->axis[0];
  const int index = ws_part_tile(job, passes->part, part_index);
  tile->span[0] = x->spans[index % x->span_count];
  tile->span[1] = job->axis[1].spans[index / x->span_count];
  tile->from = ws_pass_input(passes, k) + tile->span[1].shot * job->shot_bytes;
  tile->to = passes->to[k & 1] + tile->span[1].shot * job->shot_bytes;
  lay_out_ring(self);
  ws_find_runs(tile);
  for (int s = 0; s < self->steps; s++) plan_stage(self, index, s, first_step + s);
  tile->stepped[0] = self->stage[0].columns;
  tile->stepped[1] = self->stage[0].rows;

  self->has_slots = false;
  for (int kind = 0; kind < WS_SLOT_KINDS; kind++) {
    self->slot_end[kind] = job->slots[kind].first[index + 1];
    self->has_slots |= self->slot_end[kind] > job->slots[kind].first[index];
  }
  for (int a = 0; a < 2; a++) {
    const ws_range user = shifted(self->user[a], -tile->span[a].load_begin);
    const ws_edge *edge = job->axis[a].edge;
    const bool layered = tile->span[a].layered;
    self->mapped[a] = ws_overlap(cone(tile, a, 0), user);
    tile->open[a] = (ws_range){layered && edge[0] == WS_EDGE_VOID ? user.begin : 0,
                               layered && edge[1] == WS_EDGE_VOID ? user.end : INT_MAX};
  }
  tile->open[0] = (ws_range){vector_above(tile->open[0].begin), vector_below(tile->open[0].end)};
  self->has_maps = job->maps_from != INT64_MAX && self->mapped[0].begin < self->mapped[0].end;
}

// The slots of one kind on `rows`, which follow the rows that the stage last asked about.
static ws_range slots_on(const worker *self, stage *now, ws_slot_kind kind, ws_range rows) {
  const ws_slot *slots = self->tile.job->slots[kind].slots;
  int *next = &now->slot[kind];
  while (*next < self->slot_end[kind] && slots[*next].y < rows.begin) ++*next;
  const int first = *next;
  while (*next < self->slot_end[kind] && slots[*next].y < rows.end) ++*next;
  return (ws_range){first, *next};
}

static real *cell(const ws_tile *tile, int field, int steps, const ws_slot *slot) {
  return ws_ring_row(tile, field, steps, slot->y) + slot->x;
}

static void rub_walls(worker *self, int s, ws_range rows) {
  const ws_job *job = self->tile.job;
  const ws_range walls = slots_on(self, &self->stage[s], WS_WALLS, rows);
  for (int n = walls.begin; n < walls.end; n++) {
    real *v = cell(&self->tile, WS_V, s, &job->slots[WS_WALLS].slots[n]);
    *v = ws_rub(ws_spread(*v), ws_spread(((const real *)job->loss)[n]))[0];
  }
}

// Adds a force to a node that has been stepped, and moves it again. Returns its v.
static real kick(const ws_tile *tile, int s, const ws_slot *slot, real force) {
  const ws_medium *medium = &tile->job->medium;
  const int64_t at = ws_medium_row(tile, slot->y) + slot->x;
  const bool viscous = medium->plane[WS_RELAXATION] != NULL;
  ws_vector memory[WS_MECHANISMS] = {0};
  for (int m = 0; viscous && m < WS_MECHANISMS; m++) {
    memory[m] = ws_spread(*cell(tile, WS_MEMORY + m, s, slot));
  }
  real *v = cell(tile, WS_V, s, slot);
  *v = ws_kick(&tile->weights, ws_spread(*v),
               ws_spread(((const real *)medium->plane[WS_STIFFNESS])[at]), ws_spread(force),
               ws_spread(viscous ? ((const real *)medium->plane[WS_RELAXATION])[at] : 0),
               viscous ? memory : NULL)[0];
  for (int m = 0; viscous && m < WS_MECHANISMS; m++) {
    *cell(tile, WS_MEMORY + m, s, slot) = memory[m][0];
  }
  *cell(tile, WS_P, s + 1, slot) = *cell(tile, WS_P, s, slot) + *v;
  return *v;
}

static void kick_sources(worker *self, int s, ws_range rows) {
  stage *now = &self->stage[s];
  if (!now->forces) return;
  const ws_range sources = slots_on(self, now, WS_SOURCES, rows);
  for (int n = sources.begin; n < sources.end; n++) {
    const ws_slot *slot = &self->tile.job->slots[WS_SOURCES].slots[n];
    const real v = kick(&self->tile, s, slot, now->forces[n]);
    if (slot->owned) now->responses[n] = v;
  }
}

static void read_probes(worker *self, int s, ws_range rows) {
  stage *now = &self->stage[s];
  if (!now->probes) return;
  const ws_range probes = slots_on(self, now, WS_PROBES, rows);
  for (int n = probes.begin; n < probes.end; n++) {
    const ws_slot *slot = &self->tile.job->slots[WS_PROBES].slots[n];
    const real p = ws_canonical(ws_spread(*cell(&self->tile, WS_P, s + 1, slot)))[0];
    now->probes[n] = p;
    self->probe_seal += ws_seal(ws_bits(p));
  }
}

static void take_step(worker *self, int s, ws_range rows) {
  const ws_tile *tile = &self->tile;
  const ws_job *job = tile->job;
  const stage *now = &self->stage[s];
  if (self->has_slots) rub_walls(self, s, rows);
  ws_step_rows(tile, s, rows, now->columns);
  if (self->has_slots) {
    kick_sources(self, s, rows);
    read_probes(self, s, rows);
  }
  if (self->has_maps && now->step + 1 >= job->maps_from) {
    const double *phasors = job->phasors + (now->step - job->first_step) * 2 * job->frequency_count;
    ws_gather_maps(tile, s + 1, ws_overlap(rows, self->mapped[1]), self->mapped[0], phasors);
  }
  if (rows.end == now->rows.end) self->tile_steps++;
}

// Lists the rows of main memory that the next turn will load, and that this one will store.
static int list_wanted(const worker *self, ws_range loaded, ws_range stored, const char **rows) {
  const ws_tile *tile = &self->tile;
  const ws_job *job = tile->job;
  const int x = tile->span[0].load_begin;
  int count = 0;
  for (int j = loaded.begin; j < loaded.end; j++) {
    const int y = ws_fold_index(ws_row_fold(tile, WS_COVER_GRID, j));
    for (int f = WS_P; y >= 0 && f <= WS_V; f++) {
      rows[count++] = tile->from + ws_state_offset(job, f, x, y);
    }
    // A step reads the medium only of the rows that it advances.
    const int64_t at = ws_medium_row(tile, j - job->radius);
    for (int m = 0; m < self->plane_count; m++) {
      rows[count++] = (const char *)(self->planes[m] + at);
    }
  }
  for (int j = stored.begin; j < stored.end; j++) {
    const int y = tile->span[1].load_begin + j;
    for (int f = WS_P; f <= WS_V; f++) rows[count++] = tile->to + ws_state_offset(job, f, x, y);
  }
  return count;
}

// Deals them out to the rows that the steps advance behind `top`, in halves if there are enough of
// those: the slower the requests come, the fewer wait for memory at once.
static void plan_prefetch(worker *self, int top, ws_range loaded, ws_range stored) {
  ws_tile *tile = &self->tile;
  const int radius = tile->job->radius, height = tile->sweep->turn_rows;
  const size_t half_bytes =
      (size_t)(tile->span[0].load_end - tile->span[0].load_begin) * sizeof(real) / 2;
  const char *rows[WS_TALL_TURN * (2 * WS_MAX_RADIUS + 6)];
  const int count = list_wanted(self, loaded, stored, rows);
  const bool one_a_block = radius == 1 && ws_is_plain(&tile->job->medium);
  const int takers = self->steps * (one_a_block ? 1 : height);
  const int halves = 2 * count <= takers ? 1 : 2;  // for each taker
  tile->wanted_pace = halves * (int)sizeof(real) / 2;
  for (int r = 0, half = 0; r < height; r++) {
    for (int s = 0; s < self->steps; s++, half += halves) {
      const unsigned j = (unsigned)(top - (s + 1) * radius + r);
      tile->wanted[s][j % WS_TALL_TURN] =
          half < 2 * count ? rows[half / 2] + half % 2 * half_bytes : NULL;
    }
  }
}

// In each turn a few rows are loaded, every step advances by as many, and as many are stored.
static void sweep_tile(worker *self) {
  ws_tile *tile = &self->tile;
  const int radius = tile->job->radius, height = tile->sweep->turn_rows, lag = self->steps * radius;
  const ws_range all = {0, tile->span[1].load_end - tile->span[1].load_begin};
  const ws_range owned = cone(tile, 1, 0);
  for (int top = 0; top < WS_MAX(all.end, owned.end + lag); top += height) {
    const ws_range front = {top, top + height}, done = ws_overlap(shifted(front, -lag), owned);
    ws_load_rows(tile, ws_overlap(front, all));
    if (self->has_maps) ws_begin_maps(tile, ws_overlap(front, self->mapped[1]), self->mapped[0]);
    if (tile->sweep->prefetch) {
      plan_prefetch(self, top, ws_overlap(shifted(front, height), all), done);
    }
    for (int s = 0; s < self->steps; s++) {
      const ws_range rows = ws_overlap(shifted(front, -(s + 1) * radius), self->stage[s].rows);
      if (rows.begin < rows.end) take_step(self, s, rows);
    }
    ws_store_rows(tile, self->steps, done);
    if (self->has_maps) ws_end_maps(tile, ws_overlap(done, self->mapped[1]), self->mapped[0]);
  }
}

// One thread's part of all passes. Its first tile is always the same, which on a small grid keeps
// the tile in its cache; the rest go to whoever is free.
static void work(worker *self, const ws_passes *passes) {
  const ws_job *job = self->tile.job;
  const int64_t count = ws_pass_count(job, passes);
  const int tiles = ws_part_tiles(job, passes->part);
  const int me = omp_get_thread_num(), comm = omp_get_num_threads();
  for (int64_t k = 0; k < count; k++) {
    const int64_t step = ws_pass_step(job, passes, count, k);
    self->steps = (int)(ws_pass_step(job, passes, count, k + 1) - step);
    if (me < tiles) {
      plan_tile(self, passes, k, me, step);
      sweep_tile(self);
    }
#pragma omp for schedule(dynamic)
    for (int index = comm; index < tiles; index++) {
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

void WS_SIMD(ws_advance)(const ws_cpu *cpu, const ws_job *job, const ws_passes *passes) {
#pragma omp parallel num_threads(cpu->host.threads)
  {
    const unsigned mode = ws_enter_float_mode(job->precision);
    worker self = {
        .tile = {.job = job, .sweep = &cpu->sweep, .weights = ws_weights_of(&job->stencil)},
        .ring = (real *)(cpu->rings + (size_t)omp_get_thread_num() * cpu->sweep.ring_bytes),
        .user = {ws_user_nodes(&job->axis[0]), ws_user_nodes(&job->axis[1])},
    };
    list_planes(&self, &job->medium);
    work(&self, passes);
#pragma omp critical(ws_ledger)
    {
      job->ledger->tile_steps += self.tile_steps;
      job->ledger->balance += self.tile.balance;
      job->ledger->tables_written += self.probe_seal;
    }
    ws_leave_float_mode(mode);
  }
}
