// Each sentinel catches its fault, and without that sentinel the same fault spoils the answer.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/basics.h"
#include "tests/sim/scratch.h"

typedef struct {
  wavesim_sentinel sentinel;
  const char *name;
  const char *fault;
  unsigned others;  // sentinels that would see the fault too, and are off throughout
  const char *verdict;
  wavesim_status status;
  int64_t earliest, latest;  // of the event's step
} detection;

enum { RECOMPUTING = WAVESIM_TWIN | WAVESIM_SUPERPOSITION };

static void assert_one_event(const outcome *run, detection expected) {
  assert_int_equal(run->status, expected.status);
  assert_int_equal(run->events, 1);
  assert_string_equal(run->first_event.sentinel, expected.name);
  assert_string_equal(run->first_event.verdict, expected.verdict);
  assert_in_range(run->first_event.step, expected.earliest, expected.latest);
  if (run->status == WAVESIM_OK) return;
  assert_int_equal(run->summary.steps_done, run->first_event.step - 1);
}

static void assert_no_event(const outcome *run) {
  assert_int_equal(run->status, WAVESIM_OK);
  assert_int_equal(run->events, 0);
}

static void check_detection(void **state, detection given) {
  wavesim_options options = options_for(state);
  options.no_checkpoints = true;
  const outcome clean = run_and_free(noisy_box(NULL), options, NULL);
  assert_no_event(&clean);

  options.sentinels_off = given.others;
  const outcome checked = run_and_free(noisy_box(NULL), options, given.fault);
  assert_one_event(&checked, given);
  if (given.status == WAVESIM_OK) {
    assert_int_equal(checked.summary.checksum, clean.summary.checksum);
  }

  options.sentinels_off |= given.sentinel;
  const outcome unchecked = run_and_free(noisy_box(NULL), options, given.fault);
  assert_no_event(&unchecked);
  assert_int_not_equal(unchecked.summary.checksum, clean.summary.checksum);
}

static void progress_sees_a_stall(void **state) {
  const unsigned others = WAVESIM_ALL_SENTINELS & ~WAVESIM_PROGRESS;
  check_detection(state, (detection){WAVESIM_PROGRESS, "progress", "stall@120", others, "transient",
                                     WAVESIM_OK, 120, 120});
}

static void finite_sees_a_nan(void **state) {
  check_detection(state,
                  (detection){WAVESIM_FINITE, "finite", "nan@120", RECOMPUTING | WAVESIM_ENERGY,
                              "transient", WAVESIM_OK, 120, 150});
}

static void the_seal_sees_a_small_flip(void **state) {
  check_detection(state, (detection){WAVESIM_SEAL, "seal", "flip@120:2", RECOMPUTING, "transient",
                                     WAVESIM_OK, 120, 150});
}

static void the_twin_sees_a_small_miscomputation(void **state) {
  check_detection(state, (detection){WAVESIM_TWIN, "twin", "miscompute@120:2",
                                     WAVESIM_SUPERPOSITION, "transient", WAVESIM_OK, 120, 150});
}

static void so_does_superposition(void **state) {
  check_detection(state, (detection){WAVESIM_SUPERPOSITION, "superposition", "miscompute@120:3",
                                     WAVESIM_TWIN, "transient", WAVESIM_OK, 120, 150});
}

static void energy_sees_a_large_miscomputation(void **state) {
  check_detection(state, (detection){WAVESIM_ENERGY, "energy", "miscompute@120:14", RECOMPUTING,
                                     "transient", WAVESIM_OK, 120, 150});
}

// The largest |p| at the end of a run that must raise no event.
static double final_peak(const char *dt, wavesim_options options) {
  static double final[NX * NY];
  wavesim *simulation = noisy_box(dt);
  const outcome run = run_with(simulation, options, NULL);
  assert_no_event(&run);
  wavesim_error error;
  assert_int_equal(wavesim_read_field(simulation, "final", final, &error), WAVESIM_OK);
  wavesim_free(simulation);
  double peak = 0;
  for (size_t i = 0; i < WS_COUNT(final); i++) peak = fmax(peak, fabs(final[i]));
  return peak;
}

// The limit is 4.082 ms, and the noise starts with a deviation of 1.
static void energy_sees_an_instability_before_it_overflows(void **state) {
  static const char stable[] = "time.dt=4.08e-3", unstable[] = "time.dt=4.12e-3";
  wavesim_options options = options_for(state);
  options.no_stability_check = options.no_checkpoints = true;
  assert_true(final_peak(stable, options) < 10);

  const outcome checked = run_and_free(noisy_box(unstable), options, NULL);
  assert_one_event(&checked, (detection){.name = "energy",
                                         .verdict = "model",
                                         .status = WAVESIM_UNSTABLE,
                                         .earliest = 1,
                                         .latest = STEPS - 1});

  options.sentinels_off = WAVESIM_ENERGY;
  const double peak = final_peak(unstable, options);
  assert_true(peak > 1e6 && isfinite(peak));
}

static void the_reference_sees_a_defect_that_the_twin_repeats(void **state) {
  check_detection(state, (detection){WAVESIM_REFERENCE, "reference", "defect@120", WAVESIM_ENERGY,
                                     "device", WAVESIM_FAULT, 120, 120});
}

// Flips of the rollback copy, the medium and the output's buffers cannot be undone by a replay.
static void damage_that_a_replay_would_repeat_is_reloaded(void **state) {
  const wavesim_options options = options_for(state);
  const outcome clean = run_and_free(noisy_box(NULL), options, NULL);
  int reloads = 0;
  for (int seed = 1; seed <= 24; seed++) {
    // These two seeds damage an index. On a GPU the bad access ends CUDA for the whole process, so
    // only the command's supervisor can recover; tests/cli/test_faults.py tests that.
    if ((seed == 20 || seed == 24) && strcmp(*state, "cuda") == 0) continue;
    char fault[32];
    snprintf(fault, sizeof fault, "flip@170:%d", seed);
    const char *saving = seed % 2 ? "checkpoint.every_steps=100" : NULL;
    const outcome hit = run_and_free(noisy_box(saving), options, fault);
    assert_int_equal(hit.status, WAVESIM_OK);
    assert_int_equal(hit.summary.checksum, clean.summary.checksum);
    reloads += strcmp(hit.first_event.action, "reload") == 0;
  }
  assert_in_range(reloads, 4, 20);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      WITH_BACKENDS(progress_sees_a_stall),
      WITH_BACKENDS(finite_sees_a_nan),
      WITH_BACKENDS(the_seal_sees_a_small_flip),
      WITH_BACKENDS(the_twin_sees_a_small_miscomputation),
      WITH_BACKENDS(so_does_superposition),
      WITH_BACKENDS(energy_sees_a_large_miscomputation),
      WITH_BACKENDS(energy_sees_an_instability_before_it_overflows),
      WITH_BACKENDS(the_reference_sees_a_defect_that_the_twin_repeats),
      WITH_BACKENDS(damage_that_a_replay_would_repeat_is_reloaded),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
