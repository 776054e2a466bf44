// The slabs that several ranks build are the rows of what one rank builds, and all that is said of
// the whole is the same.
#include "kernels/acoustic/acoustic.h"
#include "sim/model/acoustic/material.h"
#include "tests/config/support.h"
#include "tests/model/ranks.h"

enum { NX = 24, TALL = 530 };  // enough rows that no rank reads them all

static const char periodic[] = "all = \"periodic\";";

// A raw file of `ny` rows around `mean`, with `odd` at x = 5 in the rows that `odd_rows` lists.
static void write_map(const char *path, int ny, double mean, float odd, const int odd_rows[2]) {
  static float values[NX * TALL];
  uint64_t seed = (uint64_t)mean;
  for (int cell = 0; cell < NX * ny; cell++) {
    values[cell] = (float)(mean * (0.9 + 2e-4 * (double)random_below(&seed, 1000)));
  }
  for (int k = 0; odd_rows && k < 2; k++) values[odd_rows[k] * NX + 5] = odd;
  write_bytes(path, values, sizeof(float) * NX * ny);
}

static void write_maps(int ny) {
  write_map("speed.f32", ny, 1500, 0, NULL);
  write_map("start.f32", ny, 1, 0, NULL);
  write_map("mask.f32", ny, 0, 1, (const int[]){ny / 2, ny - 3});
  write_text("points.csv", "30,0\n41.5,3\n");
}

// Every feature, with a line of sources and one of receivers across all cuts.
static ws_config *rich_config(int ny, int order, const char *sides, const char *override) {
  const double depth = 10.0 * (ny - (sides != periodic));
  char text[2048];
  snprintf(
      text, sizeof text,
      "grid = { nx = %d; dx = 10; }; time = { steps = 9; }; scheme = { order = %d; precision = "
      "\"float64\"; };"
      "boundary = { %s }; output = { maps = { peak = true; }; };"
      "initial = { pressure = { file = \"start.f32\"; fastest = \"x\"; }; };"
      "medium = { speed = { file = \"speed.f32\"; fastest = \"x\"; };"
      "  density = { type = \"random\"; mean = 1000; deviation = 99; correlation_length = 50; };"
      "  q = { type = \"gradient\"; value = 30; gradient = [0, 0.01]; };"
      "  shapes = ( { type = \"mask\"; file = \"mask.f32\"; fastest = \"x\"; obstacle = \"rigid\"; "
      "},"
      "    { type = \"circle\"; center = [200, %g]; radius = 25; obstacle = \"free\"; },"
      "    { type = \"layer\"; top = 1e6; speed = 9; } ); };"
      "sources = ( { from = [81, 0]; to = [133, %g]; count = 190; frequency = 6; steer = 9; } );"
      "receivers = ( { from = [222, %g]; to = [166, 0]; count = 330; }, { file = \"points.csv\"; } "
      ");",
      NX, order, sides, 0.67 * depth, depth, depth);
  ws_config *config;
  wavesim_error error;
  if (ws_config_parse(text, "a.cfg", (ws_overrides){override != NULL, &override}, &config,
                      &error)) {
    fail_msg("%s", error.message);
  }
  return config;
}

static void assert_same_findings(const rank_part *part, const rank_part *one) {
  const ws_model *slab = &part->setup.model, *whole = &one->setup.model;
  assert_int_equal(slab->hash, whole->hash);
  assert_true(slab->dt == whole->dt && slab->dt_limit == whole->dt_limit);
  assert_true(slab->fastest == whole->fastest &&
              ws_material_of(slab->builder)->strongest_wall ==
                  ws_material_of(whole->builder)->strongest_wall);
  assert_true(part->scales.stiffness == one->scales.stiffness &&
              part->scales.operator_norm == one->scales.operator_norm);
  assert_memory_equal(slab->problem.mechanism, whole->problem.mechanism,
                      sizeof whole->problem.mechanism);
  assert_int_equal(slab->warning_count, whole->warning_count);
  for (int w = 0; w < whole->warning_count; w++)
    assert_string_equal(slab->warnings[w].message, whole->warnings[w].message);
  const ws_result_medium *ours = &part->setup.description.medium,
                         *theirs = &one->setup.description.medium;
  const size_t bytes = sizeof(float) * theirs->region.width * theirs->region.height;
  assert_memory_equal(ours->speed, theirs->speed, bytes);
  assert_memory_equal(ours->obstacle, theirs->obstacle, bytes);
}

static void assert_same_rows(const ws_problem *slab, const ws_problem *whole) {
  const ws_axis *down = &slab->axis[1];
  const int origin = slab->whole.first - down->ghost[0];
  const int end = down->size + (down->ghost[1] ? 0 : WS_MARGIN);
  for (int y = down->ghost[0] ? 0 : -WS_MARGIN; y < end; y++)
    assert_same_medium(slab, y, whole, origin + y);
  assert_true(!down->damping == (down->pml[0] + down->pml[1] == 0));
  if (down->damping)
    assert_memory_equal(down->damping, whole->axis[1].damping + origin,
                        down->size * sizeof(ws_damping));
  if (!whole->axis[0].damping) return;
  assert_memory_equal(slab->axis[0].damping, whole->axis[0].damping,
                      whole->axis[0].size * sizeof(ws_damping));
}

// Which of the whole's nodes each of the slab's is, after checking that it has all on its rows.
static int64_t *match_nodes(const ws_problem *slab, const ws_nodes *ours, const ws_nodes *theirs) {
  int64_t *match = test_calloc(ours->count + 1, sizeof *match), found = 0;
  for (int y = 0; y < slab->axis[1].size; y++) {
    const int row = ws_whole_row(slab, y);
    for (int64_t n = 0; n < theirs->count; n++) {
      if (theirs->at[n].y != row) continue;
      assert_true(found < ours->count && ours->at[found].x == theirs->at[n].x &&
                  ours->at[found].y == y);
      match[found++] = n;
    }
  }
  assert_int_equal(found, ours->count);
  return match;
}

static void assert_same_walls_and_sources(const ws_problem *slab, const ws_problem *whole) {
  int64_t *match = match_nodes(slab, &slab->walls.nodes, &whole->walls.nodes);
  for (int64_t n = 0; n < slab->walls.nodes.count; n++)
    assert_true(slab->walls.loss[n] == whole->walls.loss[match[n]]);
  test_free(match);
  match = match_nodes(slab, &slab->sources.nodes, &whole->sources.nodes);
  for (int64_t n = 0; n < slab->sources.nodes.count; n++)
    assert_same_force(slab, n, whole, match[n]);
  test_free(match);
}

static void assert_same_receivers(const ws_model *model, const ws_problem *whole, int *answers) {
  const ws_problem *slab = &model->problem;
  const ws_rect own = ws_own_grid(slab);
  const ws_taps *ours = &slab->receivers.taps, *theirs = &whole->receivers.taps;
  for (int64_t r = 0; r < ours->rows; r++) {
    const int64_t place = model->own_receivers[r];
    answers[place]++;
    for (int64_t t = assert_same_weights(ours, r, theirs, place) - 1; t >= 0; t--) {
      const ws_node node = slab->receivers.nodes.at[ours->taps[ours->first[r] + t].index];
      const ws_node wanted =
          whole->receivers.nodes.at[theirs->taps[theirs->first[place] + t].index];
      assert_true(node.x == wanted.x && ws_whole_row(slab, node.y) == wanted.y);
      assert_true(node.y >= own.y - WS_FRINGE_ROWS && node.y < own.y + own.height + WS_FRINGE_ROWS);
    }
  }
}

// The checksum of the first state, and the first samples, which read ghost rows.
static uint64_t start_of(const ws_model *model, double *samples) {
  ws_state state;
  wavesim_error error;
  assert_int_equal(ws_model_initial_state(model, &state, &error), WAVESIM_OK);
  ws_state_sample(&model->problem, &state, samples);
  const uint64_t sum = ws_field_checksum(&model->problem, WS_P, state.field[WS_P]) +
                       ws_field_checksum(&model->problem, WS_V, state.field[WS_V]);
  ws_state_release(&state);
  return sum;
}

static void assert_slabs_make(const ranks *all, const rank_part *one) {
  enum { RECEIVERS = 332 };
  if (one->status != WAVESIM_OK) fail_msg("%s", one->error.message);
  const ws_model *whole = &one->setup.model;
  int answers[RECEIVERS] = {0};
  double samples[RECEIVERS], wanted[RECEIVERS];
  uint64_t checksum = start_of(whole, wanted);
  for (const rank_part *part = all->rank; part < all->rank + all->count; part++) {
    if (part->status != WAVESIM_OK) fail_msg("%s", part->error.message);
    assert_same_findings(part, one);
    assert_same_rows(&part->setup.model.problem, &whole->problem);
    assert_same_walls_and_sources(&part->setup.model.problem, &whole->problem);
    assert_same_receivers(&part->setup.model, &whole->problem, answers);
    checksum -= start_of(&part->setup.model, samples);
    for (int64_t r = 0; r < part->setup.model.problem.receivers.taps.rows; r++) {
      assert_true(samples[r] == wanted[part->setup.model.own_receivers[r]]);
    }
    const int64_t held = part->setup.inputs.list[0].array.rows;
    assert_true(whole->ny < TALL || held < TALL);
  }
  assert_int_equal(checksum, 0);
  for (int r = 0; r < RECEIVERS; r++) assert_int_equal(answers[r], 1);
}

static void slabs_are_the_rows_of_the_whole(void **state) {
  (void)state;
  static const char walls[] = "all = { absorption = 0.3; }; top = \"free\";";
  static const struct {
    int ny, order, ranks;
    const char *sides, *override;
  } cases[] = {
      {TALL, 8, 3, "", NULL},
      {TALL, 4, 4, periodic, NULL},
      {TALL, 2, 2, walls, NULL},
      {TALL, 4, 3, "top = \"rigid\";", "sources=()"},  // the initial field sets the band
      {TALL, 6, 4, "width = 400; left = \"rigid\"; right = \"free\";", NULL},
      {50, 8, 2, periodic, NULL},  // every row is a ghost at both ends
      {67, 8, 8, walls, NULL},
      {41, 2, 7, "bottom = \"free\";", NULL},
  };
  for (size_t c = 0; c < WS_COUNT(cases); c++) {
    write_maps(cases[c].ny);
    ws_config *config = rich_config(cases[c].ny, cases[c].order, cases[c].sides, cases[c].override);
    ranks *one = build_on_ranks(config, 1, NULL, NULL);
    ranks *all = build_on_ranks(config, cases[c].ranks, NULL, NULL);
    assert_slabs_make(all, &one->rank[0]);
    release_ranks(all);
    release_ranks(one);
    ws_config_free(config);
  }
}

static void assert_refused_alike(const char *override, const char *cause) {
  ws_config *config = rich_config(TALL, 4, periodic, override);
  ranks *one = build_on_ranks(config, 1, NULL, NULL), *all = build_on_ranks(config, 4, NULL, NULL);
  assert_contains(one->rank[0].error.message, cause);
  for (int r = 0; r < all->count; r++) {
    assert_int_equal(all->rank[r].status, WAVESIM_BAD_INPUT);
    assert_string_equal(all->rank[r].error.message, one->rank[0].error.message);
  }
  release_ranks(all);
  release_ranks(one);
  ws_config_free(config);
  write_maps(TALL);
}

static void every_rank_reports_the_first_error(void **state) {
  (void)state;
  const int rows[2] = {300, TALL - 1};  // the first rank reads the second, round the ring
  write_maps(TALL);
  write_map("speed.f32", TALL, 1500, -1, rows);
  assert_refused_alike(NULL, "node (5, 300), x = 50 m, y = 3000 m, is -1");
  write_map("start.f32", TALL, 1, INFINITY, rows);
  assert_refused_alike(NULL, "start.f32: the value at node (5, 300)");
  write_map("mask.f32", TALL, 0, NAN, rows);
  assert_refused_alike(NULL, "the mask is NaN at node (5, 300)");
  assert_refused_alike("sources[0]={points=([200,3550],[-9,0]);frequency=6}", "inside an obstacle");
  assert_refused_alike("time.dt=1", "past the stability limit");
}

static void a_grid_too_small_for_its_ranks_is_refused(void **state) {
  (void)state;
  write_maps(31);
  ws_config *config = rich_config(31, 8, "", NULL);
  ranks *all = build_on_ranks(config, 4, NULL, NULL);
  assert_int_equal(all->rank[3].status, WAVESIM_BAD_INPUT);
  assert_contains(all->rank[3].error.message,
                  "31 rows are too few for 4 ranks, each of which needs 8; use at most 3");
  release_ranks(all);
  ws_config_free(config);
}

static void save_inputs(const ws_config *config, const ranks *all) {
  const ws_inputs *inputs = &all->rank[0].setup.inputs;
  ws_named_array shapes[4];
  assert_int_equal(inputs->count, WS_COUNT(shapes));
  for (int i = 0; i < inputs->count; i++) {
    const ws_array *held = &inputs->list[i].array;
    shapes[i] = (ws_named_array){
        inputs->list[i].name,
        {.type = held->type, .rows = ws_array_whole_rows(held), .columns = held->columns}};
  }
  const ws_checkpoint saved = {.progress.run_id = {"0123456789abcdef0123456789abcdef"},
                               .config = config->text,
                               .input_count = inputs->count,
                               .inputs = shapes};
  wavesim_error error;
  ws_path staged;
  if (ws_checkpoint_lay_out("kept", &saved, &staged, &error)) fail_msg("%s", error.message);
  for (int r = 0; r < all->count; r++) {
    ws_checkpoint_band bands[WS_COUNT(shapes)];
    for (int i = 0; i < inputs->count; i++) bands[i] = ws_setup_input_band(&all->rank[r].setup, i);
    if (ws_checkpoint_fill(staged.text, &saved.progress, bands, inputs->count, &error))
      fail_msg("%s", error.message);
  }
  if (ws_checkpoint_publish("kept", staged.text, 0, &error)) fail_msg("%s", error.message);
}

static void inputs_that_some_ranks_saved_serve_others(void **state) {
  (void)state;
  static const char path[] = "kept/step-000000000000.h5";
  write_maps(TALL);
  ws_config *config = rich_config(TALL, 4, periodic, NULL);
  ranks *one = build_on_ranks(config, 1, NULL, NULL), *all = build_on_ranks(config, 3, NULL, NULL);
  save_inputs(config, all);
  release_ranks(all);
  assert_int_equal(remove("speed.f32"), 0);
  ws_checkpoint listed;
  wavesim_error error;
  if (ws_checkpoint_read(path, &listed, &error)) fail_msg("%s", error.message);
  all = build_on_ranks(config, 2, path, &listed);
  assert_slabs_make(all, &one->rank[0]);
  release_ranks(all);
  release_ranks(one);
  ws_checkpoint_release(&listed);
  ws_config_free(config);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(slabs_are_the_rows_of_the_whole),
      cmocka_unit_test(every_rank_reports_the_first_error),
      cmocka_unit_test(a_grid_too_small_for_its_ranks_is_refused),
      cmocka_unit_test(inputs_that_some_ranks_saved_serve_others),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
