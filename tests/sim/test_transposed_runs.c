// In a transposed PML the field is larger by the stretch. The sentinels must take that for no
// fault, and must not let it hide one.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "config/config.h"
#include "kernels/bits.h"
#include "sim/solver/solver.h"
#include "tests/sim/scratch.h"

enum { SOURCES = 100, LISTENERS = 20, TONES = 4 };

// A model like that of an adjoint field: a line of sources that sound for the whole run.
typedef struct {
  ws_config *config;
  ws_model model;
} adjoint;

static double uniform(uint64_t *seed) {
  return 0x1p-53 * (double)(ws_next_random(seed) >> 11);
}

static int choice(uint64_t *seed, int count) {
  return (int)(ws_next_random(seed) % (uint64_t)count);
}

// The spacing and the mean speed are 1, so a period is also the points in a wavelength.
static void describe(char *text, size_t size, uint64_t *seed, double period, int steps,
                     bool is_single) {
  static const char *const sides[] = {"", "top = \"free\";", "top = \"rigid\";",
                                      "top = { absorption = 0.3; }; bottom = \"free\";"};
  static const char *const media[] = {
      "", "q = 30;", "max_speed = 2.5;",
      "density = { type = \"random\"; mean = 2; deviation = 0.3; correlation_length = 4; };"};
  static const int widths[] = {8, 10, 20, 32};
  const int nx = 30 + choice(seed, 70), ny = 30 + choice(seed, 40), order = 2 + 2 * choice(seed, 4);
  const int side = choice(seed, 4), medium = choice(seed, 4), width = widths[choice(seed, 4)];
  const double depth = 1 + 4 * uniform(seed);
  snprintf(text, size,
           "grid = { nx = %d; ny = %d; dx = 1; }; time = { steps = %d; };"
           "scheme = { order = %d; precision = \"float%d\"; time_correction = \"off\"; };"
           "medium = { speed = { type = \"random\"; mean = 1; deviation = 0.12;"
           "                     correlation_length = 6; }; %s };"
           "boundary = { all = \"absorbing\"; width = %d; %s };"
           "sources = ({ from = [0, %f]; to = [%d, %f]; count = %d; frequency = %.9f; });"
           "receivers = ({ from = [2, 25]; to = [%d, 3]; count = %d; });",
           nx, ny, steps, order, is_single ? 32 : 64, media[medium], width, sides[side], depth,
           nx - 1, depth, SOURCES, 1 / period, nx - 3, LISTENERS);
}

// Sums of tones, which the sources share or each have of their own. Some push on average.
static void list_wavelets(ws_problem *problem, uint64_t *seed, double period, int steps) {
  const bool are_shared = choice(seed, 2);
  const double mean = choice(seed, 3) ? 0 : uniform(seed);
  free(problem->sources.samples);
  problem->sources.sample_count = problem->sources.count * steps;
  problem->sources.samples = calloc((size_t)problem->sources.sample_count, sizeof(double));
  assert_non_null(problem->sources.samples);
  for (int64_t s = 0; s < problem->sources.count; s++) {
    problem->sources.wavelets[s] = (ws_wavelet){
        .end_step = steps, .amplitude = 1, .first_listed = s * steps, .listed_steps = steps};
    uint64_t own = *seed + (are_shared ? 0 : ws_mix((uint64_t)s));
    for (int tone = 0; tone < TONES; tone++) {
      const double rate = 2 * WS_PI * (0.2 + 2 * uniform(&own)) * problem->dt / period;
      const double phase = 2 * WS_PI * uniform(&own);
      double *values = problem->sources.samples + s * steps;
      for (int n = 0; n < steps; n++) values[n] += mean + sin(phase + rate * n);
    }
  }
}

static void build(uint64_t seed, int steps, adjoint *made) {
  char text[1024];
  wavesim_error error;
  const bool is_single = seed % 4 != 0;
  const double period = 8 * pow(1000, uniform(&seed) * uniform(&seed));
  describe(text, sizeof text, &seed, period, steps, is_single);
  *made = (adjoint){0};
  if (ws_config_parse(text, "adjoint", (ws_overrides){0}, &made->config, &error) != WAVESIM_OK ||
      ws_model_build(&made->config->spec, (ws_model_options){0}, &made->model, &error)) {
    fail_msg("%s", error.message);
  }
  made->model.problem.transposed = true;
  list_wavelets(&made->model.problem, &seed, period, steps);
}

static void release(adjoint *made) {
  ws_model_release(&made->model);
  ws_config_free(made->config);
}

typedef struct {
  ws_precision precision;
  double *traces;  // [sample][listener]; NULL for a run without receivers
  int events;
  bool needs_reload;
  ws_tally tally;
  uint64_t checksum;
} result;

static void count_event(void *context, WS_UNUSED const wavesim_event *event) {
  ((result *)context)->events++;
}

static wavesim_status keep_traces(void *context, const ws_verified *verified,
                                  WS_UNUSED ws_alarm *damage, WS_UNUSED wavesim_error *error) {
  const result *run = context;
  for (int64_t i = 0; run->traces && i < verified->samples * LISTENERS; i++) {
    run->traces[verified->first_sample * LISTENERS + i] =
        ws_get(run->precision, verified->traces, i);
  }
  return WAVESIM_OK;
}

// With `traces` the run has receivers and no sentinels. Otherwise it is the other way round.
static result solve(const char *backend, const adjoint *made, wavesim_fault fault, double *traces) {
  ws_model model = made->model;
  if (!traces)
    model.receivers = model.problem.receivers.taps.rows = model.problem.receivers.nodes.count = 0;
  model.seal = ws_problem_hash(&model.problem);
  result run = {model.problem.precision, .traces = traces};
  const ws_solver_options options = {.observer = {&run, .on_event = count_event},
                                     .backend = backend,
                                     .threads = 1,
                                     .sentinels_off = traces ? WAVESIM_ALL_SENTINELS : WAVESIM_TWIN,
                                     .faults = &fault,
                                     .fault_count = fault.step > 0,
                                     .check_every = model.steps / 2};
  const ws_sink sink = {&run, .write = keep_traces};
  ws_reloads reloads = {0};
  ws_solver *solver;
  wavesim_error error;
  assert_int_equal(ws_solver_open(&options, &solver, &error), WAVESIM_OK);
  const wavesim_status status = ws_solver_solve(solver, &model, &sink, &reloads, &error);
  run.needs_reload = status == WS_RELOAD;
  if (status != WAVESIM_OK && !run.needs_reload) fail_msg("%s", error.message);
  run.tally = *ws_solver_tally(solver);
  run.checksum = ws_solver_summary(solver)->checksum;
  ws_solver_close(solver);
  return run;
}

static double relative_error(const double *found, const double *expected, size_t count) {
  double error = 0, size = 0;
  for (size_t i = 0; i < count; i++) {
    error += (found[i] - expected[i]) * (found[i] - expected[i]);
    size += expected[i] * expected[i];
  }
  return sqrt(error / size);
}

static void sound_runs_raise_no_alarm(void **state) {
  const char *backend = options_for(state).backend;
  for (uint64_t seed = 0; seed < 8; seed++) {
    adjoint made;
    build(seed, 2000, &made);
    const result run = solve(backend, &made, (wavesim_fault){0}, NULL);
    assert_int_equal(run.events, 0);
    assert_int_equal(run.tally.false_alarms, 0);
    assert_true(run.tally.largest_residual > 0);
    release(&made);
  }
}

static void a_wrong_number_is_mended_or_harmless(void **state) {
  const char *backend = options_for(state).backend;
  enum { RUN_STEPS = 1000, COUNT = (RUN_STEPS + 1) * LISTENERS };
  static double clean[COUNT], struck[COUNT];
  int mended = 0;
  for (uint64_t seed = 6; seed < 10; seed++) {
    adjoint made;
    build(seed, RUN_STEPS, &made);
    const uint64_t checksum = solve(backend, &made, (wavesim_fault){0}, clean).checksum;
    const double limit = made.model.problem.precision == WS_FLOAT32 ? 1e-4 : 1e-12;
    for (int i = 0; i < 8; i++) {
      const wavesim_fault fault = {
          .kind = WS_FAULT_MISCOMPUTE, .step = 400 + 40 * i, .seed = 8 * seed + i};
      const result run = solve(backend, &made, fault, NULL);
      mended += run.events;
      if (run.events > 0) {
        assert_int_equal(run.checksum, checksum);
        continue;
      }
      solve(backend, &made, fault, struck);
      assert_true(relative_error(struck, clean, COUNT) < limit);
    }
    release(&made);
  }
  assert_true(mended >= 8);
}

// Only on the CPU, since a flipped index can end CUDA for the whole process.
static void a_flipped_bit_is_caught(void **state) {
  const char *backend = options_for(state).backend;
  int caught = 0;
  for (uint64_t seed = 1; seed <= 12; seed++) {
    adjoint made;
    build(seed, 200, &made);
    const uint64_t checksum = solve(backend, &made, (wavesim_fault){0}, NULL).checksum;
    const wavesim_fault fault = {.kind = WS_FAULT_FLIP, .step = 150, .seed = seed};
    const result run = solve(backend, &made, fault, NULL);
    assert_true(run.needs_reload || run.checksum == checksum);
    caught += run.events;
    release(&made);
  }
  assert_true(caught >= 6);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_BACKENDS(sound_runs_raise_no_alarm),
      WITH_BACKENDS(a_wrong_number_is_mended_or_harmless),
      {"a_flipped_bit_is_caught on cpu", a_flipped_bit_is_caught, NULL, NULL, "cpu"},
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
