// Nothing holds the mean pressure of a rigid box, so a bias in a step's roundings would build it
// up.
#include <math.h>

#include "tests/kernels/sample.h"

enum { SIDE = 32, STEPS = 1 << 17, WINDOW = 1 << 10 };

static void fill_plane(const ws_problem *problem, int plane, double value) {
  const int64_t count = (int64_t)(ws_plane_bytes(problem) / problem->precision);
  for (int64_t i = 0; problem->medium.plane[plane] && i < count; i++) {
    ws_put(problem->precision, problem->medium.plane[plane], i, value);
  }
}

// A uniform medium without sources, and a bump of height 1 in it.
static sample make_box(int order, int features) {
  sample box = make_sample(&(recipe){SIDE, SIDE, order, WS_FLOAT32, "rrrr", .features = features});
  ws_problem *problem = &box.problem;
  problem->aspect = 1;
  problem->receivers.every = STEPS;
  for (int64_t s = 0; s < problem->sources.count; s++) problem->sources.wavelets[s].amplitude = 0;
  fill_plane(problem, WS_STIFFNESS, 0.17);
  for (int plane = WS_COUPLING; plane < WS_MAX_PLANES; plane++) fill_plane(problem, plane, 1);
  for (int y = 0; y < SIDE; y++) {
    for (int x = 0; x < SIDE; x++) {
      const double bump = exp(-(pow(x - 14, 2) + pow(y - 11, 2)) / 18);
      ws_put(WS_FLOAT32, box.state.field[WS_P], y * SIDE + x, bump);
      ws_put(WS_FLOAT32, box.state.field[WS_V], y * SIDE + x, 0);
    }
  }
  return box;
}

static double mean_of(const float *field) {
  double sum = 0;
  for (int y = 0; y < SIDE; y++) {
    for (int x = 0; x < SIDE; x++) {
      sum += field[y * SIDE + x] * (x % (SIDE - 1) ? 1 : 0.5) * (y % (SIDE - 1) ? 1 : 0.5);
    }
  }
  return sum / (SIDE - 1) / (SIDE - 1);
}

// Unbiased roundings leave about 1e-8. Plain products with order 4's weights would leave 1e-6.
static void the_mean_increment_stays_near_zero(void **state) {
  for (int order = 4; order <= 8; order += 2) {
    for (int features = 0; features <= DENSITY; features++) {
      sample box = make_box(order, features);
      ws_engine *engine = open_sample(backend_of(state), &box, (ws_engine_options){0});
      for (int done = 0; done < STEPS; done += WINDOW) {
        run_window(engine, WINDOW, NULL);
        ws_engine_commit(engine);
      }
      save_state(engine, &box, STEPS);
      const double mean = mean_of(box.state.field[WS_V]);
      if (!(fabs(mean) < 4e-8)) fail_msg("order %d, features %d: %g", order, features, mean);
      ws_engine_close(engine);
      release_sample(&box);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_BACKEND(the_mean_increment_stays_near_zero, "cpu")};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
