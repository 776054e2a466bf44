// Checkpoints and their folder.
#include <pthread.h>

#include "base/text.h"
#include "io/checkpoint_format.h"
#include "tests/io/made_up.h"

static void assert_steps(const char *folder, const char *expected) {
  int64_t *steps = NULL, count = 0;
  char listed[256] = "";
  assert_ok(ws_checkpoint_list(folder, &steps, &count, &error));
  for (int64_t i = 0; i < count; i++) {
    ws_text_list(listed, sizeof listed, ws_number_to_text((double)steps[i]).text);
  }
  free(steps);
  assert_string_equal(listed, expected);
}

static void all_comes_back_as_it_was_written(void **state) {
  (void)state;
  save_checkpoint("a.checkpoints", 5000000000);
  const char *path = "a.checkpoints/step-005000000000.h5";
  const ws_checkpoint written = make_checkpoint(5000000000);
  ws_checkpoint read;
  assert_ok(load_checkpoint(path, &read));
  assert_same_checkpoint(&written, &read);
  ws_checkpoint_release(&read);
}

static void a_staged_checkpoint_does_not_count(void **state) {
  (void)state;
  const ws_checkpoint checkpoint = make_checkpoint(3);
  assert_ok(stage_checkpoint("b.checkpoints", &checkpoint, &(ws_path){""}, &error));
  assert_steps("b.checkpoints", "");
  ws_checkpoint_abandon("b.checkpoints");
  assert_int_equal(rmdir("b.checkpoints"), 0);
}

// Rows of both fields, and of the input if they start at the top.
static wavesim_status fill_rows(const char *staged, const ws_checkpoint *checkpoint, int64_t first,
                                int64_t count) {
  ws_checkpoint_band bands[3];
  for (int i = 0; i < 2; i++) {
    const ws_named_array *field = &checkpoint->fields[i];
    bands[i] = (ws_checkpoint_band){false, field->name, first, count,
                                    (float *)field->array.data + first * NX};
  }
  bands[2] =
      (ws_checkpoint_band){true, checkpoint->inputs->name, 0, 1, checkpoint->inputs->array.data};
  return ws_checkpoint_fill(staged, &checkpoint->progress, bands, first == 0 ? 3 : 2, &error);
}

static void it_counts_only_when_every_band_is_there(void **state) {
  (void)state;
  const char *folder = "f.checkpoints";
  const ws_checkpoint checkpoint = make_checkpoint(8);
  ws_checkpoint other = checkpoint, read;
  other.progress.step++;
  ws_path staged;
  assert_ok(ws_checkpoint_lay_out(folder, &checkpoint, &staged, &error));
  assert_ok(fill_rows(staged.text, &checkpoint, 0, 2));
  assert_ok(fill_rows(staged.text, &checkpoint, 3, 2));
  assert_fails(fill_rows(staged.text, &other, 2, 1), WAVESIM_FAULT,
               "not the checkpoint that was begun");
  assert_fails(fill_rows(staged.text, &checkpoint, 4, 2), WAVESIM_FAULT, "no rows 4 to 5");
  assert_fails(ws_checkpoint_publish(folder, staged.text, 8, &error), WAVESIM_FAULT,
               "lacks row 2 of /state/v");
  assert_int_equal(rmdir(folder), 0);

  assert_ok(ws_checkpoint_lay_out(folder, &checkpoint, &staged, &error));
  assert_ok(fill_rows(staged.text, &checkpoint, 1, NY - 1));
  assert_ok(fill_rows(staged.text, &checkpoint, 0, 1));
  assert_ok(ws_checkpoint_publish(folder, staged.text, 8, &error));
  assert_ok(load_checkpoint("f.checkpoints/step-000000000008.h5", &read));
  assert_same_checkpoint(&checkpoint, &read);
  ws_checkpoint_release(&read);
}

// Another host's NFS client may remember what a name led to.
static void no_temporary_name_is_used_twice(void **state) {
  (void)state;
  const ws_checkpoint checkpoint = make_checkpoint(8);
  ws_path first, second;
  assert_ok(ws_checkpoint_lay_out("g.checkpoints", &checkpoint, &first, &error));
  assert_ok(ws_checkpoint_lay_out("g.checkpoints", &checkpoint, &second, &error));
  assert_false(ws_exists(first.text));
  assert_true(ws_exists(second.text));
}

static void damage_row(const char *path, const char *name, int64_t row) {
  ws_reader *reader = NULL;
  ws_stored_array array;
  assert_ok(ws_reader_open(path, &reader, &error));
  assert_ok(ws_checkpoint_find(reader, name, &array, &error));
  ws_reader_close(reader);
  size_t size = 0;
  uint8_t *bytes = read_bytes(path, &size);
  bytes[array.values.offset + row * ws_dataset_row_bytes(&array.values)] ^= 1;
  write_bytes(path, bytes, size);
  free(bytes);
}

static void a_band_is_read_and_verified_alone(void **state) {
  (void)state;
  const char *path = "g.checkpoints/step-000000000006.h5";
  save_checkpoint("g.checkpoints", 6);
  damage_row(path, "/state/p", 4);
  float rows[3 * NX];
  ws_checkpoint_band band = {false, "p", 1, 3, rows};
  assert_ok(ws_checkpoint_read_bands(path, &band, 1, &error));
  assert_memory_equal(rows, (float *)make_checkpoint(6).fields[1].array.data + NX, sizeof rows);
  band.first = 2;
  assert_fails(ws_checkpoint_read_bands(path, &band, 1, &error), WAVESIM_BAD_INPUT, "in row 4");
  for (int parts = 1; parts <= NY + 1; parts++) {
    int refusals = 0;
    for (int part = 0; part < parts; part++) {
      refusals += ws_checkpoint_verify_share(path, part, parts, &error) == WAVESIM_BAD_INPUT;
    }
    assert_int_equal(refusals, 1);
  }
  ws_checkpoint read;
  assert_ok(ws_checkpoint_read(path, &read, &error));
  assert_null(read.fields[1].array.data);
  assert_int_equal(read.fields[1].array.rows, NY);
  ws_checkpoint_release(&read);
}

static void batches_have_folders_of_their_own(void **state) {
  (void)state;
  const ws_batch saved[] = {{1000000, 1}, {4, 2}};
  for (size_t i = 0; i < WS_COUNT(saved); i++) {
    ws_path inner, result;
    assert_ok(ws_checkpoint_batch_folder("h.checkpoints", saved[i], &inner, &error));
    save_checkpoint(inner.text, 3);
    assert_ok(ws_checkpoint_result(inner.text, &result, &error));
    assert_string_equal(result.text, "h.h5");
  }
  assert_steps("h.checkpoints/shots-000004-000005", "3");
  write_text("h.checkpoints/shots-1-2", "a user's file");
  ws_batch *batches = NULL;
  int count = 0;
  assert_ok(ws_checkpoint_list_batches("h.checkpoints", &batches, &count, &error));
  assert_int_equal(count, 2);
  assert_memory_equal(batches, ((ws_batch[]){saved[1], saved[0]}), sizeof saved);
  free(batches);
  assert_int_equal(unlink("h.checkpoints/shots-1-2"), 0);
  assert_ok(ws_checkpoint_remove_after("h.checkpoints", -1, &error));
  assert_int_equal(access("h.checkpoints", F_OK), -1);
}

static void list_warning(void *warnings, const char *message) {
  ws_text_list(warnings, 1024, message);
}

static void the_newest_sound_one_is_found(void **state) {
  (void)state;
  for (int64_t step = 10; step <= 40; step += 10) save_checkpoint("c.checkpoints", step);
  assert_int_equal(truncate("c.checkpoints/step-000000000040.h5", 3000), 0);
  assert_int_equal(
      rename("c.checkpoints/step-000000000030.h5", "c.checkpoints/step-000000000035.h5"), 0);
  char warnings[1024] = "";
  ws_checkpoint_search search = {INT64_MAX, list_warning, warnings};
  ws_checkpoint newest;
  bool found = false;
  assert_ok(ws_checkpoint_read_newest("c.checkpoints", &search, &newest, &found, &error));
  assert_int_equal(newest.progress.step, 20);
  ws_checkpoint_release(&newest);
  assert_contains(warnings, "step-000000000040.h5 is damaged");
  assert_contains(warnings, "step-000000000035.h5 is misnamed");
  search.latest_step = 9;
  assert_ok(ws_checkpoint_read_newest("c.checkpoints", &search, &newest, &found, &error));
  assert_false(found);
}

static bool is_first_or_third(WS_UNUSED void *context, int64_t step) {
  return step == 1 || step % 3 == 0;
}

static void pruning_keeps_the_newest_and_the_milestones(void **state) {
  (void)state;
  for (int64_t step = 1; step <= 9; step++) save_checkpoint("d.checkpoints", step);
  write_text("d.checkpoints/step-1.h5", "a user's file");
  assert_ok(ws_checkpoint_prune("d.checkpoints",
                                &(ws_checkpoint_policy){2, is_first_or_third, NULL}, &error));
  assert_steps("d.checkpoints", "1, 3, 6, 8, 9");
  assert_ok(ws_checkpoint_remove_after("d.checkpoints", 6, &error));
  assert_steps("d.checkpoints", "1, 3, 6");
  assert_ok(ws_checkpoint_remove_after("d.checkpoints", -1, &error));
  assert_steps("d.checkpoints", "");
  assert_int_equal(access("d.checkpoints/step-1.h5", F_OK), 0);
}

static void a_folder_and_its_result_name_each_other(void **state) {
  (void)state;
  static const char *const results[] = {"runs/v1.2 é.h5", "plain"};
  write_text("plain", "");
  for (size_t i = 0; i < WS_COUNT(results); i++) {
    ws_path folder, result;
    assert_ok(ws_checkpoint_folder(results[i], &folder, &error));
    assert_ok(ws_checkpoint_result(folder.text, &result, &error));
    assert_string_equal(result.text, results[i]);
  }
  assert_fails(ws_checkpoint_result(".", &(ws_path){""}, &error), WAVESIM_BAD_INPUT, "--output");
}

static void *save_many(void *result) {
  wavesim_error own;
  for (int64_t step = 1; step <= 5; step++) {
    const ws_checkpoint checkpoint = make_checkpoint(step);
    ws_path staged;
    if (stage_checkpoint("e.checkpoints", &checkpoint, &staged, &own) ||
        ws_result_sync(result, &own) ||
        ws_checkpoint_publish("e.checkpoints", staged.text, step, &own)) {
      break;
    }
  }
  return NULL;
}

static void a_thread_may_save_while_the_result_grows(void **state) {
  (void)state;
  ws_result *result = start_result("e.h5", 5000, 0);
  pthread_t saver;
  assert_int_equal(pthread_create(&saver, NULL, save_many, result), 0);
  append_steps(result, 1, 5000);
  assert_ok(ws_result_commit(result, 5000, &error));
  pthread_join(saver, NULL);
  ws_result_close(result);
  assert_steps("e.checkpoints", "1, 2, 3, 4, 5");
  assert_ok(verify_result("e.h5", &(ws_result_progress){0}));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(all_comes_back_as_it_was_written),
      cmocka_unit_test(a_staged_checkpoint_does_not_count),
      cmocka_unit_test(it_counts_only_when_every_band_is_there),
      cmocka_unit_test(no_temporary_name_is_used_twice),
      cmocka_unit_test(a_band_is_read_and_verified_alone),
      cmocka_unit_test(batches_have_folders_of_their_own),
      cmocka_unit_test(the_newest_sound_one_is_found),
      cmocka_unit_test(pruning_keeps_the_newest_and_the_milestones),
      cmocka_unit_test(a_folder_and_its_result_name_each_other),
      cmocka_unit_test(a_thread_may_save_while_the_result_grows),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
