// Shapes that cover parts of cells. Most tests draw their shapes at random, from fixed seeds.
#include <stdio.h>

#include "kernels/acoustic/acoustic.h"
#include "sim/model/acoustic/stages.h"
#include "tests/config/support.h"
#include "tests/model/ranks.h"

enum { NX = 13, NY = 11, NODES = NX * NY };

static const char *const closed_sides[] = {"all = \"rigid\";", "all = \"periodic\";",
                                           "all = \"rigid\"; left = \"free\"; bottom = \"free\";"};

static int case_count(int usual) {
  const char *asked = getenv("WAVESIM_TEST_CASES");
  return asked ? (int)strtol(asked, NULL, 10) : usual;
}

static double uniform(uint64_t *seed, double low, double high) {
  return low + (high - low) * (double)random_below(seed, 1000003) / 1000003.0;
}

// Half of the coordinates lie on a node or halfway between two.
static double coordinate(uint64_t *seed, double size) {
  const double any = uniform(seed, -1.0, size + 1.0);
  return random_below(seed, 2) ? any : 0.5 * rint(2.0 * any);
}

typedef struct {
  char text[3500];
  int length;
} shape_list;

#define APPEND(list, ...) \
  ((list)->length +=      \
   snprintf((list)->text + (list)->length, sizeof(list)->text - (list)->length, __VA_ARGS__))

// How the shapes are laid on a grid: over which extent, and whether turned from left to right.
typedef struct {
  double width, height;
  bool is_mirrored;
} canvas;

static void append_point(shape_list *list, canvas on, double x, double y) {
  APPEND(list, "[%.9f, %.9f]", on.is_mirrored ? on.width - x : x, y);
}

static void append_outline(shape_list *list, uint64_t *seed, canvas on) {
  const double x = coordinate(seed, on.width), y = coordinate(seed, on.height);
  const double small = uniform(seed, 0.01, 1.2), size = random_below(seed, 2) ? small : 4 * small;
  switch (random_below(seed, 4)) {
  case 0:
    APPEND(list, "type = \"layer\"; top = %.9f; bottom = %.9f", y, y + size);
    break;
  case 1:
    APPEND(list, "type = \"circle\"; radius = %.9f; center = ", size);
    append_point(list, on, x, y);
    break;
  case 2:
    APPEND(list, "type = \"rectangle\"; from = ");
    append_point(list, on, x, y);
    APPEND(list, "; to = ");
    append_point(list, on, x + size, coordinate(seed, on.height) + 1e-8);
    break;
  default:
    APPEND(list, "type = \"polygon\"; points = (");
    append_point(list, on, x + size, y);
    for (int corner = 0; corner < 3; corner++) {
      const double across = corner ? coordinate(seed, on.width) : x;
      APPEND(list, ", ");
      append_point(list, on, across, corner ? coordinate(seed, on.height) : y);
    }
    APPEND(list, ")");
  }
}

// The last shape keeps the point (3, 3) out of obstacles.
static shape_list random_shapes(uint64_t seed, canvas on, int count) {
  static const char *const fills[] = {
      "obstacle = \"rigid\"",
      "obstacle = { absorption = 0.2; }",
      "obstacle = \"free\"",
      "speed = 0.7",
      "density = 2.5",
      "speed = 0.23; density = 0.0012",
      "speed = 0.9; density = 7",
      "density = { type = \"gradient\"; value = 1; gradient = [0, 0.01]; }"};
  shape_list list = {.length = 0};
  for (int s = 0; s < count; s++) {
    APPEND(&list, "{ ");
    append_outline(&list, &seed, on);
    APPEND(&list, "; %s; }, ", fills[random_below(&seed, WS_COUNT(fills))]);
  }
  APPEND(&list, "{ type = \"circle\"; radius = 0.8; speed = 1; center = ");
  append_point(&list, on, 3.0, 3.0);
  APPEND(&list, "; }");
  return list;
}

// The order, the weights and dy change with the case's number.
static double dy_of(int number) {
  return (double[]){1.0, 0.5, 1.3}[number / 4 % 3];
}

static const ws_problem *build_case(built *run, int number, const char *sides, const char *shapes,
                                    const char *more) {
  const int order = 2 + 2 * (number % 4);
  build(run, 1,
        "grid = { nx = %d; ny = %d; dx = 1; dy = %g; }; time = { steps = 1; }; boundary = { %s };"
        "scheme = { order = %d; precision = \"float64\"; weights = \"%s\"; };"
        "medium = { speed = 1; density = 1; shapes = ( %s ); }; %s",
        NX, NY, dy_of(number), sides, order, order == 8 && number % 8 > 3 ? "optimized" : "taylor",
        shapes, more);
  return &run->setup.model.problem;
}

static const ws_problem *build_random(built *run, int number, const char *sides, bool is_mirrored) {
  const canvas on = {NX - 1, (NY - 1) * dy_of(number), is_mirrored};
  return build_case(run, number, sides, random_shapes(number + 1, on, 1 + number % 7).text, "");
}

static double plane_at(const ws_problem *problem, int plane, int x, int y) {
  const double *values = problem->medium.plane[plane];
  return values ? values[ws_plane_index(ws_plane_pitch(problem->axis[0].size), x, y)] : 1.0;
}

// Of a node and the one `away` from it along an axis.
static double coupling_at(const ws_problem *problem, int x, int y, int axis, int away) {
  const int back = WS_MIN(away, 0);
  return plane_at(problem, ws_coupling(axis, abs(away) - 1), x + !axis * back, y + axis * back);
}

static double share_of_cell(const ws_problem *problem, int x, int y) {
  return (ws_is_on_edge(&problem->axis[0], x, WS_EDGE_EVEN) ? 0.5 : 1.0) *
         (ws_is_on_edge(&problem->axis[1], y, WS_EDGE_EVEN) ? 0.5 : 1.0);
}

// Minus the operator, as the kernels apply it, scaled on both sides by the roots of the nodes'
// stiffness over their share of a cell.
static void assemble(const ws_problem *problem, double matrix[NODES][NODES]) {
  memset(matrix, 0, sizeof(double[NODES][NODES]));
  for (int row = 0; row < NODES; row++) {
    const int x = row % NX, y = row / NX;
    const double share = share_of_cell(problem, x, y),
                 stiffness = plane_at(problem, WS_STIFFNESS, x, y);
    for (int n = 0; n < 4 * problem->radius; n++) {
      const int axis = n % 2, k = n / 4 + 1, away = n % 4 < 2 ? k : -k;
      const double term = ws_second_derivative_weight(problem, k) * (axis ? problem->aspect : 1.0) *
                          coupling_at(problem, x, y, axis, away);
      int sign, at[2] = {x, y};
      at[axis] = ws_fold(&problem->axis[axis], at[axis] + away, &sign);
      const double other =
          plane_at(problem, WS_STIFFNESS, at[0], at[1]) / share_of_cell(problem, at[0], at[1]);
      matrix[row][row] += term * stiffness;
      matrix[row][at[1] * NX + at[0]] -= sign * term * sqrt(stiffness * share * other);
    }
  }
}

// Whether shift + scale * matrix has a Cholesky factor.
static bool is_positive_definite(double matrix[NODES][NODES], double scale, double shift) {
  static double factor[NODES][NODES];
  for (int row = 0; row < NODES; row++) {
    for (int column = 0; column <= row; column++) {
      double rest = scale * matrix[row][column] + (row == column) * shift;
      for (int k = 0; k < column; k++) rest -= factor[row][k] * factor[column][k];
      if (row == column && !(rest > 0.0)) return false;
      factor[row][column] = row == column ? sqrt(rest) : rest / factor[column][column];
    }
  }
  return true;
}

static void the_operator_is_symmetric_never_positive_and_keeps_dt(void **unused) {
  (void)unused;
  static double matrix[NODES][NODES];
  for (int number = 0; number < case_count(216); number++) {
    built run = {0};
    assemble(build_random(&run, number, closed_sides[number / 12 % 3], false), matrix);
    const ws_model *model = &run.setup.model;
    for (int n = 0; n < NODES * NODES; n++) {
      assert_near(matrix[n / NODES][n % NODES], matrix[n % NODES][n / NODES], 1e-13);
    }
    const double share = model->dt / model->dt_limit;
    if (!is_positive_definite(matrix, 1.0, 1e-12)) fail_msg("case %d grows", number);
    if (!is_positive_definite(matrix, -1.0, 4.0 * share * share + 1e-10))
      fail_msg("case %d is past its limit", number);
    assert_true(model->dt_limit == ws_acoustic_uniform_limit(model->builder));
    release(&run);
  }
}

static void assert_mirrored(const ws_problem *a, int x, const ws_problem *b, int image,
                            double tolerance) {
  for (int y = -4; y < NY + 4; y++) {
    const double stiffness = plane_at(a, WS_STIFFNESS, x, y);
    assert_near(plane_at(b, WS_STIFFNESS, image, y), stiffness, tolerance * stiffness);
    for (int n = 0; n < 2 * a->radius; n++) {
      const int axis = n % 2, k = n / 2 + 1;
      const double coupling = coupling_at(a, x, y, axis, k);
      assert_near(coupling_at(b, image, y, axis, axis ? k : -k), coupling,
                  tolerance * fabs(coupling));
    }
  }
}

static void mirrored_shapes_and_mirror_sides_give_mirrored_planes(void **unused) {
  (void)unused;
  for (int number = 0; number < case_count(72); number++) {
    built runs[2] = {0};
    const ws_problem *one = build_random(&runs[0], number, closed_sides[0], false);
    const ws_problem *other = build_random(&runs[1], number, closed_sides[0], true);
    for (int x = 0; x < NX; x++) {
      assert_mirrored(one, x, one, -x, 0.0);
      assert_mirrored(one, x, one, 2 * (NX - 1) - x, 0.0);
      assert_mirrored(one, x, other, NX - 1 - x,
                      0.03);  // a sample on an outline may fall either way
    }
    release(&runs[0]);
    release(&runs[1]);
  }
}

static void an_absorbing_layer_is_constant_along_its_normal(void **unused) {
  (void)unused;
  for (int number = 0; number < case_count(72); number++) {
    built run = {0};
    const ws_problem *problem =
        build_random(&run, number, "all = \"rigid\"; left = \"absorbing\"; width = 8;", false);
    for (int n = 0; n < 5 * NY; n++) {
      const int x = 2 + n / NY, y = n % NY;
      const double stiffness = plane_at(problem, WS_STIFFNESS, x, y);
      assert_true(stiffness == plane_at(problem, WS_STIFFNESS, 1, y));
      assert_true(stiffness == 0.0 ||
                  plane_at(problem, WS_STIFFNESS, problem->axis[0].pml[0], y) > 0.0);
      for (int k = 1; k <= problem->radius && stiffness > 0.0; k++) {
        const double coupling = coupling_at(problem, 1, y, 0, 1);
        assert_near(coupling_at(problem, x, y, 0, k), coupling, 1e-14 * coupling);
        assert_true(coupling_at(problem, x, y, 1, k) == coupling_at(problem, 1, y, 1, k));
      }
    }
    release(&run);
  }
}

static void slabs_have_the_planes_of_the_whole(void **unused) {
  (void)unused;
  enum { ROWS = 150 };
  for (int number = 0; number < case_count(72) / 12; number++) {
    char text[4096];
    snprintf(text, sizeof text,
             "grid = { nx = 15; ny = %d; dx = 1; }; time = { steps = 1; }; boundary = { %s };"
             "scheme = { order = %d; precision = \"float64\"; };"
             "sources = ( { x = 3.1; y = 3.2; frequency = 0.02; } ); medium = { speed = 1; q = 40;"
             "density = { type = \"random\"; mean = 1; deviation = 0.1; }; shapes = ( %s ); };",
             ROWS, closed_sides[number % 3], 8 - 2 * (number % 4),
             random_shapes(number + 1, (canvas){14, ROWS, false}, 18).text);
    ws_config *config;
    wavesim_error error;
    if (ws_config_parse(text, "a.cfg", (ws_overrides){0}, &config, &error))
      fail_msg("%s", error.message);
    ranks *one = build_on_ranks(config, 1, NULL, NULL),
          *all = build_on_ranks(config, 7, NULL, NULL);
    const ws_model *whole = &one->rank[0].setup.model;
    for (const rank_part *part = all->rank; part < all->rank + all->count; part++) {
      if (part->status != WAVESIM_OK) fail_msg("%s", part->error.message);
      const ws_problem *slab = &part->setup.model.problem;
      assert_int_equal(part->setup.model.hash, whole->hash);
      for (int y = 0; y < slab->axis[1].size; y++) {
        assert_same_medium(slab, y, &whole->problem, ws_whole_row(slab, y));
      }
    }
    release_ranks(all);
    release_ranks(one);
    ws_config_free(config);
  }
}

// Flags the nodes that waves from the sources can reach.
static void find_reached(const ws_problem *problem, bool reached[NY][NX]) {
  for (int64_t n = 0; n < problem->sources.nodes.count; n++) {
    reached[problem->sources.nodes.at[n].y][problem->sources.nodes.at[n].x] = true;
  }
  for (bool grew = true; grew;) {
    grew = false;
    for (int n = 0; n < NODES * 4 * problem->radius; n++) {
      const int x = n % NX, y = n / NX % NY, pair = n / NODES, axis = pair % 2;
      const int away = (pair / 4 + 1) * (pair % 4 < 2 ? 1 : -1);
      int sign, at[2] = {x, y};
      at[axis] = ws_fold(&problem->axis[axis], at[axis] + away, &sign);
      if (!reached[y][x] || reached[at[1]][at[0]] || coupling_at(problem, x, y, axis, away) == 0.0)
        continue;
      if (plane_at(problem, WS_STIFFNESS, at[0], at[1]) > 0.0) reached[at[1]][at[0]] = grew = true;
    }
  }
}

// With only rigid obstacles and sides, no node that moves is coupled to one that does not.
static void assert_closed(const ws_problem *problem) {
  for (int n = 0; n < NODES * 2 * problem->radius; n++) {
    const int x = n % NX, y = n / NX % NY, axis = n / NODES % 2, k = n / NODES / 2 + 1;
    if (coupling_at(problem, x, y, axis, k) == 0.0) continue;
    assert_true(plane_at(problem, WS_STIFFNESS, x, y) > 0.0);
    assert_true(plane_at(problem, WS_STIFFNESS, x + !axis * k, y + axis * k) > 0.0);
  }
}

// A ring of which a third may be another kind of obstacle, with sources just inside it and
// receivers just outside.
static void build_ring(built *run, int number) {
  static const char *const kinds[] = {"rigid", "free"};
  uint64_t seed = number + 1;
  const double x = uniform(&seed, 5.5, 6.5), y = uniform(&seed, 4.5, 5.5) * dy_of(number);
  const double scale = WS_MIN(dy_of(number), 1.0);
  const double inner = uniform(&seed, 2.4, 3.0) * scale;
  const double outer = inner + scale * (number % 5 ? uniform(&seed, 0.01, 0.7) : 1e-2);
  shape_list shapes = {.length = 0}, points = {.length = 0};
  APPEND(&shapes, "{ type = \"circle\"; center = [%f, %f]; radius = %f; obstacle = \"%s\"; },", x,
         y, outer, kinds[number / 12 % 2]);
  APPEND(&shapes, "{ type = \"polygon\"; obstacle = \"%s\"; points = ([%f, %f]",
         kinds[number / 24 % 2], x, y);
  for (int c = 0; c <= 16; c++)
    APPEND(&shapes, ", [%f, %f]", x + outer * cos(c / 8.0), y + outer * sin(c / 8.0));
  APPEND(&shapes, "); }, { type = \"circle\"; center = [%f, %f]; radius = %f; speed = 1; }", x, y,
         inner);
  for (int outside = 0; outside < 2; outside++) {
    APPEND(&points,
           outside ? "receivers = ( { points = (" : "sources = ( { frequency = 0.05; points = (");
    for (int p = 0; p < 40; p++) {
      const double gap = scale * uniform(&seed, 0.01, 0.5);
      const double radius = outside ? outer + gap : inner - gap;
      APPEND(&points, "%s[%f, %f]", p ? ", " : "", x + radius * cos(p), y + radius * sin(p));
    }
    APPEND(&points, "); } );");
  }
  build_case(run, number, closed_sides[0], shapes.text, points.text);
}

static void nothing_reaches_through_a_thin_wall(void **unused) {
  (void)unused;
  for (int number = 0; number < case_count(144); number++) {
    built run = {0};
    build_ring(&run, number);
    const ws_problem *problem = &run.setup.model.problem;
    bool reached[NY][NX] = {0};
    find_reached(problem, reached);
    if (number % 48 < 12) assert_closed(problem);
    assert_true(reached[5][6] && problem->receivers.nodes.count > 40);
    for (int64_t n = 0; n < problem->receivers.nodes.count; n++) {
      const ws_node node = problem->receivers.nodes.at[n];
      if (reached[node.y][node.x]) fail_msg("case %d leaks to (%d, %d)", number, node.x, node.y);
    }
    release(&run);
  }
}

// In cells of the background, whose density is the largest.
static double missing_compliance(const char *sides, const char *shapes) {
  built run = {0};
  const ws_problem *problem = build_case(&run, 3, sides, shapes, "");
  double missing = 0.0;
  for (int n = 0; n < NODES; n++) {
    const double stiffness = plane_at(problem, WS_STIFFNESS, n % NX, n / NX);
    const double compliance = stiffness > 0.0 ? problem->dt * problem->dt / stiffness : 0.0;
    missing += share_of_cell(problem, n % NX, n / NX) * (1.0 - compliance);
  }
  release(&run);
  return missing;
}

static void shapes_keep_their_area_however_small(void **unused) {
  (void)unused;
#define RIGID "obstacle = \"rigid\"; }"
#define DISC(radius) "{ type = \"circle\"; center = [6.1, 4.8]; radius = " #radius ";"
#define BLOCK(from, to) "{ type = \"rectangle\"; from = [" #from ", 2.2]; to = [" #to ", 5.2];"
  const char *rigid = closed_sides[0], *periodic = closed_sides[1];
  assert_near(missing_compliance(rigid, DISC(3) RIGID), 9 * M_PI, 0.05);
  assert_near(missing_compliance(rigid, DISC(0.25) RIGID), M_PI / 16, 0.02);
  assert_near(missing_compliance(rigid, DISC(0.25) "speed = 0.5; }"), -3 * M_PI / 16, 0.02);
  assert_near(
      missing_compliance(rigid, "{ type = \"layer\"; top = 4.3; bottom = 4.4; speed = 0.5; }"),
      -3 * 0.1 * (NX - 1), 0.04);
  assert_near(missing_compliance(rigid, "{ type = \"layer\"; top = 4.3; bottom = 4.4;" RIGID),
              0.1 * (NX - 1), 0.04);
  // Shapes that abut or overlap make their union.
  assert_near(missing_compliance(rigid, BLOCK(-1, 4.3) RIGID "," BLOCK(4.3, 7) RIGID), 21.0, 0.05);
  assert_near(missing_compliance(rigid, BLOCK(2.6, 5) RIGID "," BLOCK(4.3, 7) RIGID), 13.2, 0.05);
  // A shape from the first node to the last goes all round a periodic axis.
  assert_near(missing_compliance(periodic, BLOCK(0, 12) RIGID), 3.0 * NX, 0.05);
  assert_near(missing_compliance(periodic, BLOCK(1, 12.8) RIGID), 3 * 11.8, 0.1);
  // A free obstacle between the rows and columns holds the nearest node.
  assert_true(missing_compliance(rigid, DISC(0.01) "obstacle = \"free\"; }") > 0.9);
}

static void a_map_may_be_invalid_outside_its_shape(void **unused) {
  (void)unused;
  built run = {0};
  build_case(&run, 3, closed_sides[0],
             "{ type = \"layer\"; top = 4.3; speed = { type = \"gradient\"; value = -0.45; "
             "gradient = [0, 0.1]; }; }",
             "");
  assert_near(run.setup.model.slowest, 0.05, 1e-15);
  const ws_problem *problem = &run.setup.model.problem;
  assert_near(problem->dt * problem->dt / plane_at(problem, WS_STIFFNESS, 5, 4),
              0.8 + 0.2 / (0.05 * 0.05), 1.0);
  release(&run);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_operator_is_symmetric_never_positive_and_keeps_dt),
      cmocka_unit_test(mirrored_shapes_and_mirror_sides_give_mirrored_planes),
      cmocka_unit_test(an_absorbing_layer_is_constant_along_its_normal),
      cmocka_unit_test(slabs_have_the_planes_of_the_whole),
      cmocka_unit_test(nothing_reaches_through_a_thin_wall),
      cmocka_unit_test(shapes_keep_their_area_however_small),
      cmocka_unit_test(a_map_may_be_invalid_outside_its_shape),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
