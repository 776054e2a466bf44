// A solver's copies of its arguments. A batch checks its own part of them, so that the time of a
// call with many batches grows only as their number does.
#include "sim/core/arguments.h"
#include "tests/sim/scratch.h"

// Each map, and each shot's wavelet, fills one block of the hashes.
enum { SIDE = 128, NODES = SIDE * SIDE, SAMPLES = NODES / 2, MEDIA = 2, SHOTS = 3 };

static wavesim_error error;

static void set_arguments(ws_arguments *arguments, int pressures) {
  static float ones[SHOTS * NODES];
  for (size_t i = 0; i < WS_COUNT(ones); i++) ones[i] = 1;
#define ONES(count) \
  { ones, (int64_t)(count), WAVESIM_FLOAT32, false }
  const wavesim_medium medium = {.nx = SIDE,
                                 .ny = SIDE,
                                 .dx = 1,
                                 .models = MEDIA,
                                 .speed = ONES(MEDIA * NODES),
                                 .density = ONES(NODES),
                                 .obstacles = {.mask = ONES(NODES), .kind = WAVESIM_RIGID}};
  const wavesim_shots shots = {.count = SHOTS,
                               .sources = 1,
                               .receivers = SAMPLES,
                               .samples = SAMPLES,
                               .dt = 1,
                               .source_positions = ONES(SHOTS * 2),
                               .receiver_positions = ONES(SAMPLES * 2),
                               .wavelets = ONES(SHOTS * SAMPLES),
                               .initial_pressure = ONES(pressures * NODES)};
  const ws_array_device host = {.backend = ws_backend_named("cpu")};
  *arguments = (ws_arguments){0};
  assert_int_equal(ws_arguments_set_medium(arguments, &host, &medium, &error), WAVESIM_OK);
  assert_int_equal(ws_arguments_set_shots(arguments, &host, &shots, &error), WAVESIM_OK);
}

static void a_batch_checks_what_it_is_made_from(WS_UNUSED void **state) {
  const struct {
    int pressures, array;
    double place;         // of the damage, as a share of the array
    const char *notices;  // for each shot of each medium
  } cases[] = {
      {1, WS_SPEED, 0.0, "xxx..."},
      {SHOTS, WS_SPEED, 1.0, "...xxx"},
      {SHOTS, WS_DENSITY, 1.0, "xxxxxx"},
      {SHOTS, WS_OBSTACLES, 0.5, "xxxxxx"},
      {1, WS_INITIAL_PRESSURE, 1.0, "xxxxxx"},
      {SHOTS, WS_INITIAL_PRESSURE, 0.5, ".x..x."},
      {1, WS_WAVELETS, 1.0, "xxxxxx"},
      {SHOTS, WS_WAVELETS, 1.0, "..x..x"},
      {SHOTS, WS_RECEIVER_POSITIONS, 1.0, "xxxxxx"},
  };
  for (size_t c = 0; c < WS_COUNT(cases); c++) {
    ws_arguments arguments;
    set_arguments(&arguments, cases[c].pressures);
    const ws_array *values = &arguments.kept[cases[c].array].values;
    ((char *)values->data)[(size_t)(cases[c].place * (double)(ws_array_bytes(values) - 1))] ^= 1;
    char notices[MEDIA * SHOTS + 1] = "";
    for (int shot = 0; shot < MEDIA * SHOTS; shot++) {
      notices[shot] = ws_arguments_are_intact(&arguments, &(ws_batch){shot, 1}) ? '.' : 'x';
    }
    assert_string_equal(notices, cases[c].notices);
    if (cases[c].pressures == 1) {
      assert_false(ws_arguments_are_intact(&arguments, &(ws_batch){0, MEDIA * SHOTS}));
    }
    assert_false(ws_arguments_are_intact(&arguments, NULL));
    assert_int_equal(ws_arguments_repair(&arguments, &error), WAVESIM_OK);
    assert_true(ws_arguments_are_intact(&arguments, NULL));
    ws_arguments_release(&arguments);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_batch_checks_what_it_is_made_from)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
