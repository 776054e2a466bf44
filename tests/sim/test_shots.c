// A survey, as a program that links the library runs and reads it.
#include <stdio.h>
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

static bool until_the_second_shot_is_under_way(void *context, const wavesim_summary *summary) {
  (void)context;
  return summary->batch_first < 1 || summary->steps_done < 100;
}

// Each seed flips a bit of the wavelet in memory during shot 0, before shot 1 is built from it.
static void a_stopped_survey_keeps_nothing_made_from_damaged_inputs(void **state) {
  static const char config[] =
      "grid = { nx = 30; ny = 24; dx = 10; }; time = { dt = 3e-3; steps = 120; };"
      "medium = { speed = 1500; };"
      "sources = ( { x = 100; y = 100; wavelet = \"file\"; file = \"w.txt\"; rate = 250; } );"
      "receivers = ( { x = 30; y = 30; } ); sentinels = { check_every = 20; };"
      "shots = { count = 2; source_step = [20, 0]; };";
  FILE *wavelet = fopen("w.txt", "w");
  assert_non_null(wavelet);
  for (int k = 1; k <= 12; k++) fprintf(wavelet, "%d.25\n", k * (12 - k));
  fclose(wavelet);
  wavesim_options options = options_for(state);
  options.batch_shots = 1;
  wavesim *survey;
  double clean[100], found[100];
  assert_int_equal(wavesim_from_text(config, "two.cfg", &survey, &error), WAVESIM_OK);
  assert_int_equal(run_with(survey, options, NULL).status, WAVESIM_OK);
  assert_int_equal(wavesim_read_shot_traces(survey, 1, 0, 100, clean, &error), WAVESIM_OK);
  options.on_progress = until_the_second_shot_is_under_way;
  for (const char *const *fault =
           (const char *[]){"flip@50:147", "flip@50:197", "flip@50:203", NULL};
       *fault; fault++) {
    const outcome hit = run_with(survey, options, *fault);
    assert_int_equal(hit.status, WAVESIM_STOPPED);
    assert_non_null(strstr(hit.first_event.detail, "input file changed"));
    assert_int_equal(wavesim_read_shot_traces(survey, 1, 0, 100, found, &error), WAVESIM_OK);
    assert_memory_equal(found, clean, sizeof clean);
  }
  wavesim_free(survey);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_BACKENDS(a_shot_is_read_back_by_its_number),
      WITH_BACKENDS(a_callback_follows_the_batches_and_stops_one),
      WITH_BACKENDS(a_stopped_survey_keeps_nothing_made_from_damaged_inputs),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
