// What the PML is tuned to, and how a state of version 1 of the numerics is carried over to it.
#include "kernels/acoustic/acoustic.h"
#include "kernels/bits.h"
#include "kernels/engine.h"
#include "sim/model/upgrade.h"
#include "tests/model/ranks.h"

#define assert_ok(call) assert_int_equal(call, WAVESIM_OK)

static wavesim_error error;

// The left side has a speed of 1, the right side `right`, and the middle `middle`.
static void build_three_speeds(built *run, double middle, double right, const char *more) {
  *run = (built){0};
  build(run, 1,
        "grid = { nx = 30; ny = 4; dx = 1; }; time = { dt = 0.1; steps = 9; };"
        "boundary = { top = \"rigid\"; bottom = \"free\"; };"
        "medium = { speed = 1; %s shapes = ("
        "  { type = \"rectangle\"; from = [10, -1]; to = [40, 9]; speed = %f; },"
        "  { type = \"rectangle\"; from = [20, -1]; to = [40, 9]; speed = %f; } ); };"
        "sources = ( { x = 5; y = 1; frequency = 0.05; } );",
        more, middle, right);
}

static bool have_same_side(const built *a, const built *b, int end) {
  const ws_axis *ours = a->setup.model.problem.axis, *theirs = b->setup.model.problem.axis;
  const int first = end ? ours->size - ours->pml[1] : 0;
  for (int node = first; node < first + ours->pml[end]; node++) {
    for (int t = 0; t < WS_PML_TERMS; t++) {
      if (ours->damping[node].term[t] != theirs->damping[node].term[t]) return false;
    }
  }
  return true;
}

static void a_side_is_tuned_to_its_own_medium_or_to_max_speed(WS_UNUSED void **state) {
  for (int bounded = 0; bounded < 2; bounded++) {
    built slow, fast;
    build_three_speeds(&slow, 2, 1.5, bounded ? "max_speed = 5;" : "");
    build_three_speeds(&fast, 4, 3, bounded ? "max_speed = 5;" : "");
    assert_true(have_same_side(&slow, &fast, 0));
    assert_true(have_same_side(&slow, &fast, 1) == bounded);
    release(&slow);
    release(&fast);
  }
}

// A plane pulse of height 1 that travels `outward` along y, and is centred 3 cells into a PML of
// 20. It is as version 1 would have it without a frequency shift: damped, with psi = sigma p.
static double old_pulse(const ws_problem *problem, int field, double y, int outward) {
  const double depth = outward < 0 ? 20 - y : y - (problem->axis[1].size - 21);
  const double part = fmax(depth, 0) / 20, sigma = 1.727 * part * part;
  const double damping = exp(-sigma * depth / 3), p = damping * exp(-pow((depth - 3) / 4, 2));
  if (field == WS_V) return p - damping * exp(-pow((depth - 3 + problem->dt) / 4, 2));
  return field == WS_P ? p : outward * sigma * p * exp(-sigma * problem->dt);
}

static double largest_return(const ws_problem *problem, const ws_state *state) {
  ws_engine *engine;
  ws_report report;
  const ws_rect user = ws_user_grid(problem);
  double p[200], largest = 0;
  assert_ok(ws_engine_open(ws_backend_named("cpu"), problem, &(ws_engine_options){.threads = 1},
                           &engine, &error));
  assert_ok(ws_engine_load(engine, state, &error));
  assert_ok(ws_engine_start(engine, &(ws_segment){.steps = 300}, &error));
  assert_ok(ws_engine_finish(engine, NULL, &report, &error));
  ws_engine_commit(engine);
  assert_ok(ws_engine_read(engine, WS_BASE, WS_P, user, p, 1, &error));
  for (int y = 0; y < user.height; y++) largest = fmax(largest, fabs(p[y]));
  ws_engine_close(engine);
  return largest;
}

static void assert_pulse_leaves(const ws_model *model, int outward) {
  const ws_problem *problem = &model->problem;
  ws_state state;
  assert_ok(ws_state_allocate(problem, &state, &error));
  state.step = 1000;  // after the source has ended
  double *p = state.field[WS_P], *v = state.field[WS_V], *psi = state.field[WS_PSI + 1];
  for (int y = 0; y < problem->axis[1].size; y++) {
    p[y] = old_pulse(problem, WS_P, y, outward);
    v[y] = old_pulse(problem, WS_V, y, outward);
    const int index = ws_region_index(&problem->axis[1], WS_REGION_PML, y);
    if (index >= 0)
      psi[index] = old_pulse(problem, WS_PSI, y + 0.5 * (problem->radius == 1), outward);
  }
  const double untreated = largest_return(problem, &state);
  assert_ok(ws_model_upgrade_state(model, &state, &error));
  const double treated = largest_return(problem, &state);
  if (!(treated < 0.12 && untreated > 1)) fail_msg("%g, and %g without", treated, untreated);
  ws_state_release(&state);
}

static void an_old_pulse_in_the_layer_goes_on_outward(WS_UNUSED void **state) {
  for (int order = 2; order <= 8; order += 2) {
    built run = {0};
    build(&run, 1,
          "grid = { nx = 1; ny = 200; dx = 1; }; time = { dt = 0.4; steps = 9; };"
          "scheme = { order = %d; precision = \"float64\"; }; medium = { speed = 1; };"
          "boundary = { left = \"periodic\"; right = \"periodic\"; width = 20; };"
          "sources = ( { x = 0; y = 100; frequency = 0.05; } );",
          order);
    assert_pulse_leaves(&run.setup.model, -1);
    assert_pulse_leaves(&run.setup.model, 1);
    release(&run);
  }
}

// Noise that depends only on the place in the whole survey, carried over. Returns its checksum.
static uint64_t upgraded_noise(const ws_model *model) {
  const ws_problem *problem = &model->problem;
  ws_state state;
  assert_ok(ws_state_allocate(problem, &state, &error));
  for (int f = 0; f < WS_EVOLVED_FIELDS; f++) {
    const ws_field field = ws_field_of(problem, f);
    for (int64_t i = 0; i < (int64_t)field.shots * field.height * field.width; i++) {
      const int row = (int)(i / field.width);
      const int64_t place =
          ws_field_row_index(problem, &field, row / field.height, row % field.height);
      const uint64_t bits = ws_mix((uint64_t)((place + i % field.width) * WS_FIELDS + f));
      ws_put(problem->precision, state.field[f], i, (double)(bits >> 44) / 0x1p20 - 0.5);
    }
  }
  assert_ok(ws_model_upgrade_state(model, &state, &error));
  uint64_t sum = 0;
  for (int f = 0; f < WS_EVOLVED_FIELDS; f++) sum += ws_field_checksum(problem, f, state.field[f]);
  ws_state_release(&state);
  return sum;
}

#define ROUGH_MODEL                                                               \
  "grid = { nx = 20; ny = 60; dx = 1; dy = 0.8; }; time = { steps = 9; };"        \
  "boundary = { width = 7; }; sources = ( { x = 5; y = 9; frequency = 0.05; } );" \
  "medium = { q = 50; speed = { type = \"random\"; mean = 1; deviation = 0.1; };" \
  "           density = { type = \"random\"; mean = 1; deviation = 0.1; seed = 1; }; };"

static void slabs_are_carried_over_as_the_whole_is(WS_UNUSED void **state) {
  built run = {0};
  build(&run, 1, ROUGH_MODEL);
  ranks *all = build_on_ranks(run.config, 3, NULL, NULL);
  uint64_t sum = 0;
  for (int r = 0; r < all->count; r++) sum += upgraded_noise(&all->rank[r].setup.model);
  assert_true(sum == upgraded_noise(&run.setup.model));
  release_ranks(all);
  release(&run);
}

static uint64_t upgraded_batch(const ws_model *survey, ws_batch shots) {
  ws_model batch;
  assert_ok(ws_model_build_batch(survey, shots, &batch, &error));
  const uint64_t sum = upgraded_noise(&batch);
  ws_model_release(&batch);
  return sum;
}

static void a_batch_is_carried_over_as_its_shots_are(WS_UNUSED void **state) {
  built run = {0};
  build(&run, 1, ROUGH_MODEL "shots = { count = 3; source_step = [2, 0]; };");
  const ws_model *survey = &run.setup.model;
  assert_true(upgraded_batch(survey, (ws_batch){0, 3}) ==
              upgraded_batch(survey, (ws_batch){0, 1}) + upgraded_batch(survey, (ws_batch){1, 2}));
  release(&run);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_side_is_tuned_to_its_own_medium_or_to_max_speed),
      cmocka_unit_test(an_old_pulse_in_the_layer_goes_on_outward),
      cmocka_unit_test(slabs_are_carried_over_as_the_whole_is),
      cmocka_unit_test(a_batch_is_carried_over_as_its_shots_are),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
