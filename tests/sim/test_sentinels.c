// Each sentinel catches its fault, and without that sentinel the same fault spoils the answer.
#include <stdio.h>
#include <string.h>

#include "tests/sim/scratch.h"

typedef struct {
  wavesim_sentinel sentinel;
  const char *name;
  const char *fault, *override;
  unsigned rivals;  // other sentinels that would see it too, and are off throughout
  const char *verdict;
  wavesim_status status;
  int64_t earliest, latest;  // of the event's step
} duty;

static void check_duty(void **state, duty given) {
  wavesim_options options = options_for(state);
  options.no_stability_check = options.no_checkpoints = true;
  const outcome clean = run_and_free(noisy_box(NULL), options, NULL);
  assert_int_equal(clean.status, WAVESIM_OK);
  assert_int_equal(clean.events, 0);

  options.sentinels_off = given.rivals;
  const outcome guarded = run_and_free(noisy_box(given.override), options, given.fault);
  assert_int_equal(guarded.status, given.status);
  assert_int_equal(guarded.events, 1);
  assert_string_equal(guarded.first_event.sentinel, given.name);
  assert_string_equal(guarded.first_event.verdict, given.verdict);
  assert_in_range(guarded.first_event.step, given.earliest, given.latest);
  if (given.status == WAVESIM_OK) {
    assert_int_equal(guarded.summary.checksum, clean.summary.checksum);
  } else {
    assert_int_equal(guarded.summary.steps_done, guarded.first_event.step - 1);
  }

  options.sentinels_off |= given.sentinel;
  const outcome blind = run_and_free(noisy_box(given.override), options, given.fault);
  assert_int_equal(blind.status, WAVESIM_OK);
  assert_int_equal(blind.events, 0);
  assert_int_not_equal(blind.summary.checksum, clean.summary.checksum);
}

static void progress_sees_a_stall(void **state) {
  check_duty(state,
             (duty){WAVESIM_PROGRESS, "progress", "stall@120", NULL,
                    WAVESIM_ALL_SENTINELS & ~WAVESIM_PROGRESS, "transient", WAVESIM_OK, 120, 120});
}

static void finite_sees_a_nan(void **state) {
  check_duty(state, (duty){WAVESIM_FINITE, "finite", "nan@120", NULL, WAVESIM_TWIN | WAVESIM_ENERGY,
                           "transient", WAVESIM_OK, 120, 150});
}

static void the_seal_sees_a_small_flip(void **state) {
  check_duty(state, (duty){WAVESIM_SEAL, "seal", "flip@120:2", NULL, WAVESIM_TWIN, "transient",
                           WAVESIM_OK, 120, 150});
}

static void the_twin_sees_a_small_miscomputation(void **state) {
  check_duty(state, (duty){WAVESIM_TWIN, "twin", "miscompute@120:2", NULL, 0, "transient",
                           WAVESIM_OK, 120, 150});
}

static void energy_sees_a_large_miscomputation(void **state) {
  check_duty(state, (duty){WAVESIM_ENERGY, "energy", "miscompute@120:14", NULL, WAVESIM_TWIN,
                           "transient", WAVESIM_OK, 120, 150});
}

// The limit is 4.082 ms.
static void energy_sees_an_instability_before_it_overflows(void **state) {
  check_duty(state, (duty){WAVESIM_ENERGY, "energy", NULL, "time.dt=4.12e-3", 0, "model",
                           WAVESIM_UNSTABLE, 1, 199});
}

static void the_reference_sees_a_defect_that_the_twin_repeats(void **state) {
  check_duty(state, (duty){WAVESIM_REFERENCE, "reference", "defect@120", NULL, WAVESIM_ENERGY,
                           "device", WAVESIM_FAULT, 120, 120});
}

// Flips of the rollback copy, the medium and the output's buffers cannot be mended by a replay.
static void damage_that_a_replay_would_repeat_is_reloaded(void **state) {
  const wavesim_options options = options_for(state);
  const outcome clean = run_and_free(noisy_box(NULL), options, NULL);
  int reloads = 0;
  for (int seed = 1; seed <= 24; seed++) {
    // These two strike an index. A GPU kernel that strays by it leaves the process without CUDA,
    // which only the command's supervisor can mend; tests/cli/test_faults.py holds it to that.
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
      WITH_BACKENDS(energy_sees_a_large_miscomputation),
      WITH_BACKENDS(energy_sees_an_instability_before_it_overflows),
      WITH_BACKENDS(the_reference_sees_a_defect_that_the_twin_repeats),
      WITH_BACKENDS(damage_that_a_replay_would_repeat_is_reloaded),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
