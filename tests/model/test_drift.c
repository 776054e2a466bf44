// In which models a small push can grow, so that superposition must repeat their steps exactly.
#include "tests/model/built.h"

static const char block[] =
    "{ type = \"rectangle\"; from = [95, 95]; to = [305, 305];"
    "  obstacle = \"rigid\"; }";
static const char hollow[] =
    ", { type = \"circle\"; center = [200, 200]; radius = 60; speed = 1500; }";

static bool drifts(built *run) {
  ws_model_scales scales;
  wavesim_error error;
  assert_int_equal(ws_model_find_scales(&run->setup.model, &scales, &error), WAVESIM_OK);
  release(run);
  return scales.drifts;
}

static bool block_drifts(const char *inside, int source_x) {
  built run = {0};
  build(&run, 1,
        "grid = { nx = 40; ny = 40; dx = 10; }; time = { steps = 1e6; };"
        "medium = { speed = 1500; shapes = ( %s%s ); };"
        "sources = ( { x = %d; y = 200; frequency = 10; } );",
        block, inside, source_x);
  return drifts(&run);
}

static bool box_drifts(int side, int bits) {
  built run = {0};
  build(
      &run, 1,
      "grid = { nx = %d; ny = %d; dx = 10; }; time = { steps = 1e6; }; medium = { speed = 1500; };"
      "scheme = { precision = \"float%d\"; }; boundary = { all = \"rigid\"; };"
      "sources = ( { x = 200; y = 200; frequency = 10; } );",
      side, side, bits);
  return drifts(&run);
}

static void only_obstacles_that_enclose_a_source(WS_UNUSED void **state) {
  assert_false(block_drifts("", 30));
  assert_false(block_drifts(hollow, 30));
  assert_true(block_drifts(hollow, 200));
}

static void not_a_large_box_whose_sums_are_restored(WS_UNUSED void **state) {
  assert_true(box_drifts(1000, 32));
  assert_false(box_drifts(1024, 32));
  assert_true(box_drifts(1024, 64));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_obstacles_that_enclose_a_source),
      cmocka_unit_test(not_a_large_box_whose_sums_are_restored),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
