// An alarm of superposition that repeats with the same bits costs only time, unless the reference
// disagrees.
#include "config/config.h"
#include "sim/solver/solver.h"
#include "tests/sim/scratch.h"

typedef struct {
  outcome run;
  int64_t false_alarms;
} result;

static void count_event(void *context, const wavesim_event *event) {
  outcome *run = context;
  if (run->events++ == 0) run->first_event = *event;
}

// With `is_oversensitive` the model understates its speed. The sentinel then overlooks the rounding
// of the large mean pressure, and objects to every window.
static result solve(void **state, bool is_oversensitive, const char *fault_text) {
  static const char text[] =
      "grid = { nx = 70; ny = 50; dx = 10; }; time = { dt = 2e-3; steps = 200; };"
      "medium = { speed = 1500; }; boundary = { all = { absorption = 0.01; }; };"
      "initial = { pressure = { type = \"random\"; mean = 1e3; deviation = 1;"
      "                         correlation_length = 50; }; };";
  result found = {0};
  wavesim_error *error = &found.run.error;
  wavesim_fault fault = {.struck = true};
  if (fault_text) assert_int_equal(wavesim_parse_fault(fault_text, &fault, error), WAVESIM_OK);
  const ws_solver_options options = {.observer = {&found.run, .on_event = count_event},
                                     .backend = options_for(state).backend,
                                     .sentinels_off = WAVESIM_TWIN | WAVESIM_ENERGY,
                                     .faults = &fault,
                                     .fault_count = 1,
                                     .check_every = 50};
  ws_config *config;
  ws_model model = {0};
  ws_solver *solver;
  assert_int_equal(ws_config_parse(text, "box", (ws_overrides){0}, &config, error), WAVESIM_OK);
  assert_int_equal(ws_model_build(&config->spec, (ws_model_options){0}, &model, error), WAVESIM_OK);
  assert_int_equal(ws_solver_open(&options, &solver, error), WAVESIM_OK);
  if (is_oversensitive) model.fastest *= 1e-6;
  found.run.status = ws_solver_solve(solver, &model, &(ws_sink){0}, &(ws_reloads){0}, error);
  found.run.summary = *ws_solver_summary(solver);
  found.false_alarms = ws_solver_tally(solver)->false_alarms;
  ws_solver_close(solver);
  ws_model_release(&model);
  ws_config_free(config);
  return found;
}

static void the_run_ends_with_the_same_bits_and_no_event(void **state) {
  const result calm = solve(state, false, NULL), alarmed = solve(state, true, NULL);
  assert_int_equal(calm.false_alarms, 0);
  assert_int_equal(alarmed.run.status, WAVESIM_OK);
  assert_int_equal(alarmed.run.events, 0);
  assert_int_equal(alarmed.false_alarms, 4);
  assert_int_equal(alarmed.run.summary.windows, 4);
  assert_int_equal(alarmed.run.summary.checksum, calm.run.summary.checksum);
}

static void a_real_fault_among_them_is_still_mended(void **state) {
  const result calm = solve(state, false, NULL), struck = solve(state, true, "miscompute@120:8");
  assert_int_equal(struck.run.status, WAVESIM_OK);
  assert_int_equal(struck.run.events, 1);
  assert_string_equal(struck.run.first_event.verdict, "transient");
  assert_int_equal(struck.run.summary.checksum, calm.run.summary.checksum);
}

static void a_defect_among_them_is_still_the_devices(void **state) {
  const result struck = solve(state, true, "defect@120");
  assert_int_equal(struck.run.status, WS_DEVICE_FAILED);
  assert_string_equal(struck.run.first_event.verdict, "device");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_BACKENDS(the_run_ends_with_the_same_bits_and_no_event),
      WITH_BACKENDS(a_real_fault_among_them_is_still_mended),
      WITH_BACKENDS(a_defect_among_them_is_still_the_devices),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
