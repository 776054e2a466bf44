// Gradients, Born modelling and illumination, through libwavesim-core alone.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/core/inversion.h"

static const wavesim_solver_options defaults = {.threads = 1};
static const char *const names[PARAMETERS] = {"speed", "density", "q", "wavelets"};

static uint64_t cases(uint64_t usual) {
  const char *asked = getenv("WAVESIM_TEST_CASES");
  return asked ? strtoull(asked, NULL, 10) : usual;
}

static void assert_close(double found, double expected, double tolerance, uint64_t number,
                         const char *what) {
  if (expected != 0 && fabs(found - expected) <= tolerance * fabs(expected)) return;
  fail_msg("case %" PRIu64 ", %s: %.12g, not %.12g", number, what, found, expected);
}

// Of the sum of the residual times the traces, along the change of one parameter. The traces are
// linear in the wavelets, but for the tiny values that the time correction drops.
static double slope_by_differences(wavesim_solver *solver, const inversion *given, int parameter) {
  const double step = parameter == WAVELETS ? 1e-3 : 1e-5;
  static derivatives found;
  double sums[2];
  for (int side = 0; side < 2; side++) {
    set_inversion(solver, given, parameter, side ? step : -step);
    find_traces(solver, given, false, &found);
    sums[side] = dot(found.traces.value, given->residual.value, given->trace_count);
  }
  return (sums[1] - sums[0]) / (2 * step);
}

static void keep_only_edges(inversion *given) {
  for (int i = 0; i < MEDIA * NODES; i++) {
    const int x = i % NODES_X, y = i / NODES_X % NODES_Y;
    if (x == 0 || y == 0 || x == NODES_X - 1 || y == NODES_Y - 1) continue;
    for (int p = 0; p < WAVELETS; p++) given->change.value[p][i] = 0;
  }
}

static void gradients_agree_with_finite_differences(void **state) {
  wavesim_solver *solver = open_solver(state, defaults);
  for (uint64_t number = 0; number < cases(12); number++) {
    inversion *given = make_inversion(number, WAVESIM_FLOAT64);
    derivatives found = {0};
    set_inversion(solver, given, SPEED, 0);
    find_traces(solver, given, true, &found);
    find_gradients(solver, given, &found);
    for (int pass = 0; pass < 2; pass++, keep_only_edges(given)) {
      for (int p = 0; p < (pass ? WAVELETS : PARAMETERS); p++) {
        if (given->count[p] == 0) continue;
        assert_close(dot(found.gradient.value[p], given->change.value[p], given->count[p]),
                     slope_by_differences(solver, given, p), 1e-5, number, names[p]);
      }
    }
    assert_int_equal(found.rollbacks, 0);
    free(given);
  }
  wavesim_solver_close(solver);
}

static void born_is_the_transpose_of_the_gradient(void **state) {
  wavesim_solver *solver = open_solver(state, defaults);
  for (uint64_t number = 0; number < cases(12); number++) {
    inversion *given = make_inversion(number, WAVESIM_FLOAT64);
    derivatives found = {0};
    set_inversion(solver, given, SPEED, 0);
    find_gradients(solver, given, &found);
    for (int p = 0; p < WAVELETS; p++) {
      if (given->count[p] == 0) continue;
      find_scattered(solver, given, 1U << p, &found);
      assert_close(dot(found.scattered.value, given->residual.value, given->trace_count),
                   dot(found.gradient.value[p], given->change.value[p], given->count[p]), 1e-6,
                   number, names[p]);
    }
    assert_int_equal(found.rollbacks, 0);
    free(given);
  }
  wavesim_solver_close(solver);
}

static derivatives *find_all(void **state, wavesim_solver_options options, const inversion *given,
                             bool keeps) {
  derivatives *found = calloc(1, sizeof *found);
  if (!found) abort();
  wavesim_solver *solver = open_solver(state, options);
  set_inversion(solver, given, SPEED, 0);
  find_traces(solver, given, keeps, found);
  find_gradients(solver, given, found);
  find_scattered(solver, given, ~0U, found);
  find_illumination(solver, given, found);
  wavesim_solver_close(solver);
  return found;
}

static double distance(const double *found, const double *expected, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; i++) sum += pow(found[i] - expected[i], 2);
  return sqrt(sum / dot(expected, expected, count));
}

static void assert_near(const double *found, const double *expected, int64_t count,
                        double tolerance, uint64_t number, const char *what) {
  const double error = distance(found, expected, count);
  if (!(error <= tolerance)) fail_msg("case %" PRIu64 ", %s: is off by %g", number, what, error);
}

static void assert_float32_is_close(void **state, inversion *given, uint64_t number) {
  derivatives *exact = find_all(state, defaults, given, true);
  given->type = WAVESIM_FLOAT32;
  derivatives *found = find_all(state, defaults, given, true);
  for (int p = 0; p < PARAMETERS; p++) {
    if (given->count[p] == 0) continue;
    assert_near(found->gradient.value[p], exact->gradient.value[p], given->count[p], 1e-3, number,
                names[p]);
  }
  assert_near(found->scattered.value, exact->scattered.value, given->trace_count, 1e-3, number,
              "born");
  free(found);
  free(exact);
}

// The residual is white. It and the change are so small that float32 could not step them unscaled.
static void float32_is_close_to_float64(void **state) {
  for (uint64_t number = 0; number < cases(4); number++) {
    inversion *given = make_inversion(number, WAVESIM_FLOAT64);
    for (int i = 0; i < MOST_TRACES; i++) given->residual.value[i] *= 1e-30;
    for (int i = 0; i < MOST_VALUES; i++) {
      given->at.value[WAVELETS][i] *= 1e6;
      for (int p = 0; p < WAVELETS; p++) given->change.value[p][i] *= 1e-37;
    }
    assert_float32_is_close(state, given, number);
    free(given);
  }
}

// A pulse that peaks at the last sample reaches beyond 0.4 cycles a sample. So the traces stay
// uncorrected, and the run ends while it sounds.
static void a_wavelet_that_the_record_cuts_off_has_its_derivatives(void **state) {
  wavesim_solver *solver = open_solver(state, defaults);
  inversion *given = make_inversion(0, WAVESIM_FLOAT64);
  given->shots.dt = 0.008;
  given->count[WAVELETS] = TIMES;
  for (int i = 0; i < TIMES; i++)
    given->at.value[WAVELETS][i] = exp(-pow((TIMES - 1 - i) / 4.0, 2));
  derivatives found = {0};
  set_inversion(solver, given, SPEED, 0);
  find_gradients(solver, given, &found);
  find_scattered(solver, given, 1U << SPEED, &found);
  const double slope = dot(found.gradient.value[SPEED], given->change.value[SPEED], NODES);
  assert_close(slope, slope_by_differences(solver, given, SPEED), 1e-5, 0, "speed");
  assert_close(dot(found.scattered.value, given->residual.value, given->trace_count), slope, 1e-6,
               0, "born");
  assert_float32_is_close(state, given, 0);
  wavesim_solver_close(solver);
  free(given);
}

static void assert_same_bits(const derivatives *found, const derivatives *expected) {
  assert_memory_equal(&found->traces, &expected->traces, sizeof found->traces);
  assert_memory_equal(&found->gradient, &expected->gradient, sizeof found->gradient);
  assert_memory_equal(&found->scattered, &expected->scattered, sizeof found->scattered);
  assert_memory_equal(found->illumination, expected->illumination, sizeof found->illumination);
}

// The least memory holds a few frames, and the next some shots' but not all.
static void no_bit_depends_on_backend_batches_threads_or_memory(void **state) {
  wavesim_solver_close(open_solver(state, defaults));
  for (uint64_t number = 0; number < cases(7); number++) {
    inversion *given = make_inversion(number, number % 4 == 1 ? WAVESIM_FLOAT64 : WAVESIM_FLOAT32);
    derivatives *expected = find_all(&(void *){"cpu"}, defaults, given, true);
    const wavesim_solver_options choices[] = {
        {.batch_shots = 3, .threads = 2},
        {.batch_shots = 2, .threads = 1, .sentinels_off = WAVESIM_ALL_SENTINELS},
        {.wavefield_bytes = 150000, .threads = 1},
        {.wavefield_bytes = 1500000, .threads = 1}};
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
      if (strcmp(*state, "reference") == 0 && i != number % 4) continue;
      derivatives *found = find_all(state, choices[i], given, (number + i) % 3 != 0);
      assert_same_bits(found, expected);
      assert_int_equal(found->rollbacks, 0);
      free(found);
    }
    free(expected);
    free(given);
  }
}

// A wavelet with a net push lifts a closed room's mean, whose sums are restored at step 8,192.
static void a_long_record_in_a_closed_room_has_its_derivatives(void **state) {
  enum { SIDE = 6, LONG = 8400 };
  static float speed[SIDE * SIDE], ones[LONG], wavelet[LONG], scattered[LONG],
      gradient[SIDE * SIDE];
  for (int i = 0; i < SIDE * SIDE; i++) speed[i] = 2000;
  for (int i = 0; i < LONG; i++) {
    ones[i] = 1;
    wavelet[i] = (float)exp(-pow((i - 150) / 30.0, 2));
  }
  const double point[2] = {20, 30};
  const wavesim_medium medium = {SIDE,
                                 SIDE,
                                 10,
                                 .speed = {speed, (int64_t)SIDE * SIDE, WAVESIM_FLOAT32, false},
                                 .left = WAVESIM_RIGID,
                                 .right = WAVESIM_RIGID,
                                 .top = WAVESIM_RIGID,
                                 .bottom = WAVESIM_RIGID};
  const wavesim_shots shots = {1,
                               1,
                               1,
                               LONG,
                               1e-3,
                               DOUBLES(point),
                               DOUBLES(point),
                               .wavelets = {wavelet, LONG, WAVESIM_FLOAT32, false}};
  const wavesim_array residual = {ones, LONG, WAVESIM_FLOAT32, false};
  const wavesim_perturbation change = {
      .speed = {ones, (int64_t)SIDE * SIDE, WAVESIM_FLOAT32, false}};
  const wavesim_gradients gradients = {
      .speed = {gradient, (int64_t)SIDE * SIDE, WAVESIM_FLOAT32, false}};
  const wavesim_output traces = {scattered, LONG, WAVESIM_FLOAT32, false};
  wavesim_solver *solver = open_solver(state, defaults);
  assert_ok(wavesim_set_medium(solver, &medium, &error));
  assert_ok(wavesim_set_shots(solver, &shots, &error));
  assert_ok(wavesim_born(solver, &change, &traces, NULL, &error));
  assert_ok(wavesim_adjoint(solver, &residual, &gradients, NULL, &error));
  double by_born = 0, by_adjoint = 0;
  for (int i = 0; i < LONG; i++) by_born += scattered[i];
  for (int i = 0; i < SIDE * SIDE; i++) by_adjoint += gradient[i];
  assert_close(by_born, by_adjoint, 1e-3, 0, "the dot test");
  wavesim_solver_close(solver);
}

// The traces are linear in the wavelets. Only the layers follow their band, and this case has none.
static void a_silent_wavelet_has_the_gradient_of_any_other(void **state) {
  inversion *given = make_inversion(19, WAVESIM_FLOAT64);
  derivatives *expected = find_all(state, defaults, given, true);
  memset(given->at.value[WAVELETS], 0, sizeof given->at.value[WAVELETS]);
  derivatives *found = find_all(state, defaults, given, true);
  assert_memory_equal(found->gradient.value[WAVELETS], expected->gradient.value[WAVELETS],
                      sizeof found->gradient.value[WAVELETS]);
  free(found);
  free(expected);
  free(given);
}

// A receiver on a node hears the pressure there, at every step. Waves remain at the record's end.
static void illumination_is_the_integral_of_the_squared_rate(void **state) {
  const int nodes[RECEIVERS][2] = {{0, 16}, {22, 5}, {7, 9}, {12, 1}};
  wavesim_solver_close(open_solver(state, defaults));  // a skip must come before any allocation
  for (uint64_t number = 0; number < 4; number++) {
    const bool is_single = number % 2 == 0;
    inversion *given = make_inversion(number, is_single ? WAVESIM_FLOAT32 : WAVESIM_FLOAT64);
    given->medium.no_time_correction = true;
    given->medium.max_speed = 0;
    given->shots.dt = 1.2e-3;
    for (int i = 0; i < SHOTS * RECEIVERS; i++) {
      double *point = given->receivers[i / RECEIVERS][i % RECEIVERS];
      point[0] = nodes[i % RECEIVERS][0] * given->medium.dx;
      point[1] = nodes[i % RECEIVERS][1] * given->medium.dy;
    }
    derivatives *found = find_all(state, defaults, given, true);
    for (int r = 0; r < RECEIVERS; r++) {
      double sum = 0;
      for (int row = 1; row < SHOTS * TIMES; row++) {
        const double *trace = &found->traces.value[row * RECEIVERS + r];
        if (row % TIMES > 0) sum += pow(trace[0] - trace[-RECEIVERS], 2) / given->shots.dt;
      }
      assert_close(found->illumination[nodes[r][1] * NODES_X + nodes[r][0]], sum,
                   is_single ? 1e-6 : 1e-13, number, "illumination");
    }
    free(found);
    free(given);
  }
}

// What a solver holds after a gradient of each case in turn.
static double bytes_after(void **state, uint64_t budget, const uint64_t *numbers, int count) {
  wavesim_solver *solver =
      open_solver(state, (wavesim_solver_options){.threads = 1, .wavefield_bytes = budget});
  static derivatives found;
  for (int i = 0; i < count; i++) {
    inversion *given = make_inversion(numbers[i], WAVESIM_FLOAT64);
    set_inversion(solver, given, SPEED, 0);
    find_traces(solver, given, true, &found);
    find_gradients(solver, given, &found);
    free(given);
  }
  wavesim_solver_close(solver);
  return (double)found.device_bytes;
}

// Case 0 keeps its frames, and case 3 needs all the memory for chunks.
static void an_earlier_problem_leaves_no_frames_beyond_the_budget(void **state) {
  const uint64_t budget = 8000000;
  const double alone[2] = {bytes_after(state, budget, (uint64_t[]){0}, 1),
                           bytes_after(state, budget, (uint64_t[]){3}, 1)};
  const double most = fmax(alone[0], alone[1]) + 0.1 * (double)budget;
  assert_in_range(bytes_after(state, budget, (uint64_t[]){0, 3}, 2), 0, most);
  assert_in_range(bytes_after(state, budget, (uint64_t[]){3, 0}, 2), 0, most);
}

// The fault waits until `call` has begun: 1 is the gradients, 2 Born modelling, 3 the illumination.
static derivatives *find_with_fault(void **state, const inversion *given, const char *text,
                                    int call, wavesim_solver_options options) {
  wavesim_fault fault;
  assert_ok(wavesim_parse_fault(text, &fault, &error));
  options.faults = &fault;
  options.fault_count = 1;
  wavesim_solver *solver = open_solver(state, options);
  derivatives *found = calloc(1, sizeof *found);
  if (!found) abort();
  set_inversion(solver, given, SPEED, 0);
  fault.struck = call != 0;
  find_traces(solver, given, true, found);
  if (call == 1) fault.struck = false;
  find_gradients(solver, given, found);
  if (call == 2) fault.struck = false;
  find_scattered(solver, given, ~0U, found);
  if (call == 3) fault.struck = false;
  find_illumination(solver, given, found);
  wavesim_solver_close(solver);
  return found;
}

// A NaN is worse than any number.
static double worse(double a, double b) {
  return isnan(a) || a > b ? a : b;
}

static double worst_distance(const inversion *given, const derivatives *found,
                             const derivatives *clean) {
  double worst = worse(distance(found->scattered.value, clean->scattered.value, given->trace_count),
                       distance(found->illumination, clean->illumination, given->count[SPEED]));
  for (int p = 0; p < PARAMETERS; p++) {
    if (given->count[p] == 0) continue;
    worst =
        worse(worst, distance(found->gradient.value[p], clean->gradient.value[p], given->count[p]));
  }
  return worst;
}

// Returns whether the fault was caught. One that no sentinel sees may only be as small as rounding.
static bool assert_survives(void **state, const inversion *given, const derivatives *clean,
                            uint64_t trial, int call) {
  static const char *const kinds[] = {"flip", "nan",   "miscompute", "derived",
                                      "flip", "table", "coefficient"};
  char text[64];
  snprintf(text, sizeof text, "%s@%d:%d", kinds[trial % 7], 40 + (int)(trial % 100), (int)trial);
  const wavesim_solver_options options = {.threads = 1, .wavefield_bytes = trial % 2 * 400000};
  derivatives *found = find_with_fault(state, given, text, call, options);
  const double worst = worst_distance(given, found, clean);
  if (!(worst <= 2e-5)) fail_msg("%s in call %d changed a result by %g", text, call, worst);
  const bool is_caught = found->rollbacks > 0;
  free(found);
  return is_caught;
}

static void derivatives_survive_faults(void **state) {
  wavesim_solver_close(open_solver(state, defaults));
  inversion *given = make_inversion(1, WAVESIM_FLOAT32);
  derivatives *clean = find_all(state, defaults, given, true);
  uint64_t caught = 0, caught_in_illumination = 0;
  for (uint64_t trial = 0; trial < cases(42); trial++) {
    caught += assert_survives(state, given, clean, trial, (int)(trial % 3));
    if (trial % 3 == 0) caught_in_illumination += assert_survives(state, given, clean, trial, 3);
  }
  assert_true(2 * caught > cases(42));
  assert_true(6 * caught_in_illumination > cases(42));
  free(clean);
  free(given);
}

// A flip with one of these seeds strikes the stored frames; the other fault strikes the result.
static void without_the_seal_the_same_faults_spoil_a_gradient(void **state) {
  wavesim_solver_close(open_solver(state, defaults));
  inversion *given = make_inversion(0, WAVESIM_FLOAT32);
  derivatives *clean = find_all(state, defaults, given, true);
  const wavesim_solver_options unsealed = {.threads = 1, .sentinels_off = WAVESIM_SEAL};
  for (int kind = 0; kind < 2; kind++) {
    int spoiled = 0;
    for (int seed = 0; seed < 40 && !spoiled; seed++) {
      char text[64];
      snprintf(text, sizeof text, "%s@1000000:%d", kind ? "derived" : "flip", seed);
      derivatives *found = find_with_fault(state, given, text, 1, unsealed);
      spoiled = worst_distance(given, found, clean) != 0;
      free(found);
      if (!spoiled) continue;
      found = find_with_fault(state, given, text, 1, defaults);
      assert_same_bits(found, clean);
      assert_int_equal(found->rollbacks, 1);
      free(found);
    }
    assert_true(spoiled);
  }
  free(clean);
  free(given);
}

static void bad_arguments_are_named(void **state) {
  wavesim_solver *solver = open_solver(state, defaults);
  inversion *given = make_inversion(0, WAVESIM_FLOAT64);
  static derivatives found;
  const wavesim_output map = {found.illumination, NODES, WAVESIM_FLOAT64, false};
  const wavesim_output traces = {found.traces.value, given->trace_count, WAVESIM_FLOAT64, false};
  wavesim_array residual = {given->residual.value, given->trace_count - 1, WAVESIM_FLOAT64, false};
  const wavesim_gradients speed = {.speed = map};
  assert_refused(wavesim_illumination(solver, &map, NULL, &error), "solver: call");
  set_inversion(solver, given, SPEED, 0);
  assert_refused(wavesim_adjoint(solver, &residual, &speed, NULL, &error), "residual: has");
  residual.count++;
  assert_refused(wavesim_adjoint(solver, &residual, &(wavesim_gradients){.q = map}, NULL, &error),
                 "gradients.q: the medium has no such map");
  assert_refused(
      wavesim_adjoint(solver, &residual, &(wavesim_gradients){.wavelets = map}, NULL, &error),
      "gradients.wavelets: has");
  given->residual.value[77] = given->change.value[SPEED][5] = NAN;
  assert_refused(wavesim_adjoint(solver, &residual, &speed, NULL, &error), "residual: has numbers");
  const wavesim_perturbation change = {
      .speed = {given->change.value[SPEED], NODES, WAVESIM_FLOAT64, false}};
  assert_refused(wavesim_born(solver, &change, &traces, NULL, &error), "perturbation.speed: ");
  given->change.value[SPEED][5] = 0;
  assert_ok(wavesim_born(solver, &change, &traces, NULL, &error));
  given->medium.pml_width = 5;
  set_inversion(solver, given, SPEED, 0);
  assert_refused(wavesim_linearize(solver, &traces, NULL, &error), "medium.pml_width: ");
  wavesim_solver_close(solver);
  free(given);
}

#define ON_FAST_BACKENDS(test) ON_BACKEND(test, "cpu"), ON_BACKEND(test, "cuda")

int main(int count, char **arguments) {
  const struct CMUnitTest tests[] = {
      ON_FAST_BACKENDS(gradients_agree_with_finite_differences),
      ON_FAST_BACKENDS(born_is_the_transpose_of_the_gradient),
      ON_BACKEND(float32_is_close_to_float64, "cpu"),
      ON_BACKEND(a_wavelet_that_the_record_cuts_off_has_its_derivatives, "cpu"),
      ON_ALL_BACKENDS(no_bit_depends_on_backend_batches_threads_or_memory),
      ON_FAST_BACKENDS(a_long_record_in_a_closed_room_has_its_derivatives),
      ON_BACKEND(a_silent_wavelet_has_the_gradient_of_any_other, "cpu"),
      ON_FAST_BACKENDS(illumination_is_the_integral_of_the_squared_rate),
      ON_BACKEND(an_earlier_problem_leaves_no_frames_beyond_the_budget, "cpu"),
      ON_FAST_BACKENDS(derivatives_survive_faults),
      ON_FAST_BACKENDS(without_the_seal_the_same_faults_spoil_a_gradient),
      ON_BACKEND(bad_arguments_are_named, "cpu"),
  };
  if (count > 1) cmocka_set_test_filter(arguments[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
