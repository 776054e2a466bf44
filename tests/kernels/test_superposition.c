// A window may be cut into any segments and stretches. Its residual is then rounding, unless a
// number was wrong.
#include <float.h>
#include <math.h>
#include <string.h>

#include "kernels/bits.h"
#include "tests/kernels/slab_group.h"

static const ws_field_scales scales = {.courant = 0.5, .stiffness = 0.25, .least = 1e-25};

static trace_buffer whole_traces, segment_traces;

static ws_residual sum_of(const ws_residual *each, int64_t count) {
  ws_residual sum = {0};
  for (int64_t i = 0; i < count; i++) {
    sum.residual += each[i].residual;
    sum.size += each[i].size;
  }
  return sum;
}

static ws_residual overall(const ws_residuals *found) {
  return sum_of(found->regions, (int64_t)found->across * found->down);
}

// In units of one rounding error for each step of a stretch.
static double in_roundings(const ws_problem *problem, ws_residual sum, int64_t stretch) {
  const double epsilon = problem->precision == WS_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
  return sqrt(sum.residual / sum.size / (double)(stretch + 8)) / epsilon;
}

static ws_engine *open_summing(const ws_backend *backend, const sample *made,
                               ws_engine_options options) {
  ws_engine *engine = open_sample(backend, made, options);
  assert_ok(ws_engine_reserve_sum(engine, scales, &error));
  return engine;
}

static ws_residuals superpose(ws_engine *engine) {
  ws_residuals found;
  assert_ok(ws_engine_superpose(engine, &found, &error));
  return found;
}

// Takes `steps` in segments of random lengths, and ends with one of none.
static ws_report run_in_segments(ws_engine *engine, const ws_problem *problem, int64_t steps,
                                 int64_t stretch, uint64_t seed) {
  size_t bytes = 0;
  for (int64_t done = 0;;) {
    const int64_t length = 1 + (int64_t)(ws_next_random(&seed) % 17);
    const ws_segment segment = {
        WS_MIN(length, steps - done), done > 0, done < steps, .checked = true, .stretch = stretch,
        .measures = length % 2};
    const ws_report report = run_segment(engine, &segment, &segment_traces);
    assert_memory_equal(&segment_traces, whole_traces.bytes + bytes,
                        ws_trace_bytes(problem, report.samples));
    bytes += ws_trace_bytes(problem, report.samples);
    if (!segment.more_follows) return report;
    done += segment.steps;
  }
}

static void check_sound_windows(const ws_backend *backend, recipe how, ws_engine_options options,
                                uint64_t seed) {
  sample made = make_sample(&how);
  const ws_problem *problem = &made.problem;
  ws_engine *engine = open_summing(backend, &made, options);
  for (int window = 0; window < 2; window++) {
    const int64_t steps = 20 + (int64_t)(ws_next_random(&seed) % 30);
    const int64_t stretch = window == 0 ? 2 * problem->receivers.every : 7;
    const ws_report whole = record_window(engine, steps, &whole_traces);
    const ws_report cut = run_in_segments(engine, problem, steps, stretch, seed);
    assert_int_equal(broken_pairs(&cut), 0);
    assert_int_equal(cut.head.checksum, whole.head.checksum);
    assert_true(fabs(cut.work - whole.work) <= 1e-9 * whole.gross_work);

    const ws_residuals found = superpose(engine);
    const double left = in_roundings(problem, overall(&found), stretch);
    assert_true(left > 0 && left < 2);
    assert_int_equal(found.receivers != NULL, stretch % problem->receivers.every == 0);
    if (found.receivers) {
      const ws_residual heard = sum_of(found.receivers, problem->receivers.taps.rows);
      assert_true(in_roundings(problem, heard, stretch) < 20);
    }
    ws_engine_commit(engine);
    ws_check_pair pair[WS_PAIRS] = {0};
    assert_ok(ws_engine_audit(engine, pair, &error));
    assert_int_equal(pair[WS_PAIR_BASE].found, pair[WS_PAIR_BASE].expected);
  }
  ws_engine_close(engine);
  release_sample(&made);
}

static void a_sound_window_leaves_rounding(void **state) {
  const ws_backend *backend = backend_of(state);
  const bool is_slow = strcmp(*state, "reference") == 0;
  for (uint64_t i = 0; i < random_cases(is_slow ? 4 : 24); i++) {
    ws_engine_options options;
    recipe how = random_recipe(i, &options);
    if (i % 3 == 2) how = transposed_recipe(how);
    check_sound_windows(backend, how, options, i);
  }
}

static void so_does_a_wide_grid_with_the_pipeline(void **state) {
  const recipe how = {2300, 500, 2, WS_FLOAT32, "aafa", .seed = 4};
  check_sound_windows(backend_of(state), how, (ws_engine_options){.shape = PIPELINE}, 1);
}

static void so_do_resident_tiles(void **state) {
  const recipe how = {200, 150, 4, WS_FLOAT32, "aafa", WALLS, .seed = 4};
  check_sound_windows(backend_of(state), how, (ws_engine_options){.shape = RESIDENT}, 1);
}

// They add the states to the sum themselves, where the other kernels stop for add_term.
static void resident_tiles_sketch_what_the_other_kernels_do(void **state) {
  enum { STEPS = 50 };
  const ws_backend *backend = backend_of(state);
  for (int i = 0; i < 4; i++) {
    sample made =
        make_sample(&(recipe){190, 170, 2 + 2 * i, WS_FLOAT32, i % 2 ? "aaaa" : "ppar", .seed = 6});
    const int64_t stretch = 3 * made.problem.receivers.every;
    ws_engine *engines[2];
    ws_residuals found[2];
    for (int k = 0; k < 2; k++) {
      const ws_engine_options options = {.shape = k ? TILES : RESIDENT};
      engines[k] = open_summing(backend, &made, options);
      assert_has_shape(engines[k], options.shape);
      run_segment(engines[k], &(ws_segment){.steps = STEPS, .checked = true, .stretch = stretch},
                  NULL);
      found[k] = superpose(engines[k]);
    }
    for (int r = 0; r < found[0].across * found[0].down; r++) {
      assert_true(fabs(found[0].regions[r].size / found[1].regions[r].size - 1) < 1e-6);
      assert_true(in_roundings(&made.problem, found[0].regions[r], stretch) < 4);
    }
    for (int k = 0; k < 2; k++) ws_engine_close(engines[k]);
    release_sample(&made);
  }
}

static void a_window_that_ends_early_still_shows_a_wrong_trace(void **state) {
  const ws_backend *backend = backend_of(state);
  sample made = make_sample(&(recipe){50, 40, 4, WS_FLOAT32, "afra", .seed = 3});
  ws_engine *engine = open_sample(backend, &made, (ws_engine_options){0});
  unsigned broken = 0;
  for (uint64_t seed = 0; seed < 12; seed++) {
    const ws_segment first = {12, .more_follows = true, .checked = true,
                              .faults = {1, {{WS_FAULT_TABLE, 9, seed}}}};
    run_segment(engine, &first, &segment_traces);
    const ws_report report = run_segment(engine, &(ws_segment){.continues = true}, NULL);
    broken |= broken_pairs(&report);
  }
  assert_true(broken & 1U << WS_PAIR_TRACES);
  ws_engine_close(engine);
  release_sample(&made);
}

static void a_single_stretch_leaves_nothing(void **state) {
  const ws_backend *backend = backend_of(state);
  sample made = make_sample(&(recipe){50, 40, 8, WS_FLOAT32, "afra", EVERYTHING, .seed = 3});
  ws_engine *engine = open_summing(backend, &made, (ws_engine_options){0});
  run_segment(engine, &(ws_segment){.steps = 9, .checked = true, .stretch = 12}, NULL);
  const ws_residuals found = superpose(engine);
  assert_true(overall(&found).residual == 0 && overall(&found).size > 0);
  ws_engine_close(engine);
  release_sample(&made);
}

// A large error in any field and at any step shows, and only within a stretch's reach.
static void a_wrong_number_stands_out_where_it_struck(void **state) {
  enum { STEPS = 22, STRETCH = 4 };
  const ws_backend *backend = backend_of(state);
  sample made =
      make_sample(&(recipe){200, 30, 4, WS_FLOAT64, "aaaa", DENSITY | ATTENUATION, .seed = 5});
  ws_engine *engine = open_summing(backend, &made, (ws_engine_options){0});
  ws_segment segment = {.steps = STEPS, .checked = true, .stretch = STRETCH};
  const uint64_t clean = run_segment(engine, &segment, NULL).head.checksum;
  int changed = 0, seen = 0;
  for (int seed = 0; seed < 2 * STEPS; seed++) {
    segment.faults = (ws_injections){1, {{WS_FAULT_MISCOMPUTE, 1 + seed % STEPS, (uint64_t)seed}}};
    changed += run_segment(engine, &segment, NULL).head.checksum != clean;
    const ws_residuals found = superpose(engine);
    int loud = 0;
    for (int i = 0; i < found.across * found.down; i++) {
      loud += !(in_roundings(&made.problem, found.regions[i], STRETCH) < 4);
    }
    assert_in_range(loud, 0, 9);
    seen += loud > 0;
  }
  assert_in_range(seen, changed * 2 / 3, changed);  // the others are in the lowest of 64 bits
  assert_true(changed > STEPS);
  ws_engine_close(engine);
  release_sample(&made);
}

// The seal cannot see these. Order 2 steps its halos, and order 8 exchanges them at every step.
static void so_does_a_flip_in_a_resident_tile_or_its_halo(void **state) {
  enum { STEPS = 40, STRETCH = 12, SEEDS = 60 };
  const ws_backend *backend = backend_of(state);
  for (int order = 2; order <= 8; order += 6) {
    sample made = make_sample(&(recipe){150, 130, order, WS_FLOAT32, "aafa", .seed = 5});
    const ws_engine_options options = {.shape = RESIDENT, .max_steps = order == 2 ? 4 : 1};
    ws_engine *engine = open_summing(backend, &made, options);
    assert_has_shape(engine, RESIDENT);
    ws_segment segment = {.steps = STEPS, .checked = true, .stretch = STRETCH};
    const uint64_t clean = run_segment(engine, &segment, NULL).head.checksum;
    int changed = 0, seen = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
      segment.faults = (ws_injections){1, {{WS_FAULT_RESIDENT, 1 + seed % STEPS, (uint64_t)seed}}};
      const ws_report report = run_segment(engine, &segment, NULL);
      assert_int_equal(broken_pairs(&report), 0);
      changed += report.head.checksum != clean;
      const ws_residuals found = superpose(engine);
      bool loud = false;
      for (int i = 0; i < found.across * found.down; i++) {
        loud |= !(in_roundings(&made.problem, found.regions[i], STRETCH) < 4);
      }
      seen += loud;
    }
    assert_in_range(seen, changed / 2, changed);  // the others are in the lowest of 32 bits
    assert_true(changed > SEEDS / 2);
    ws_engine_close(engine);
    release_sample(&made);
  }
}

static ws_residual superpose_slabs(slab_group *group, int64_t steps, int64_t stretch) {
  ws_residual sum = {0};
  for (int i = 0; i < group->count; i++) group->member[i].segment.stretch = stretch;
  run_slabs(group, steps, true);
  for (const member *slab = group->member; slab < group->member + group->count; slab++) {
    assert_int_equal(slab->status, WAVESIM_OK);
    assert_int_equal(broken_pairs(&slab->report), 0);
    sum.residual += overall(&slab->residuals).residual;
    sum.size += overall(&slab->residuals).size;
  }
  return sum;
}

static void slabs_superpose_together(void **state) {
  enum { STEPS = 37, STRETCH = 10, SLABS = 3 };
  const ws_backend *backend = backend_of(state), *backends[] = {backend, backend, backend};
  const ws_engine_options options[SLABS] = {{.max_steps = 3}, {.max_steps = 4}, {.max_steps = 3}};
  for (int i = 0; i < 2; i++) {
    const recipe how = {40, 75, 4, WS_FLOAT64, i ? "rfpp" : "aaaa", EVERYTHING, .seed = 2};
    sample whole = make_sample(&how);
    slab_group group;
    cut_sample(&whole, SLABS, 20, &group);
    open_slabs(&group, backends, options);
    for (int s = 0; s < SLABS; s++) {
      assert_ok(ws_engine_reserve_sum(group.member[s].engine, scales, &error));
    }
    group.member[1].segment.faults = (ws_injections){1, {{WS_FAULT_MISCOMPUTE, 15, 8}}};
    const ws_residual struck = superpose_slabs(&group, STEPS, STRETCH);
    assert_true(in_roundings(&whole.problem, struck, STRETCH) > 100);
    for (int window = 0; window < 2; window++) {
      const ws_residual sound = superpose_slabs(&group, STEPS, STRETCH);
      assert_true(in_roundings(&whole.problem, sound, STRETCH) < 2);
      commit_slabs(&group);
    }
    release_slabs(&group);
    release_sample(&whole);
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      ON_ALL_BACKENDS(a_sound_window_leaves_rounding),
      ON_FAST_BACKENDS(so_does_a_wide_grid_with_the_pipeline),
      ON_BACKEND(so_do_resident_tiles, "cuda"),
      ON_BACKEND(resident_tiles_sketch_what_the_other_kernels_do, "cuda"),
      ON_ALL_BACKENDS(a_window_that_ends_early_still_shows_a_wrong_trace),
      ON_ALL_BACKENDS(a_single_stretch_leaves_nothing),
      ON_FAST_BACKENDS(a_wrong_number_stands_out_where_it_struck),
      ON_BACKEND(so_does_a_flip_in_a_resident_tile_or_its_halo, "cuda"),
      ON_FAST_BACKENDS(slabs_superpose_together),
  };
  if (argc > 1 && !select_tests(argv[1], tests, WS_COUNT(tests))) return 1;
  return cmocka_run_group_tests(tests, NULL, NULL);
}
