// The planes that the kernels count on, and the maps and shapes that they come from.
#include "kernels/acoustic/acoustic.h"
#include "tests/model/built.h"

#define ROUGH_MEDIUM                                                                              \
  "medium = { speed = { type = \"random\"; mean = 2; deviation = 0.1; correlation_length = 5; };" \
  "  density = { type = \"random\"; mean = 9; deviation = 1; seed = 1; };"                        \
  "  q = { type = \"gradient\"; value = 20; gradient = [0.3, 0.2]; };"                            \
  "  shapes = ( { type = \"circle\"; center = [1, 2]; radius = 1.5; obstacle = \"rigid\"; },"     \
  "    { type = \"circle\"; center = [5, 0]; radius = 1.2; obstacle = \"free\"; } ); };"          \
  "sources = ( { x = 4.5; y = 4.25; frequency = 0.1; } );"

static double plane_at(const ws_problem *problem, const void *plane, const int at[2]) {
  const int64_t index = ws_plane_index(ws_plane_pitch(problem->axis[0].size), at[0], at[1]);
  return ws_get(problem->precision, plane, index);
}

// A mirror turns a pair of nodes round, so its coupling is then stored at its other end.
static void assert_continued(const ws_problem *problem, const int at[2]) {
  int image[2], sign[2];
  for (int a = 0; a < 2; a++) image[a] = ws_fold(&problem->axis[a], at[a], &sign[a]);
  const ws_medium *medium = &problem->medium;
  if (sign[0] == 0 || sign[1] == 0) {
    assert_true(plane_at(problem, medium->plane[WS_STIFFNESS], at) == 0.0);
    return;
  }
  assert_true(plane_at(problem, medium->plane[WS_STIFFNESS], at) ==
              plane_at(problem, medium->plane[WS_STIFFNESS], image));
  assert_true(plane_at(problem, medium->plane[WS_RELAXATION], at) ==
              plane_at(problem, medium->plane[WS_RELAXATION], image));
  for (int a = 0; a < 2; a++) {
    const bool turned = problem->axis[a].edge[0] != WS_EDGE_PERIODIC &&
                        ws_fold(&problem->axis[a], at[a] + 1, &sign[a]) < image[a];
    for (int k = 1; k <= problem->radius; k++) {
      int stored[2] = {image[0], image[1]};
      if (turned) stored[a] -= k;
      const void *coupling = medium->plane[ws_coupling(a, k - 1)];
      assert_true(plane_at(problem, coupling, at) == plane_at(problem, coupling, stored));
    }
  }
}

static void margins_continue_the_medium_bit_for_bit(void **unused) {
  (void)unused;
  const char *sides[] = {"all = \"free\"; left = { absorption = 0.5; }; top = \"rigid\";",
                         "all = \"periodic\";", "left = \"rigid\"; top = \"free\"; width = 3;"};
  for (size_t s = 0; s < WS_COUNT(sides); s++) {
    built run = {0};
    build(&run, 1,
          "grid = { nx = 11; ny = 7; dx = 1; }; time = { steps = 1; }; boundary = { %s };"
          "scheme = { order = 8; precision = \"float64\"; };" ROUGH_MEDIUM,
          sides[s]);
    const ws_problem *problem = &run.setup.model.problem;
    for (int y = -WS_MARGIN; y < problem->axis[1].size + WS_MARGIN; y++) {
      for (int x = -WS_MARGIN; x < problem->axis[0].size + WS_MARGIN; x++) {
        assert_continued(problem, (int[]){x, y});
      }
    }
    release(&run);
  }
}

static void no_bit_depends_on_threads_or_length(void **unused) {
  (void)unused;
  uint64_t hash[2];
  for (int i = 0; i < 2; i++) {
    built run = {0};
    build(&run, 1 + 2 * i,
          "grid = { nx = 700; ny = 600; dx = 1; }; time = { steps = %s; };" ROUGH_MEDIUM,
          i ? "5e9" : "9000");
    hash[i] = ws_problem_hash(&run.setup.model.problem);
    release(&run);
  }
  assert_int_equal(hash[0], hash[1]);
}

static const float *random_speed(built *run, int nodes, double spacing, const char *length) {
  build(run, 1,
        "grid = { nx = %d; ny = %d; dx = %g; }; time = { steps = 1; }; medium = { speed = {"
        "type = \"random\"; mean = 100; deviation = 2; correlation_length = %s; seed = 7; }; };",
        nodes, nodes, spacing, length);
  return run->setup.description.medium.speed;
}

static double covariance(const float *speed, int nodes, int lag) {
  double sum = 0.0;
  for (int i = 0; i + lag < nodes * nodes; i++)
    sum += (speed[i] - 100.0) * (speed[i + lag] - 100.0);
  return sum / (nodes * nodes - lag);
}

static void random_media_have_the_stated_statistics(void **unused) {
  (void)unused;
  built smooth = {0}, white = {0};
  const float *speed = random_speed(&smooth, 600, 1.0, "[7, 3]");
  assert_near(covariance(speed, 600, 0), 4.0, 0.2);
  assert_near(covariance(speed, 600, 7), 4.0 / M_E, 0.15);
  assert_near(covariance(speed, 600, 3 * 600), 4.0 / M_E, 0.15);
  speed = random_speed(&white, 300, 1.0, "0");
  assert_near(covariance(speed, 300, 0), 4.0, 0.06);
  assert_near(covariance(speed, 300, 1), 0.0, 0.06);
  assert_near(covariance(speed, 300, 300), 0.0, 0.06);
  release(&smooth);
  release(&white);
}

static void a_finer_grid_samples_the_same_random_medium(void **unused) {
  (void)unused;
  built runs[2] = {0};
  const float *coarse = random_speed(&runs[0], 150, 1.0, "5");
  const float *fine = random_speed(&runs[1], 300, 0.5, "5");
  for (int i = 0; i < 150 * 150; i++) assert_true(coarse[i] == fine[i / 150 * 600 + i % 150 * 2]);
  release(&runs[0]);
  release(&runs[1]);
}

// The spacing is not a binary fraction, so the outlines meet the nodes only up to rounding.
static void shapes_cover_their_outlines_in_order(void **unused) {
  (void)unused;
  const char *expected =
      "1112111111"
      "1122211333"
      "1222221133"
      "1122211113"
      "1112111111"
      "4444444444"
      "4###55##44"
      "1###55##11";
  built run = {0};
  build(&run, 1,
        "grid = { nx = 10; ny = 8; dx = 0.1; }; time = { steps = 1; }; medium = { speed = 1;"
        "shapes = ( { type = \"circle\"; center = [0.3, 0.2]; radius = 0.2; speed = 2; },"
        "{ type = \"polygon\"; points = ( [0.7, 0.1], [0.9, 0.1], [0.9, 0.3] ); speed = 3; },"
        "{ type = \"layer\"; top = 0.5; bottom = 0.6; speed = 4; },"
        "{ type = \"rectangle\"; from = [0.7, 0.6]; to = [0.1, 9]; obstacle = \"rigid\"; },"
        "{ type = \"rectangle\"; from = [0.4, 0.6]; to = [0.5, 0.7]; speed = 5; } ); };");
  const ws_result_medium *medium = &run.setup.description.medium;
  char found[81] = "";
  for (int i = 0; i < 80; i++)
    found[i] = (char)(medium->obstacle[i] ? '#' : '0' + (int)medium->speed[i]);
  assert_string_equal(found, expected);
  release(&run);
}

static void a_map_from_memory_replaces_the_configs(void **unused) {
  (void)unused;
  built run = {0};
  float speed[] = {10, 11, 12, 13, 14, 15};
  run.replacements[WS_SPEED] = (ws_array){WS_ARRAY_FLOAT32, .rows = 2, .columns = 3, .data = speed};
  build(&run, 1,
        "grid = { nx = 3; ny = 2; dx = 1; }; time = { steps = 1; }; medium = { speed = 1; };");
  assert_true(run.setup.model.slowest == 10.0 && run.setup.model.fastest == 15.0);
  release(&run);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(margins_continue_the_medium_bit_for_bit),
      cmocka_unit_test(no_bit_depends_on_threads_or_length),
      cmocka_unit_test(random_media_have_the_stated_statistics),
      cmocka_unit_test(a_finer_grid_samples_the_same_random_medium),
      cmocka_unit_test(shapes_cover_their_outlines_in_order),
      cmocka_unit_test(a_map_from_memory_replaces_the_configs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
