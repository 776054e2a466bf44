// Each shot of a batch has the numbers that it has when built alone, from a config with its
// positions.
#include <stdio.h>

#include "kernels/acoustic/acoustic.h"
#include "sim/model/acoustic/material.h"
#include "tests/config/support.h"
#include "tests/model/built.h"

#define MEDIUM                                                                                   \
  "grid = { nx = 70; ny = 50; dx = 10; }; time = { dt = 1e-3; steps = 9; };"                     \
  "scheme = { precision = \"float64\"; };"                                                       \
  "initial = { pressure = { type = \"gaussian\"; center = [300, 200]; width = 50; }; };"         \
  "boundary = { top = \"free\"; left = { absorption = 0.4; }; width = 6; };"                     \
  "medium = { speed = { type = \"gradient\"; value = 1500; gradient = [0.5, 1]; }; %s"           \
  "  density = { type = \"random\"; mean = 1000; deviation = 50; };"                             \
  "  shapes = ( { type = \"circle\"; center = [250, 130]; radius = 15; obstacle = \"rigid\"; } " \
  "); };"

typedef struct {
  char text[1024];
} settings;

static settings moved_layout(ws_point source, ws_point receiver) {
  settings made;
  snprintf(
      made.text, sizeof made.text,
      "sources = ( { from = [%a, %a]; to = [%a, %a]; count = 7; frequency = 9; focus = [%a, %a]; },"
      "  { x = %a; y = %a; wavelet = \"noise\"; band = [4, 9]; seed = 3; },"
      "  { points = ([%a, %a]); wavelet = \"file\"; file = \"w.txt\"; rate = 200; } );"
      "receivers = ( { from = [%a, %a]; to = [%a, %a]; count = 11; } );",
      10.1 + source.x, 20 + source.y, 97.3 + source.x, 31 + source.y, 50 + source.x, 300 + source.y,
      7 + source.x, 60 + source.y, 33 + source.x, 5 + source.y, 0.3 + receiver.x, 100 + receiver.y,
      333.1 + receiver.x, 140 + receiver.y);
  return made;
}

static void build_with(built *run, const char *loss, const char *layout, const char *shots) {
  char samples[400] = "";
  for (int i = 0, used = 0; i < 40; i++)
    used += sprintf(samples + used, "%d\n", i * (39 - i) * (i - 20));
  write_text("w.txt", samples);
  *run = (built){0};
  build(run, 1, MEDIUM "%s %s", loss, layout, shots);
}

static void assert_same_sources(const ws_problem *batch, int shot, const ws_problem *alone) {
  int64_t found = 0;
  for (int64_t n = 0; n < batch->sources.nodes.count; n++) {
    const ws_node node = batch->sources.nodes.at[n];
    if (node.shot != shot) continue;
    assert_true(found < alone->sources.nodes.count);
    assert_true(node.x == alone->sources.nodes.at[found].x &&
                node.y == alone->sources.nodes.at[found].y);
    assert_same_force(batch, n, alone, found++);
  }
  assert_true(found > 0 && found == alone->sources.nodes.count);
}

static void assert_same_receivers(const ws_problem *batch, int shot, const ws_problem *alone) {
  const ws_taps *ours = &batch->receivers.taps, *theirs = &alone->receivers.taps;
  assert_int_equal(ours->rows, batch->shots * theirs->rows);
  for (int64_t r = 0, row = shot * theirs->rows; r < theirs->rows; r++, row++) {
    for (int64_t t = assert_same_weights(ours, row, theirs, r) - 1; t >= 0; t--) {
      ws_node node = alone->receivers.nodes.at[theirs->taps[theirs->first[r] + t].index];
      node.shot = shot;
      assert_memory_equal(&node, &batch->receivers.nodes.at[ours->taps[ours->first[row] + t].index],
                          sizeof node);
    }
  }
}

static void assert_same_start(const ws_model *batch, int shot, const ws_model *alone) {
  ws_state ours, theirs;
  wavesim_error error;
  assert_int_equal(ws_model_initial_state(batch, &ours, &error), WAVESIM_OK);
  assert_int_equal(ws_model_initial_state(alone, &theirs, &error), WAVESIM_OK);
  for (int f = WS_P; f <= WS_V; f++) {
    const ws_field field = ws_field_of(&alone->problem, f);
    const size_t bytes = ws_field_bytes(&field);
    assert_memory_equal((char *)ours.field[f] + shot * bytes, theirs.field[f], bytes);
  }
  ws_state_release(&ours);
  ws_state_release(&theirs);
}

static void assert_same_points(ws_result_points survey, int shot, ws_result_points alone) {
  assert_memory_equal(survey.x + shot * survey.count, alone.x, alone.count * sizeof(double));
  assert_memory_equal(survey.y + shot * survey.count, alone.y, alone.count * sizeof(double));
  for (int64_t k = alone.count; k < survey.count; k++)
    assert_true(isnan(survey.x[shot * survey.count + k]));
}

static void assert_shot_is(const built *survey, const ws_model *batch, int shot, const char *loss,
                           const char *layout) {
  built run;
  build_with(&run, loss, layout, "");
  const ws_problem *ours = &batch->problem, *alone = &run.setup.model.problem;
  assert_true(ours->dt == alone->dt && batch->dt_limit == run.setup.model.dt_limit);
  assert_true(ws_material_of(batch->builder)->strongest_wall ==
              ws_material_of(run.setup.model.builder)->strongest_wall);
  assert_memory_equal(ours->mechanism, alone->mechanism, sizeof ours->mechanism);
  for (int a = 0; a < 2; a++) {
    assert_memory_equal(ours->axis[a].damping, alone->axis[a].damping,
                        alone->axis[a].size * sizeof(ws_damping));
  }
  for (int y = -WS_MARGIN; y < alone->axis[1].size + WS_MARGIN; y++)
    assert_same_medium(ours, y, alone, y);
  assert_int_equal(ours->walls.nodes.count, alone->walls.nodes.count);
  assert_same_sources(ours, shot, alone);
  assert_same_receivers(ours, shot, alone);
  assert_same_start(batch, shot, &run.setup.model);
  assert_same_points(survey->setup.description.sources, batch->batch.first + shot,
                     run.setup.description.sources);
  assert_same_points(survey->setup.description.receivers, batch->batch.first + shot,
                     run.setup.description.receivers);
  release(&run);
}

static void build_batch(const built *survey, int first, int count, ws_model *batch) {
  wavesim_error error;
  if (ws_model_build_batch(&survey->setup.model, (ws_batch){first, count}, batch, &error))
    fail_msg("%s", error.message);
  assert_true(batch->problem.first_shot == first && batch->hash == survey->setup.model.hash);
}

static const ws_point still = {0.0, 0.0};

static void stepped_shots_share_planes_and_tables(void **state) {
  (void)state;
  built survey;
  build_with(&survey, "q = 30;", moved_layout(still, still).text,
             "shots = { count = 6; source_step = [70.7, 3.3]; receiver_step = [41.9, -0.1]; };");
  assert_int_equal(ws_model_batch_size(&survey.setup.model, 2, 99), 4);
  ws_model batch;
  build_batch(&survey, 2, 3, &batch);
  assert_ptr_equal(batch.problem.medium.plane[WS_STIFFNESS],
                   survey.setup.model.problem.medium.plane[WS_STIFFNESS]);
  assert_int_equal(batch.problem.sources.sample_count, 40);
  for (int shot = 2; shot < 5; shot++) {
    const settings layout =
        moved_layout((ws_point){shot * 70.7, shot * 3.3}, (ws_point){shot * 41.9, shot * -0.1});
    assert_shot_is(&survey, &batch, shot - 2, "q = 30;", layout.text);
  }
  ws_model_release(&batch);
  release(&survey);
}

#define RECEIVERS "receivers = ( { x = 55; y = 44; } );"
#define LOW "sources = ( { x = 100; y = 99; frequency = 5; } );"
#define LOW_PAIR "sources = ( { points = ([9, 9], [400, 33]); frequency = 5; delay = 1; } );"
#define HIGH "sources = ( { x = 100; y = 99; frequency = 12; } );"

static void listed_shots_share_the_medium_but_not_the_pml(void **state) {
  (void)state;
  static const char *const layouts[] = {HIGH RECEIVERS, LOW RECEIVERS, LOW_PAIR RECEIVERS,
                                        HIGH RECEIVERS};
  static const int sizes[] = {1, 2, 1, 1};
  for (int lossy = 0; lossy < 2; lossy++) {
    built survey;
    build_with(&survey, lossy ? "q = 30;" : "", RECEIVERS,
               "shots = ({" HIGH "}, {" LOW "}, {" LOW_PAIR "}, {" HIGH "});");
    const ws_model *model = &survey.setup.model;
    char loss[128] = "";
    if (lossy) {
      assert_true(model->q_band[0] <= 5.0 / 6.0 && model->q_band[1] >= 30.0);
      snprintf(loss, sizeof loss, "q = 30; q_band = [%.17g, %.17g]; q_frequency = %.17g;",
               model->q_band[0], model->q_band[1], model->q_frequency);
    }
    for (int first = 0; first < 4; first += sizes[first]) {
      assert_int_equal(ws_model_batch_size(&survey.setup.model, first, 99), sizes[first]);
      ws_model batch;
      build_batch(&survey, first, sizes[first], &batch);
      for (int shot = 0; shot < sizes[first]; shot++)
        assert_shot_is(&survey, &batch, shot, loss, layouts[first + shot]);
      ws_model_release(&batch);
    }
    ws_model mixed;
    wavesim_error error;
    assert_int_equal(ws_model_build_batch(&survey.setup.model, (ws_batch){0, 2}, &mixed, &error),
                     WAVESIM_BAD_INPUT);
    release(&survey);
  }
}

#define SILENT "{ x = 9; y = 9; frequency = 20; amplitude = 0; }"

// That of Ricker wavelets with these peak frequencies.
static void assert_version_1_band(const built *run, int shot, double low, double high,
                                  double within) {
  double band[2], frequency;
  ws_model_version_1_band(&run->setup.model, shot, band, &frequency);
  assert_near(band[0] / (low / 6), 1.0, within);
  assert_near(band[1] / (2.5 * high), 1.0, within);
  assert_near(frequency / sqrt(low * high), 1.0, within);
}

static void version_1_fitted_each_shot_with_its_silent_sources(void **state) {
  (void)state;
  built survey, bell;
  build_with(&survey, "q = 30;", RECEIVERS,
             "shots = ({" HIGH "}, { sources = ({ x = 9; y = 9; frequency = 5; }, " SILENT
             "); });");
  assert_true(survey.setup.model.q_band[1] == 30.0);
  assert_version_1_band(&survey, 0, 12, 12, 1e-14);
  assert_version_1_band(&survey, 1, 5, 20, 1e-14);
  release(&survey);
  build_with(&bell, "q = 30;", RECEIVERS, "");
  const double peak = bell.setup.model.slowest / (2 * WS_PI * 50);
  assert_version_1_band(&bell, 0, peak, peak, 0.02);
  release(&bell);
}

static void the_hash_knows_every_shot(void **state) {
  (void)state;
  static const char *const surveys[] = {
      "",
      "shots = ({});",
      "shots = ({}, {});",
      "shots = ({}, { source_shift = [1, 0]; });",
      "shots = ({ source_shift = [1, 0]; }, {});",
      "shots = ({}, { receiver_shift = [1, 0]; });",
      "shots = ({}, { sources = ( { x = 100; y = 99; frequency = 5; amplitude = 2; } ); });",
  };
  uint64_t hash[WS_COUNT(surveys)];
  for (size_t i = 0; i < WS_COUNT(surveys); i++) {
    built survey;
    build_with(&survey, "", LOW RECEIVERS, surveys[i]);
    hash[i] = survey.setup.model.hash;
    for (size_t earlier = 0; earlier < i; earlier++) assert_int_not_equal(hash[i], hash[earlier]);
    release(&survey);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(stepped_shots_share_planes_and_tables),
      cmocka_unit_test(listed_shots_share_the_medium_but_not_the_pml),
      cmocka_unit_test(version_1_fitted_each_shot_with_its_silent_sources),
      cmocka_unit_test(the_hash_knows_every_shot),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
