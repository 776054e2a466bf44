// Walls that absorb: their coefficients, and the lengths that the outlines of obstacles count for.
#include <stdio.h>

#include "kernels/acoustic/acoustic.h"
#include "sim/model/absorption.h"
#include "sim/model/room_physics.h"
#include "tests/model/built.h"

// Of admittances 1 and 1/3.
#define SOFT "obstacle = { absorption = 1; }; }"
#define FIRM "obstacle = { absorption = 0.75; }; }"
#define RIGID "obstacle = \"rigid\"; }"
#define FREE "obstacle = \"free\"; }"
#define FLUID "speed = 1; }"
#define BLOCK(left, top, right, bottom) \
  "{ type = \"rectangle\"; from = [" #left ", " #top "]; to = [" #right ", " #bottom "]; "
#define DISC(radius) "{ type = \"circle\"; center = [20.3, 19.6]; radius = " #radius "; "

// The share of a diffuse field that a wall absorbs, as a sum over angles.
static double absorbed_share(double absorption) {
  enum { ANGLES = 2000 };
  const double step = 0.5 * M_PI / ANGLES;
  double sum = 0.0;
  for (int n = 0; n < ANGLES; n++) {
    const double cosine = cos((n + 0.5) * step);
    const double echo = ws_reflection_at(ws_admittance_of(absorption), cosine);
    sum += (1.0 - echo * echo) * cosine * step;
  }
  return sum;
}

static void a_diffuse_absorption_is_what_a_diffuse_field_loses(void **unused) {
  (void)unused;
  assert_near(absorbed_share(0.1), 0.144, 5e-4);
  assert_true(ws_normal_absorption(0.0) == 0.0);
  for (int percent = 1; percent <= 150; percent++) {
    assert_near(absorbed_share(ws_normal_absorption(0.01 * percent)),
                WS_MIN(0.01 * percent, WS_MOST_DIFFUSE_ABSORPTION), 3e-5);
  }
}

// The sum over the walls' nodes of admittance times length, as their damping implies it.
static double absorbing_length(const char *shapes, double dy, bool subcell) {
  built run = {0};
  build(&run, 1,
        "grid = { nx = 41; ny = %d; dx = 1; dy = %g; }; time = { steps = 1; };"
        "boundary = { all = \"rigid\"; }; scheme = { precision = \"float64\"; };"
        "medium = { speed = 1; subcell = %s; shapes = ( %s ); };",
        (int)(40 / dy) + 1, dy, subcell ? "true" : "false", shapes);
  const ws_problem *problem = &run.setup.model.problem;
  double sum = 0.0;
  for (int64_t n = 0; n < problem->walls.nodes.count; n++) {
    const ws_node node = problem->walls.nodes.at[n];
    const double share =
        ws_share_inside(&problem->axis[0], node.x) * ws_share_inside(&problem->axis[1], node.y);
    sum += share * problem->walls.loss[n] / ws_stiffness_at(problem, node) * problem->dt * dy;
  }
  release(&run);
  return sum;
}

static void assert_length(const char *shapes, double expected, double tolerance) {
  assert_near(absorbing_length(shapes, 1.0, true), expected, tolerance * expected);
  assert_near(absorbing_length(shapes, 0.625, true), expected, tolerance * expected);
}

typedef struct {
  char text[300];
} shape_text;

// A rectangle about the middle of the grid.
static shape_text turned(double length, double width, double degrees) {
  const double cosine = cos(degrees * M_PI / 180), sine = sin(degrees * M_PI / 180);
  shape_text shape;
  char *end = stpcpy(shape.text, "{ type = \"polygon\"; points = (");
  for (int c = 0; c < 4; c++) {
    const double x = (c < 2 ? -0.5 : 0.5) * length, y = (c % 3 ? 0.5 : -0.5) * width;
    end += snprintf(end, 40, "%s[%f, %f]", c ? ", " : "", 20.3 + cosine * x - sine * y,
                    19.6 + sine * x + cosine * y);
  }
  stpcpy(end, "); " SOFT);
  return shape;
}

static void outlines_count_with_their_true_length(void **unused) {
  (void)unused;
  assert_length(DISC(12) SOFT, 24 * M_PI, 0.005);
  assert_length(DISC(0.4) SOFT, 0.8 * M_PI, 0.05);
  assert_length("{ type = \"layer\"; " SOFT "," DISC(12) FLUID, 24 * M_PI, 0.005);
  assert_length(BLOCK(10, 10.5, 30, 20.5) SOFT, 60, 0.01);  // its corners lie on sampled lines
  for (int degrees = 0; degrees < 90; degrees += 9) {
    assert_length(turned(24, 16, degrees).text, 80, 0.005);
    assert_length(turned(30, 0.02, degrees).text, 60, 0.01);
  }
}

static void only_faces_that_touch_the_fluid_count_each_with_its_material(void **unused) {
  (void)unused;
#define LEFT BLOCK(10.2, 10.4, 20.3, 20.4)
#define RIGHT BLOCK(20.3, 10.4, 30.2, 20.4)
  assert_length(LEFT SOFT "," RIGHT SOFT, 60, 0.005);
  assert_length(LEFT SOFT "," RIGHT FIRM, 30.2 + 29.8 / 3, 0.005);
  assert_length(LEFT SOFT "," RIGHT RIGID, 30.2, 0.005);
  assert_length(LEFT SOFT "," RIGHT FREE, 30.2, 0.05);
  assert_length(BLOCK(10.2, 10.4, 25, 20.4) FIRM "," RIGHT SOFT, 30.2 / 3 + 29.8, 0.005);
  // A lining that is thinner than a cell, on one face of a wall that is too.
  assert_length(BLOCK(20.2, -1, 20.3, 41) FIRM "," BLOCK(20.3, -1, 20.35, 41) SOFT, 40 + 40.0 / 3,
                0.005);
  // A door takes 5 from each face of a wall, and adds two jambs.
  assert_length(BLOCK(18.3, -1, 21.3, 41) SOFT "," BLOCK(17, 10.2, 23, 15.2) FLUID, 76, 0.005);
  assert_true(absorbing_length(DISC(5) SOFT "," DISC(7) RIGID, 1.0, true) == 0.0);
  assert_true(absorbing_length(DISC(5) SOFT "," DISC(7) FLUID, 1.0, true) == 0.0);
}

static void a_staircase_counts_as_the_outline_that_it_stands_for(void **unused) {
  (void)unused;
  for (int n = 0; n < 2; n++) {
    const double dy = n ? 0.625 : 1.0;
    assert_near(absorbing_length(DISC(15) SOFT, dy, false), 30 * M_PI, 0.03 * 30 * M_PI);
    for (int degrees = 0; degrees < 90; degrees += 9) {
      assert_near(absorbing_length(turned(28, 22, degrees).text, dy, false), 100.0, 4.0);
    }
  }
}

static void walls_on_the_faces_of_cells_keep_their_materials(void **unused) {
  (void)unused;
  const char *shapes = BLOCK(10.5, 10.5, 20.5, 20.5) SOFT "," BLOCK(20.5, 10.5, 30.5, 20.5) FIRM;
  assert_near(absorbing_length(shapes, 1.0, false), 40.0, 1e-9);
  assert_length(shapes, 40.0, 0.01);  // its corners lie on sampled lines
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_diffuse_absorption_is_what_a_diffuse_field_loses),
      cmocka_unit_test(outlines_count_with_their_true_length),
      cmocka_unit_test(only_faces_that_touch_the_fluid_count_each_with_its_material),
      cmocka_unit_test(walls_on_the_faces_of_cells_keep_their_materials),
      cmocka_unit_test(a_staircase_counts_as_the_outline_that_it_stands_for),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
