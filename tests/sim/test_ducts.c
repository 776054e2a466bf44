// Which ducts have all their steps repeated by superposition.
#include <stdio.h>

#include "config/config.h"
#include "sim/solver/ducts.h"
#include "tests/sim/scratch.h"

static bool drifts(int nx, int ny, int steps, const char *sides, const char *shapes) {
  char text[1024];
  snprintf(text, sizeof text,
           "grid = { nx = %d; ny = %d; dx = 10; }; time = { steps = %d; };"
           "medium = { speed = 2000; shapes = ( %s ); }; boundary = { all = \"absorbing\"; %s };"
           "sources = ( { x = 50; y = 50; wavelet = \"ricker\"; frequency = 8; } );",
           nx, ny, steps, shapes, sides);
  wavesim_error error;
  ws_config *config;
  ws_model model = {0};
  ws_comm comm = ws_comm_single();
  bool found = false;
  assert_int_equal(ws_config_parse(text, "duct", (ws_overrides){0}, &config, &error), WAVESIM_OK);
  assert_int_equal(ws_model_build(&config->spec, (ws_model_options){0}, &model, &error),
                   WAVESIM_OK);
  assert_int_equal(ws_find_drift_in_ducts(&model, &comm, &found, &error), WAVESIM_OK);
  ws_model_release(&model);
  ws_config_free(config);
  return found;
}

static const char periodic[] = "left = \"periodic\"; right = \"periodic\";";

static void a_narrow_duct_drifts_along_either_axis(WS_UNUSED void **state) {
  assert_true(drifts(20, 300, 5000, periodic, ""));
  assert_true(drifts(300, 20, 5000, "top = \"rigid\"; bottom = \"rigid\"; left = \"free\";", ""));
}

static void so_does_one_between_obstacles(WS_UNUSED void **state) {
  static const char walls[] =
      "{ type = \"rectangle\"; from = [-10, -10]; to = [25, 1000]; obstacle = \"rigid\"; },"
      "{ type = \"rectangle\"; from = [205, -10]; to = [9000, 1000]; obstacle = \"rigid\"; }";
  assert_true(drifts(600, 40, 5000, "", walls));
}

static void a_wide_duct_or_a_short_run_does_not(WS_UNUSED void **state) {
  assert_false(drifts(600, 40, 1000000, periodic, ""));
  assert_false(drifts(20, 300, 100, periodic, ""));
}

static void nor_does_a_grid_with_an_open_or_a_free_side(WS_UNUSED void **state) {
  assert_false(drifts(20, 20, 1000000, "", ""));
  assert_false(drifts(20, 20, 1000000, "left = \"rigid\";", ""));
  assert_false(drifts(20, 20, 1000000, "left = \"rigid\"; right = \"free\";", ""));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_narrow_duct_drifts_along_either_axis),
      cmocka_unit_test(so_does_one_between_obstacles),
      cmocka_unit_test(a_wide_duct_or_a_short_run_does_not),
      cmocka_unit_test(nor_does_a_grid_with_an_open_or_a_free_side),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
