// Large snapshots in a file in memory, which all threads write through a mapping.
#include <omp.h>
#include <sys/mman.h>

#include "io/result_parts.h"
#include "tests/io/made_up.h"

enum { WIDTH = 701, HEIGHT = 203, SNAPSHOTS = 5 };
static float field[HEIGHT * WIDTH];

static void fill_field(int number) {
  for (int i = 0; i < HEIGHT * WIDTH; i++) field[i] = (float)(i * SNAPSHOTS + number);
}

static ws_file file_in_memory(int64_t bytes) {
  const ws_file file = {memfd_create("test", 0), {"memory"}};
  assert_ok(ws_file_reserve(&file, 0, bytes, &error));
  return file;
}

static void assert_holds_field(const ws_file *file, int64_t offset) {
  static float found[HEIGHT * WIDTH];
  assert_ok(ws_file_read(file, offset, found, sizeof found, &error));
  assert_memory_equal(found, field, sizeof field);
}

static void writes_change_only_their_own_bytes(void **state) {
  (void)state;
  const int64_t bytes = sizeof field, pitch = bytes + 1, end = SNAPSHOTS * pitch;
  ws_file file = file_in_memory(end);
  ws_mapping mapping = {0};
  omp_set_num_threads(5);
  const int order[SNAPSHOTS] = {1, 2, 3, 4, 0};
  for (const int *i = order; i < order + SNAPSHOTS; i++) {
    const int64_t offset = *i * pitch + 1, ahead = WS_MIN(offset + 5 * bytes / 2, end);
    fill_field(*i);
    assert_ok(ws_file_write(&file, offset - 1, "x", 1, &error));
    assert_ok(ws_mapping_write(&mapping, &file, offset, field, bytes, ahead, &error));
  }
  ws_mapping_release(&mapping);
  for (int i = 0; i < SNAPSHOTS; i++) {
    char between = 0;
    fill_field(i);
    assert_holds_field(&file, i * pitch + 1);
    assert_ok(ws_file_read(&file, i * pitch, &between, 1, &error));
    assert_int_equal(between, 'x');
  }
  ws_file_close(&file);
}

static void a_truncated_file_raises_no_signal(void **state) {
  (void)state;
  const int64_t bytes = sizeof field;
  ws_file file = file_in_memory(2 * bytes);
  ws_mapping mapping = {0};
  omp_set_num_threads(4);
  fill_field(1);
  assert_ok(ws_mapping_write(&mapping, &file, 0, field, bytes, 2 * bytes, &error));
  if (!mapping.memory) skip();  // this system does not allow it
  assert_int_equal(ftruncate(file.descriptor, 0), 0);
  assert_ok(ws_mapping_write(&mapping, &file, bytes, field, bytes, 2 * bytes, &error));
  assert_true(mapping.is_refused);
  assert_holds_field(&file, bytes);
  ws_file_close(&file);
}

static uint64_t hash_when_written_by(int threads, const char *path) {
  ws_result_description description = describe_run(SNAPSHOTS - 1);
  description.nx = WIDTH;
  description.ny = HEIGHT;
  description.receivers.count = 0;
  description.snapshot_every = 1;
  description.snapshot_region = (ws_lattice){0, 0, WIDTH, HEIGHT, 1};
  const ws_result_band all = {0, HEIGHT, field, WIDTH, 0};
  ws_result *result = NULL;
  omp_set_num_threads(threads);
  assert_ok(ws_result_create(path, &description, &result, &error));
  for (int step = 0; step < SNAPSHOTS; step++) {
    fill_field(step);
    assert_ok(ws_result_append_snapshot_band(result, step, &all, &error));
    assert_ok(ws_result_commit(result, step, &error));
    assert_ok(verify_result(path, NULL));
  }
  const uint64_t hash = ws_result_progress_of(result).snapshots_hash;
  ws_result_close(result);
  unlink(path);
  return hash;
}

static void a_result_is_the_same_in_memory_as_on_a_disk(void **state) {
  (void)state;
  char path[] = "/dev/shm/wavesim-test-XXXXXX";
  const int descriptor = mkstemp(path);
  if (descriptor < 0) skip();
  close(descriptor);
  const uint64_t in_memory = hash_when_written_by(6, path);
  assert_int_equal(hash_when_written_by(1, "one.h5"), in_memory);
  assert_int_equal(hash_when_written_by(6, "six.h5"), in_memory);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(writes_change_only_their_own_bytes),
      cmocka_unit_test(a_truncated_file_raises_no_signal),
      cmocka_unit_test(a_result_is_the_same_in_memory_as_on_a_disk),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
