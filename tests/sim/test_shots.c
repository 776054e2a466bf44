// A survey, as a program that links the library runs and reads it.
#include <string.h>

#include "tests/sim/scratch.h"

enum { SAMPLES = RECEIVERS * (STEPS + 1), SHOTS = 3 };

static const char line[] = "shots={ count = 3; receiver_step = [0, 1]; }";
static const char last_shot[] = "receivers=( { x = 100; y = 202; }, { x = 400; y = 302; } )";

static wavesim_error error;

static void a_shot_is_read_back_by_its_number(void **state) {
  static double traces[2][SAMPLES], final[2][NY * NX];
  const wavesim_options options = options_for(state);
  wavesim *alone = noisy_box(last_shot);
  assert_int_equal(run_with(alone, options, NULL).status, WAVESIM_OK);
  assert_int_equal(wavesim_read_traces(alone, 0, STEPS + 1, traces[0], &error), WAVESIM_OK);
  assert_int_equal(wavesim_read_field(alone, "final", final[0], &error), WAVESIM_OK);
  wavesim_free(alone);

  wavesim *survey = noisy_box(line);
  assert_int_equal(run_with(survey, options, NULL).status, WAVESIM_OK);
  for (int shot = 0; shot < SHOTS; shot++) {
    assert_int_equal(wavesim_read_shot_traces(survey, shot, 0, STEPS + 1, traces[1], &error),
                     WAVESIM_OK);
    assert_int_equal(wavesim_read_shot_field(survey, shot, "final", final[1], &error), WAVESIM_OK);
    assert_int_equal(traces[0][SAMPLES - 1] == traces[1][SAMPLES - 1], shot == SHOTS - 1);
  }
  assert_memory_equal(traces[0], traces[1], sizeof traces[0]);
  assert_memory_equal(final[0], final[1], sizeof final[0]);
  assert_int_equal(wavesim_read_shot_field(survey, SHOTS, "final", final[1], &error),
                   WAVESIM_BAD_INPUT);
  assert_int_equal(wavesim_read_field(survey, "final", final[1], &error), WAVESIM_BAD_INPUT);
  assert_non_null(strstr(error.message, "wavesim_read_shot_field"));
  wavesim_free(survey);
}

static bool until_the_last_shot_is_under_way(void *context, const wavesim_summary *summary) {
  (void)context;
  assert_int_equal(summary->work_done,
                   summary->batch_first * STEPS + summary->batch_shots * summary->steps_done);
  return summary->batch_first < 2 || summary->steps_done < 100;
}

static void a_callback_follows_the_batches_and_stops_one(void **state) {
  wavesim_options options = options_for(state);
  wavesim *survey = noisy_box(line);
  const outcome clean = run_with(survey, options, NULL);
  options.batch_shots = 2;
  options.on_progress = until_the_last_shot_is_under_way;
  const outcome stopped = run_with(survey, options, NULL);
  assert_int_equal(stopped.status, WAVESIM_STOPPED);
  assert_int_equal(stopped.summary.shots_done, 2);
  const outcome resumed = run_and_free(survey, (wavesim_options){.resume = true}, NULL);
  assert_int_equal(resumed.summary.work_first, 2 * STEPS + 100);
  assert_int_equal(resumed.summary.work_done, SHOTS * STEPS);
  assert_int_equal(resumed.summary.checksum, clean.summary.checksum);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_BACKENDS(a_shot_is_read_back_by_its_number),
      WITH_BACKENDS(a_callback_follows_the_batches_and_stops_one),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
