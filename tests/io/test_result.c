// The life of a result: commits, rewinds, reopening, extension, and the lock.
#include <signal.h>
#include <sys/wait.h>

#include "io/compare.h"
#include "io/lock.h"
#include "io/result_format.h"
#include "tests/io/made_up.h"

static bool exists(const char *path) {
  return access(path, F_OK) == 0;
}

static void assert_equals_a_clean_run(const char *path, int64_t steps) {
  static ws_comparison found;
  finish_result(start_result("clean.h5", steps, 0), steps);
  assert_ok(ws_compare(path, "clean.h5", -1, &found, &error));
  assert_string_equal(found.damage[0].message, "");
  assert_int_equal(found.mismatch_count, 0);
  assert_int_equal(found.part_count, 3);
  for (int i = 0; i < found.part_count; i++) assert_int_equal(found.parts[i].differing, 0);
}

static ws_result *reopen(const char *path, int64_t steps, const ws_result_progress *progress) {
  const ws_result_description description = describe_run(steps);
  ws_result *result = NULL;
  assert_ok(ws_result_reopen(path, &description, progress, &result, &error));
  return result;
}

static void an_old_result_stays_until_the_first_commit(void **state) {
  (void)state;
  write_text("old.h5", "precious");
  const ws_result_description description = describe_run(20);
  ws_result *result = NULL;
  assert_ok(ws_result_create("old.h5", &description, &result, &error));
  append_steps(result, 0, 0);
  ws_result_close(result);
  size_t size = 0;
  free(read_bytes("old.h5", &size));
  assert_int_equal(size, strlen("precious"));
  assert_false(exists("old.h5.wavesim.partial"));
}

static void readers_see_only_what_is_committed(void **state) {
  (void)state;
  ws_result *result = start_result("live.h5", 20, 7);
  ws_result_progress seen = {0};
  append_steps(result, 8, 13);
  assert_ok(verify_result("live.h5", &seen));
  assert_int_equal(seen.step, 7);
  assert_ok(ws_result_commit(result, 13, &error));
  assert_ok(verify_result("live.h5", &seen));
  assert_int_equal(seen.step, 13);
  assert_int_equal(seen.traces_hash, ws_result_progress_of(result).traces_hash);
  ws_result_close(result);
}

static void samples_cannot_be_skipped_or_doubled(void **state) {
  (void)state;
  const float zeros[NY * NX] = {0};
  ws_result *result = start_result("order.h5", 20, 4);
  assert_fails(ws_result_append_component(result, 0, 2, 1, zeros, &error), WAVESIM_FAULT,
               "out of order");
  assert_fails(ws_result_append_component(result, 0, 4, 1, zeros, &error), WAVESIM_FAULT,
               "out of order");
  const ws_result_band all = {0, NY, zeros, NX, 0};
  assert_fails(ws_result_append_snapshot_band(result, 10, &all, &error), WAVESIM_FAULT,
               "/snapshots");
  assert_fails(ws_result_commit(result, 6, &error), WAVESIM_FAULT, "/traces");
  ws_result_close(result);
}

static void a_rewind_leaves_no_trace_of_what_came_after(void **state) {
  (void)state;
  ws_result *result = start_result("rewound.h5", 20, 7);
  const ws_result_progress earlier = ws_result_progress_of(result);
  size_t size = 0;
  uint8_t *before = read_bytes("rewound.h5", &size);
  append_steps(result, 8, 12);
  assert_ok(ws_result_note_energy(result, 12, 1.5, &error));
  assert_ok(ws_result_commit(result, 12, &error));
  append_steps(result, 13, 16);
  assert_ok(ws_result_rewind(result, &earlier, &error));

  ws_reader *reader = NULL;
  ws_result_contents contents;
  assert_ok(ws_reader_open("rewound.h5", &reader, &error));
  assert_ok(ws_result_read(reader, &contents, &error));
  ws_reader_close(reader);
  uint8_t *after = read_bytes("rewound.h5", &size);
  const int64_t slots = contents.datasets.commits.offset,
                end = slots + (int64_t)ws_dataset_bytes(&contents.datasets.commits);
  assert_memory_equal(before, after, slots);
  assert_memory_equal(before + end, after + end, size - end);
  // The commits and /steps_done must share a disk sector, so that a power cut cannot separate them.
  assert_int_equal(contents.datasets.steps_done.offset / 512, (end - 1) / 512);
  free(before);
  free(after);

  finish_result(result, 20);
  assert_equals_a_clean_run("rewound.h5", 20);
}

static void a_run_goes_on_from_any_step_to_any_length(void **state) {
  (void)state;
  static const int64_t cases[][2] = {{0, 20}, {7, 20}, {10, 20}, {20, 33}, {9, 33}, {9, 11}};
  for (size_t i = 0; i < WS_COUNT(cases); i++) {
    const int64_t checkpoint = cases[i][0], steps = cases[i][1];
    ws_result *result = start_result("again.h5", 20, checkpoint);
    const ws_result_progress progress = ws_result_progress_of(result);
    finish_result(result, 20);
    finish_result(reopen("again.h5", steps, &progress), steps);
    assert_equals_a_clean_run("again.h5", steps);
    assert_false(exists("again.h5.wavesim.partial"));
  }
}

static void another_runs_checkpoint_changes_nothing(void **state) {
  (void)state;
  ws_result *result = start_result("mine.h5", 20, 7);
  const ws_result_progress good = ws_result_progress_of(result);
  finish_result(result, 20);
  ws_result_progress stranger = good, altered = good;
  stranger.run_id.text[0] ^= 1;
  altered.snapshots_hash++;
  const ws_result_description same = describe_run(20), shorter = describe_run(5);
  ws_result_description wider = same;
  wider.nx++;
  assert_fails(ws_result_reopen("mine.h5", &same, &stranger, &result, &error), WAVESIM_BAD_INPUT,
               "another run");
  assert_fails(ws_result_reopen("mine.h5", &same, &altered, &result, &error), WAVESIM_BAD_INPUT,
               "/snapshots does not match");
  assert_fails(ws_result_reopen("mine.h5", &shorter, &good, &result, &error), WAVESIM_BAD_INPUT,
               "before the checkpoint");
  assert_fails(ws_result_reopen("mine.h5", &wider, &good, &result, &error), WAVESIM_BAD_INPUT,
               "different shapes");
  assert_equals_a_clean_run("mine.h5", 20);
}

static void a_result_that_cannot_be_made_leaves_nothing(void **state) {
  (void)state;
  const ws_result_description small = describe_run(20), endless = describe_run(INT64_C(1) << 50);
  ws_result *result = NULL;
  assert_fails(ws_result_create("huge.h5", &endless, &result, &error), WAVESIM_BAD_INPUT,
               "disk space");
  assert_false(exists("huge.h5") || exists("huge.h5.wavesim.partial"));
  assert_fails(ws_result_create("no/such.h5", &small, &result, &error), WAVESIM_BAD_INPUT,
               "No such file");
  assert_fails(ws_result_create(".", &small, &result, &error), WAVESIM_BAD_INPUT,
               "not a regular file");
}

static void a_writer_killed_at_any_moment_leaves_a_sound_result(void **state) {
  (void)state;
  enum { STEPS = 4000 };
  uint64_t seed = 1;
  for (int round = 0; round < 12; round++) {
    ws_result *result = start_result("killed.h5", STEPS, 0);
    const pid_t writer = fork();
    assert_true(writer >= 0);
    if (writer == 0) {
      for (int64_t step = 3; step <= STEPS; step += 3) {
        append_steps(result, step - 2, step);
        assert_ok(ws_result_commit(result, step, &error));
      }
      _exit(0);
    }
    usleep((useconds_t)random_below(&seed, 4000));
    kill(writer, SIGKILL);
    waitpid(writer, NULL, 0);
    ws_result_close(result);
    ws_result_progress reached = {0};
    assert_ok(verify_result("killed.h5", &reached));
    finish_result(reopen("killed.h5", STEPS, &reached), STEPS);
    assert_equals_a_clean_run("killed.h5", STEPS);
  }
}

static void an_output_has_one_writer(void **state) {
  (void)state;
  ws_lock *first = NULL, *second = NULL;
  write_text("locked.h5.lock", "");  // as a killed run leaves it
  assert_ok(ws_lock_acquire("locked.h5", &first, &error));
  assert_fails(ws_lock_acquire("./locked.h5", &second, &error), WAVESIM_BAD_INPUT, "in use");
  assert_true(exists("locked.h5.lock"));
  ws_lock_release(first);
  assert_false(exists("locked.h5.lock"));
  assert_ok(ws_lock_acquire("locked.h5", &second, &error));
  ws_lock_release(second);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_old_result_stays_until_the_first_commit),
      cmocka_unit_test(readers_see_only_what_is_committed),
      cmocka_unit_test(samples_cannot_be_skipped_or_doubled),
      cmocka_unit_test(a_rewind_leaves_no_trace_of_what_came_after),
      cmocka_unit_test(a_run_goes_on_from_any_step_to_any_length),
      cmocka_unit_test(another_runs_checkpoint_changes_nothing),
      cmocka_unit_test(a_result_that_cannot_be_made_leaves_nothing),
      cmocka_unit_test(a_writer_killed_at_any_moment_leaves_a_sound_result),
      cmocka_unit_test(an_output_has_one_writer),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
