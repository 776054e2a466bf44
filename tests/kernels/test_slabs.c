// Slabs give the bits of the whole. A fault in one slab or between two is detected, and blocks no
// neighbour.
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels/engine/backend.h"
#include "tests/kernels/slab_group.h"

static uint64_t checksum_of(const slab_group *group) {
  uint64_t sum = 0;
  for (int i = 0; i < group->count; i++) sum += group->member[i].report.head.checksum;
  return sum;
}

static trace_buffer whole_traces;

static void compare_traces(const member *slab, const ws_problem *whole, const ws_report *expected) {
  const size_t size = whole->precision, all = (size_t)whole->receivers.taps.rows;
  const size_t own = (size_t)slab->part.problem.receivers.taps.rows;
  for (size_t k = 0; k < (size_t)expected->samples; k++) {
    for (size_t r = 0; r < own; r++) {
      assert_memory_equal(slab->traces->bytes + (k * own + r) * size,
                          whole_traces.bytes + (k * all + (size_t)slab->receivers[r]) * size, size);
    }
  }
}

static void compare_reports(const slab_group *group, const ws_report *expected) {
  double energy = 0, work = 0, peak = 0;
  for (const member *each = group->member; each < group->member + group->count; each++) {
    assert_int_equal(broken_pairs(&each->report), 0);
    assert_int_equal(each->report.head.bad_field, -1);
    energy += each->report.head.energy;
    work += each->report.work;
    peak = fmax(peak, each->report.head.peak);
  }
  assert_int_equal(checksum_of(group), expected->head.checksum);
  assert_true(peak == expected->head.peak);
  assert_true(fabs(energy - expected->head.energy) <= 1e-5 * fabs(expected->head.energy));
  assert_true(fabs(work - expected->work) <= 1e-9 * fabs(expected->head.energy));
}

// Each slab's own rows lie where its fields say that they do in the whole's.
static void compare_state(member *slab, const sample *whole) {
  const ws_problem *problem = &slab->part.problem;
  save_state(slab->engine, &slab->part, whole->state.step);
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_field field = ws_field_of(problem, f);
    const char *data = slab->part.state.field[f];
    const size_t row = (size_t)field.width * field.precision;
    assert_int_equal(field.whole_height, ws_field_of(&whole->problem, f).height);
    assert_int_equal(ws_field_checksum(problem, f, data), slab->report.head.field_checksum[f]);
    if (row == 0) continue;
    assert_memory_equal(data + (size_t)field.own_first * row,
                        (char *)whole->state.field[f] + (size_t)field.whole_first * row,
                        (size_t)field.own_rows * row);
  }
}

static int difference_near_cuts(const member *slab) {
  const ws_problem *problem = &slab->part.problem;
  const ws_rect own = ws_own_grid(problem);
  int field = -1;
  for (int end = 0; end < 2; end++) {
    if (problem->axis[1].edge[end] != WS_EDGE_CUT) continue;
    const ws_rect astride = {own.width / 3, own.y + end * own.height - 2, own.width / 2, 4};
    ws_difference found;
    assert_ok(ws_reference_check(problem, slab->engine, &slab->report, 0, astride, &found, &error));
    field = WS_MAX(field, found.field);
  }
  return field;
}

// The second window is unchecked, and the third ends on a full pass after a short one.
static void compare_with_whole(slab_group *group, sample *whole) {
  ws_engine *engine = open_sample(ws_backend_named("cpu"), whole, (ws_engine_options){0});
  const int64_t windows[] = {1, 5, 2 * ws_engine_traits_of(group->member->engine)->pass_steps + 3};
  for (size_t w = 0; w < WS_COUNT(windows); w++) {
    const ws_report expected = record_window(engine, windows[w], &whole_traces);
    run_slabs(group, windows[w], w != 1);
    for (const member *each = group->member; each < group->member + group->count; each++) {
      assert_int_equal(each->status, WAVESIM_OK);
      compare_traces(each, &whole->problem, &expected);
      if (w == 2) assert_int_equal(difference_near_cuts(each), -1);
    }
    if (w != 1) compare_reports(group, &expected);
    ws_engine_commit(engine);
    commit_slabs(group);
  }
  save_state(engine, whole, 0);
  for (int i = 0; i < group->count; i++) compare_state(&group->member[i], whole);
  ws_engine_close(engine);
  release_slabs(group);
  release_sample(whole);
}

// The slabs differ in their tilings, and in every fourth case one is on the reference.
static void slabs_give_the_bits_of_the_whole(void **state) {
  const ws_backend *backend = backend_of(state);
  for (uint64_t i = 0; i < random_cases(24); i++) {
    const ws_backend *backends[MOST_SLABS] = {backend, backend, backend, backend};
    ws_engine_options options[MOST_SLABS];
    for (uint64_t s = 1; s < MOST_SLABS; s++) random_recipe(100 * i + s, &options[s]);
    recipe how = random_recipe(i, &options[0]);
    const int count = 2 + (int)(i % 3), least = WS_FRINGE_ROWS + how.order / 2;
    how.ny = count * least + how.ny * (int)(1 + i % 2);
    if (i % 4 == 3) backends[i / 4 % (uint64_t)count] = ws_backend_named("reference");
    sample whole = make_sample(&how);
    slab_group group;
    cut_sample(&whole, count, WS_MIN(how.ny / count, WS_GHOST_ROWS), &group);
    open_slabs(&group, backends, options);
    compare_with_whole(&group, &whole);
  }
}

static void open_alike(slab_group *group, const ws_backend *backend, ws_engine_options each) {
  const ws_backend *backends[MOST_SLABS] = {backend, backend, backend, backend};
  const ws_engine_options options[MOST_SLABS] = {each, each, each, each};
  open_slabs(group, backends, options);
}

// Such slabs have an interior, thin spans at the cuts, and the longest passes.
static void thick_slabs_do_too(void **state) {
  const ws_backend *backend = backend_of(state);
  for (int i = 0; i < 2; i++) {
    const recipe how = {20,       1800, 2 + 6 * i, WS_FLOAT32, i ? "rfpp" : "arfa", i * EVERYTHING,
                        .seed = 4};
    sample whole = make_sample(&how);
    slab_group group;
    cut_sample(&whole, 2, WS_GHOST_ROWS, &group);
    open_alike(&group, backend, (ws_engine_options){.threads = 1 + i});
    compare_with_whole(&group, &whole);
  }
}

static void so_do_slabs_with_the_pipeline(void **state) {
  const ws_backend *backend = backend_of(state);
  for (int i = 0; i < 2; i++) {
    const recipe how = {900, 2400, 2 + 6 * i, WS_FLOAT32, i ? "rfpp" : "aafa", .seed = 4};
    sample whole = make_sample(&how);
    slab_group group;
    cut_sample(&whole, 3, WS_GHOST_ROWS, &group);
    open_alike(&group, backend, (ws_engine_options){.shape = PIPELINE});
    for (int slab = 0; slab < group.count; slab++)
      assert_has_shape(group.member[slab].engine, PIPELINE);
    compare_with_whole(&group, &whole);
  }
}

// Three slabs, with passes of 3 steps in windows of 11. Returns the checksum of a clean window.
static uint64_t open_busy(slab_group *group, const ws_backend *backend) {
  const recipe how = {30, 190, 4, WS_FLOAT32, "rrra", EVERYTHING, .seed = 7};
  sample whole = make_sample(&how);
  cut_sample(&whole, 3, WS_GHOST_ROWS, group);
  release_sample(&whole);
  open_alike(group, backend, (ws_engine_options){.threads = 1, .max_steps = 3, .shape = 1});
  run_slabs(group, 11, true);
  return checksum_of(group);
}

// Returns the damaged slab's broken pairs. No other slab's may break.
static unsigned run_with_fault(slab_group *group, int is_faulty, ws_injection fault) {
  group->member[is_faulty].segment.faults = (ws_injections){1, {fault}};
  run_slabs(group, 11, true);
  for (int i = 0; i < group->count; i++) {
    if (i == is_faulty) continue;
    assert_int_equal(group->member[i].status, WAVESIM_OK);
    assert_int_equal(broken_pairs(&group->member[i].report), 0);
  }
  return broken_pairs(&group->member[is_faulty].report);
}

static void a_bit_flipped_in_transit_breaks_the_halos_seal(void **state) {
  const ws_backend *backend = backend_of(state);
  slab_group group;
  const uint64_t clean = open_busy(&group, backend);
  int changed = 0;
  for (int seed = 0; seed < 12; seed++) {
    const ws_injection flip = {WS_FAULT_HALO, 1 + seed, (uint64_t)seed};
    assert_int_equal(run_with_fault(&group, seed % 3, flip), 1U << WS_PAIR_HALO);
    changed += checksum_of(&group) != clean;
  }
  assert_true(changed >= 9);
  run_slabs(&group, 11, true);
  assert_int_equal(checksum_of(&group), clean);
  release_slabs(&group);
}

// A backend that flips a bit in one of its copies of several rows.
static const ws_backend *sound;
static int copies_until_flip;

static void faulty_copy(void *device, void *to, size_t to_pitch, const void *from,
                        size_t from_pitch, size_t row_bytes, size_t rows) {
  sound->copy(device, to, to_pitch, from, from_pitch, row_bytes, rows);
  if (rows < 2 || copies_until_flip == 0 || --copies_until_flip > 0) return;
  uint8_t byte, *is_faulty = (uint8_t *)to + rows / 2 * to_pitch + row_bytes / 2;
  wavesim_error ignored;
  sound->copy(device, &byte, 1, is_faulty, 1, 1, 1);
  sound->wait(device, &ignored);
  byte ^= 1;
  sound->copy(device, is_faulty, 1, &byte, 1, 1, 1);
  sound->wait(device, &ignored);
}

static void a_bit_flipped_between_device_and_host_breaks_the_states_seal(void **state) {
  sound = backend_of(state);
  ws_backend faulty = *sound;
  faulty.copy = faulty_copy;
  const recipe how = {30, 60, 4, WS_FLOAT64, "aarr", ATTENUATION, .seed = 7};
  const ws_engine_options options = {.threads = 1, .max_steps = 3};
  sample whole = make_sample(&how);
  slab_group group;
  cut_sample(&whole, 2, 20, &group);
  open_slabs(&group, (const ws_backend *[]){&faulty, sound},
             (ws_engine_options[]){options, options});
  // Seven fields go out and come in, ahead of each of two passes.
  for (int copy = 1; copy <= 7 * 2 * 2; copy++) {
    copies_until_flip = copy;
    run_slabs(&group, (int64_t)2 * ws_engine_traits_of(group.member->engine)->pass_steps, true);
    assert_int_equal(broken_pairs(&group.member[0].report), 1U << WS_PAIR_STATE);
    assert_int_equal(broken_pairs(&group.member[1].report), 0);
  }
  release_slabs(&group);
  release_sample(&whole);
}

static void a_fault_in_one_slab_marks_it_alone_and_blocks_no_other(void **state) {
  const ws_backend *backend = backend_of(state);
  slab_group group;
  const uint64_t clean = open_busy(&group, backend);
  const member *middle = &group.member[1];
  for (uint64_t seed = 0; seed < 11; seed++) {
    const ws_injection wrong = {WS_FAULT_NAN, 1 + (int64_t)seed, seed};
    assert_int_equal(run_with_fault(&group, 1, wrong), 0);
    assert_true(middle->report.head.bad_field >= 0);
  }
  assert_true(run_with_fault(&group, 1, (ws_injection){WS_FAULT_STALL, 4, 0}) &
              1U << WS_PAIR_PROGRESS);
  assert_int_equal(run_with_fault(&group, 1, (ws_injection){WS_FAULT_DEFECT, 10, 0}), 0);
  assert_true(difference_near_cuts(middle) >= 0);
  assert_int_equal(difference_near_cuts(&group.member[0]), -1);
  run_slabs(&group, 11, true);
  assert_int_equal(checksum_of(&group), clean);
  run_with_fault(&group, 1, (ws_injection){WS_FAULT_DEAD, 4, 0});
  assert_int_equal(middle->status, WS_DEVICE_FAILED);
  release_slabs(&group);
}

static void too_few_ghost_rows_are_refused(void **state) {
  const ws_backend *backend = backend_of(state);
  sample whole = make_sample(&(recipe){30, 60, 8, WS_FLOAT32, "rrrr", .seed = 7});
  whole.problem.receivers.taps.rows = 0;
  slab_group group;
  cut_sample(&whole, 2, 3, &group);
  wavesim_error error;
  assert_int_equal(ws_engine_open(backend, &group.member->part.problem, &(ws_engine_options){0},
                                  &group.member->engine, &error),
                   WAVESIM_BAD_INPUT);
  release_slabs(&group);
  release_sample(&whole);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      ON_FAST_BACKENDS(slabs_give_the_bits_of_the_whole),
      ON_FAST_BACKENDS(thick_slabs_do_too),
      ON_BACKEND(so_do_slabs_with_the_pipeline, "cuda"),
      ON_FAST_BACKENDS(a_bit_flipped_in_transit_breaks_the_halos_seal),
      ON_ALL_BACKENDS(a_bit_flipped_between_device_and_host_breaks_the_states_seal),
      ON_ALL_BACKENDS(a_fault_in_one_slab_marks_it_alone_and_blocks_no_other),
      ON_BACKEND(too_few_ghost_rows_are_refused, "cpu"),
  };
  alarm(600);  // slabs that fall out of step would wait for ever
  if (argc > 1 && !select_tests(argv[1], tests, WS_COUNT(tests))) return 1;
  return cmocka_run_group_tests(tests, NULL, NULL);
}
