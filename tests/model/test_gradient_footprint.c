// The weights for the particle acceleration, on fields whose gradient is known.
#include "sim/model/footprint.h"
#include "tests/model/built.h"

#define GRID "grid = { nx = 41; ny = 41; dx = 1; dy = 0.8; }; time = { steps = 1; };"

typedef double field(ws_point at);

static const double wavenumber = 2.0 * WS_PI / 16.0;

// The largest error of grad p / density along `direction`, over points from `from` to `to`.
static double worst_error(const char *config, field *pressure, ws_point direction, field *expected,
                          ws_point from, ws_point to) {
  built run = {0};
  build(&run, 1, GRID "%s", config);
  const ws_builder *builder = run.setup.model.builder;
  ws_medium_patch *patch = ws_patch_allocate(builder);
  double worst = 0.0;
  for (int i = 0; i <= 60; i++) {
    const ws_point point = ws_point_on_line(from, to, i, 61);
    ws_footprint footprint;
    wavesim_error error;
    assert_int_equal(
        ws_gradient_footprint_of(builder, point, direction, NULL, 0, patch, &footprint, &error),
        WAVESIM_OK);
    double sum = 0.0;
    for (int t = 0; t < footprint.count; t++) {
      const ws_node node = footprint.tap[t].node;
      const ws_point at = {(node.x - builder->axis[0].pml[0]) * builder->spacing[0],
                           (node.y - builder->axis[1].pml[0]) * builder->spacing[1]};
      sum += footprint.tap[t].weight * pressure(at);
    }
    const double miss = fabs(sum / (footprint.divisor * builder->density.high) - expected(point));
    if (!(miss <= worst)) worst = miss;
  }
  ws_patch_free(builder, patch);
  release(&run);
  return worst / wavenumber;
}

// Even about x = 0, and odd about y = 0.
static double corner_mode(ws_point at) {
  return cos(0.6 * wavenumber * at.x) * sin(0.8 * wavenumber * at.y);
}

static double corner_mode_slope(ws_point at) {
  const double x = 0.6 * wavenumber * at.x, y = 0.8 * wavenumber * at.y;
  return wavenumber * (-0.6 * 0.28 * sin(x) * sin(y) + 0.8 * 0.96 * cos(x) * cos(y));
}

static void is_accurate_between_nodes_and_at_sides(void **unused) {
  (void)unused;
  const char *config = "medium = { speed = 1; }; boundary = { left = \"rigid\"; top = \"free\"; };";
  const ws_point ends[] = {{12.0, 9.6}, {0.0, 7.0}, {7.0, 0.0}};
  for (size_t e = 0; e < WS_COUNT(ends); e++) {
    assert_true(worst_error(config, corner_mode, (ws_point){0.28, 0.96}, corner_mode_slope,
                            (ws_point){0.0, 0.0}, ends[e]) < 5e-4);
  }
}

static double wave(ws_point at) {
  return sin(wavenumber * (at.x - 20.3));
}

static double wave_slope(ws_point at) {
  return wavenumber * cos(wavenumber * (at.x - 20.3));
}

static void reads_only_the_fluid(void **unused) {
  (void)unused;
  const char *configs[] = {
      "medium = { speed = 1; shapes = ( { type = \"rectangle\"; from = [20.3, -1]; to = [50, 50];"
      "  obstacle = \"free\"; } ); };",
      "medium = { speed = 1; shapes = ( { type = \"rectangle\"; from = [24.3, -1]; to = [50, 50];"
      "  obstacle = \"rigid\"; } ); };",
      // At a higher order the scheme's own field leaves a smooth wave near such a wall.
      "medium = { speed = 1; }; boundary = { right = { absorption = 0.5; }; };"
      "scheme = { order = 2; };",
      "medium = { speed = 1; shapes = ( { type = \"rectangle\"; from = [21.3, -1]; to = [50, 50];"
      "  obstacle = { absorption = 0.9; }; } ); };"};
  const double last[] = {20.29, 24.29, 40.0, 21.29}, limit[] = {0.003, 0.003, 0.03, 0.05};
  for (size_t c = 0; c < WS_COUNT(configs); c++) {
    assert_true(worst_error(configs[c], wave, (ws_point){1.0, 0.0}, wave_slope,
                            (ws_point){last[c] - 6.0, 11.0}, (ws_point){last[c], 17.0}) < limit[c]);
  }
}

// Past x = 20.3 the density is three times as large, and so is the slope.
static double refracted_wave(ws_point at) {
  return cos(wavenumber * (at.x - 20.3)) + (at.x < 20.3 ? 1.0 : 3.0) * wave(at);
}

static double refracted_flux(ws_point at) {
  return wave_slope(at) - wavenumber * wave(at) / (at.x < 20.3 ? 1.0 : 3.0);
}

static void is_continuous_across_a_contrast(void **unused) {
  (void)unused;
  const char *config =
      "medium = { speed = 1; density = 1; shapes = ( { type = \"rectangle\"; from = [20.3, -1];"
      "  to = [50, 50]; density = 3; } ); };";
  assert_true(worst_error(config, refracted_wave, (ws_point){1.0, 0.0}, refracted_flux,
                          (ws_point){15.0, 11.0}, (ws_point){27.0, 17.0}) < 0.05);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(is_accurate_between_nodes_and_at_sides),
      cmocka_unit_test(reads_only_the_fluid),
      cmocka_unit_test(is_continuous_across_a_contrast),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
