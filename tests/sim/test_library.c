// The public API, as a program that links the library uses it.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "io/checkpoint.h"
#include "tests/sim/scratch.h"

static wavesim_error error;

static wavesim *from_checkpoint(const char *path) {
  wavesim *simulation;
  assert_int_equal(wavesim_from_checkpoint(path, &simulation, &error), WAVESIM_OK);
  return simulation;
}

static void a_map_from_memory_replaces_the_configs(void **state) {
  const wavesim_options options = options_for(state);
  static double speed[NY][NX];
  for (int i = 0; i < NX * NY; i++) speed[i / NX][i % NX] = 1750;
  wavesim *simulation = noisy_box(NULL);
  assert_int_equal(
      wavesim_set_map(simulation, "medium.speed", speed, WAVESIM_FLOAT64, NX, NY, &error),
      WAVESIM_OK);
  speed[3][3] = 0;  // the call has made its own copy
  wavesim_options stopping = options;
  stopping.stop_after = 77;
  assert_int_equal(run_and_free(simulation, stopping, NULL).status, WAVESIM_STOPPED);
  const outcome given = run_and_free(from_checkpoint("box.checkpoints"), options, NULL);
  const outcome written = run_and_free(noisy_box("medium.speed=1750"), options, NULL);
  assert_int_equal(given.status, WAVESIM_OK);
  assert_int_equal(given.summary.checksum, written.summary.checksum);
}

static void traces_and_fields_are_read_back(void **state) {
  const wavesim_options options = options_for(state);
  static double traces[STEPS + 1][RECEIVERS], final[NY][NX], last[RECEIVERS];
  wavesim *simulation = noisy_box(NULL);
  assert_int_equal(wavesim_read_field(simulation, "final", final[0], &error), WAVESIM_BAD_INPUT);
  assert_int_equal(run_with(simulation, options, NULL).status, WAVESIM_OK);
  assert_int_equal(wavesim_read_traces(simulation, 0, STEPS + 1, traces[0], &error), WAVESIM_OK);
  assert_int_equal(wavesim_read_traces(simulation, STEPS, 1, last, &error), WAVESIM_OK);
  assert_int_equal(wavesim_read_field(simulation, "final", final[0], &error), WAVESIM_OK);
  assert_true(last[0] != 0 && last[0] == final[20][10] && last[1] == final[30][40]);
  assert_memory_equal(last, traces[STEPS], sizeof last);
  assert_int_equal(wavesim_read_traces(simulation, STEPS, 2, last, &error), WAVESIM_BAD_INPUT);
  assert_int_equal(wavesim_read_field(simulation, "rms", final[0], &error), WAVESIM_BAD_INPUT);
  assert_non_null(strstr(wavesim_config_text(simulation), "trace_every"));
  wavesim_free(simulation);
}

static bool until_step_100(void *context, const wavesim_summary *summary) {
  (void)context;
  return summary->steps_done < 100;
}

static void a_callback_stops_a_run_that_then_resumes(void **state) {
  wavesim_options options = options_for(state);
  wavesim *simulation = noisy_box(NULL);
  const outcome clean = run_with(simulation, options, NULL);
  options.on_progress = until_step_100;
  const outcome stopped = run_with(simulation, options, NULL);
  assert_int_equal(stopped.status, WAVESIM_STOPPED);
  assert_int_equal(stopped.summary.checkpoint_step, 100);
  const outcome resumed = run_and_free(simulation, (wavesim_options){.resume = true}, NULL);
  assert_int_equal(resumed.summary.first_step, 100);
  assert_int_equal(resumed.summary.checksum, clean.summary.checksum);
}

static void a_failed_device_leaves_a_run_to_resume_elsewhere(void **state) {
  const wavesim_options options = options_for(state);
  wavesim *simulation = noisy_box("checkpoint.every_steps=50");
  const outcome clean = run_with(simulation, options, NULL);
  const outcome failed = run_with(simulation, options, "dead@120");
  assert_int_equal(failed.status, WAVESIM_FAULT);
  assert_true(failed.summary.device_failed);
  const wavesim_options elsewhere = {.backend = "reference", .resume = true};
  const outcome resumed = run_and_free(simulation, elsewhere, NULL);
  assert_int_equal(resumed.summary.first_step, 100);
  assert_int_equal(resumed.summary.checksum, clean.summary.checksum);
}

static void refusals_are_returned(void **state) {
  wavesim_options options = options_for(state);
  options.output = "refused.h5";
  const outcome refused = run_and_free(noisy_box("grid.nxx=3"), options, NULL);
  assert_int_equal(refused.status, WAVESIM_BAD_INPUT);
  assert_non_null(strstr(refused.error.message, "nxx"));

  const float speed[2] = {1500, 1500};
  wavesim *simulation = noisy_box(NULL);
  assert_int_equal(wavesim_set_map(simulation, "speed", speed, WAVESIM_FLOAT32, 2, 1, &error),
                   WAVESIM_BAD_INPUT);
  wavesim_set_map(simulation, "medium.speed", speed, WAVESIM_FLOAT32, 2, 1, &error);
  assert_int_equal(run_and_free(simulation, options, NULL).status, WAVESIM_BAD_INPUT);
  assert_int_equal(access(options.output, F_OK), -1);
}

// Gives the checkpoint of step 100 another step, as if the run had been going for days; and
// other notes, unless those are NULL.
static void forge_checkpoint(const char *folder, int64_t step, const char *notes) {
  const char *original = "box.checkpoints/step-000000000100.h5";
  ws_checkpoint checkpoint;
  assert_int_equal(ws_checkpoint_read(original, &checkpoint, &error), WAVESIM_OK);
  assert_int_equal(checkpoint.input_count, 0);
  checkpoint.progress.step = step;
  ws_checkpoint forged = checkpoint;
  if (notes) forged.notes = notes;
  ws_path staged;
  assert_int_equal(ws_checkpoint_lay_out(folder, &forged, &staged, &error), WAVESIM_OK);
  for (int i = 0; i < checkpoint.field_count; i++) {
    ws_named_array *field = &checkpoint.fields[i];
    field->array.data = malloc(ws_array_bytes(&field->array));
    const ws_checkpoint_band band = {false, field->name, 0, field->array.rows, field->array.data};
    assert_int_equal(ws_checkpoint_read_bands(original, &band, 1, &error), WAVESIM_OK);
    assert_int_equal(ws_checkpoint_fill(staged.text, &checkpoint.progress, &band, 1, &error),
                     WAVESIM_OK);
  }
  assert_int_equal(ws_checkpoint_publish(folder, staged.text, step, &error), WAVESIM_OK);
  ws_checkpoint_release(&checkpoint);
}

// Without sources, the step's number must not matter.
static void restarts_and_rollbacks_cross_steps_2_to_the_31_and_32(void **state) {
  static const struct {
    int64_t first;
    const char *end, *fault;
  } cases[] = {{INT32_MAX - 29LL, "time.steps=2147483718", "nan@2147483649"},
               {UINT32_MAX - 29LL, "time.steps=4294967366", "nan@4294967297"}};
  static double expected[101][RECEIVERS], found[101][RECEIVERS];
  wavesim_options options = options_for(state);
  wavesim *simulation = noisy_box("checkpoint.every_steps=100");
  const outcome clean = run_with(simulation, options, NULL);
  assert_int_equal(wavesim_read_traces(simulation, 100, 101, expected[0], &error), WAVESIM_OK);
  wavesim_free(simulation);

  for (size_t i = 0; i < WS_COUNT(cases); i++) {
    forge_checkpoint(*state, cases[i].first, NULL);
    simulation = from_checkpoint(*state);
    assert_int_equal(wavesim_set(simulation, cases[i].end, &error), WAVESIM_OK);
    options.output = "late.h5";
    options.stop_after = cases[i].first + 41;
    assert_int_equal(run_and_free(simulation, options, cases[i].fault).events, 1);

    simulation = from_checkpoint("late.checkpoints");
    const outcome late = run_with(simulation, options_for(state), NULL);
    assert_int_equal(late.summary.first_step, options.stop_after);
    assert_int_equal(late.summary.checksum, clean.summary.checksum);
    assert_int_equal(wavesim_read_traces(simulation, cases[i].first, 101, found[0], &error),
                     WAVESIM_OK);
    assert_memory_equal(found, expected, sizeof found);
    wavesim_free(simulation);
  }
}

// Those of the first version of the numerics have none. Wrong sums would shift the whole field.
static void a_checkpoint_without_sums_takes_them_from_its_state(void **state) {
  static double expected[101][RECEIVERS], found[101][RECEIVERS];
  wavesim_options options = options_for(state);
  wavesim *simulation = noisy_box("checkpoint.every_steps=100");
  assert_int_equal(wavesim_set(simulation, "boundary.all=\"rigid\"", &error), WAVESIM_OK);
  const outcome clean = run_with(simulation, options, NULL);
  assert_int_equal(wavesim_read_traces(simulation, 100, 101, expected[0], &error), WAVESIM_OK);
  wavesim_free(simulation);

  char folder[32];
  snprintf(folder, sizeof folder, "old-%s", options.backend);
  forge_checkpoint(folder, 8150, "{\"initial_checksum\": \"0\"}");
  simulation = from_checkpoint(folder);
  assert_int_equal(wavesim_set(simulation, "time.steps=8250", &error), WAVESIM_OK);
  options.output = "continued.h5";
  const outcome restored = run_with(simulation, options, NULL);
  assert_int_equal(restored.status, WAVESIM_OK);
  assert_int_not_equal(restored.summary.checksum, clean.summary.checksum);
  assert_int_equal(wavesim_read_traces(simulation, 8150, 101, found[0], &error), WAVESIM_OK);
  wavesim_free(simulation);
  for (int k = 0; k <= 100; k++) assert_float_equal(found[k][0], expected[k][0], 1e-5);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_BACKENDS(a_map_from_memory_replaces_the_configs),
      WITH_BACKENDS(traces_and_fields_are_read_back),
      WITH_BACKENDS(a_callback_stops_a_run_that_then_resumes),
      WITH_BACKENDS(a_failed_device_leaves_a_run_to_resume_elsewhere),
      WITH_BACKENDS(refusals_are_returned),
      WITH_BACKENDS(restarts_and_rollbacks_cross_steps_2_to_the_31_and_32),
      WITH_BACKENDS(a_checkpoint_without_sums_takes_them_from_its_state),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
