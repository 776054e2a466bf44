// Shots that share one problem, over one medium or several, give the same results as each alone.
#include <math.h>
#include <stdlib.h>

#include "tests/kernels/sample.h"

enum { SHOTS = 4, FIRST_SHOT = 5 };

static void *extend(void *array, int64_t count, const void *more, int64_t added, size_t size) {
  char *longer = realloc(array, (size_t)(count + added + 1) * size);
  if (!longer) abort();
  memcpy(longer + (size_t)count * size, more, (size_t)added * size);
  return longer;
}

static void append_nodes(ws_nodes *nodes, const ws_nodes *more, int shot) {
  nodes->at = extend(nodes->at, nodes->count, more->at, more->count, sizeof(ws_node));
  for (int64_t n = 0; n < more->count; n++) nodes->at[nodes->count++].shot = shot;
}

static void append_taps(ws_taps *taps, const ws_taps *more, int64_t first_column) {
  const int64_t count = taps->first[taps->rows], added = more->first[more->rows];
  taps->taps = extend(taps->taps, count, more->taps, added, sizeof(ws_tap));
  for (int64_t t = 0; t < added; t++) taps->taps[count + t].index += first_column;
  taps->first = extend(taps->first, taps->rows + 1, more->first + 1, more->rows, sizeof(int64_t));
  for (int64_t r = 0; r < more->rows; r++) taps->first[++taps->rows] += count;
}

static void append_shot(sample *batch, const sample *added) {
  ws_problem *to = &batch->problem;
  const ws_problem *from = &added->problem;
  const int shot = ws_shots(to);
  to->shots = shot + 1;
  append_taps(&to->sources.taps, &from->sources.taps, to->sources.count);
  append_nodes(&to->sources.nodes, &from->sources.nodes, shot);
  to->sources.wavelets = extend(to->sources.wavelets, to->sources.count, from->sources.wavelets,
                                from->sources.count, sizeof(ws_wavelet));
  to->sources.count += from->sources.count;
  append_taps(&to->receivers.taps, &from->receivers.taps, to->receivers.nodes.count);
  append_nodes(&to->receivers.nodes, &from->receivers.nodes, shot);
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_field field = ws_field_of(from, f);
    if (field.width == 0) continue;
    batch->state.field[f] =
        extend(batch->state.field[f], shot, added->state.field[f], 1, ws_field_bytes(&field));
  }
}

static void append_medium(ws_problem *to, const ws_problem *from) {
  const int media = ws_media(to);
  to->media = media + 1;
  for (int i = 0; i < WS_MAX_PLANES; i++) {
    void **plane = &to->medium.plane[i];
    if (*plane) *plane = extend(*plane, media, from->medium.plane[i], 1, ws_plane_bytes(from));
  }
  for (int a = 0; a < 2; a++) {
    ws_axis *axis = &to->axis[a];
    const size_t bytes = (size_t)axis->size * sizeof(ws_damping);
    if (axis->damping)
      axis->damping = extend(axis->damping, media, from->axis[a].damping, 1, bytes);
  }
  const size_t bytes = (size_t)to->walls.nodes.count * sizeof(double);
  if (bytes > 0) to->walls.loss = extend(to->walls.loss, media, from->walls.loss, 1, bytes);
}

// One of the shots of a batch that has `media`.
static sample make_member(recipe how, int media, int shot) {
  how.medium = shot / (SHOTS / media);
  return make_shot(&how, FIRST_SHOT + shot);
}

static sample make_batch(const recipe *how, int media) {
  sample batch = make_member(*how, media, 0);
  for (int s = 1; s < SHOTS; s++) {
    sample shot = make_member(*how, media, s);
    append_shot(&batch, &shot);
    if (s % (SHOTS / media) == 0) append_medium(&batch.problem, &shot.problem);
    release_sample(&shot);
  }
  const ws_field v = ws_field_of(&batch.problem, WS_V);
  memset(batch.state.field[WS_V], 0, ws_field_bytes(&v));
  assert_ok(ws_reference_rest(&batch.problem, &batch.state, &error));
  return batch;
}

static trace_buffer batch_traces, shot_traces;

static ws_report run_two_windows(ws_engine *engine, trace_buffer *traces) {
  ws_report report = run_window(engine, 5, NULL);
  assert_int_equal(broken_pairs(&report), 0);
  ws_engine_commit(engine);
  report = record_window(engine, 13, traces);
  assert_int_equal(broken_pairs(&report), 0);
  ws_engine_commit(engine);
  return report;
}

// Runs one shot alone, compares it with its part of the batch, and adds its figures to `total`.
static void compare_with_shot(const recipe *how, int shot, const sample *batch, ws_report *total) {
  sample single = make_member(*how, ws_media(&batch->problem), shot);
  ws_engine *engine = open_sample(ws_backend_named("cpu"), &single, (ws_engine_options){0});
  const ws_report alone = run_two_windows(engine, &shot_traces);
  const size_t row = (size_t)single.problem.receivers.taps.rows * how->precision;
  for (size_t k = 0; k < (size_t)alone.samples; k++) {
    assert_memory_equal(batch_traces.bytes + (k * SHOTS + (size_t)shot) * row,
                        shot_traces.bytes + k * row, row);
  }
  save_state(engine, &single, alone.end_step);
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_field field = ws_field_of(&single.problem, f);
    const size_t bytes = ws_field_bytes(&field);
    if (bytes == 0) continue;
    assert_memory_equal((char *)batch->state.field[f] + (size_t)shot * bytes, single.state.field[f],
                        bytes);
  }
  char *samples = zeros(SHOTS + 1, row + 1);
  ws_state_sample(&batch->problem, &batch->state, samples);
  ws_state_sample(&single.problem, &single.state, samples + SHOTS * row);
  assert_memory_equal(samples + (size_t)shot * row, samples + SHOTS * row, row);
  free(samples);

  total->head.checksum += alone.head.checksum;
  total->head.energy += alone.head.energy;
  total->work += alone.work;
  if (alone.head.peak > total->head.peak) {
    total->head.peak = alone.head.peak;
    total->head.peak_node = (ws_node){alone.head.peak_node.x, alone.head.peak_node.y, shot};
  }
  ws_engine_close(engine);
  release_sample(&single);
}

static void compare_with_shots(const ws_backend *backend, recipe how, int media,
                               ws_engine_options options) {
  sample batch = make_batch(&how, media);
  ws_engine *engine = open_sample(backend, &batch, options);
  assert_has_shape(engine, options.shape);
  const ws_report found = run_two_windows(engine, &batch_traces);
  save_state(engine, &batch, found.end_step);
  ws_report total = {0};
  for (int shot = 0; shot < SHOTS; shot++) compare_with_shot(&how, shot, &batch, &total);
  uint64_t on_host = 0;
  for (int f = 0; f < WS_FIELDS; f++) {
    on_host += ws_field_checksum(&batch.problem, f, batch.state.field[f]);
  }
  assert_int_equal(found.head.checksum, total.head.checksum);
  assert_int_equal(on_host, total.head.checksum);
  assert_memory_equal(&found.head.peak_node, &total.head.peak_node, sizeof(ws_node));
  assert_true(fabs(found.head.energy - total.head.energy) <= 1e-5 * fabs(total.head.energy));
  assert_true(fabs(found.work - total.work) <= 1e-9 * fabs(total.head.energy));
  ws_engine_close(engine);
  release_sample(&batch);
}

static void each_shot_is_its_shot_alone(void **state) {
  const ws_backend *backend = backend_of(state);
  for (uint64_t i = 0; i < random_cases(strcmp(*state, "reference") ? 20 : 4); i++) {
    ws_engine_options options;
    recipe how = random_recipe(i, &options);
    how.nx += 16, how.ny += 16;
    compare_with_shots(backend, i % 2 ? transposed_recipe(how) : how, 1 << i % 3, options);
  }
}

static void so_it_is_in_the_pipeline(void **state) {
  for (int order = 2; order <= 8; order += 6) {
    const char *sides = order == 2 ? "aapp" : "aafa";
    const recipe how = {1500, 600, order, WS_FLOAT32, sides, .seed = 3};
    compare_with_shots(backend_of(state), how, 1, (ws_engine_options){.shape = PIPELINE});
  }
}

// The small shots are stepped side by side, and the large ones in turn.
static void so_it_is_in_resident_tiles(void **state) {
  for (int i = 0; i < 4; i++) {
    const int side = i < 2 ? 60 : 700;
    const char *sides = i % 2 ? "aafa" : "ppar";
    const recipe how = {side + 9, side, i % 2 ? 8 : 2, WS_FLOAT32, sides, WALLS, .seed = 3};
    compare_with_shots(backend_of(state), how, 1 << i % 3, (ws_engine_options){.shape = RESIDENT});
  }
}

static void a_fault_is_found_on_its_own_shot(void **state) {
  const ws_backend *backend = backend_of(state);
  const recipe how = {30, 24, 4, WS_FLOAT32, "afpp", EVERYTHING, .seed = 2};
  sample batch = make_batch(&how, 2);
  ws_engine *engine = open_sample(backend, &batch, (ws_engine_options){.max_steps = 3});
  unsigned damaged_shots = 0;
  for (uint64_t seed = 0; seed < 16; seed++) {
    const ws_report report = run_window(engine, 12, &(ws_injection){WS_FAULT_NAN, 12, seed});
    const ws_node bad = report.head.bad_node;
    assert_int_equal(broken_pairs(&report), 0);
    damaged_shots |= 1U << bad.shot;
    for (int shot = 0; shot < SHOTS; shot++) {
      ws_difference found;
      assert_ok(ws_reference_check(&batch.problem, engine, &report, shot,
                                   ws_own_grid(&batch.problem), &found, &error));
      assert_int_equal(found.field, shot == bad.shot ? WS_P : -1);
      if (found.field >= 0) assert_memory_equal(&found.node, &bad, sizeof bad);
    }
  }
  assert_int_equal(damaged_shots, (1 << SHOTS) - 1);
  ws_engine_close(engine);
  release_sample(&batch);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      ON_ALL_BACKENDS(each_shot_is_its_shot_alone),
      ON_BACKEND(so_it_is_in_the_pipeline, "cuda"),
      ON_BACKEND(so_it_is_in_resident_tiles, "cuda"),
      ON_ALL_BACKENDS(a_fault_is_found_on_its_own_shot),
  };
  if (argc > 1 && !select_tests(argv[1], tests, WS_COUNT(tests))) return 1;
  return cmocka_run_group_tests(tests, NULL, NULL);
}
