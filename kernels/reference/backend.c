// The reference as a backend: one tile for each shot, one thread, and one step in each pass.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/bits.h"
#include "kernels/engine/maps.h"
#include "kernels/reference/measure.h"
#include "kernels/reference/subgrid.h"

typedef struct {
  ws_host host;
  ws_subgrid grid;
  int *row_loads;  // the tile's loads of each row; a slab's `readers` also count the exchange
} reference;

static wavesim_status open_reference(const ws_problem *problem,
                                     WS_UNUSED const ws_engine_options *options, void **device,
                                     ws_shape *shape, wavesim_error *error) {
  reference *self = calloc(1, sizeof *self);
  if (!self) return WS_OUT_OF_MEMORY(error);
  *device = self;
  self->host.threads = 1;
  const ws_rect grid = {0, 0, problem->axis[0].size, problem->axis[1].size};
  const int width = grid.width + 2 * ws_reach(problem),
            height = grid.height + 2 * ws_reach(problem);
  if ((int64_t)width * height > INT_MAX) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "the reference backend takes at most 2^31 cells");
  }
  *shape = (ws_shape){
      .steps = 1,
      .align = 1,
      .extent = {{width, width}, {height, height}},
      .block = {{width, width}, {1, 1}},
      .table_bytes = WS_HOST_TABLE_BYTES,
  };
  return ws_subgrid_allocate(&self->grid, problem, grid, error);
}

static wavesim_status prepare(void *device, const ws_layout *layout,
                              WS_UNUSED const ws_passes *trial, wavesim_error *error) {
  reference *self = device;
  const size_t bytes = (size_t)layout->axis[1].size * sizeof(int);
  self->row_loads = malloc(bytes);
  if (!self->row_loads) return WS_OUT_OF_MEMORY(error);
  memcpy(self->row_loads, layout->axis[1].index_map[WS_REGION_GRID].readers, bytes);
  return WAVESIM_OK;
}

static wavesim_status update(void *device, const ws_problem *problem, const ws_layout *layout,
                             ws_engine_traits *traits, wavesim_error *error) {
  reference *self = device;
  WS_TRY(ws_subgrid_set_problem(&self->grid, problem, error));
  traits->bytes = 0;
  traits->sum_steps = 1;
  snprintf(traits->device, sizeof traits->device, "plain C, 1 thread");
  snprintf(traits->shape, sizeof traits->shape, "the whole grid, 1 step a pass");
  traits->seconds_per_step = 50e-9 * layout->axis[0].size * layout->axis[1].size * layout->shots;
  return WAVESIM_OK;
}

static void close_reference(void *device) {
  reference *self = device;
  ws_subgrid_release(&self->grid);
  free(self->row_loads);
  free(self);
}

// Copies a field from the state `from` to the subgrid, or when `storing` from the subgrid to `to`.
// Returns its seal, with each number counted as often as the layout's one tile would load it.
static uint64_t transfer(reference *self, const ws_layout *layout, int f, const char *from,
                         char *to, bool storing) {
  const ws_field_layout *place = &layout->field[f];
  const ws_subgrid *grid = &self->grid;
  const ws_axis *axis = grid->problem->axis;
  const int *columns = ws_index_map_of(layout, f, 0)->readers,
            *rows = ws_index_map_of(layout, f, 1)->readers;
  if (!storing && place->region[1] == WS_REGION_GRID) rows = self->row_loads;
  uint64_t seal = 0;
  for (int j = 0; j < place->height; j++) {
    const int64_t row = (int64_t)ws_region_node(&axis[1], place->region[1], j) * grid->size[0];
    for (int i = 0; i < place->width; i++) {
      const int64_t cell = row + ws_region_node(&axis[0], place->region[0], i);
      const int64_t stored = place->offset + (j * place->pitch + i) * place->size;
      char *number = (char *)grid->field[f] + cell * place->size;
      memcpy(storing ? to + stored : number, storing ? number : from + stored, place->size);
      seal +=
          ws_seal(ws_bits_at(number, place->size, 0)) * (uint64_t)columns[i] * (uint64_t)rows[j];
    }
  }
  return seal;
}

static double map_at(const ws_layout *layout, const char *state, int f, int i, int j) {
  return ((const double *)(state + layout->field[f].offset))[j * layout->field[f].pitch + i];
}

// What map `f` must hold at a node after `step`, given the state `from` before it.
static double map_after(const ws_layout *layout, const char *from, int f, int i, int j,
                        int64_t step, double value) {
  if (f < WS_LAG) {
    const double *phasors =
        layout->phasors + (step - 1 - layout->first_step) * 2 * layout->frequency_count;
    return ws_accumulate(f, map_at(layout, from, f, i, j), value, phasors);
  }
  const int m = (f - WS_LAG) / 2, first = WS_LAG + 2 * m;
  const ws_lag before = {map_at(layout, from, first, i, j), map_at(layout, from, first + 1, i, j)};
  const ws_lag after = ws_follow(before, layout->stencil.rate[m], value, step, layout->map_from[1]);
  return f == first ? after.follower : after.squares;
}

// The seal that map `f` must have at `step`, from a second computation that uses the layout.
static uint64_t seal_of_map(const ws_subgrid *grid, const ws_layout *layout, int f, int64_t step,
                            const char *from) {
  const ws_field_layout *place = &layout->field[f];
  const ws_rect user = ws_user_grid(grid->problem);
  uint64_t seal = 0;
  for (int j = 0; j < place->height; j++) {
    for (int i = 0; i < place->width; i++) {
      const int64_t cell = (int64_t)(user.y + j) * grid->size[0] + user.x + i;
      const double value = ws_get(layout->precision, grid->field[WS_PRIMARY], cell);
      seal += ws_seal(ws_double_bits(map_after(layout, from, f, i, j, step, value)));
    }
  }
  return seal;
}

// Injects the layout's wrong sum, if it is in the subgrid's shot, which `to` holds.
static void miscompute_sum(const ws_subgrid *grid, const ws_layout *layout, char *to) {
  if (layout->wrong.map_offset / layout->shot_bytes != grid->shot) return;
  double *sum = (double *)(to + layout->wrong.map_offset % layout->shot_bytes);
  *sum = ws_flip_bits(*sum, layout->wrong.map_bits);
}

// Copies a field's value at each owned point to one row of a table, and returns the row's seal.
static uint64_t record(const ws_subgrid *grid, int field, const ws_point_list *list,
                       const ws_nodes *nodes, void *table, int64_t row) {
  const size_t size = grid->problem->precision;
  uint64_t seal = 0;
  for (int s = 0; s < list->count; s++) {
    const ws_node node = nodes->at[list->points[s].node];
    if (!list->points[s].owned || node.shot != grid->shot) continue;
    const char *number = (const char *)grid->field[field] +
                         ((size_t)node.y * (size_t)grid->size[0] + (size_t)node.x) * size;
    memcpy((char *)table + (size_t)(row * list->count + s) * size, number, size);
    seal += ws_seal(ws_bits_at(number, (int)size, 0));
  }
  return seal;
}

static bool is_active(const ws_layout *layout, int64_t step) {
  return step >= layout->active_step && step < layout->active_step + layout->active_steps;
}

// Only summed wavelets come from the layout's table.
static void set_wavelets(ws_subgrid *grid, const ws_layout *layout, int64_t step) {
  ws_subgrid_set_wavelets(grid, step);
  if (layout->summed_stretches == 0 || !is_active(layout, step)) return;
  memcpy(grid->wavelet_values,
         layout->wavelet_values + (step - layout->active_step) * layout->source_count,
         (size_t)layout->source_count * sizeof(double));
}

static void take_step(reference *self, const ws_layout *layout, int64_t step, const char *from,
                      char *to) {
  ws_subgrid *grid = &self->grid;
  const ws_problem *problem = grid->problem;
  ws_counters *counters = layout->counters;
  for (int f = 0; f < WS_FIELDS; f++) {
    counters->balance -= transfer(self, layout, f, from, to, false);
  }
  set_wavelets(grid, layout, step);
  WS_BY_PRECISION(layout->precision, ws_subgrid_step, grid, step);
  for (int f = 0; f < WS_FIELDS; f++) {
    const uint64_t stored = transfer(self, layout, f, from, to, true);
    const bool was_summed = f >= WS_PEAK && step + 1 >= layout->maps_from &&
                            (f >= WS_LAG || step + 1 >= layout->map_from[!ws_is_peak(f)]);
    counters->balance += was_summed ? seal_of_map(grid, layout, f, step + 1, from) : stored;
  }
  if (step + 1 == layout->wrong.map_step) miscompute_sum(grid, layout, to);
  if (is_active(layout, step)) {
    record(grid, layout->driven, &layout->points[WS_SOURCES], &problem->sources.nodes,
           layout->responses, step - layout->active_step);
  }
  if ((step + 1) % layout->sample_every == 0) {
    counters->tables_written +=
        record(grid, WS_PRIMARY, &layout->points[WS_PROBES], &problem->receivers.nodes,
               layout->probes, (step + 1) / layout->sample_every - layout->first_sample);
  }
  counters->tile_steps++;
}

static void advance(void *device, const ws_layout *layout, const ws_passes *passes) {
  reference *self = device;
  self->grid.stencil = layout->stencil;
  for (int64_t k = 0; k < passes->steps; k++) {
    for (int shot = 0; shot < layout->shots; shot++) {
      const int64_t at = shot * layout->shot_bytes;
      ws_subgrid_set_shot(&self->grid, shot);
      take_step(self, layout, passes->first_step + k, ws_pass_input(passes, k) + at,
                passes->to[k & 1] + at);
    }
  }
}

static void measure(WS_UNUSED void *device, const ws_layout *layout, const char *state, bool energy,
                    ws_state_sums *sums) {
  WS_BY_PRECISION(layout->precision, ws_reference_measure, layout, state, energy, sums);
}

const ws_backend ws_reference_backend = {
    .name = "reference",
    .devices = ws_host_devices,
    .open = open_reference,
    .prepare = prepare,
    .update = update,
    .close = close_reference,
    .advance = advance,
    .measure = measure,
    WS_HOST_FUNCTIONS,
};
