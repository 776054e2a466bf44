// The CPU backend's table, and its choice of instruction set.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/shape.h"

ws_cpu_advance WS_EACH_SIMD(ws_advance);
ws_cpu_measure WS_EACH_SIMD(ws_measure);

typedef struct ws_instruction_set {
  const char *key, *name;
  int vector_bytes;
  double seconds_per_node;  // in one float32 step of order 2, roughly
  ws_cpu_advance *advance_f32, *advance_f64;
  ws_cpu_measure *measure_f32, *measure_f64;
} instruction_set;

#define KERNELS(set) \
  ws_advance_##set##_f32, ws_advance_##set##_f64, ws_measure_##set##_f32, ws_measure_##set##_f64

// A processor that has one of these also has those before it.
static const instruction_set sets[WS_INSTRUCTION_SETS] = {
    {"portable", "SSE2", 16, 6e-9, KERNELS(portable)},
    {"avx2", "AVX2", 32, 0.3e-9, KERNELS(avx2)},
    {"avx512", "AVX-512", 64, 0.2e-9, KERNELS(avx512)},
};

static int usable_sets(void) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 1;
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") ? 3 : 2;
}

// The one that WAVESIM_SIMD names, or else the widest that the processor has.
static wavesim_status choose_set(const instruction_set **set, wavesim_error *error) {
  const char *asked = getenv("WAVESIM_SIMD");
  *set = &sets[usable_sets() - 1];
  if (!asked || !*asked) return WAVESIM_OK;
  for (size_t i = 0; i < WS_COUNT(sets); i++) {
    if (strcmp(asked, sets[i].key) != 0) continue;
    if (&sets[i] > *set) {
      return WS_FAIL(error, WAVESIM_BAD_INPUT, "WAVESIM_SIMD is %s, but this processor lacks %s",
                     asked, sets[i].name);
    }
    *set = &sets[i];
    return WAVESIM_OK;
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "WAVESIM_SIMD is \"%s\"; it must be avx512, avx2 or portable", asked);
}

static int count_devices(wavesim_error *why) {
  const instruction_set *set;
  return choose_set(&set, why) == WAVESIM_OK;
}

// The number of rows that the tiles should divide evenly. A thick slab gets thin spans at its cuts,
// which are left out of the count.
static int rows_to_divide(const ws_problem *problem, int *boundary_rows) {
  enum { WORTH_THIN_SPANS = 24 };
  const int *ghost = problem->axis[1].ghost, depth = WS_MAX(ghost[0], ghost[1]);
  const int own = ws_own_grid(problem).height;
  *boundary_rows = own >= WORTH_THIN_SPANS * depth ? depth : 0;
  return *boundary_rows > 0 ? own - ghost[0] - ghost[1] : own + 2 * WS_FRINGE_ROWS;
}

static void choose_shape(ws_cpu *self, const ws_problem *problem, ws_engine_options options,
                         ws_shape *shape) {
  ws_problem fitted = *problem;
  int boundary_rows = 0;
  if (ws_is_slab(problem)) {
    options.max_steps = ws_max_pass_steps(problem, &options);
    fitted.whole = (ws_whole){0};
    fitted.axis[1] = (ws_axis){.size = rows_to_divide(problem, &boundary_rows),
                               .edge = {WS_EDGE_CUT, WS_EDGE_CUT}};
  }
  ws_cpu_choose_shape(&fitted, &options, self->set->vector_bytes / (int)problem->precision,
                      &self->host.threads, shape, &self->sweep);
  shape->boundary_rows = boundary_rows;
}

static wavesim_status open_cpu(const ws_problem *problem, const ws_engine_options *options,
                               void **device, ws_shape *shape, wavesim_error *error) {
  ws_cpu *self = calloc(1, sizeof *self);
  if (!self) return WS_OUT_OF_MEMORY(error);
  *device = self;
  WS_TRY(choose_set(&self->set, error));
  self->kernels =
      problem->physics->cpu->kernels[self->set - sets][problem->precision == WS_FLOAT64];
  self->host.threads = options->threads > 0 ? options->threads : omp_get_max_threads();
  choose_shape(self, problem, *options, shape);
  return ws_host_allocate(self, (size_t)self->host.threads * self->sweep.ring_bytes,
                          (void **)&self->rings, error);
}

static wavesim_status update(void *device, WS_UNUSED const ws_problem *problem,
                             const ws_layout *layout, ws_engine_traits *traits,
                             WS_UNUSED wavesim_error *error) {
  const ws_cpu *self = device;
  const int threads = self->host.threads;
  const ws_span *x = layout->axis[0].spans, *y = layout->axis[1].spans;
  int height = 0;
  for (int s = 0; s < layout->axis[1].shot_spans; s++) {
    height = WS_MAX(height, y[s].end - y[s].begin);
  }
  snprintf(traits->device, sizeof traits->device, "%s, %d thread%s", self->set->name, threads,
           threads == 1 ? "" : "s");
  snprintf(traits->shape, sizeof traits->shape, "%d x %d tiles, %d step%s a pass", x->end, height,
           layout->pass_steps, layout->pass_steps == 1 ? "" : "s");
  const int pairs = layout->frequency_count + (layout->field[WS_LAG].width ? WS_MECHANISMS : 0);
  const double physics = self->sweep.profile.effort + pairs;
  const double effort = physics * (1 + layout->radius) / 2 * layout->precision / WS_FLOAT32;
  traits->seconds_per_step = self->set->seconds_per_node * effort * layout->axis[0].size *
                             layout->axis[1].size * layout->shots / threads;
  traits->sum_steps = 8.0 / (1 + layout->radius);
  traits->bytes = (size_t)threads * self->sweep.ring_bytes;
  return WAVESIM_OK;
}

static void close_cpu(void *device) {
  ws_cpu *self = device;
  ws_host_release(self, self->rings);
  free(self);
}

static void advance(void *device, const ws_layout *layout, const ws_passes *passes) {
  const ws_cpu *self = device;
  WS_BY_PRECISION(layout->precision, self->set->advance, self, layout, passes);
}

static void measure(void *device, const ws_layout *layout, const char *state, bool energy,
                    ws_state_sums *sums) {
  const ws_cpu *self = device;
  WS_BY_PRECISION(layout->precision, self->set->measure, self, layout, state, energy, sums);
}

const ws_backend ws_cpu_backend = {
    .name = "cpu",
    .devices = count_devices,
    .open = open_cpu,
    .update = update,
    .close = close_cpu,
    .advance = advance,
    .measure = measure,
    WS_HOST_FUNCTIONS,
};
