// The GPU's resident kernel gives the CPU's bits in transposed problems, and after its points move.
#include "tests/kernels/sample.h"

static void assert_same_window(ws_engine *resident, const sample *made, int64_t steps) {
  ws_engine *plain = open_sample(ws_backend_named("cpu"), made, (ws_engine_options){0});
  const ws_report found = run_window(resident, steps, NULL);
  const ws_report expected = run_window(plain, steps, NULL);
  assert_int_equal(broken_pairs(&found), 0);
  assert_int_equal(found.head.checksum, expected.head.checksum);
  assert_int_equal(found.pair[WS_PAIR_TRACES].found, expected.pair[WS_PAIR_TRACES].found);
  ws_engine_close(plain);
}

static ws_engine *open_resident(const ws_backend *backend, const sample *made, int period) {
  const ws_engine_options options = {.shape = RESIDENT, .max_steps = period, .builds_twice = true};
  ws_engine *engine = open_sample(backend, made, options);
  assert_has_shape(engine, RESIDENT);
  return engine;
}

// The wide layers are cut by the tiles' edges.
static void transposed_at_every_order_and_kind_of_side(void **state) {
  const ws_backend *backend = backend_of(state);
  static const char *const sides[] = {"aaaa", "aafa", "arpp", "rfar", "faaf"};
  for (int i = 0; i < 4 * (int)WS_COUNT(sides); i++) {
    recipe how = {90 + 3 * i, 170 - i,      2 + 2 * (i % 4),
                  WS_FLOAT32, sides[i / 4], .transposed = true};
    how.features = i % 3 ? 0 : WALLS, how.width = i % 5 ? 0 : 32;
    how.seed = (uint64_t)i;
    sample made = make_sample(&how);
    for (int period = 0; period <= 2; period++) {
      ws_engine *engine = open_resident(backend, &made, period);
      assert_same_window(engine, &made, 41);
      ws_engine_close(engine);
    }
    release_sample(&made);
  }
}

// The kernel's lists of points are kept if a new batch has the same ones.
static void the_points_stay_or_move(void **state) {
  const ws_backend *backend = backend_of(state);
  const recipe how = {120, 90, 4, WS_FLOAT32, "aafa", WALLS, .seed = 2};
  sample shots[] = {make_shot(&how, 0), make_shot(&how, 1)};
  ws_engine *engine = open_resident(backend, &shots[0], 0);
  for (int i = 0; i < 5; i++) {
    const sample *next = &shots[i / 2 % 2];
    assert_ok(ws_engine_set_medium(engine, &next->problem, &error));
    assert_ok(ws_engine_set_shots(engine, &next->problem, &error));
    assert_ok(ws_engine_load(engine, &next->state, &error));
    assert_same_window(engine, next, 30);
  }
  ws_engine_close(engine);
  for (size_t i = 0; i < WS_COUNT(shots); i++) release_sample(&shots[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_BACKEND(transposed_at_every_order_and_kind_of_side, "cuda"),
      ON_BACKEND(the_points_stay_or_move, "cuda"),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
