// Batches of media that share a model, as the in-memory calls build them.
#include <math.h>
#include <string.h>

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
// clang-format on

#include "sim/core/models.h"

enum { NX = 24, NY = 20, MEDIA = 4, SHOTS = 2, RECEIVERS = 3, SAMPLES = 40 };
enum { ALL_SHOTS = MEDIA * SHOTS, MOST_STEPS = 4 * SAMPLES };

#define assert_ok(call)                                      \
  do {                                                       \
    wavesim_error error = {{0}};                             \
    if ((call) != WAVESIM_OK) fail_msg("%s", error.message); \
  } while (0)
#define DOUBLES(array) ((wavesim_array){(array), sizeof(array) / 8, WAVESIM_FLOAT64, false})

typedef struct {
  double speed[MEDIA][NY][NX], density[MEDIA][NY][NX], q[NY][NX];
  double sources[SHOTS][2], receivers[RECEIVERS][2], wavelets[SHOTS][SAMPLES];
  wavesim_medium medium;
  wavesim_shots shots;

  ws_solver *solver;
  ws_arguments arguments;
  ws_models models;
  int events, warnings;
  wavesim_error warning;  // the last
} fixture;

typedef struct {
  double traces[ALL_SHOTS][MOST_STEPS][RECEIVERS];
  uint64_t checksum;
  double trace_error;
  int batches;
  ws_batch shots;  // that are running
} outcome;

static void count_event(void *context, WS_UNUSED const wavesim_event *event) {
  ((fixture *)context)->events++;
}

static void count_warning(void *context, const char *message) {
  fixture *self = context;
  self->warnings++;
  ws_explain(&self->warning, "%s", message);
}

static void fill_arrays(fixture *self) {
  for (int node = 0; node < MEDIA * NY * NX; node++) {
    const int m = node / (NY * NX), y = node / NX % NY, x = node % NX;
    self->speed[m][y][x] = 2000 - 100 * m + 7 * y + (m + 1) * x;
    self->density[m][y][x] = y > 6 + m ? 2000 : 1000;
    self->q[y][x] = 50;
  }
  for (int shot = 0; shot < SHOTS; shot++) {
    self->sources[shot][0] = 53 + 100 * shot;
    self->sources[shot][1] = 72.5;
    for (int k = 0; k < SAMPLES; k++) {
      const double phase = M_PI * 15 * (k * 4e-3 - 0.07);
      self->wavelets[shot][k] = (1 - 2 * phase * phase) * exp(-phase * phase);
    }
  }
  for (int r = 0; r < RECEIVERS; r++) {
    self->receivers[r][0] = 20 + 88.5 * r;
    self->receivers[r][1] = 30 + 31 * r;
  }
}

static fixture *open_fixture(wavesim_fault *fault) {
  fixture *self = calloc(1, sizeof *self);
  if (!self) abort();
  fill_arrays(self);
  self->medium = (wavesim_medium){
      .nx = NX, .ny = NY, .dx = 10, .speed = DOUBLES(self->speed), .pml_width = 6, .models = MEDIA};
  self->shots = (wavesim_shots){SHOTS,
                                1,
                                RECEIVERS,
                                SAMPLES,
                                4e-3,
                                DOUBLES(self->sources),
                                DOUBLES(self->receivers),
                                .wavelets = DOUBLES(self->wavelets)};
  const ws_solver_options options = {
      .observer = {self, .on_event = count_event, .on_warning = count_warning},
      .backend = "reference",
      .faults = fault,
      .fault_count = fault != NULL};
  assert_ok(ws_solver_open(&options, &self->solver, &error));
  return self;
}

static void close_fixture(fixture *self) {
  ws_solver_close(self->solver);
  ws_models_release(&self->models);
  ws_arguments_release(&self->arguments);
  free(self);
}

static wavesim_status set(fixture *self, wavesim_error *error) {
  const ws_array_device device = {.backend = ws_solver_backend(self->solver)};
  ws_models_forget_medium(&self->models);
  WS_TRY(ws_arguments_set_medium(&self->arguments, &device, &self->medium, error));
  return ws_arguments_set_shots(&self->arguments, &device, &self->shots, error);
}

static wavesim_status build(fixture *self, ws_batch_request request, ws_built_batch *built,
                            wavesim_error *error) {
  return ws_models_build(&self->models, self->solver, &self->arguments, request, built, error);
}

static wavesim_status keep_traces(void *context, const ws_verified *verified,
                                  WS_UNUSED ws_alarm *damage, WS_UNUSED wavesim_error *error) {
  outcome *found = context;
  const double(*row)[RECEIVERS] = verified->traces;
  for (int64_t k = 0; k < verified->samples; k++) {
    for (int shot = 0; shot < found->shots.count; shot++, row++) {
      memcpy(found->traces[found->shots.first + shot][verified->first_sample + k], row,
             sizeof *row);
    }
  }
  return WAVESIM_OK;
}

// Sets the arguments and runs all shots, in batches of up to `most`.
static outcome run(fixture *self, int most) {
  outcome found = {0};
  const ws_sink sink = {.context = &found, .write = keep_traces};
  assert_ok(set(self, &error));
  const int64_t shots = ws_arguments_media(&self->arguments) * SHOTS;
  for (int first = 0; first < shots; first += found.shots.count, found.batches++) {
    ws_built_batch built;
    assert_ok(
        build(self, (ws_batch_request){first, most, false, WS_TRACES_RESULT}, &built, &error));
    found.shots = built.shots;
    assert_ok(ws_solver_solve(self->solver, built.model, &sink, &(ws_reloads){0}, &error));
    found.checksum += ws_solver_summary(self->solver)->checksum;
    found.trace_error = fmax(found.trace_error, built.model->trace_error);
  }
  assert_true(found.traces[shots - 1][SAMPLES - 5][1] != 0);
  return found;
}

// Runs the fixture in stacks, shot by shot, and each medium as if there were no other. Closes it.
static void assert_stacks_change_nothing(fixture *self, int batches) {
  const outcome stacked = run(self, ALL_SHOTS), single = run(self, 1);
  assert_int_equal(stacked.batches, batches);
  assert_memory_equal(stacked.traces, single.traces, sizeof single.traces);
  assert_int_equal(stacked.checksum, single.checksum);
  assert_true(stacked.trace_error == single.trace_error && single.trace_error > 0);
  self->medium.models = 0;
  for (int m = 0; m < MEDIA; m++) {
    self->medium.speed = DOUBLES(self->speed[m]);
    if (self->medium.density.data) self->medium.density = DOUBLES(self->density[m]);
    ws_models_release(&self->models);
    const outcome alone = run(self, 1);
    assert_memory_equal(alone.traces, stacked.traces[(size_t)m * SHOTS],
                        SHOTS * sizeof alone.traces[0]);
  }
  assert_int_equal(self->events, 0);
  close_fixture(self);
}

static void media_with_their_own_layers_share_a_batch(WS_UNUSED void **state) {
  assert_stacks_change_nothing(open_fixture(NULL), 1);
}

static void so_do_media_with_density_and_walls(WS_UNUSED void **state) {
  fixture *self = open_fixture(NULL);
  self->medium.density = DOUBLES(self->density);
  self->medium.top = WAVESIM_FREE;
  self->medium.right = WAVESIM_WALL;
  self->medium.absorption[1] = 0.5;
  assert_stacks_change_nothing(self, 1);
}

static void another_step_or_other_planes_end_a_batch(WS_UNUSED void **state) {
  fixture *self = open_fixture(NULL);
  self->speed[1][3][3] = 3500;
  assert_stacks_change_nothing(self, 3);
  self = open_fixture(NULL);
  self->medium.density = DOUBLES(self->density);
  for (int node = 0; node < NY * NX; node++) self->density[3][node / NX][node % NX] = 1000;
  assert_stacks_change_nothing(self, 2);
}

static void media_may_share_a_map_of_loss(WS_UNUSED void **state) {
  fixture *self = open_fixture(NULL);
  self->medium.q = DOUBLES(self->q);
  assert_stacks_change_nothing(self, 1);
}

static void closed_rooms_go_one_by_one(WS_UNUSED void **state) {
  fixture *self = open_fixture(NULL);
  self->medium.left = self->medium.right = self->medium.top = self->medium.bottom = WAVESIM_RIGID;
  assert_stacks_change_nothing(self, MEDIA);
}

static void a_request_bounds_its_batch(WS_UNUSED void **state) {
  static const struct {
    ws_batch_request request;
    int shots;
  } cases[] = {{{0, 7, false, WS_TRACES_RESULT}, 4}, {{2, 7, false, WS_TRACES_RESULT}, 6},
               {{2, 7, true, WS_TRACES_RESULT}, 2},  {{3, 7, false, WS_TRACES_RESULT}, 1},
               {{0, 3, false, WS_TRACES_RESULT}, 2}, {{0, 0, false, WS_TRACES_RESULT}, 1}};
  fixture *self = open_fixture(NULL);
  assert_ok(set(self, &error));
  for (size_t c = 0; c < WS_COUNT(cases); c++) {
    ws_built_batch built;
    assert_ok(build(self, cases[c].request, &built, &error));
    assert_int_equal(built.shots.count, cases[c].shots);
    assert_int_equal(built.model->batch.first, cases[c].request.first);
    assert_int_equal(built.model->problem.shots, cases[c].shots);
    assert_true(ws_model_is_intact(built.model));
  }
  close_fixture(self);
}

static void a_stack_has_the_worst_scales_and_seals_every_medium(WS_UNUSED void **state) {
  fixture *self = open_fixture(NULL);
  self->speed[2][5][5] = 2600;
  assert_ok(set(self, &error));
  ws_built_batch built;
  ws_model_scales stacked, fastest;
  assert_ok(
      build(self, (ws_batch_request){2 * SHOTS, SHOTS, true, WS_TRACES_RESULT}, &built, &error));
  assert_ok(ws_model_find_scales(built.model, &fastest, &error));
  assert_ok(build(self, (ws_batch_request){0, ALL_SHOTS, false, WS_TRACES_RESULT}, &built, &error));
  assert_ok(ws_model_find_scales(built.model, &stacked, &error));
  assert_true(stacked.courant == fastest.courant && stacked.stiffness == fastest.stiffness);
  assert_true(stacked.nodes == MEDIA * fastest.nodes);

  const ws_problem *problem = &built.model->problem;
  assert_true(ws_model_is_intact(built.model));
  ((char *)problem->medium.plane[0])[MEDIA * ws_plane_bytes(problem) - 1] ^= 1;
  assert_false(ws_model_is_intact(built.model));
  close_fixture(self);
}

static void miscomputed_coefficients_are_built_again(WS_UNUSED void **state) {
  fixture *self = open_fixture(NULL);
  const outcome clean = run(self, ALL_SHOTS);
  close_fixture(self);
  int repaired = 0;
  for (uint64_t seed = 0; seed < 8; seed++) {
    wavesim_fault fault;
    assert_ok(wavesim_parse_fault("coefficient@0", &fault, &error));
    fault.seed = seed;
    self = open_fixture(&fault);
    assert_ok(set(self, &error));
    assert_ok(build(self, (ws_batch_request){0, ALL_SHOTS, false, WS_TRACES_RESULT},
                    &(ws_built_batch){0}, &error));
    assert_int_equal(self->events, fault.struck);
    if (fault.struck) {  // the others wait for an engine
      const outcome found = run(self, ALL_SHOTS);
      assert_memory_equal(found.traces, clean.traces, sizeof clean.traces);
      repaired++;
    }
    close_fixture(self);
  }
  assert_true(repaired >= 3);
}

static void a_damaged_cache_is_noticed(WS_UNUSED void **state) {
  fixture *self = open_fixture(NULL);
  const outcome clean = run(self, ALL_SHOTS);
  ws_built_batch built;
  assert_ok(build(self, (ws_batch_request){0, ALL_SHOTS, false, WS_TRACES_RESULT}, &built, &error));
  const __typeof__(built.model->problem.sources) *sources = &built.model->problem.sources;
  const size_t bytes = (size_t)sources->sample_count * sizeof(double);
  int struck = 0;
  for (int b = 0; b < WS_CACHE_BUCKETS; b++) {
    for (ws_cache_entry *one = self->models.caches[WS_KEPT_COPY].bucket[b]; one; one = one->next) {
      if (one->bytes != bytes || memcmp(one->data, sources->samples, bytes) != 0) continue;
      one->data[sources->sample_count / 2] += 1;
      struck++;
    }
  }
  const outcome found = run(self, ALL_SHOTS);
  assert_true(struck == 1 && self->events == 1);
  assert_memory_equal(found.traces, clean.traces, sizeof clean.traces);
  close_fixture(self);
}

static void kept_work_follows_the_wavelets_and_the_step(WS_UNUSED void **state) {
  fixture *self = open_fixture(NULL);
  for (int round = 0; round < 4; round++) {
    if (round == 1) self->wavelets[1][20] *= 1.001;
    if (round == 2) self->medium.max_speed = 4000;
    if (round == 3) self->shots.dt = 3.9e-3;
    const outcome reused = run(self, ALL_SHOTS);
    ws_models_release(&self->models);
    const outcome fresh = run(self, ALL_SHOTS);
    assert_memory_equal(reused.traces, fresh.traces, sizeof fresh.traces);
    assert_true(reused.trace_error == fresh.trace_error);
  }
  close_fixture(self);
}

static void each_warning_is_given_once(WS_UNUSED void **state) {
  fixture *self = open_fixture(NULL);
  self->medium.order = 2;
  self->medium.dx = 16;
  self->medium.top = WAVESIM_FREE;
  self->receivers[0][1] = 0;
  run(self, 1);
  assert_int_equal(self->warnings, 2);
  run(self, ALL_SHOTS);
  assert_int_equal(self->warnings, 4);
  assert_non_null(strstr(self->warning.message, "model 3: medium.dx: the grid will make"));
  close_fixture(self);
}

static void refusals_name_the_model(WS_UNUSED void **state) {
  fixture *self = open_fixture(NULL);
  wavesim_error refusal;
  self->speed[2][7][5] = NAN;
  assert_int_equal(set(self, &refusal), WAVESIM_BAD_INPUT);
  assert_non_null(strstr(refusal.message, "medium.speed: element [2, 7, 5] is nan"));

  self->speed[2][7][5] = self->speed[3][7][5] = 3000;
  self->medium.max_speed = 2500;
  const ws_batch_request all = {0, ALL_SHOTS, false, WS_TRACES_RESULT};
  assert_ok(set(self, &error));
  assert_int_equal(build(self, all, &(ws_built_batch){0}, &refusal), WAVESIM_BAD_INPUT);
  assert_non_null(strstr(refusal.message, "model 2: medium.max_speed: is 2500 m/s"));

  self->medium.max_speed = 0;
  self->models.memory_limit = 1e4;
  assert_ok(set(self, &error));
  assert_int_equal(build(self, all, &(ws_built_batch){0}, &refusal), WAVESIM_BAD_INPUT);
  assert_non_null(strstr(refusal.message, "does not fit in memory"));
  close_fixture(self);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(media_with_their_own_layers_share_a_batch),
      cmocka_unit_test(so_do_media_with_density_and_walls),
      cmocka_unit_test(another_step_or_other_planes_end_a_batch),
      cmocka_unit_test(media_may_share_a_map_of_loss),
      cmocka_unit_test(closed_rooms_go_one_by_one),
      cmocka_unit_test(a_request_bounds_its_batch),
      cmocka_unit_test(a_stack_has_the_worst_scales_and_seals_every_medium),
      cmocka_unit_test(miscomputed_coefficients_are_built_again),
      cmocka_unit_test(a_damaged_cache_is_noticed),
      cmocka_unit_test(kept_work_follows_the_wavelets_and_the_step),
      cmocka_unit_test(each_warning_is_given_once),
      cmocka_unit_test(refusals_name_the_model),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
