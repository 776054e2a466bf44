// The fast backends give the reference's bits, whatever the problem and however it is tiled.
#include <math.h>
#include <stdio.h>

#include "tests/kernels/sample.h"

static bool close_to(double found, double expected, double scale) {
  return fabs(found - expected) <= 1e-5 * scale;
}

static trace_buffer found_traces, expected_traces;

// What differs between two reports of one window, or NULL.
static const char *difference(const ws_problem *problem, const ws_report *found,
                              const ws_report *expected) {
  static ws_field field;
  for (int f = 0; f < WS_FIELDS; f++) {
    field = ws_field_of(problem, f);
    if (found->head.field_checksum[f] != expected->head.field_checksum[f]) return field.name;
  }
  const size_t bytes = ws_trace_bytes(problem, found->samples);
  const double scale = fabs(expected->head.energy);
  if (memcmp(&found_traces, &expected_traces, bytes) != 0) return "the traces";
  if (broken_pairs(found) || broken_pairs(expected)) return "a check pair";
  if (found->head.bad_field >= 0) return "a number that is not finite";
  if (found->head.peak != expected->head.peak) return "the peak";
  if (!close_to(found->head.energy, expected->head.energy, scale)) return "the energy";
  return close_to(found->work, expected->work, scale) ? NULL : "the work";
}

static void compare_with_reference(const ws_backend *backend, recipe how,
                                   ws_engine_options options) {
  sample made = make_sample(&how);
  ws_engine *fast = open_sample(backend, &made, options);
  // These kernels need grids on which the reference would take minutes.
  const char *trusted = options.shape >= SMALL_CARD ? "cpu" : "reference";
  ws_engine *plain = open_sample(ws_backend_named(trusted), &made, (ws_engine_options){0});
  const ws_engine_traits *traits = ws_engine_traits_of(fast);
  assert_has_shape(fast, options.shape);
  const int64_t windows[] = {1, 2 * traits->pass_steps + 3, 4};
  for (size_t w = 0; w < WS_COUNT(windows); w++) {
    const ws_report found = record_window(fast, windows[w], &found_traces);
    const ws_report expected = record_window(plain, windows[w], &expected_traces);
    const char *what = difference(&made.problem, &found, &expected);
    if (what) {
      fail_msg(
          "%s differs by step %d: %d x %d, order %d, %d bytes, sides %s, features %d, width "
          "%d, seed %d, transposed %d; %s; pairs %x",
          what, (int)found.end_step, how.nx, how.ny, how.order, (int)how.precision, how.sides,
          how.features, how.width, (int)how.seed, how.transposed, traits->shape,
          broken_pairs(&found));
    }
    ws_engine_commit(fast);
    ws_engine_commit(plain);
  }
  ws_engine_close(fast);
  ws_engine_close(plain);
  release_sample(&made);
}

static void compare_plain_and_transposed(const ws_backend *backend, recipe how,
                                         ws_engine_options options) {
  compare_with_reference(backend, how, options);
  if (strchr(how.sides, 'a')) compare_with_reference(backend, transposed_recipe(how), options);
}

static recipe scheme(int i) {
  return (recipe){.order = 2 + 2 * (i % 4), .precision = i / 4 % 2 ? WS_FLOAT64 : WS_FLOAT32};
}

static void every_scheme_and_kind_of_side(void **state) {
  const ws_backend *backend = backend_of(state);
  for (int i = 0; i < 8 * SIDE_PAIRS; i++) {
    char sides[8];
    snprintf(sides, sizeof sides, "%s%s", side_pairs[i / 8],
             side_pairs[(i / 8 + 3 * (i % 8)) % 10]);
    recipe how = scheme(i);
    how.nx = 41 + i % 7, how.ny = 37 - i % 5, how.sides = sides, how.seed = (uint64_t)i;
    compare_plain_and_transposed(backend, how, (ws_engine_options){.shape = 1 + i / 8 % 2});
  }
}

// Large enough for plain tiles, PML tiles and corners in every shape.
static void every_scheme_and_physics(void **state) {
  const ws_backend *backend = backend_of(state);
  const bool thorough = strcmp(*state, "cuda") == 0;
  for (int i = 0; i < 8 * 5; i++) {
    recipe how = scheme(i);
    how.nx = thorough ? 263 : 83, how.ny = thorough ? 251 : 61;
    how.sides = "aaaa", how.seed = (uint64_t)i;
    how.features = i / 8 == 4 ? WALLS | MAPS : i / 8;
    compare_plain_and_transposed(backend, how, (ws_engine_options){.shape = 1, .max_steps = 6});
    if (thorough)
      compare_plain_and_transposed(backend, how, (ws_engine_options){.shape = 2, .max_steps = 6});
  }
}

// The CPU transposes only wide tiles without a PML. The widths vary, so that its unrolled
// loops end at different places.
static void every_scheme_in_wide_tiles(void **state) {
  const ws_backend *backend = backend_of(state);
  static const char *const sides[] = {"ffrr", "rffr", "pppp", "frff", "rrpp"};
  for (int i = 0; i < 8 * 8; i++) {
    recipe how = scheme(i);
    const bool several_tiles = i % 9 == 0;
    how.nx = several_tiles ? 2200 : 125 + 8 * (i / 8) + i % 3;
    how.ny = several_tiles ? 41 : 67 + i % 11;
    how.sides = sides[i % 5], how.features = i % 3 ? 0 : WALLS, how.seed = (uint64_t)i;
    compare_with_reference(backend, how, (ws_engine_options){.max_steps = 9});
  }
}

// With several tiles for each multiprocessor, thread blocks prefetch the next tile.
static void many_more_tiles_than_multiprocessors(void **state) {
  const ws_backend *backend = backend_of(state);
  static const struct {
    recipe how;
    int shape;
  } cases[] = {
      {{2500, 2100, 2, WS_FLOAT32, "aafa", .seed = 1}, 1},
      {{2500, 2100, 8, WS_FLOAT32, "ppar", .seed = 1}, 1},
      {{1300, 2100, 4, WS_FLOAT64, "raaf", .seed = 1}, 1},
      {{2500, 1100, 2, WS_FLOAT32, "aapp", DENSITY, .seed = 1}, 1},
      {{1300, 1100, 6, WS_FLOAT32, "aafr", EVERYTHING, .seed = 1}, 2},
      {{1300, 1100, 6, WS_FLOAT64, "aaaa", .seed = 1}, SMALL_CARD},
  };
  for (size_t i = 0; i < WS_COUNT(cases); i++) {
    const int steps = 16 / cases[i].how.order;
    compare_with_reference(backend, cases[i].how,
                           (ws_engine_options){.shape = cases[i].shape, .max_steps = steps});
  }
}

// Float64 has a pipeline at orders 2 and 4, without density. Float32 has two at order 2. The layers
// of the last sides are too wide for shared memory.
static void the_pipeline_at_every_order_and_kind_of_side(void **state) {
  const ws_backend *backend = backend_of(state);
  static const char *const sides[] = {"aaaa", "ppfr", "rfpp", "faar", "araa"};
  enum { WITHOUT_DENSITY = 6, KERNELS = WITHOUT_DENSITY + 4 };
  for (int i = 0; i < KERNELS * (int)WS_COUNT(sides); i++) {
    const int kernel = i % KERNELS, side = i / KERNELS;
    recipe how = scheme(kernel < WITHOUT_DENSITY ? kernel : kernel % 4);
    how.nx = 600 + 7 * i, how.ny = 500 - 5 * i, how.sides = sides[side], how.seed = (uint64_t)i;
    how.features = (side == 2 ? WALLS : 0) | (kernel >= WITHOUT_DENSITY ? DENSITY : 0);
    how.width = side == 0 ? 32 : side == 4 ? 45 : 0;
    compare_with_reference(backend, how, (ws_engine_options){.shape = PIPELINE});
    if (kernel == 0)
      compare_with_reference(backend, how, (ws_engine_options){.shape = WIDE_PIPELINE});
  }
}

// A middling grid gets the narrow kernel, and a long pass has its thread blocks placed.
static void the_pipeline_in_many_pieces(void **state) {
  const ws_backend *backend = backend_of(state);
  const recipe middling = {2000, 1900, 2, WS_FLOAT32, "aaaa", 0, 32, .seed = 1};
  sample made = make_sample(&middling);
  ws_engine *engine = open_sample(backend, &made, (ws_engine_options){.shape = PIPELINE});
  assert_has_shape(engine, PIPELINE);
  assert_non_null(strstr(ws_engine_traits_of(engine)->shape, "256 wide"));
  ws_engine_close(engine);
  release_sample(&made);
  compare_with_reference(backend, middling, (ws_engine_options){.shape = PIPELINE});
  compare_with_reference(backend,
                         (recipe){3400, 3300, 8, WS_FLOAT32, "aafa", DENSITY, 32, .seed = 1},
                         (ws_engine_options){.shape = PIPELINE});
}

// The engine's own choice of a period, and then others.
static void resident_tiles_at_every_order_and_kind_of_side(void **state) {
  const ws_backend *backend = backend_of(state);
  for (int i = 0; i < 4 * SIDE_PAIRS; i++) {
    char sides[8];
    snprintf(sides, sizeof sides, "%s%s", side_pairs[i / 4],
             side_pairs[(i / 4 + 3 * (i % 4)) % 10]);
    recipe how = scheme(i % 4);
    how.nx = 90 + 3 * i, how.ny = 170 - i, how.sides = sides, how.seed = (uint64_t)i;
    how.features = i % 3 ? WALLS : 0, how.width = i % 5 ? 0 : 32;
    for (int period = 0; period <= 3; period += 1 + i % 2 * period) {
      compare_with_reference(backend, how,
                             (ws_engine_options){.shape = RESIDENT, .max_steps = period});
    }
  }
}

// A halo's errors must not build up in the course of one long launch.
static void resident_tiles_for_thousands_of_steps(void **state) {
  const ws_backend *backend = backend_of(state);
  for (int i = 0; i < 4; i++) {
    sample made = make_sample(&(recipe){300, 280, 2 + i % 2 * 2, WS_FLOAT32, "aafa", .seed = 9});
    made.problem.receivers.every = 1000;
    ws_engine *fast =
        open_sample(backend, &made, (ws_engine_options){.shape = RESIDENT, .max_steps = 3 + i});
    ws_engine *plain = open_sample(ws_backend_named("cpu"), &made, (ws_engine_options){0});
    assert_has_shape(fast, RESIDENT);
    const int64_t steps = WS_MIN(4000, ws_engine_traits_of(plain)->max_segment);
    assert_int_equal(run_window(fast, steps, NULL).head.checksum,
                     run_window(plain, steps, NULL).head.checksum);
    ws_engine_close(fast);
    ws_engine_close(plain);
    release_sample(&made);
  }
}

// Whichever kernel has room in 64 KB.
static void a_card_with_little_shared_memory(void **state) {
  const ws_backend *backend = backend_of(state);
  for (int i = 0; i < 12; i++) {
    recipe how = scheme(i % 4);
    how.nx = 150 + 700 * (i / 4), how.ny = 170 + 600 * (i / 4), how.sides = "aafa",
    how.seed = (uint64_t)i;
    compare_plain_and_transposed(backend, how, (ws_engine_options){.shape = SMALL_CARD});
  }
}

static void random_problems_in_the_pipeline_and_in_resident_tiles(void **state) {
  const ws_backend *backend = backend_of(state);
  for (uint64_t i = 0; i < random_cases(60); i++) {
    ws_engine_options options;
    recipe how = random_recipe(i, &options);
    how.precision = WS_FLOAT32;
    if (i % 2) {
      how.features &= WALLS, how.width = WS_MIN(how.width, 24);
      options = (ws_engine_options){.shape = RESIDENT, .max_steps = options.max_steps % 3};
    } else {
      how.features &= WALLS | DENSITY, how.nx = 40 + 5 * how.nx, how.ny = 40 + 3 * how.ny;
      options = (ws_engine_options){.shape = PIPELINE};
    }
    compare_with_reference(backend, how, options);
  }
}

static void sizes_around_a_tile(void **state) {
  const ws_backend *backend = backend_of(state);
  static const int sizes[] = {2,  3,  5,  15, 16, 17,  24,  25,  31,  32,  33,  48,
                              49, 64, 65, 96, 97, 127, 128, 129, 257, 513, 1100};
  for (int i = 0; i < 4 * (int)WS_COUNT(sizes); i++) {
    char sides[8];
    snprintf(sides, sizeof sides, "%s%s", side_pairs[i % 10], side_pairs[i / 3 % 10]);
    recipe how = scheme(i / 2 + i / 16);
    how.nx = i % 2 ? sizes[i / 4] : 2 + i % 9, how.ny = i % 2 ? 2 + i % 9 : sizes[i / 4];
    how.sides = sides, how.seed = (uint64_t)i, how.width = 3;
    compare_plain_and_transposed(backend, how,
                                 (ws_engine_options){.shape = 1 + i / 2 % 2, .threads = 2});
  }
}

static void random_problems_and_tilings(void **state) {
  const ws_backend *backend = backend_of(state);
  for (uint64_t i = 0; i < random_cases(40); i++) {
    ws_engine_options options;
    const recipe how = random_recipe(i, &options);
    compare_plain_and_transposed(backend, how, options);
  }
}

static void a_run_moves_between_backends_at_any_step(void **state) {
  const ws_backend *backends[] = {backend_of(state), ws_backend_named("reference")};
  const recipe how = {40, 30, 6, WS_FLOAT32, "arfa", EVERYTHING, .seed = 1};
  sample made = make_sample(&how);
  ws_engine *whole = open_sample(backends[0], &made, (ws_engine_options){0});
  const uint64_t expected = run_window(whole, 36, NULL).head.checksum;
  ws_engine_close(whole);
  uint64_t found = 0;
  for (int64_t steps = 1; steps <= 8; steps++) {
    ws_engine *engine = open_sample(backends[steps % 2], &made, (ws_engine_options){0});
    const ws_report report = run_window(engine, steps, NULL);
    ws_engine_commit(engine);
    save_state(engine, &made, report.end_step);
    ws_engine_close(engine);
    found = report.head.checksum;
  }
  assert_int_equal(found, expected);
  release_sample(&made);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      ON_FAST_BACKENDS(every_scheme_and_kind_of_side),
      ON_FAST_BACKENDS(every_scheme_and_physics),
      ON_BACKEND(every_scheme_in_wide_tiles, "cpu"),
      ON_BACKEND(many_more_tiles_than_multiprocessors, "cuda"),
      ON_BACKEND(the_pipeline_at_every_order_and_kind_of_side, "cuda"),
      ON_BACKEND(the_pipeline_in_many_pieces, "cuda"),
      ON_BACKEND(resident_tiles_at_every_order_and_kind_of_side, "cuda"),
      ON_BACKEND(resident_tiles_for_thousands_of_steps, "cuda"),
      ON_BACKEND(a_card_with_little_shared_memory, "cuda"),
      ON_BACKEND(random_problems_in_the_pipeline_and_in_resident_tiles, "cuda"),
      ON_FAST_BACKENDS(sizes_around_a_tile),
      ON_FAST_BACKENDS(random_problems_and_tilings),
      ON_FAST_BACKENDS(a_run_moves_between_backends_at_any_step),
  };
  if (argc > 1 && !select_tests(argv[1], tests, WS_COUNT(tests))) return 1;
  return cmocka_run_group_tests(tests, NULL, NULL);
}
