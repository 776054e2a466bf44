#include "kernels/engine/sum.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/engine/setup.h"

// The whole grid has at most this many, so that the host can judge them at once.
enum { MOST_REGIONS = 1 << 16 };

static int band_count(const ws_problem *problem) {
  return (int)ws_divide_up(ws_own_grid(problem).height, WS_BAND_ROWS);
}

static int64_t state_entries(const ws_problem *problem) {
  return (int64_t)ws_shots(problem) * band_count(problem) * problem->axis[0].size;
}

size_t ws_engine_estimate_sum_bytes(const ws_problem *problem) {
  ws_field_layout fields[WS_FIELDS];
  return (size_t)ws_shots(problem) * ws_lay_out_fields(problem, fields) +
         (size_t)state_entries(problem) * 2 * sizeof(double);
}

static int region_side(const ws_problem *problem) {
  const int width = problem->axis[0].size;
  const int height = ws_whole_of(problem).size;
  int side = WS_BAND_ROWS;
  while (side < WS_MAX(width, height) &&
         ws_shots(problem) * ws_divide_up(width, side) * ws_divide_up(height, side) >
             MOST_REGIONS) {
    side *= 2;
  }
  return side;
}

static void list_runs(const ws_axis *axis, ws_node_run runs[WS_REGION_USER][2]) {
  const int high = axis->size - axis->pml[1];
  runs[WS_REGION_GRID][0] = (ws_node_run){axis->ghost[0], axis->size - axis->ghost[1], 0};
  runs[WS_REGION_PML][0] = (ws_node_run){0, axis->pml[0], 0};
  runs[WS_REGION_PML][1] = (ws_node_run){high, axis->size, high - axis->pml[0]};
}

// A field that must be zero at a node would act as a source there for ever, so it weighs far more.
static ws_field_weight weight_of(const ws_problem *problem, int field, ws_field_scales scales) {
  const ws_field_effect effect = problem->physics->effect_of(problem, field, scales.courant);
  const double power = effect.is_force ? 0.75 : -0.25;
  const double typical = effect.factor * (scales.stiffness > 0 ? pow(scales.stiffness, power) : 1);
  return (ws_field_weight){effect.factor, (float)(effect.is_held ? 0x1p20 * typical : typical),
                           effect.is_force};
}

static ws_sketches sketches_of(const ws_problem *problem, ws_field_scales scales) {
  const int side = region_side(problem);
  ws_sketches sketches = {.stiffness = problem->physics->stiffness,
                          .least = scales.least,
                          .bands = band_count(problem),
                          .side = side,
                          .across = (int)ws_divide_up(problem->axis[0].size, side),
                          .down = (int)ws_divide_up(ws_own_grid(problem).height, side)};
  for (int a = 0; a < 2; a++) list_runs(&problem->axis[a], sketches.runs[a]);
  for (int f = 0; f < WS_EVOLVED_FIELDS; f++) {
    const ws_field field = ws_field_of(problem, f);
    if (field.width == 0) continue;
    sketches.weight[f] = weight_of(problem, f, scales);
    sketches.fields |= 1U << f;
    for (int a = 0; a < 2; a++)
      sketches.pml_fields[a] |= (unsigned)(field.region[a] == WS_REGION_PML) << f;
  }
  return sketches;
}

static ws_sketch take_sketch(double **next, int64_t entries) {
  const ws_sketch sketch = {*next, *next + entries};
  *next += 2 * entries;
  return sketch;
}

// One buffer holds the sum, the two sketches and the residuals, in that order.
wavesim_status ws_engine_reserve_sum(ws_engine *engine, ws_field_scales scales,
                                     wavesim_error *error) {
  const ws_layout *layout = &engine->layout;
  ws_sketches *sketches = &engine->sketches;
  *sketches = sketches_of(engine->problem, scales);
  const int64_t receivers = layout->receiver_taps.rows, buckets = WS_BUCKETS * receivers;
  const size_t residual_bytes =
      (size_t)(ws_region_count(layout, sketches) + receivers) * sizeof(ws_residual);
  const size_t bytes = ws_engine_estimate_sum_bytes(engine->problem) +
                       (size_t)buckets * 2 * sizeof(double) + residual_bytes;
  const size_t before = engine->sum.capacity;
  WS_TRY(ws_device_reserve(&engine->device, &engine->sum, bytes, error));
  engine->traits.bytes += engine->sum.capacity - before;
  double *next = (double *)(engine->sum.memory + layout->shots * layout->shot_bytes);
  sketches->state = take_sketch(&next, state_entries(engine->problem));
  sketches->traces = take_sketch(&next, buckets);
  sketches->residuals = (ws_residual *)next;
  free(engine->residuals);
  engine->residuals = malloc(residual_bytes);
  return engine->residuals ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

void ws_sum_begin(ws_engine *engine) {
  const int64_t stretch = engine->layout.stretch, every = engine->layout.sample_every;
  ws_sketches *sketches = &engine->sketches;
  sketches->first_sample = ws_divide_down(engine->base_step, every) + 1;
  sketches->stretch_samples = stretch % every == 0 ? stretch / every : 0;
  if (stretch == 0) return;
  engine->device.backend->clear(engine->device.handle, engine->sum.memory,
                                (size_t)((char *)sketches->residuals - engine->sum.memory));
}

void ws_sum_add_head(ws_engine *engine, int64_t step) {
  const int64_t stretch = engine->layout.stretch, done = step - engine->base_step;
  if (done % stretch != 0) return;
  const ws_term term =
      ws_term_of_stretch(engine->state[WS_HEAD], engine->sum.memory, done / stretch);
  engine->device.backend->add_term(engine->device.handle, &engine->layout, &engine->sketches, term);
}

void ws_sum_add_traces(ws_engine *engine) {
  if (engine->sketches.stretch_samples == 0 || engine->layout.samples == 0) return;
  engine->device.backend->sketch_traces(engine->device.handle, &engine->layout, &engine->sketches);
}
