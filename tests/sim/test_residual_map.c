// A residual is judged by the sizes within its reach, in single regions and in larger squares.
#include "sim/solver/residual_map.h"
#include "tests/sim/scratch.h"

enum { SIDE = 16, COUNT = 64 };

static ws_residual regions[COUNT][COUNT];

static void fill(ws_residual each) {
  for (int i = 0; i < COUNT * COUNT; i++) regions[i / COUNT][i % COUNT] = each;
}

// With a reach of two regions.
static double worst_of(ws_edge edge, ws_node *peak) {
  const ws_axis axis = {.size = SIDE * COUNT, .edge = {edge, edge}};
  const ws_problem problem = {.axis = {axis, axis}};
  const ws_residuals own = {.side = SIDE, .across = COUNT, .down = COUNT, .regions = *regions};
  ws_comm comm = ws_comm_single();
  ws_residual_map map;
  wavesim_error error;
  assert_int_equal(ws_residual_map_make(&problem, &comm, &own, 0, 2 * SIDE, &map, &error),
                   WAVESIM_OK);
  const double worst = ws_residual_map_worst(&map, peak);
  ws_residual_map_release(&map);
  return worst;
}

static void a_small_fault_does_not_hide_behind_a_large_grid(WS_UNUSED void **state) {
  ws_node peak;
  fill((ws_residual){1, 1});
  regions[5][40].residual = 50;
  assert_true(worst_of(WS_EDGE_ODD, &peak) == 50);
  assert_memory_equal(&peak, &((ws_node){40 * SIDE + SIDE / 2, 5 * SIDE + SIDE / 2, 0}),
                      sizeof peak);
}

static void a_loud_place_excuses_only_what_is_within_its_reach(WS_UNUSED void **state) {
  ws_node peak;
  fill((ws_residual){0, 1});
  regions[30][0].size = 1e6;
  regions[32][2].residual = 1e5;
  assert_true(worst_of(WS_EDGE_ODD, &peak) < 1);
  regions[30][COUNT - 1].residual = 1e5;
  assert_true(worst_of(WS_EDGE_PERIODIC, &peak) < 1);
  assert_true(worst_of(WS_EDGE_ODD, &peak) == 1e5);
}

static void a_fault_that_has_spread_is_added_up(WS_UNUSED void **state) {
  ws_node peak;
  fill((ws_residual){0, 1e-9});
  regions[10][10].size = 1;
  for (int i = 0; i < 16; i++) regions[8 + i / 4][8 + i % 4].residual = 1;
  assert_float_equal(worst_of(WS_EDGE_ODD, &peak), 16, 1e-3);
}

static void a_nan_is_the_worst(WS_UNUSED void **state) {
  ws_node peak;
  fill((ws_residual){1, 1});
  regions[0][3].residual = NAN;
  regions[9][9].residual = 1e9;
  assert_true(isnan(worst_of(WS_EDGE_ODD, &peak)));
  assert_int_equal(peak.x / SIDE, 3);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_small_fault_does_not_hide_behind_a_large_grid),
      cmocka_unit_test(a_loud_place_excuses_only_what_is_within_its_reach),
      cmocka_unit_test(a_fault_that_has_spread_is_added_up),
      cmocka_unit_test(a_nan_is_the_worst),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
