// However a file is damaged, reading it gives the clean file's contents or an error that names it.
// WAVESIM_DAMAGE_ROUNDS asks for a longer search.
#include "io/compare.h"
#include "tests/io/made_up.h"

// HDF5 1.10 leaks its copy of an object header whose checksum fails.
const char *__lsan_default_suppressions(void) {
  return "leak:libhdf5";
}

// Returns the new size.
static size_t damage(uint64_t *seed, uint8_t *bytes, size_t size) {
  size_t at = random_below(seed, size);
  // Much of a small file is padding and an empty history, where damage would go untested.
  for (int tries = 0; tries < 20 && (bytes[at] == 0 || bytes[at] == 0xf8 || bytes[at] == 0x7f);
       tries++) {
    at = random_below(seed, size);
  }
  const size_t run = 1 + random_below(seed, 512), length = WS_MIN(run, size - at);
  switch (random_below(seed, 5)) {
  case 0:
    return at;
  case 1:
    memset(bytes + at, 0, length);
    break;
  case 2:
    for (size_t i = 0; i < length; i++) bytes[at + i] = (uint8_t)random_bits(seed);
    break;
  default:
    bytes[at] ^= 1U << random_below(seed, 8);
  }
  return size;
}

// `reads` is false if it refuses "bad.h5", and checks what it read otherwise.
static void try_damage(const char *clean, bool (*reads)(void)) {
  const char *asked = getenv("WAVESIM_DAMAGE_ROUNDS");
  const uint64_t rounds = asked ? strtoull(asked, NULL, 10) : 300;
  uint64_t refusals = 0;
  for (uint64_t round = 0; round < rounds; round++) {
    size_t size = 0;
    uint8_t *bytes = read_bytes(clean, &size);
    uint64_t seed = round;
    write_bytes("bad.h5", bytes, damage(&seed, bytes, size));
    free(bytes);
    if (reads()) continue;
    assert_contains(error.message, "bad.h5");
    refusals++;
  }
  assert_true(refusals > rounds / 2);
}

static bool reads_checkpoint(void) {
  ws_checkpoint read;
  const wavesim_status status = load_checkpoint("bad.h5", &read);
  if (status == WAVESIM_BAD_INPUT) return false;
  assert_ok(status);
  const ws_checkpoint clean = make_checkpoint(7);
  assert_same_checkpoint(&clean, &read);
  ws_checkpoint_release(&read);
  return true;
}

static void damaged_checkpoints(void **state) {
  (void)state;
  save_checkpoint("a.checkpoints", 7);
  try_damage("a.checkpoints/step-000000000007.h5", reads_checkpoint);
}

static bool reads_result(void) {
  static ws_comparison found;
  const wavesim_status compared = ws_compare("bad.h5", "a.h5", -1, &found, &error);
  const wavesim_status status = verify_result("bad.h5", &(ws_result_progress){0});
  if (status == WAVESIM_BAD_INPUT || status == WAVESIM_DIFFERENT) return false;
  assert_ok(status);
  assert_ok(compared);
  assert_int_equal(found.mismatch_count, 0);
  for (int i = 0; i < found.part_count; i++) assert_int_equal(found.parts[i].differing, 0);
  return true;
}

static void damaged_results(void **state) {
  (void)state;
  finish_result(start_result("a.h5", 40, 0), 40);
  try_damage("a.h5", reads_result);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(damaged_checkpoints),
      cmocka_unit_test(damaged_results),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
