// What an engine reports, with and without injected faults, and that it can be reused.
#include <dlfcn.h>
#include <math.h>
#include <xmmintrin.h>

#include "kernels/bits.h"
#include "kernels/engine/backend.h"
#include "tests/kernels/sample.h"

static const recipe busy = {70, 45, 4, WS_FLOAT32, "afra", EVERYTHING, .seed = 7};
static const ws_engine_options short_passes = {.max_steps = 3};

static void the_statistics_are_of_the_state_that_is_read(void **state) {
  const ws_backend *backend = backend_of(state);
  sample made = make_sample(&busy);
  ws_engine *engine = open_sample(backend, &made, short_passes);
  static trace_buffer traces;
  const ws_report report = record_window(engine, 60, &traces);
  ws_engine_commit(engine);
  save_state(engine, &made, 60);
  uint64_t sum = 0;
  for (int f = 0; f < WS_FIELDS; f++) {
    sum += ws_field_checksum(&made.problem, f, made.state.field[f]);
  }
  assert_int_equal(sum, report.head.checksum);

  const int width = made.problem.axis[0].size;
  const float *p = made.state.field[WS_P];
  const double peak = fabsf(p[report.head.peak_node.y * width + report.head.peak_node.x]);
  assert_true(report.head.peak <= peak && peak < report.head.peak * (1 + 0x1p-12));
  for (int i = 0; i < width * made.problem.axis[1].size; i++) {
    assert_true(fabsf(p[i]) < peak * (1 + 0x1p-12));
  }

  float samples[1000];
  const int64_t receivers = made.problem.receivers.taps.rows;
  assert_in_range(receivers, 1, WS_COUNT(samples));
  ws_state_sample(&made.problem, &made.state, samples);
  assert_memory_equal(samples, traces.bytes + ws_trace_bytes(&made.problem, report.samples - 1),
                      (size_t)receivers * sizeof(float));
  ws_engine_close(engine);
  release_sample(&made);
}

static void energy_changes_by_the_work_of_the_sources(void **state) {
  const ws_backend *backend = backend_of(state);
  for (int i = 0; i < 8; i++) {
    const char *sides = i % 2 ? "rrpp" : "frrf";
    const recipe how = {33, 29, 2 + 2 * (i % 4), WS_FLOAT64, sides, i / 4 * DENSITY, .seed = 3};
    sample made = make_sample(&how);
    ws_engine *engine = open_sample(backend, &made, short_passes);
    ws_state_stats base;
    for (int window = 0; window < 2; window++) {
      assert_ok(ws_engine_base(engine, &base, &error));
      const ws_report report = run_window(engine, 13, NULL);
      assert_true(fabs(report.work) > 1e-6 * base.energy);
      assert_true(fabs(report.head.energy - base.energy - report.work) < 1e-12 * base.energy);
      ws_engine_commit(engine);
    }
    ws_engine_close(engine);
    release_sample(&made);
  }
}

// A flip in the constant tables may crash a kernel, which only the supervisor survives. So the
// seeds that pick those tables are left to the fault campaign.
static void a_flip_in_any_field_breaks_a_seal(void **state) {
  const ws_backend *backend = backend_of(state);
  sample made = make_sample(&busy);
  ws_engine *engine = open_sample(backend, &made, short_passes);
  int in_state = 0, in_base = 0, in_tables = 0;
  for (uint64_t seed = 0; seed < 90; seed++) {
    uint64_t first_draw = seed;
    if (ws_next_random(&first_draw) % 6 == 0) continue;
    const ws_injection flip = {WS_FAULT_FLIP, 1 + (int64_t)seed % 4, seed};
    const ws_report report = run_window(engine, 11, &flip);
    const unsigned broken = broken_pairs(&report);
    in_state += (broken >> WS_PAIR_STATE & 1) != 0;
    in_base += (broken >> WS_PAIR_BASE & 1) != 0;
    in_tables += (broken >> WS_PAIR_TABLES & 1) != 0;
    assert_ok(ws_engine_load(engine, &made.state, &error));
    if (broken) continue;
    // The flip fell on a probe that had yet to be written.
    const ws_report clean = run_window(engine, 11, NULL);
    assert_int_equal(report.head.checksum, clean.head.checksum);
    assert_int_equal(report.pair[WS_PAIR_TRACES].found, clean.pair[WS_PAIR_TRACES].found);
  }
  assert_true(in_state > 30 && in_base > 5 && in_tables > 0);
  ws_engine_close(engine);
  release_sample(&made);
}

// The flips fall between two whole passes.
static void so_does_a_flip_in_the_pipeline(void **state) {
  const ws_backend *backend = backend_of(state);
  sample made = make_sample(&(recipe){2600, 2600, 2, WS_FLOAT32, "rrrr", .seed = 1});
  ws_engine *engine = open_sample(backend, &made, (ws_engine_options){.shape = PIPELINE});
  assert_has_shape(engine, PIPELINE);
  const int pass = ws_engine_traits_of(engine)->pass_steps;
  const uint64_t clean = run_window(engine, 3L * pass, NULL).head.checksum;
  int in_state = 0;
  for (uint64_t seed = 0; seed < 40; seed++) {
    uint64_t first_draw = seed;
    if (ws_next_random(&first_draw) % 6 == 0) continue;
    const ws_report report =
        run_window(engine, 3L * pass, &(ws_injection){WS_FAULT_FLIP, pass, seed});
    in_state += broken_pairs(&report) == 1U << WS_PAIR_STATE;
    assert_true(broken_pairs(&report) || report.head.checksum == clean);
    assert_ok(ws_engine_load(engine, &made.state, &error));
  }
  assert_true(in_state > 10);
  ws_engine_close(engine);
  release_sample(&made);
}

static void each_fault_leaves_only_its_own_mark(void **state) {
  const ws_backend *backend = backend_of(state);
  sample made = make_sample(&busy);
  ws_engine *engine = open_sample(backend, &made, short_passes);
  const uint64_t clean = run_window(engine, 12, NULL).head.checksum;

  ws_report report = run_window(engine, 12, &(ws_injection){WS_FAULT_NAN, 12, 1});
  assert_int_equal(report.head.bad_field, WS_P);
  assert_int_equal(broken_pairs(&report), 0);
  float value;
  const ws_rect cell = {report.head.bad_node.x, report.head.bad_node.y, 1, 1};
  assert_ok(ws_engine_read(engine, WS_HEAD, WS_P, cell, &value, 1, &error));
  assert_true(isnan(value));

  report = run_window(engine, 12, &(ws_injection){WS_FAULT_STALL, 5, 0});
  assert_true(broken_pairs(&report) & 1U << WS_PAIR_PROGRESS);

  report = run_window(engine, 12, &(ws_injection){WS_FAULT_MISCOMPUTE, 12, 2});
  assert_int_equal(broken_pairs(&report), 0);
  assert_int_not_equal(report.head.checksum, clean);

  assert_int_equal(run_window(engine, 12, NULL).head.checksum, clean);
  ws_engine_close(engine);
  release_sample(&made);
}

static void a_miscomputation_can_strike_every_evolved_field(void **state) {
  const ws_backend *backend = backend_of(state);
  sample made = make_sample(&busy);
  ws_engine *engine = open_sample(backend, &made, short_passes);
  const ws_state_stats clean = run_window(engine, 2, NULL).head;
  bool was_struck[WS_EVOLVED_FIELDS] = {false};
  for (uint64_t seed = 0; seed < 200; seed++) {
    const ws_report report = run_window(engine, 2, &(ws_injection){WS_FAULT_MISCOMPUTE, 2, seed});
    assert_int_equal(broken_pairs(&report), 0);
    for (int f = 0; f < WS_EVOLVED_FIELDS; f++) {
      was_struck[f] |= report.head.field_checksum[f] != clean.field_checksum[f];
    }
  }
  for (int f = 0; f < WS_EVOLVED_FIELDS; f++) {
    assert_int_equal(was_struck[f], ws_field_of(&made.problem, f).width > 0);
  }
  ws_engine_close(engine);
  release_sample(&made);
}

// Order 2 steps nothing past a free side, so what lay there in a backend's scratch memory stays.
static void a_window_of_nans_leaves_nothing_behind(void **state) {
  const ws_backend *backend = backend_of(state);
  for (int width = 32; width <= 33; width++) {
    sample made = make_sample(&(recipe){width, 20, 2, WS_FLOAT32, "ffff", .seed = 7});
    ws_engine *engine = open_sample(backend, &made, short_passes);
    const uint64_t clean = run_window(engine, 60, NULL).head.checksum;
    assert_int_equal(run_window(engine, 60, &(ws_injection){WS_FAULT_NAN, 1, 1}).head.bad_field,
                     WS_P);
    assert_int_equal(run_window(engine, 60, NULL).head.checksum, clean);
    ws_engine_close(engine);
    release_sample(&made);
  }
}

static void the_reference_check_passes_sound_nodes_and_no_defect(void **state) {
  const ws_backend *backend = backend_of(state);
  static const char *const sides[] = {"aaaa", "pppp", "frpp", "raaf"};
  for (int i = 0; i < 4; i++) {
    const recipe how = {50, 44, 2 + 2 * i, WS_FLOAT32, sides[i], i % 2 * EVERYTHING, .seed = 5};
    sample made = make_sample(&how);
    ws_engine *engine = open_sample(backend, &made, short_passes);
    const int right = made.problem.axis[0].size - 7, bottom = made.problem.axis[1].size - 7;
    const ws_rect rects[] = {{0, 0, 7, 7}, {right, bottom, 7, 7}, {20, 2, 9, 9}, {22, 21, 5, 6}};
    for (int defective = 0; defective < 2; defective++) {
      const ws_injection defect = {WS_FAULT_DEFECT, 14, 0};
      const ws_report report = run_window(engine, 14, defective ? &defect : NULL);
      assert_int_equal(broken_pairs(&report), 0);
      for (size_t p = 0; p < WS_COUNT(rects); p++) {
        ws_difference found;
        assert_ok(ws_reference_check(&made.problem, engine, &report, 0, rects[p], &found, &error));
        assert_int_equal(found.field >= 0, defective);
      }
    }
    ws_engine_close(engine);
    release_sample(&made);
  }
}

static void float32_is_flushed_and_the_callers_mode_kept(void **state) {
  const ws_backend *backend = backend_of(state);
  const recipe how = {300, 40, 4, WS_FLOAT32, "aaaa", ATTENUATION, .seed = 9};
  sample made = make_sample(&how);
  const int cells = made.problem.axis[0].size * made.problem.axis[1].size;
  for (int f = WS_P; f <= WS_V; f++) {
    for (int i = 0; i < cells; i++) {
      ws_put(WS_FLOAT32, made.state.field[f], i,
             2e-37 * ws_get(WS_FLOAT32, made.state.field[f], i));
    }
  }
  made.state.step = INT32_MAX - 10;  // the sources have long been silent
  const unsigned controls = _mm_getcsr() & ~0x3fU;
  ws_engine *engine = open_sample(backend, &made, (ws_engine_options){.threads = 3});
  ws_engine *plain = open_sample(ws_backend_named("reference"), &made, short_passes);
  const ws_report report = run_window(engine, 20, NULL);
  assert_int_equal(_mm_getcsr() & ~0x3fU, controls);
  assert_int_equal(report.head.checksum, run_window(plain, 20, NULL).head.checksum);
  ws_engine_commit(engine);
  save_state(engine, &made, report.end_step);
  int alive = 0;
  for (int i = 0; i < cells; i++) {
    const float v = ((const float *)made.state.field[WS_V])[i];
    assert_true(isnormal(v) || ws_bits_at(&v, 4, 0) == 0);
    alive += v != 0;
  }
  assert_in_range(alive, 1, cells - 1);
  ws_engine_close(engine);
  ws_engine_close(plain);
  release_sample(&made);
}

// Runs and commits two windows, and returns the report of the second.
static ws_report run_two_windows(ws_engine *engine, trace_buffer *traces) {
  ws_report report;
  for (int window = 0; window < 2; window++) {
    report = record_window(engine, 2L * ws_engine_traits_of(engine)->pass_steps + 5, traces);
    assert_int_equal(broken_pairs(&report), 0);
    ws_engine_commit(engine);
  }
  return report;
}

static void compare_with_fresh(ws_engine *reused, const ws_backend *backend, const sample *made,
                               ws_engine_options options) {
  ws_engine *fresh = open_sample(backend, made, options);
  assert_ok(ws_engine_load(reused, &made->state, &error));
  static trace_buffer traces[2];
  const ws_report expected = run_two_windows(fresh, &traces[0]);
  const ws_report found = run_two_windows(reused, &traces[1]);
  assert_int_equal(found.head.checksum, expected.head.checksum);
  assert_int_equal(found.samples, expected.samples);
  assert_memory_equal(&traces[0], &traces[1], ws_trace_bytes(&made->problem, found.samples));
  assert_int_equal(ws_engine_traits_of(reused)->max_segment,
                   ws_engine_traits_of(fresh)->max_segment);
  assert_has_shape(reused, options.shape);
  ws_engine_close(fresh);
}

// The engine gets a new medium and new shots, then new shots alone. Each problem is freed before
// the next is set, and the first leaves a state of NaNs behind.
static void reuse(const ws_backend *backend, recipe how, ws_engine_options options) {
  sample made = make_sample(&how);
  ws_engine *engine = open_sample(backend, &made, options);
  assert_int_equal(run_window(engine, 40, &(ws_injection){WS_FAULT_NAN, 1, 1}).head.bad_field,
                   WS_P);
  ws_engine_commit(engine);
  how.seed += 100;
  for (int shot = 0; shot < 3; shot++) {
    release_sample(&made);
    made = shot == 0 ? make_sample(&how) : make_shot(&how, shot);
    made.problem.dt = 0.75;
    made.problem.maps.frequency[0] = 0.2;
    made.problem.receivers.every = 1 + shot;
    if (shot == 1) made.problem.sources.nodes.count = made.problem.sources.taps.rows = 0;
    assert_true(ws_engine_fits(engine, &made.problem));
    if (shot == 0) assert_ok(ws_engine_set_medium(engine, &made.problem, &error));
    assert_ok(ws_engine_set_shots(engine, &made.problem, &error));
    compare_with_fresh(engine, backend, &made, options);
  }
  ws_engine_close(engine);
  release_sample(&made);
}

static void a_reused_engine_gives_the_bits_of_a_fresh_one(void **state) {
  const ws_backend *backend = backend_of(state);
  for (uint64_t i = 0; i < random_cases(strcmp(*state, "reference") ? 12 : 3); i++) {
    ws_engine_options options;
    recipe how = random_recipe(i, &options);
    how.nx += 16, how.ny += 16;
    reuse(backend, how, options);
  }
}

static void so_does_one_with_the_pipeline_or_resident_tiles(void **state) {
  reuse(backend_of(state), (recipe){200, 190, 4, WS_FLOAT32, "aafa", .seed = 3},
        (ws_engine_options){.shape = RESIDENT});
  reuse(backend_of(state), (recipe){900, 1900, 4, WS_FLOAT32, "aafa", .seed = 3},
        (ws_engine_options){.shape = PIPELINE});
}

static void only_a_problem_of_the_same_sizes_fits(void **state) {
  const ws_backend *backend = backend_of(state);
  sample made = make_sample(&busy);
  ws_engine *engine = open_sample(backend, &made, short_passes);
  ws_problem other[9];
  for (size_t i = 0; i < WS_COUNT(other); i++) other[i] = made.problem;
  other[0].precision = WS_FLOAT64;
  other[1].radius++;
  other[2].axis[1].size++;
  other[3].axis[0].edge[1] = WS_EDGE_EVEN;
  other[4].axis[0].pml[0]--;
  other[5].shots = 2;
  other[6].medium.plane[WS_RELAXATION] = NULL;
  other[7].maps.frequency_count--;
  other[8].whole.size = 100;
  for (size_t i = 0; i < WS_COUNT(other); i++) assert_false(ws_engine_fits(engine, &other[i]));
  assert_true(ws_engine_fits(engine, &made.problem));
  ws_engine_close(engine);
  release_sample(&made);
}

// The state passes through the backend's memory on its way out of one engine and into another.
static void states_move_through_the_backends_memory(void **state) {
  const ws_backend *backend = backend_of(state);
  const ws_engine_options options = {.stream = (void *)2};  // cudaStreamPerThread
  sample made = make_sample(&(recipe){70, 45, 4, WS_FLOAT32, "rrff", .seed = 7});
  ws_engine *first = open_sample(backend, &made, options);
  const ws_report report = run_two_windows(first, NULL);
  void *device, *memory;
  ws_shape shape;
  const ws_field field = ws_field_of(&made.problem, WS_P);
  const size_t bytes = ws_field_bytes(&field);
  assert_ok(backend->open(&made.problem, &options, &device, &shape, &error));
  assert_ok(backend->allocate(device, 2 * bytes, &memory, &error));
  const ws_state moved = {report.end_step, .field = {memory, (char *)memory + bytes}};
  for (int f = WS_P; f <= WS_V; f++) {
    const ws_rect all = {0, 0, field.width, field.height};
    assert_ok(ws_engine_read(first, WS_BASE, f, all, moved.field[f], field.width, &error));
    assert_ok(
        ws_backend_copy(backend, &options, made.state.field[f], moved.field[f], bytes, &error));
    assert_int_equal(ws_field_checksum(&made.problem, f, made.state.field[f]),
                     report.head.field_checksum[f]);
    backend->clear(device, moved.field[f], bytes);
    assert_ok(
        ws_backend_copy(backend, &options, moved.field[f], made.state.field[f], bytes, &error));
  }
  ws_engine *second = open_sample(backend, &made, (ws_engine_options){0});
  assert_ok(ws_engine_load(second, &moved, &error));
  assert_int_equal(run_window(second, 9, NULL).head.checksum,
                   run_window(first, 9, NULL).head.checksum);
  backend->release(device, memory);
  backend->close(device);
  ws_engine_close(first);
  ws_engine_close(second);
  release_sample(&made);
}

// A thread without a CUDA context has none afterwards either.
static void the_callers_cuda_context_is_kept(void **state) {
  const ws_backend *backend = backend_of(state);
  int (*get_context)(void **), (*set_context)(void *);
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY), *context = &context;
  *(void **)&get_context = dlsym(driver, "cuCtxGetCurrent");
  *(void **)&set_context = dlsym(driver, "cuCtxSetCurrent");
  assert_int_equal(set_context(NULL), 0);
  sample made = make_sample(&busy);
  ws_engine *engine = open_sample(backend, &made, short_passes);
  run_two_windows(engine, NULL);
  ws_engine_close(engine);
  release_sample(&made);
  assert_int_equal(get_context(&context), 0);
  assert_null(context);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      ON_ALL_BACKENDS(the_statistics_are_of_the_state_that_is_read),
      ON_ALL_BACKENDS(energy_changes_by_the_work_of_the_sources),
      ON_ALL_BACKENDS(a_flip_in_any_field_breaks_a_seal),
      ON_BACKEND(so_does_a_flip_in_the_pipeline, "cuda"),
      ON_ALL_BACKENDS(each_fault_leaves_only_its_own_mark),
      ON_ALL_BACKENDS(a_miscomputation_can_strike_every_evolved_field),
      ON_ALL_BACKENDS(a_window_of_nans_leaves_nothing_behind),
      ON_ALL_BACKENDS(the_reference_check_passes_sound_nodes_and_no_defect),
      ON_ALL_BACKENDS(float32_is_flushed_and_the_callers_mode_kept),
      ON_ALL_BACKENDS(a_reused_engine_gives_the_bits_of_a_fresh_one),
      ON_BACKEND(so_does_one_with_the_pipeline_or_resident_tiles, "cuda"),
      ON_BACKEND(only_a_problem_of_the_same_sizes_fits, "cpu"),
      ON_ALL_BACKENDS(states_move_through_the_backends_memory),
      ON_BACKEND(the_callers_cuda_context_is_kept, "cuda"),
  };
  if (argc > 1 && !select_tests(argv[1], tests, WS_COUNT(tests))) return 1;
  return cmocka_run_group_tests(tests, NULL, NULL);
}
