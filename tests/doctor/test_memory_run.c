// The runs of `bench` and `doctor` compute what `run` does.
#include "sim/cli/memory_run.h"
#include "sim/cli/work.h"
#include "tests/config/support.h"

#define ONE_SHOT                                                     \
  "grid = { nx = 60; ny = 40; dx = 10; }; time = { steps = 80; };\n" \
  "medium = { speed = 1500; }; output = { snapshot_every = 30; };\n" \
  "sources = ( { x = 150; y = 200; frequency = 25; } ); receivers = ( { x = 300; y = 100; } );\n"

static wavesim_summary run_both_ways(const char *config, int batch_shots) {
  const wavesim_options options = {
      .backend = "cpu", .batch_shots = batch_shots, .output = "a.h5", .force = true};
  wavesim_error error;
  wavesim *simulation = NULL;
  wavesim_summary expected, found;
  assert_int_equal(wavesim_from_text(config, "a.cfg", &simulation, &error), WAVESIM_OK);
  assert_int_equal(wavesim_run(simulation, &options, &expected, &error), WAVESIM_OK);
  wavesim_free(simulation);
  assert_int_equal(ws_run_in_memory("a.cfg", config, &options, 0, &found, &error), WAVESIM_OK);
  assert_int_equal(found.checksum, expected.checksum);
  assert_int_equal(found.sentinels, expected.sentinels);
  assert_int_equal(found.steps_done, expected.steps_done);
  return found;
}

static void a_single_run_has_the_same_bits(WS_UNUSED void **state) {
  const wavesim_summary summary = run_both_ways(ONE_SHOT, 0);
  assert_int_equal(ws_work_done(&summary), 80);
}

static void a_survey_has_the_same_bits_in_any_batches(WS_UNUSED void **state) {
  for (int batch_shots = 0; batch_shots <= 6; batch_shots += 2) {
    const wavesim_summary summary =
        run_both_ways(ONE_SHOT "shots = { count = 5; source_step = [35, 0]; };", batch_shots);
    assert_int_equal(ws_work_done(&summary), 5 * 80);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_single_run_has_the_same_bits),
      cmocka_unit_test(a_survey_has_the_same_bits_in_any_batches),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
