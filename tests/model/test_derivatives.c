// The derivatives of a problem's coefficients, against differences of problems that are built.
#include "kernels/acoustic/fields.h"
#include "kernels/random.h"
#include "sim/model/derivatives.h"
#include "tests/model/built.h"

enum { MOST_NODES = 200 * 200, SHOTS = 3, SOURCES = 2, RECEIVERS = 4, SAMPLES = 64, MAPS = 3 };

typedef enum { ABSENT, UNIFORM, SLOPED, LAYERED, ROUGH, STARK, FILMS, TEXTURES } texture;

typedef struct {
  uint64_t seed, drawn;
  int nodes;
  double map[MAPS][MOST_NODES], wavelet[SAMPLES];
  ws_array values[MAPS + 1];
  ws_spec_array arrays[MAPS + 1];
  ws_point points[SHOTS][SOURCES + RECEIVERS];
  ws_spec_source sources[SHOTS][SOURCES];
  ws_spec_receiver receivers[SHOTS];
  ws_spec_shot shots[SHOTS];
  ws_spec spec;
} sample;

static const ws_setting origin = {.name = "sample"};

static double uniform(sample *s) {
  uint32_t word[4];
  ws_random_words(s->seed, 0, s->drawn++, word);
  return (word[0] + 0.5) / 4294967296.0;
}

static int below(sample *s, int count) {
  return (int)(uniform(s) * count);
}

static void draw_map(sample *s, ws_property property, texture kind, double base, double spread) {
  if (kind == ABSENT) return;
  const int nx = (int)s->spec.grid.nx, ny = (int)s->spec.grid.ny;
  for (int n = 0; n < s->nodes; n++) {
    const int x = n % nx, y = n / nx;
    const double part[TEXTURES] = {[SLOPED] = 0.5 * x / nx + 0.5 * y / ny,
                                   [LAYERED] = 2 * y > ny || 3 * x > 2 * nx,
                                   [ROUGH] = uniform(s)};
    s->map[property][n] = base * (1.0 + spread * part[kind]);
    if (kind == STARK) s->map[property][n] *= ws_power(20.0, uniform(s));
    if (kind == FILMS && y % 7 < 2 && y + 3 < ny) s->map[property][n] /= 6.5;
  }
  s->values[property] = (ws_array){WS_ARRAY_FLOAT64, ny, nx, .data = s->map[property]};
  s->spec.medium.property[property] = (ws_spec_map){WS_MAP_ARRAY, .array = property, .scale = 1.0};
}

// On a node, an edge or between nodes, along each axis.
static ws_point draw_point(sample *s) {
  double cells[2];
  for (int axis = 0; axis < 2; axis++) {
    const double last = (double)(axis ? s->spec.grid.ny : s->spec.grid.nx) - 1.0;
    const double anywhere = last * uniform(s);
    const int kind = below(s, 8);
    cells[axis] = kind == 0 ? last * below(s, 2) : kind == 1 ? rint(anywhere) : anywhere;
  }
  return (ws_point){cells[0] * s->spec.grid.dx, cells[1] * s->spec.grid.dy};
}

static void draw_shots(sample *s) {
  for (int i = 0; i < SAMPLES; i++) {
    const double phase = 0.25 * (i - 24.0);
    s->wavelet[i] = (1.0 - 2.0 * phase * phase) * ws_exp(-phase * phase);
  }
  s->values[MAPS] = (ws_array){WS_ARRAY_FLOAT64, 1, SAMPLES, .data = s->wavelet};
  for (int shot = 0; shot < SHOTS; shot++) {
    ws_point *points = s->points[shot];
    for (int p = 0; p < SOURCES + RECEIVERS; p++) points[p] = draw_point(s);
    if (shot == 1) points[SOURCES] = s->points[0][SOURCES];
    for (int p = 0; p < SOURCES; p++) {
      s->sources[shot][p] = (ws_spec_source){.origin = &origin,
                                             .points = {.count = 1, .at = &points[p]},
                                             .wavelet = WS_SIGNAL_SAMPLES,
                                             .amplitude = 1.0,
                                             .array = MAPS,
                                             .rate = 200.0};
    }
    s->receivers[shot] = (ws_spec_receiver){.origin = &origin,
                                            .points = {.count = RECEIVERS, .at = &points[SOURCES]}};
    s->shots[shot] = (ws_spec_shot){.source_count = SOURCES,
                                    .sources = s->sources[shot],
                                    .receiver_count = 1,
                                    .receivers = &s->receivers[shot]};
  }
}

static void draw_sides(sample *s) {
  static const ws_side_kind kinds[] = {WS_SIDE_ABSORBING, WS_SIDE_FREE, WS_SIDE_RIGID,
                                       WS_SIDE_WALL};
  for (int axis = 0; axis < 2; axis++) {
    const bool is_periodic = below(s, 5) == 0;
    for (int end = 0; end < 2; end++) {
      const ws_side_kind kind = is_periodic ? WS_SIDE_PERIODIC : kinds[below(s, 4)];
      s->spec.boundary.side[axis][end] = (ws_spec_side){kind, uniform(s), .origin = &origin};
    }
  }
}

// From malloc. The seed picks the density's texture, and the grid has up to `most` nodes a side.
static sample *draw_sample(uint64_t seed, int most) {
  sample *s = calloc(1, sizeof *s);
  assert_non_null(s);
  s->seed = seed;
  ws_spec *spec = &s->spec;
  *spec = (ws_spec){.grid = {&origin, .dx = 10.0, .dy = 12.5},
                    .time = {&origin, .steps = 10},
                    .scheme = {&origin, .precision = 8},
                    .medium = {&origin, .max_speed = 6000.0, .subcell = true},
                    .boundary = {.origin = &origin},
                    .shots = {&origin, SHOTS, .list = s->shots},
                    .traces = {&origin, .interval = 0.005},
                    .array_count = MAPS + 1,
                    .arrays = s->arrays};
  spec->grid.nx = most - below(s, WS_MIN(most - 1, 20));
  spec->grid.ny = most - below(s, WS_MIN(most - 1, 20));
  spec->scheme.order = 2 + 2 * below(s, 4);
  spec->scheme.weights = below(s, 2);
  spec->boundary.width = 1 + below(s, 8);
  spec->medium.q_frequency = 100.0 * below(s, 2);  // which is outside the band
  s->nodes = (int)(spec->grid.nx * spec->grid.ny);
  for (int a = 0; a <= MAPS; a++) {
    s->arrays[a] = (ws_spec_array){a < MAPS ? WS_ROLE_MAP : WS_ROLE_WAVELET, NULL, &s->values[a]};
  }
  draw_map(s, WS_SPEED, UNIFORM + below(s, 4), 1500.0, 0.6);
  draw_map(s, WS_DENSITY, seed % TEXTURES, 1000.0, below(s, 2) ? 0.25 : 1.5);
  draw_map(s, WS_Q, below(s, 2) ? ABSENT : UNIFORM + below(s, 4), 20.0, 3.0);
  draw_sides(s);
  draw_shots(s);
  return s;
}

// ---- All the coefficients of a batch, in one vector

typedef struct {
  ws_model survey, batch;
} models;

static void build_models(const sample *s, int threads, ws_batch shots, models *both) {
  wavesim_error error;
  const ws_model_options options = {.threads = threads};
  if (ws_model_build(&s->spec, options, &both->survey, &error) != WAVESIM_OK ||
      ws_model_build_batch(&both->survey, shots, &both->batch, &error) != WAVESIM_OK) {
    fail_msg("seed %d: %s", (int)s->seed, error.message);
  }
}

static void release_models(models *both) {
  ws_model_release(&both->batch);
  ws_model_release(&both->survey);
}

enum { WALLS = WS_MAX_PLANES, SOURCE_TAPS, RECEIVER_TAPS, PARTS };

typedef struct {
  int64_t start[PARTS + 1];
  double *at;
  ws_medium_values medium;
  ws_tap_values taps;
} coefficients;

static bool has_plane(const ws_model *model, int p) {
  if (p < WS_COUPLING) return model->problem.medium.plane[p] != NULL;
  return model->has_property[WS_DENSITY] &&
         (p - WS_COUPLING) % WS_MAX_RADIUS < model->problem.radius;
}

static coefficients zeros_for(const ws_model *model) {
  const ws_problem *problem = &model->problem;
  const ws_taps *sources = &problem->sources.taps, *receivers = &problem->receivers.taps;
  int64_t count[PARTS] = {[WALLS] = problem->walls.nodes.count,
                          [SOURCE_TAPS] = sources->first[sources->rows],
                          [RECEIVER_TAPS] = receivers->first[receivers->rows]};
  for (int p = 0; p < WS_MAX_PLANES; p++) {
    count[p] = has_plane(model, p) ? (int64_t)ws_plane_bytes(problem) / problem->precision : 0;
  }
  coefficients all = {0};
  for (int part = 0; part < PARTS; part++) all.start[part + 1] = all.start[part] + count[part];
  all.at = calloc((size_t)all.start[PARTS], sizeof(double));
  assert_non_null(all.at);
  for (int p = 0; p < WS_MAX_PLANES; p++) {
    all.medium.plane[p] = count[p] ? all.at + all.start[p] : NULL;
  }
  all.medium.wall_loss = all.at + all.start[WALLS];
  all.taps = (ws_tap_values){all.at + all.start[SOURCE_TAPS], all.at + all.start[RECEIVER_TAPS]};
  return all;
}

static double largest_density(const sample *s) {
  double largest = 0.0;
  for (int n = 0; n < s->nodes; n++) largest = fmax(largest, s->map[WS_DENSITY][n]);
  return largest > 0.0 ? largest : 1.0;
}

// With densities in `unit`, where the problem has them in units of the largest.
static coefficients values_of(const sample *s, const ws_model *model, double unit) {
  const ws_problem *problem = &model->problem;
  const coefficients all = zeros_for(model);
  const double scale = largest_density(s) / unit;
  for (int part = 0; part < PARTS; part++) {
    const double factor = part == WS_STIFFNESS ? scale
                          : part == WS_RELAXATION || part == WALLS || part == RECEIVER_TAPS
                              ? 1.0
                              : 1.0 / scale;
    const double *plane = part < WALLS ? problem->medium.plane[part] : NULL;
    for (int64_t i = 0; i < all.start[part + 1] - all.start[part]; i++) {
      const double value = part == WALLS           ? problem->walls.loss[i]
                           : part == SOURCE_TAPS   ? problem->sources.taps.taps[i].weight
                           : part == RECEIVER_TAPS ? problem->receivers.taps.taps[i].weight
                           : plane                 ? plane[i]
                                                   : 1.0;
      all.at[all.start[part] + i] = factor * value;
    }
  }
  return all;
}

static coefficients perturbed(const ws_model *model, const ws_property_values *maps) {
  const coefficients all = zeros_for(model);
  for (int64_t i = 0; i < all.start[PARTS]; i++) all.at[i] = NAN;
  wavesim_error error;
  assert_int_equal(ws_perturb_medium(model, maps, &all.medium, &error), WAVESIM_OK);
  assert_int_equal(ws_perturb_taps(model, maps, &all.taps, &error), WAVESIM_OK);
  return all;
}

// ---- Differences

static const ws_batch all_shots = {0, SHOTS};

static void assert_same_fixed_parts(const ws_problem *a, const ws_problem *b) {
  assert_true(a->dt == b->dt);
  assert_memory_equal(a->mechanism, b->mechanism, sizeof a->mechanism);
  for (int axis = 0; axis < 2; axis++) {
    if (!a->axis[axis].damping) continue;
    assert_memory_equal(a->axis[axis].damping, b->axis[axis].damping,
                        a->axis[axis].size * sizeof(ws_damping));
  }
}

static coefficients values_after(sample *s, const ws_model *base, ws_property property,
                                 const double *change, double step) {
  static double kept[MOST_NODES];
  const double unit = largest_density(s);
  memcpy(kept, s->map[property], s->nodes * sizeof *kept);
  for (int n = 0; n < s->nodes; n++) s->map[property][n] += step * change[n];
  models moved;
  build_models(s, 1, all_shots, &moved);
  if (s->spec.medium.max_speed > 0.0) assert_same_fixed_parts(&base->problem, &moved.batch.problem);
  const coefficients all = values_of(s, &moved.batch, unit);
  release_models(&moved);
  memcpy(s->map[property], kept, s->nodes * sizeof *kept);
  return all;
}

// The parts from `first_part` on must agree to 1e-7 of their largest change, but for the rounding
// of the values. The fit of a footprint loses digits, most at stark contrasts.
static void assert_matches_difference(sample *s, const ws_model *model, ws_property property,
                                      int first_part) {
  static double change[MOST_NODES];
  for (int n = 0; n < s->nodes; n++) change[n] = (uniform(s) - 0.5) * s->map[property][n];
  ws_property_values maps = {0};
  maps.property[property] = change;
  const double step = 1e-6;
  const coefficients found = perturbed(model, &maps);
  const coefficients above = values_after(s, model, property, change, step);
  const coefficients under = values_after(s, model, property, change, -step);
  assert_memory_equal(found.start, above.start, sizeof found.start);
  assert_memory_equal(found.start, under.start, sizeof found.start);
  for (int part = first_part; part < PARTS; part++) {
    double largest = 0.0, size = 0.0, worst = 0.0;
    for (int64_t i = found.start[part]; i < found.start[part + 1]; i++) {
      const double difference = (above.at[i] - under.at[i]) / (2.0 * step);
      const double miss = fabs(found.at[i] - difference);
      worst = miss <= worst ? worst : isnan(miss) ? INFINITY : miss;
      largest = fmax(largest, fabs(difference));
      size = fmax(size, fabs(above.at[i]));
    }
    const double rounding = part < SOURCE_TAPS ? 2e-15 : s->seed % TEXTURES < STARK ? 1e-13 : 1e-11;
    // Across the tie of two soft nodes, a central difference is only of the first order.
    const double share = s->seed % TEXTURES == FILMS ? 2.0 * step : 1e-7;
    if (worst <= share * largest + rounding * size / step) continue;
    fail_msg("seed %d, %s, part %d: off by %g of %g", (int)s->seed, ws_properties[property].name,
             part, worst, largest);
  }
  free(found.at);
  free(above.at);
  free(under.at);
}

static int case_count(void) {
  const char *given = getenv("WAVESIM_TEST_CASES");
  return given ? (int)strtol(given, NULL, 10) : 6 * TEXTURES;
}

static void changes_match_differences_and_the_rest_stays_fixed(WS_UNUSED void **state) {
  for (int seed = 0; seed < case_count(); seed++) {
    sample *s = draw_sample(seed, 20);
    models base;
    build_models(s, 1, all_shots, &base);
    for (int p = 0; p < MAPS; p++) {
      if (base.batch.has_property[p]) assert_matches_difference(s, &base.batch, p, 0);
    }
    release_models(&base);
    free(s);
  }
}

// A density that is slightly rough has no ties of slopes, and leaves the weights to the sinc.
static void taps_match_differences_without_max_speed(WS_UNUSED void **state) {
  for (int seed = 0; seed < case_count() / 4; seed++) {
    sample *s = draw_sample(seed * TEXTURES + ROUGH, 40);
    s->spec.medium.max_speed = 0.0;
    draw_map(s, WS_DENSITY, ROUGH, 1000.0, 0.01);
    for (int shot = 0; shot < SHOTS; shot++) {
      for (int p = 0; p < SOURCES + RECEIVERS; p++) {
        s->points[shot][p] = (ws_point){70.0 + 60.0 * uniform(s), 90.0 + 70.0 * uniform(s)};
      }
    }
    models base;
    build_models(s, 1, all_shots, &base);
    assert_matches_difference(s, &base.batch, WS_DENSITY, SOURCE_TAPS);
    release_models(&base);
    free(s);
  }
}

static void a_small_change_of_the_wavelet_moves_neither_pml_nor_loss(WS_UNUSED void **state) {
  for (int seed = 0; seed < 6; seed++) {
    sample *s = draw_sample(seed, 20);
    draw_map(s, WS_Q, ROUGH, 20.0, 3.0);
    models base, moved;
    build_models(s, 1, all_shots, &base);
    for (int i = 0; i < SAMPLES; i++) s->wavelet[i] += 1e-5 * (uniform(s) - 0.5);
    build_models(s, 1, all_shots, &moved);
    assert_same_fixed_parts(&base.batch.problem, &moved.batch.problem);
    assert_true(base.batch.q_frequency == moved.batch.q_frequency);
    release_models(&base);
    release_models(&moved);
    free(s);
  }
}

// ---- Transposes

typedef struct {
  double map[MAPS][MOST_NODES];
} map_values;

static ws_property_values view_of(map_values *values) {
  return (ws_property_values){{values->map[0], values->map[1], values->map[2]}};
}

static coefficients draw_coefficients(sample *s, const ws_model *model) {
  const coefficients all = zeros_for(model);
  for (int64_t i = 0; i < all.start[PARTS]; i++) all.at[i] = uniform(s) - 0.5;
  return all;
}

static void add_gradient(const ws_model *model, const ws_medium_values *medium,
                         const ws_tap_values *taps, map_values *gradient) {
  const ws_property_values maps = view_of(gradient);
  wavesim_error error;
  assert_int_equal(ws_add_medium_gradient(model, medium, &maps, &error), WAVESIM_OK);
  assert_int_equal(ws_add_tap_gradient(model, taps, &maps, &error), WAVESIM_OK);
}

static void gradients_are_the_transposes(WS_UNUSED void **state) {
  static map_values change, gradient;
  for (int seed = 0; seed < case_count(); seed++) {
    sample *s = draw_sample(seed, 20);
    s->spec.scheme.precision = below(s, 2) ? 4 : 8;
    if (below(s, 3) == 0) s->spec.medium.max_speed = 0.0;
    models base;
    build_models(s, 1, all_shots, &base);
    for (int p = 0; p < MAPS; p++) {
      for (int n = 0; n < s->nodes; n++) change.map[p][n] = (uniform(s) - 0.5) * s->map[p][n];
    }
    const ws_property_values maps = view_of(&change);
    const coefficients changes = perturbed(&base.batch, &maps);
    const coefficients weights = draw_coefficients(s, &base.batch);
    memset(&gradient, 0, sizeof gradient);
    add_gradient(&base.batch, &weights.medium, &weights.taps, &gradient);
    double forward = 0.0, backward = 0.0, squares = 0.0;
    for (int64_t i = 0; i < changes.start[PARTS]; i++) {
      forward += changes.at[i] * weights.at[i];
      squares += changes.at[i] * changes.at[i];
    }
    for (int p = 0; p < MAPS; p++) {
      for (int n = 0; n < s->nodes; n++) backward += change.map[p][n] * gradient.map[p][n];
    }
    assert_near(backward, forward, 1e-11 * sqrt(squares));
    free(changes.at);
    free(weights.at);
    release_models(&base);
    free(s);
  }
}

// The gradient of the sum of the squared coefficients.
static void find_gradient(const sample *s, int threads, int batch_size, map_values *gradient) {
  memset(gradient, 0, sizeof *gradient);
  for (int first = 0; first < SHOTS; first += batch_size) {
    models base;
    build_models(s, threads, (ws_batch){first, batch_size}, &base);
    const coefficients values = values_of(s, &base.batch, largest_density(s));
    add_gradient(&base.batch, first ? &(ws_medium_values){0} : &values.medium, &values.taps,
                 gradient);
    free(values.at);
    release_models(&base);
  }
}

static void threads_and_batches_change_no_bit(WS_UNUSED void **state) {
  static map_values alone, shared;
  sample *s = draw_sample(STARK, 200);
  find_gradient(s, 1, 1, &alone);
  find_gradient(s, 3, SHOTS, &shared);
  assert_memory_equal(&alone, &shared, sizeof alone);
  free(s);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(changes_match_differences_and_the_rest_stays_fixed),
      cmocka_unit_test(taps_match_differences_without_max_speed),
      cmocka_unit_test(a_small_change_of_the_wavelet_moves_neither_pml_nor_loss),
      cmocka_unit_test(gradients_are_the_transposes),
      cmocka_unit_test(threads_and_batches_change_no_bit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
