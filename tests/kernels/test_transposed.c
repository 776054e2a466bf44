// A transposed problem is the adjoint of the plain one: a force at one node gives the same trace at
// another as the plain problem gives the other way round.
#include <math.h>
#include <stdlib.h>

#include "kernels/bits.h"
#include "tests/kernels/sample.h"

enum { STEPS = 90, PAIRS = 3 };

// Makes `node` the only one, with a row that takes column 0.
static void set_point(ws_nodes *nodes, ws_taps *taps, ws_node node, double weight) {
  nodes->count = taps->rows = 1;
  nodes->at[0] = node;
  taps->first[1] = 1;
  taps->taps = realloc(taps->taps, sizeof(ws_tap));
  taps->taps[0] = (ws_tap){0, weight};
}

// Half of a node on a rigid edge lies outside the grid.
static double share_of(const ws_problem *problem, ws_node node) {
  const int at[2] = {node.x, node.y};
  double share = 1;
  for (int a = 0; a < 2; a++) {
    const ws_axis *axis = &problem->axis[a];
    if (at[a] == 0 && axis->edge[0] == WS_EDGE_EVEN) share /= 2;
    if (at[a] == axis->size - 1 && axis->edge[1] == WS_EDGE_EVEN) share /= 2;
  }
  return share;
}

static void record(const ws_backend *backend, sample *made, ws_node source, ws_node receiver,
                   double trace[STEPS]) {
  static trace_buffer traces;
  ws_problem *problem = &made->problem;
  set_point(&problem->sources.nodes, &problem->sources.taps, source, 1 / share_of(problem, source));
  set_point(&problem->receivers.nodes, &problem->receivers.taps, receiver, 1);
  problem->receivers.every = 1;
  ws_engine *engine = open_sample(backend, made, (ws_engine_options){0});
  record_window(engine, STEPS, &traces);
  memcpy(trace, traces.bytes, STEPS * sizeof(double));
  ws_engine_close(engine);
}

// Any node that can move, with a bias towards the ends of the axes.
static ws_node random_node(const ws_problem *problem, uint64_t *seed) {
  for (;;) {
    const int width = problem->axis[0].size, height = problem->axis[1].size;
    const int x = (int)(ws_next_random(seed) % (uint64_t)(width + 4)) - 2;
    const int y = (int)(ws_next_random(seed) % (uint64_t)(height + 4)) - 2;
    const ws_node node = {WS_MIN(WS_MAX(x, 0), width - 1), WS_MIN(WS_MAX(y, 0), height - 1), 0};
    if (ws_stiffness_at(problem, node) != 0) return node;
  }
}

// The largest difference between the two traces, over their largest value.
static double reciprocity_error(const ws_backend *backend, sample *made, ws_node a, ws_node b,
                                bool transposed) {
  double there[STEPS], back[STEPS], peak = 0, error = 0;
  made->problem.transposed = false;
  record(backend, made, a, b, there);
  made->problem.transposed = transposed;
  record(backend, made, b, a, back);
  for (int n = 0; n < STEPS; n++) {
    peak = fmax(peak, fabs(there[n]));
    error = fmax(error, fabs(there[n] - back[n]));
  }
  return error / peak;
}

static sample make_silent_sample(const recipe *how) {
  sample made = make_sample(how);
  ws_state_release(&made.state);
  assert_ok(ws_state_allocate(&made.problem, &made.state, &error));
  return made;
}

static void any_two_nodes_are_reciprocal(void **state) {
  const ws_backend *backend = backend_of(state);
  for (uint64_t number = 0; number < random_cases(strcmp(*state, "reference") ? 64 : 8); number++) {
    ws_engine_options unused;
    recipe how = random_recipe(number, &unused);
    how.nx = 3 + how.nx % 8, how.ny = 3 + how.ny % 8, how.width %= 11;
    how.precision = WS_FLOAT64, how.features = (int)number % MAPS, how.transposed = true;
    if (number % 3 == 0) how.sides = "aaaa";
    sample made = make_silent_sample(&how);
    uint64_t seed = number;
    for (int pair = 0; pair < PAIRS; pair++) {
      const ws_node a = random_node(&made.problem, &seed), b = random_node(&made.problem, &seed);
      const double error = reciprocity_error(backend, &made, a, b, true);
      if (!(error < 1e-11)) {
        fail_msg("case %d, (%d, %d) and (%d, %d): %g", (int)number, a.x, a.y, b.x, b.y, error);
      }
    }
    release_sample(&made);
  }
}

static void the_plain_problem_is_not_its_own_adjoint(void **state) {
  sample made = make_silent_sample(&(recipe){6, 6, 8, WS_FLOAT64, "aaaa", .transposed = true});
  const ws_node in_layer = {4, 15, 0}, inside = {14, 14, 0};
  assert_true(reciprocity_error(backend_of(state), &made, in_layer, inside, false) > 0.1);
  release_sample(&made);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_ALL_BACKENDS(any_two_nodes_are_reciprocal),
      ON_BACKEND(the_plain_problem_is_not_its_own_adjoint, "reference"),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
