// The in-memory calls, through libwavesim-core alone.
#include <math.h>
#include <string.h>

#include "tests/core/example.h"

static const wavesim_solver_options defaults = {0};

static void a_reused_solver_gives_what_a_fresh_one_does(void **state) {
  wavesim_solver *solver = open_solver(state, defaults);
  example *given = make_example(0), *other = make_example(1);
  for (int round = 0; round < 7; round++) {
    if (round == 2) given->medium.speed = other->medium.speed;  // which needs a shorter step
    if (round == 3) given->shots = other->shots;
    if (round == 4) given->medium.q = DOUBLES(given->q);
    if (round == 5) given->medium.speed = DOUBLES(given->speed);
    if (round == 6) given->medium.top = WAVESIM_FREE;
    if (round == 0 || round == 3) assert_ok(wavesim_set_shots(solver, &given->shots, &error));
    if (round != 1 && round != 3) assert_ok(wavesim_set_medium(solver, &given->medium, &error));
    const result reused = run(solver, given), fresh = run_fresh(state, defaults, given);
    assert_same_result(&reused, &fresh);
    assert_int_equal(reused.summary.rollbacks, 0);
  }
  wavesim_solver_close(solver);
  free(given);
  free(other);
}

static void no_bit_depends_on_backend_batches_or_threads(void **state) {
  wavesim_solver_close(open_solver(state, defaults));
  example *given = make_example(0);
  const result wanted = run_fresh(&(void *){"reference"}, defaults, given);
  for (int size = 1; size <= SHOTS; size++) {
    const result found =
        run_fresh(state, (wavesim_solver_options){.batch_shots = size, .threads = size}, given);
    assert_same_result(&found, &wanted);
    assert_int_equal(found.summary.shots_done, SHOTS);
    assert_int_equal(found.summary.work_done, SHOTS * found.summary.steps);
  }
  free(given);
}

static void apertures_give_the_same_bits_in_any_batch(void **state) {
  wavesim_solver_close(open_solver(state, defaults));
  example *given = make_example(0);
  given->medium.aperture = 10;
  given->medium.density = DOUBLES(given->density);
  for (int shot = 0; shot < SHOTS; shot++) {
    for (int s = 0; s < SOURCES; s++) given->sources[shot][s][0] = 171 + 50 * shot + 7 * s;
    for (int r = 0; r < RECEIVERS; r++) given->receivers[shot][r][0] = 175 + 50 * shot + 9 * r;
  }
  const result alone = run_fresh(state, (wavesim_solver_options){.batch_shots = 1}, given);
  const result stacked = run_fresh(state, (wavesim_solver_options){.batch_shots = SHOTS}, given);
  assert_same_result(&stacked, &alone);
  assert_true(stacked.summary.stepped_nx < NX);
  free(given);
}

static void arguments_are_copied_and_may_be_shared_among_shots(void **state) {
  wavesim_solver *solver = open_solver(state, defaults);
  example *given = make_example(0);
  double wavelet[SAMPLES];
  for (int k = 0; k < SAMPLES; k++) wavelet[k] = given->wavelets[0][k][0];
  for (int shot = 0; shot < SHOTS; shot++) {
    memmove(given->receivers[shot], given->receivers[0], sizeof given->receivers[0]);
    for (int i = 0; i < SAMPLES * SOURCES; i++) {
      given->wavelets[shot][i / SOURCES][i % SOURCES] = wavelet[i / SOURCES];
    }
  }
  const result spelt_out = run_fresh(state, defaults, given);
  given->shots.wavelets = DOUBLES(wavelet);
  given->shots.receiver_positions = DOUBLES(given->receivers[0]);
  set_example(solver, given);
  memset(given, 0xff, offsetof(example, medium));
  memset(wavelet, 0xff, sizeof wavelet);
  const result shared = run(solver, given);
  assert_same_result(&shared, &spelt_out);
  wavesim_solver_close(solver);
  free(given);
}

typedef struct {
  wavesim_solver *solver;
  int events, superposed, reloads, warnings, reports;
  int stop_at;  // the report that returns false; 0 for none
} observer;

static void count_event(void *context, const wavesim_event *event) {
  observer *seen = context;
  seen->events++;
  seen->superposed += strcmp(event->sentinel, "superposition") == 0;
  seen->reloads += strstr(event->action, "reload") != NULL;
}

// Three media, of which the first two have the same step.
static void each_of_several_media_gives_what_it_does_alone(void **state) {
  enum { MEDIA = 3 };
  static float speed[MEDIA][NY][NX], together[MEDIA][TRACE_VALUES];
  wavesim_solver_close(open_solver(state, defaults));
  example *given = make_example(0);
  given->shots.wavelets.count = SAMPLES;  // one for all, so that all shots can share a batch
  for (int k = 0; k < SAMPLES; k++)
    given->wavelets[0][k / SOURCES][k % SOURCES] = given->wavelets[1][k][0];
  result alone[MEDIA];
  for (int m = 0; m < MEDIA; m++) {
    for (int node = 0; node < NY * NX; node++) {
      const int y = node / NX, x = node % NX;
      speed[m][y][x] = given->single_speed[y][x] + (float)(m * m * m * (x + 50));
    }
    given->medium.speed.data = speed[m];
    alone[m] = run_fresh(state, defaults, given);
  }
  assert_true(alone[0].summary.dt == alone[1].summary.dt &&
              alone[1].summary.dt > alone[2].summary.dt);
  given->medium.models = MEDIA;
  given->medium.speed = (wavesim_array){speed, sizeof speed / 4, WAVESIM_FLOAT32, false};
  static const char *const faults[] = {"flip@1e9", "flip@50", "flip@50:7", "coefficient@0:4"};
  for (size_t f = 0; f < sizeof faults / sizeof *faults; f++) {
    observer seen = {0};
    wavesim_fault fault;
    assert_ok(wavesim_parse_fault(faults[f], &fault, &error));
    wavesim_solver *solver =
        open_solver(state, (wavesim_solver_options){.batch_shots = MEDIA * SHOTS,
                                                    .faults = &fault,
                                                    .fault_count = 1,
                                                    .context = &seen,
                                                    .on_event = count_event});
    set_example(solver, given);
    const wavesim_output traces = {together, sizeof together / 4, WAVESIM_FLOAT32, false};
    memset(together, 0, sizeof together);
    assert_ok(wavesim_forward(solver, &traces, NULL, &error));
    for (int m = 0; m < MEDIA; m++)
      assert_memory_equal(together[m], alone[m].values, sizeof together[m]);
    assert_int_equal(seen.events, f > 0);
    wavesim_solver_close(solver);
  }
  free(given);
}

static void injected_faults_leave_the_right_bits(void **state) {
  wavesim_solver_close(open_solver(state, defaults));
  example *given = make_example(0);
  const result clean = run_fresh(state, defaults, given);
  // Flips 6, 7 and 121 strike on the host: the traces, the planes and the kept arguments. The
  // coefficients are those of the survey, of the engine and of a batch.
  enum { EITHER = -1 };  // which table is struck depends on the backend
  static const struct {
    const char *text;
    int reloads;
  } cases[] = {{"flip@50", 0},          {"nan@50", 0},          {"stall@50", 0},
               {"flip@50:6", 1},        {"flip@50:7", 1},       {"flip@50:121", 1},
               {"table@110:1", EITHER}, {"coefficient@0:4", 1}, {"coefficient@0:2", 1},
               {"coefficient@0:0", 1}};
  for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
    observer seen = {0};
    wavesim_fault fault;
    assert_ok(wavesim_parse_fault(cases[c].text, &fault, &error));
    const wavesim_solver_options options = {.batch_shots = 1,
                                            .faults = &fault,
                                            .fault_count = 1,
                                            .context = &seen,
                                            .on_event = count_event};
    const result found = run_fresh(state, options, given);
    if (seen.events != 1 || (seen.reloads != cases[c].reloads && cases[c].reloads != EITHER)) {
      fail_msg("%s: %d events and %d reloads", cases[c].text, seen.events, seen.reloads);
    }
    assert_same_result(&found, &clean);
  }
  free(given);
}

static void a_wrong_number_is_caught_without_a_twin(void **state) {
  wavesim_solver_close(open_solver(state, defaults));
  example *given = make_example(0);
  const result clean = run_fresh(state, defaults, given);
  int caught = 0;
  for (uint64_t seed = 10; seed < 20; seed++) {
    observer seen = {0};
    wavesim_fault fault;
    assert_ok(wavesim_parse_fault("miscompute@110", &fault, &error));
    fault.seed = seed;
    const wavesim_solver_options options = {.sentinels_off = WAVESIM_TWIN,
                                            .faults = &fault,
                                            .fault_count = 1,
                                            .context = &seen,
                                            .on_event = count_event};
    const result found = run_fresh(state, options, given);
    if (seen.events > 0) assert_same_result(&found, &clean);
    caught += seen.superposed;
  }
  assert_true(caught >= 2);
  free(given);
}

static void a_wrongly_corrected_sample_is_repaired(void **state) {
  observer seen = {0};
  wavesim_fault fault;
  assert_ok(wavesim_parse_fault("derived@0", &fault, &error));
  example *given = make_example(0);
  const result clean = run_fresh(state, defaults, given);
  const wavesim_solver_options options = {
      .faults = &fault, .fault_count = 1, .context = &seen, .on_event = count_event};
  const result found = run_fresh(state, options, given);
  assert_same_result(&found, &clean);
  assert_int_equal(seen.reloads, 1);
  free(given);
}

static void a_defective_device_is_reported(void **state) {
  wavesim_solver_close(open_solver(state, defaults));
  wavesim_fault fault;
  assert_ok(wavesim_parse_fault("defect@50", &fault, &error));
  wavesim_solver *solver =
      open_solver(state, (wavesim_solver_options){.faults = &fault, .fault_count = 1});
  example *given = make_example(0);
  set_example(solver, given);
  result found;
  wavesim_error error;
  const wavesim_output traces = {found.values, TRACE_VALUES, WAVESIM_FLOAT32, false};
  assert_int_equal(wavesim_forward(solver, &traces, &found.summary, &error), WAVESIM_FAULT);
  assert_true(found.summary.device_failed);
  wavesim_solver_close(solver);
  free(given);
}

static void a_defect_that_begins_in_a_later_call_is_found(void **state) {
  wavesim_solver_close(open_solver(state, defaults));
  wavesim_fault fault;
  assert_ok(wavesim_parse_fault("defect@1e9", &fault, &error));
  const wavesim_solver_options options = {
      .sentinels_off = WAVESIM_ENERGY, .faults = &fault, .fault_count = 1};
  wavesim_solver *solver = open_solver(state, options);
  example *given = make_example(0);
  set_example(solver, given);
  result found = run(solver, given);
  fault.step = 1;
  wavesim_error error;
  const wavesim_output traces = {found.values, TRACE_VALUES, WAVESIM_FLOAT32, false};
  assert_int_equal(wavesim_forward(solver, &traces, &found.summary, &error), WAVESIM_FAULT);
  assert_non_null(strstr(error.message, "differs from the reference's"));
  wavesim_solver_close(solver);
  free(given);
}

static bool watch(void *context, const wavesim_summary *summary) {
  observer *seen = context;
  assert_int_equal(summary->shots, SHOTS);
  wavesim_error error;
  assert_int_equal(wavesim_set_shots(seen->solver, &(wavesim_shots){0}, &error), WAVESIM_BAD_INPUT);
  assert_string_equal(error.message, "solver: is in the middle of wavesim_forward");
  return ++seen->reports != seen->stop_at;
}

static void count_warning(void *context, const char *message) {
  assert_non_null(strstr(message, "medium.dx: the grid "));
  assert_non_null(strstr(message, " m would reach 1%"));  // with no advice on a config's time step
  ((observer *)context)->warnings++;
}

static void callbacks_can_watch_and_stop_a_run(void **state) {
  observer seen = {.stop_at = 1};
  seen.solver =
      open_solver(state, (wavesim_solver_options){
                             .context = &seen, .on_progress = watch, .on_warning = count_warning});
  example *given = make_example(0);
  given->medium.order = 2;  // for which the grid is too coarse
  set_example(seen.solver, given);
  result found;
  wavesim_error error;
  const wavesim_output traces = {found.values, TRACE_VALUES, WAVESIM_FLOAT32, false};
  assert_int_equal(wavesim_forward(seen.solver, &traces, &found.summary, &error), WAVESIM_STOPPED);
  assert_int_equal(found.summary.shots_done, 0);
  found = run(seen.solver, given);
  const result fresh = run_fresh(state, defaults, given);
  assert_same_result(&found, &fresh);
  assert_true(seen.warnings == 1 && seen.reports > 2);
  wavesim_solver_close(seen.solver);
  free(given);
}

// Sets a copy of the example with one change, and runs it if that is accepted.
#define assert_change_refused(change, start)                 \
  do {                                                       \
    example *bad = make_example(0);                          \
    bad->change;                                             \
    assert_refused(set_and_run(solver, bad, &error), start); \
    free(bad);                                               \
  } while (0)

static wavesim_status set_and_run(wavesim_solver *solver, const example *given,
                                  wavesim_error *error) {
  result found;
  const wavesim_output traces = {found.values, TRACE_VALUES, WAVESIM_FLOAT32, false};
  wavesim_status status = wavesim_set_medium(solver, &given->medium, error);
  if (!status) status = wavesim_set_shots(solver, &given->shots, error);
  return status ? status : wavesim_forward(solver, &traces, NULL, error);
}

static bool stop_once_a_batch_is_done(void *context, const wavesim_summary *summary) {
  bool *has_asked = context;
  if (*has_asked || summary->steps_done < summary->steps) return true;
  *has_asked = true;
  return false;
}

static void a_request_to_stop_outlasts_its_batch(void **state) {
  bool has_asked = false;
  const wavesim_solver_options options = {
      .batch_shots = 1, .context = &has_asked, .on_progress = stop_once_a_batch_is_done};
  wavesim_solver *solver = open_solver(state, options);
  example *given = make_example(0);
  set_example(solver, given);
  result found;
  wavesim_error error;
  const wavesim_output traces = {found.values, TRACE_VALUES, WAVESIM_FLOAT32, false};
  assert_int_equal(wavesim_forward(solver, &traces, &found.summary, &error), WAVESIM_STOPPED);
  assert_int_equal(found.summary.shots_done, 1);
  wavesim_solver_close(solver);
  free(given);
}

static void refuse_bad_values(wavesim_solver *solver) {
  assert_change_refused(medium.nx = 0, "medium.nx: ");
  assert_change_refused(medium.ny = NY + 1, "medium.speed: has 1920 numbers, but needs 1968");
  assert_change_refused(medium.dx = NAN, "medium.dx: ");
  assert_change_refused(medium.dy = -1, "medium.dy: ");
  assert_change_refused(medium.order = 3, "medium.order: ");
  assert_change_refused(medium.pml_width = -1, "medium.pml_width: ");
  assert_change_refused(medium.q_frequency = INFINITY, "medium.q_frequency: ");
  assert_change_refused(medium.top = WAVESIM_PERIODIC, "medium.top: ");
  assert_change_refused(medium.left = (wavesim_side)9, "medium.left: ");
  assert_change_refused(medium.speed.data = NULL, "medium.speed: data is NULL");
  assert_change_refused(medium.speed.type = (wavesim_type)2, "medium.speed: type");
  assert_change_refused(medium.density.count = 5, "medium.density: data is NULL");
  assert_change_refused(single_speed[1][2] = 0, "medium.speed: element [1, 2] is 0");
  assert_change_refused(medium.models = -1, "medium.models: ");
  assert_change_refused(medium.max_speed = -1, "medium.max_speed: ");
  assert_change_refused(medium.q_band[1] = 5, "medium.q_band: ");
  assert_change_refused(medium.absorption[1] = 2, "medium.absorption: must be from 0 to 1");
  assert_change_refused(medium.absorption[2] = 0.5, "medium.absorption: is 0.5 on the top side");
  assert_change_refused(medium.obstacles.mask.count = 5, "medium.obstacles: kind must be");
  assert_change_refused(shots.count = -1, "shots.count: ");
  assert_change_refused(shots.sources = INT64_MAX, "shots.sources: ");
  assert_change_refused(shots.receivers = -1, "shots.receivers: ");
  assert_change_refused(shots.samples = 1, "shots.samples: ");
  assert_change_refused(shots.dt = 0, "shots.dt: ");
  assert_change_refused(shots.wavelets.count--, "shots.wavelets: has 359 numbers");
  assert_change_refused(shots.receiver_positions.count = 2, "shots.receiver_positions: has 2 ");
  assert_change_refused(wavelets[0][1][1] = NAN, "shots.wavelets: element 3 is nan");
  assert_change_refused(sources[0][0][1] = INFINITY, "shots.source_positions: element 1 is inf");
}

static void refuse_shots_that_do_not_suit(wavesim_solver *solver) {
  assert_change_refused(sources[2][1][0] = -1, "shot 2: shots.source_positions: the point (-1, ");
  assert_change_refused(wavelets[0][9][0] = 1e35, "shot 0: shots.wavelets: a peak of 1e+35");
  assert_change_refused(shots.dt = 1e-9, "shot 0: shots.wavelets: at ");
  assert_change_refused(shots.dt = 1e300, "shots.dt: ");
  assert_change_refused(medium.max_speed = 100, "medium.max_speed: is 100 m/s");
}

static void bad_input_is_named_and_leaves_the_solver_usable(void **state) {
  wavesim_solver *solver = open_solver(state, defaults);
  example *given = make_example(0);
  const result wanted = run_fresh(state, defaults, given);
  result found;
  wavesim_output traces = {found.values, TRACE_VALUES, WAVESIM_FLOAT32, false};
  assert_refused(wavesim_forward(solver, &traces, NULL, &error), "solver: call wavesim_set_medium");
  assert_ok(wavesim_set_medium(solver, &given->medium, &error));
  assert_refused(wavesim_forward(solver, &traces, NULL, &error), "solver: call wavesim_set_shots");
  assert_ok(wavesim_set_shots(solver, &given->shots, &error));
  assert_refused(wavesim_forward(NULL, &traces, NULL, &error), "solver: is NULL");
  assert_refused(wavesim_forward(solver, NULL, NULL, &error), "traces: is NULL");
  assert_refused(wavesim_set_medium(solver, NULL, &error), "medium: is NULL");
  assert_refused(wavesim_set_shots(solver, NULL, &error), "shots: is NULL");
  traces.type = WAVESIM_FLOAT64;
  assert_refused(wavesim_forward(solver, &traces, NULL, &error), "traces: must be float32");
  traces.count--;
  assert_refused(wavesim_forward(solver, &traces, NULL, &error), "traces: has 719 numbers");
  refuse_bad_values(solver);
  if (strcmp(*state, "cuda") != 0) {
    assert_change_refused(shots.wavelets.on_device = true, "shots.wavelets: is on a device");
  }
  found = run(solver, given);
  assert_same_result(&found, &wanted);

  refuse_shots_that_do_not_suit(solver);
  set_example(solver, given);
  found = run(solver, given);
  assert_same_result(&found, &wanted);
  wavesim_solver_close(solver);
  free(given);
}

static void bad_options_are_refused(void **state) {
  (void)state;
  static const struct {
    wavesim_solver_options options;
    const char *message;
  } cases[] = {{{.backend = "abacus"}, "unknown backend 'abacus'"},
               {{.backend = "cpu", .device = 1}, "there is no device 1"},
               {{.batch_shots = -1}, "options.batch_shots: "},
               {{.fault_count = 1}, "options.faults: is NULL"}};
  for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
    wavesim_solver *solver;
    assert_refused(wavesim_solver_open(&cases[c].options, &solver, &error), cases[c].message);
    assert_null(solver);
  }
  assert_refused(wavesim_solver_open(NULL, NULL, &error), "solver: is NULL");
}

int main(int count, char **arguments) {
  const struct CMUnitTest tests[] = {
      ON_ALL_BACKENDS(a_reused_solver_gives_what_a_fresh_one_does),
      ON_ALL_BACKENDS(no_bit_depends_on_backend_batches_or_threads),
      ON_ALL_BACKENDS(apertures_give_the_same_bits_in_any_batch),
      ON_ALL_BACKENDS(arguments_are_copied_and_may_be_shared_among_shots),
      ON_ALL_BACKENDS(each_of_several_media_gives_what_it_does_alone),
      ON_ALL_BACKENDS(injected_faults_leave_the_right_bits),
      ON_ALL_BACKENDS(a_wrong_number_is_caught_without_a_twin),
      ON_ALL_BACKENDS(a_wrongly_corrected_sample_is_repaired),
      ON_ALL_BACKENDS(a_defective_device_is_reported),
      ON_ALL_BACKENDS(a_defect_that_begins_in_a_later_call_is_found),
      ON_ALL_BACKENDS(callbacks_can_watch_and_stop_a_run),
      ON_ALL_BACKENDS(a_request_to_stop_outlasts_its_batch),
      ON_ALL_BACKENDS(bad_input_is_named_and_leaves_the_solver_usable),
      cmocka_unit_test(bad_options_are_refused),
  };
  if (count > 1) cmocka_set_test_filter(arguments[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
