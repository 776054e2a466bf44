// Surveys: batches of shots that share one file, and results written in bands.
#include <signal.h>
#include <sys/wait.h>

#include "io/compare.h"
#include "io/result_format.h"
#include "io/survey.h"
#include "tests/io/made_up.h"

enum { SHOTS = 6, STEPS = 40, FREQUENCIES = 2, PLANE = NX * NY };

static ws_result_description describe_batch(ws_batch batch) {
  static const double at[SHOTS * RECEIVERS] = {0}, frequencies[FREQUENCIES] = {1, 2};
  ws_result_description description = describe_run(STEPS);
  description.shots = SHOTS;
  description.batch = batch;
  description.sources = (ws_result_points){0};
  description.receivers = (ws_result_points){RECEIVERS, at, at};
  description.frequency_count = FREQUENCIES;
  description.frequencies = frequencies;
  return description;
}

static void create_survey(const char *path) {
  const ws_result_description description = describe_batch((ws_batch){0});
  ws_file file;
  assert_ok(ws_survey_file_stage(path, &description, &file, &error));
  assert_ok(ws_file_deliver(&file, &error));
}

static float value_at(int shot, int64_t step, int index) {
  return (float)(100 * step + (10000 * shot + index + 1));
}

// [shot][count] of one step.
static void fill_shots(ws_batch batch, int64_t step, int count, float *values) {
  for (int i = 0; i < batch.count * count; i++) {
    values[i] = value_at(batch.first + i / count, step, i % count);
  }
}

// Rows from `y` of planes that are [shot][NY][NX].
static ws_result_band band_of(const void *planes, size_t size, int y, int height) {
  return (ws_result_band){y, WS_MIN(height, NY - y), (const char *)planes + size * y * NX, NX,
                          PLANE};
}

// The height of the bands differs from batch to batch, which must not affect the file.
static int band_height(ws_batch batch) {
  return batch.count;
}

static void advance(ws_result *result, int64_t last) {
  const ws_result_progress from = ws_result_progress_of(result);
  const ws_batch batch = from.batch;
  float values[SHOTS * PLANE], traces[(STEPS + 1) * SHOTS * RECEIVERS], *next = traces;
  int64_t samples = 0;
  for (int64_t step = from.step + 1; step <= last; step++) {
    if (step % TRACE_EVERY == 0) {
      fill_shots(batch, step, RECEIVERS, next);
      next += (ptrdiff_t)batch.count * RECEIVERS;
      samples++;
    }
    fill_shots(batch, step, PLANE, values);
    for (int y = 0; y < SNAPSHOT_SIDE && step % SNAPSHOT_EVERY == 0; y += band_height(batch)) {
      const int height = WS_MIN(band_height(batch), SNAPSHOT_SIDE - y);
      const ws_result_band band = band_of(values, sizeof *values, y, height);
      assert_ok(ws_result_append_snapshot_band(result, step, &band, &error));
    }
  }
  const int64_t first_sample = ws_divide_up(from.step + 1, TRACE_EVERY);
  assert_ok(ws_result_append_component(result, 0, first_sample, samples, traces, &error));
  assert_ok(ws_result_commit(result, last, &error));
}

// From the bottom up.
static void write_plane(ws_result *result, ws_result_plane plane, int frequency) {
  const ws_batch batch = ws_result_progress_of(result).batch;
  float field[SHOTS * PLANE];
  double map[SHOTS * PLANE];
  fill_shots(batch, STEPS + plane + 2 * frequency, PLANE, field);
  for (int i = 0; i < batch.count * PLANE; i++) map[i] = field[i];
  const int height = band_height(batch);
  for (int y = (NY - 1) / height * height; y >= 0; y -= height) {
    const ws_result_band band = plane == WS_RESULT_FINAL ? band_of(field, sizeof *field, y, height)
                                                         : band_of(map, sizeof *map, y, height);
    assert_ok(ws_result_write_plane_band(result, plane, frequency, &band, &error));
  }
}

static void finish(ws_result *result) {
  const ws_batch batch = ws_result_progress_of(result).batch;
  advance(result, STEPS);
  write_plane(result, WS_RESULT_FINAL, 0);
  for (int frequency = 0; frequency < FREQUENCIES; frequency++) {
    write_plane(result, WS_RESULT_AMPLITUDE, frequency);
    write_plane(result, WS_RESULT_PHASE, frequency);
  }
  uint64_t checksums[SHOTS];
  for (int shot = 0; shot < batch.count; shot++) checksums[shot] = 700 + batch.first + shot;
  assert_ok(ws_result_write_checksums(result, checksums, &error));
  assert_ok(ws_result_commit(result, STEPS, &error));
  ws_result_close(result);
}

static ws_result *begin(const char *path, int first, int count) {
  const ws_result_description description = describe_batch((ws_batch){first, count});
  ws_result *result = NULL;
  assert_ok(ws_result_create(path, &description, &result, &error));
  return result;
}

static wavesim_status reopen(const char *path, const ws_result_progress *progress,
                             ws_result **result) {
  const ws_result_description description = describe_batch(progress->batch);
  return ws_result_reopen(path, &description, progress, result, &error);
}

// One letter for each shot: finished, damaged, under way or not begun.
static void assert_stages(const char *path, const char *expected) {
  ws_survey_progress survey;
  assert_ok(ws_survey_file_read(path, true, &survey, &error));
  char stages[SHOTS + 1] = "";
  for (int i = 0; i < survey.shots; i++) {
    const ws_shot_progress *shot = &survey.shot[i];
    stages[i] = (char)(shot->finished ? 'F' : shot->damaged ? 'D' : shot->step >= 0 ? 'u' : '-');
    if (shot->finished) assert_int_equal(shot->checksum, 700 + i);
  }
  free(survey.shot);
  assert_string_equal(stages, expected);
}

static ws_result_contents read_shot(const char *path, int shot) {
  ws_reader *reader = NULL;
  ws_result_contents whole, contents;
  assert_ok(ws_reader_open(path, &reader, &error));
  assert_ok(ws_result_read(reader, &whole, &error));
  assert_ok(ws_shot_read(reader, &whole, shot, &contents, &error));
  ws_reader_close(reader);
  return contents;
}

static void assert_equals_one_batch(const char *path) {
  static ws_comparison found;
  create_survey("clean.h5");
  finish(begin("clean.h5", 0, SHOTS));
  assert_ok(ws_compare(path, "clean.h5", -1, &found, &error));
  assert_string_equal(found.damage[0].message, "");
  assert_int_equal(found.mismatch_count, 0);
  assert_int_equal(found.part_count, 5);
  for (int i = 0; i < found.part_count; i++) assert_int_equal(found.parts[i].differing, 0);
  assert_stages(path, "FFFFFF");
}

static void flip_bit(const char *path, int64_t offset) {
  size_t size = 0;
  uint8_t *bytes = read_bytes(path, &size);
  bytes[offset] ^= 1;
  write_bytes(path, bytes, size);
  free(bytes);
}

static void each_value_lands_in_its_shot_and_row(void **state) {
  (void)state;
  create_survey("a.h5");
  finish(begin("a.h5", 3, 2));
  const ws_result_contents shot = read_shot("a.h5", 4);
  const ws_dataset *output = shot.datasets.output;
  ws_reader *reader = NULL;
  float row[NX];
  double map[NX];
  assert_ok(ws_reader_open("a.h5", &reader, &error));
  assert_ok(ws_reader_rows(reader, &output[WS_TRACES], 7, 1, row, &error));
  assert_true(row[2] == value_at(4, INT64_C(7) * TRACE_EVERY, 2));
  // The last row of snapshot 2.
  assert_ok(ws_reader_rows(reader, &output[WS_SNAPSHOTS], 2 * 3 + 2, 1, row, &error));
  assert_true(row[1] == value_at(4, INT64_C(2) * SNAPSHOT_EVERY, 2 * NX + 1));
  assert_ok(ws_reader_rows(reader, &output[WS_SERIES + WS_RESULT_PHASE], NY + 3, 1, map, &error));
  assert_true(map[5] == value_at(4, STEPS + WS_RESULT_PHASE + 2, 3 * NX + 5));
  ws_reader_close(reader);
  assert_stages("a.h5", "---FF-");
}

static void batches_come_in_any_order_and_size(void **state) {
  (void)state;
  create_survey("b.h5");
  ws_result *last = begin("b.h5", 5, 1), *middle = begin("b.h5", 2, 3);
  advance(middle, 13);
  finish(last);
  assert_stages("b.h5", "--uuuF");
  assert_ok(verify_result("b.h5", NULL));
  ws_result_close(middle);
  ws_result *first = begin("b.h5", 0, 4);  // over part of what was left
  assert_stages("b.h5", "----uF");
  finish(first);
  finish(begin("b.h5", 4, 1));
  assert_equals_one_batch("b.h5");
}

static void a_batch_goes_back_alone(void **state) {
  (void)state;
  create_survey("c.h5");
  finish(begin("c.h5", 0, 2));
  finish(begin("c.h5", 5, 1));
  ws_result *result = begin("c.h5", 2, 3);
  advance(result, 7);
  const ws_result_progress early = ws_result_progress_of(result);
  advance(result, 18);
  const ws_result_progress later = ws_result_progress_of(result);
  advance(result, 31);
  assert_ok(ws_result_rewind(result, &later, &error));
  assert_ok(verify_result("c.h5", NULL));
  finish(result);
  assert_ok(reopen("c.h5", &early, &result));
  ws_result_progress seen;
  assert_ok(ws_result_peek_batch("c.h5", early.batch, &seen, &error));
  assert_int_equal(seen.step, 7);
  assert_int_equal(seen.snapshots_hash, early.snapshots_hash);
  assert_stages("c.h5", "FFuuuF");
  finish(result);
  assert_equals_one_batch("c.h5");
}

static void what_does_not_fit_changes_nothing(void **state) {
  (void)state;
  create_survey("d.h5");
  ws_result *result = begin("d.h5", 0, SHOTS);
  advance(result, 9);
  const ws_result_progress good = ws_result_progress_of(result);
  finish(result);
  ws_result_progress altered = good, stranger = good;
  altered.traces_hash++;
  stranger.run_id.text[0] ^= 1;
  ws_result_description longer = describe_batch(good.batch), wider = longer;
  const ws_result_description past = describe_batch((ws_batch){5, 2});
  longer.steps++;
  wider.nx++;
  assert_fails(reopen("d.h5", &altered, &result), WAVESIM_BAD_INPUT, "/traces does not match");
  assert_fails(reopen("d.h5", &stranger, &result), WAVESIM_BAD_INPUT, "another run");
  assert_fails(ws_result_reopen("d.h5", &past, &good, &result, &error), WAVESIM_BAD_INPUT,
               "other shots");
  assert_fails(ws_result_create("d.h5", &past, &result, &error), WAVESIM_BAD_INPUT, "shots 0 to 5");
  assert_fails(ws_result_create("d.h5", &longer, &result, &error), WAVESIM_BAD_INPUT, "its length");
  assert_fails(ws_result_create("d.h5", &wider, &result, &error), WAVESIM_BAD_INPUT,
               "different shapes");
  assert_fails(ws_result_peek("d.h5", &altered, &error), WAVESIM_BAD_INPUT, "holds a survey");
  assert_equals_one_batch("d.h5");
}

static void half_a_plane_cannot_be_committed(void **state) {
  (void)state;
  create_survey("e.h5");
  ws_result *result = begin("e.h5", 1, 2);
  advance(result, 3);
  const float zeros[2 * PLANE] = {0};
  const ws_result_band lower = band_of(zeros, sizeof *zeros, 2, NY);
  assert_fails(ws_result_append_snapshot_band(result, 5, &lower, &error), WAVESIM_FAULT,
               "/snapshots");
  assert_ok(ws_result_write_plane_band(result, WS_RESULT_FINAL, 0, &lower, &error));
  assert_fails(ws_result_commit(result, 3, &error), WAVESIM_FAULT, "/final");
  ws_result_close(result);
}

static void damage_costs_only_its_shot(void **state) {
  (void)state;
  create_survey("f.h5");
  finish(begin("f.h5", 0, 4));
  ws_result *result = begin("f.h5", 4, 2);
  advance(result, 11);
  const ws_result_progress saved = ws_result_progress_of(result);
  advance(result, 20);
  ws_result_close(result);
  flip_bit("f.h5", read_shot("f.h5", 2).datasets.output[WS_TRACES].offset);
  assert_fails(verify_result("f.h5", NULL), WAVESIM_DIFFERENT, "checksum in shot 2");
  flip_bit("f.h5", read_shot("f.h5", 5).datasets.steps_done.offset);  // as a power cut may leave it
  assert_stages("f.h5", "FFDFuD");
  finish(begin("f.h5", 2, 1));
  assert_ok(reopen("f.h5", &saved, &result));
  finish(result);
  assert_equals_one_batch("f.h5");
}

// Over and over, so that a kill finds it emptying, appending or finishing.
static pid_t start_writer(const char *path, ws_batch batch) {
  ws_result *result = begin(path, batch.first, batch.count);
  const ws_result_progress empty = ws_result_progress_of(result);
  const pid_t writer = fork();
  assert_true(writer >= 0);
  if (writer > 0) {
    ws_result_close(result);
    return writer;
  }
  for (int round = 0; round < 500; round++) {
    for (int64_t step = 0; step <= STEPS; step += 4) advance(result, step);
    assert_ok(ws_result_rewind(result, &empty, &error));
    finish(result);
    result = begin(path, batch.first, batch.count);
  }
  _exit(0);
}

static void writers_side_by_side_may_be_killed_at_any_moment(void **state) {
  (void)state;
  static const ws_batch batches[] = {{0, 1}, {1, 3}, {4, 2}};
  uint64_t seed = 1;
  create_survey("g.h5");
  for (int round = 0; round < 10; round++) {
    pid_t writers[WS_COUNT(batches)];
    for (size_t i = 0; i < WS_COUNT(batches); i++) writers[i] = start_writer("g.h5", batches[i]);
    for (size_t i = 0; i < WS_COUNT(batches); i++) {
      usleep((useconds_t)random_below(&seed, 4000));
      kill(writers[i], SIGKILL);
      int how = 0;
      waitpid(writers[i], &how, 0);
      assert_true(WIFSIGNALED(how) ? WTERMSIG(how) == SIGKILL : WEXITSTATUS(how) == 0);
    }
    assert_ok(verify_result("g.h5", NULL));
  }
  finish(begin("g.h5", 0, 2));
  finish(begin("g.h5", 2, 4));
  assert_equals_one_batch("g.h5");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_value_lands_in_its_shot_and_row),
      cmocka_unit_test(batches_come_in_any_order_and_size),
      cmocka_unit_test(a_batch_goes_back_alone),
      cmocka_unit_test(what_does_not_fit_changes_nothing),
      cmocka_unit_test(half_a_plane_cannot_be_committed),
      cmocka_unit_test(damage_costs_only_its_shot),
      cmocka_unit_test(writers_side_by_side_may_be_killed_at_any_moment),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
