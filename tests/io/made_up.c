#include "tests/io/made_up.h"

#include <sys/stat.h>

#include "io/result_format.h"

wavesim_error error;

static void fill(float *values, int count, int64_t step) {
  for (int i = 0; i < count; i++) values[i] = (float)(100 * step + i + 1);
}

ws_result_description describe_run(int64_t steps) {
  static const double x[RECEIVERS] = {1, 2, 3}, y[RECEIVERS] = {2, 2, 2};
  static float speed[NY * NX];
  fill(speed, NY * NX, 15);
  return (ws_result_description){.config = "# as run\n",
                                 .numerics_version = 1,
                                 .number_size = sizeof(float),
                                 .nx = NX,
                                 .ny = NY,
                                 .dx = 1,
                                 .dy = 2,
                                 .dt = 0.5,
                                 .steps = steps,
                                 .trace_every = TRACE_EVERY,
                                 .snapshot_every = SNAPSHOT_EVERY,
                                 .snapshot_region = {1, 0, SNAPSHOT_SIDE, SNAPSHOT_SIDE, 2},
                                 .sources = {1, x, y},
                                 .receivers = {RECEIVERS, x, y},
                                 .medium = {.region = {0, 0, NX, NY, 1}, .speed = speed}};
}

void append_steps(ws_result *result, int64_t first, int64_t last) {
  float field[NY * NX];
  const ws_result_band all = {0, SNAPSHOT_SIDE, field, NX, 0};
  for (int64_t step = first; step <= last; step++) {
    fill(field, NY * NX, step);
    if (step % TRACE_EVERY == 0) {
      assert_ok(ws_result_append_component(result, 0, step / TRACE_EVERY, 1, field, &error));
    }
    if (step % SNAPSHOT_EVERY == 0) {
      assert_ok(ws_result_append_snapshot_band(result, step, &all, &error));
    }
  }
}

ws_result *start_result(const char *path, int64_t steps, int64_t done) {
  const ws_result_description description = describe_run(steps);
  ws_result *result = NULL;
  assert_ok(ws_result_create(path, &description, &result, &error));
  append_steps(result, 0, done);
  assert_ok(ws_result_commit(result, done, &error));
  return result;
}

void finish_result(ws_result *result, int64_t step) {
  float field[NY * NX];
  fill(field, NY * NX, step);
  append_steps(result, ws_result_progress_of(result).step + 1, step);
  const ws_result_band all = {0, NY, field, NX, 0};
  assert_ok(ws_result_write_plane_band(result, WS_RESULT_FINAL, 0, &all, &error));
  assert_ok(ws_result_commit(result, step, &error));
  ws_result_close(result);
}

wavesim_status verify_result(const char *path, ws_result_progress *progress) {
  ws_reader *reader = NULL;
  ws_result_contents contents;
  wavesim_status status = ws_reader_open(path, &reader, &error);
  if (status == WAVESIM_OK) status = ws_result_read(reader, &contents, &error);
  if (status == WAVESIM_OK) status = ws_result_verify(reader, &contents, &error);
  ws_reader_close(reader);
  return status == WAVESIM_OK && progress ? ws_result_peek(path, progress, &error) : status;
}

ws_checkpoint make_checkpoint(int64_t step) {
  static float p[NY * NX], v[NY * NX];
  static double wavelet[] = {0.25, -1e300, 3};
  static ws_named_array inputs[] = {
      {"sources[0]", {WS_ARRAY_FLOAT64, 1, 3, 44100, .data = wavelet}}};
  static ws_named_array fields[] = {{"v", {WS_ARRAY_FLOAT32, NY, NX, .data = v}},
                                    {"p", {WS_ARRAY_FLOAT32, NY, NX, .data = p}}};
  fill(p, NY * NX, step);
  fill(v, NY * NX, -step);
  return (ws_checkpoint){
      .progress = {{"0123456789abcdef0123456789abcdef"}, {4, 2}, step, UINT64_MAX, 2},
      .numerics_version = 1,
      .problem_hash = 3,
      .state_checksum = 4,
      .config = "# caf\xc3\xa9\n",
      .notes = "{\"version\":1}",
      .input_count = WS_COUNT(inputs),
      .field_count = WS_COUNT(fields),
      .inputs = inputs,
      .fields = fields};
}

enum { ARRAYS = 3 };

static ws_named_array *array_at(const ws_checkpoint *checkpoint, int index) {
  return index == 0 ? checkpoint->inputs : &checkpoint->fields[index - 1];
}

static void list_bands(const ws_checkpoint *checkpoint, ws_checkpoint_band bands[ARRAYS]) {
  for (int i = 0; i < ARRAYS; i++) {
    const ws_named_array *named = array_at(checkpoint, i);
    bands[i] = (ws_checkpoint_band){i == 0, named->name, 0, named->array.rows, named->array.data};
  }
}

wavesim_status stage_checkpoint(const char *folder, const ws_checkpoint *checkpoint,
                                ws_path *staged, wavesim_error *failure) {
  ws_checkpoint_band bands[ARRAYS];
  list_bands(checkpoint, bands);
  WS_TRY(ws_checkpoint_lay_out(folder, checkpoint, staged, failure));
  return ws_checkpoint_fill(staged->text, &checkpoint->progress, bands, ARRAYS, failure);
}

wavesim_status load_checkpoint(const char *path, ws_checkpoint *checkpoint) {
  WS_TRY(ws_checkpoint_read(path, checkpoint, &error));
  assert_int_equal(checkpoint->input_count + checkpoint->field_count, ARRAYS);
  for (int i = 0; i < ARRAYS; i++) {
    ws_array *array = &array_at(checkpoint, i)->array;
    array->data = malloc(ws_array_bytes(array));
  }
  ws_checkpoint_band bands[ARRAYS];
  list_bands(checkpoint, bands);
  const wavesim_status status = ws_checkpoint_read_bands(path, bands, ARRAYS, &error);
  if (status != WAVESIM_OK) ws_checkpoint_release(checkpoint);
  return status;
}

void save_checkpoint(const char *folder, int64_t step) {
  const ws_checkpoint checkpoint = make_checkpoint(step);
  ws_path staged;
  assert_ok(stage_checkpoint(folder, &checkpoint, &staged, &error));
  assert_ok(ws_checkpoint_publish(folder, staged.text, step, &error));
}

static void assert_same_arrays(const ws_named_array *a, const ws_named_array *b, int count) {
  for (int i = 0; i < count; i++) {
    assert_string_equal(a[i].name, b[i].name);
    assert_int_equal(a[i].array.type, b[i].array.type);
    assert_int_equal(a[i].array.rows, b[i].array.rows);
    assert_int_equal(a[i].array.columns, b[i].array.columns);
    assert_true(a[i].array.rate == b[i].array.rate);
    assert_memory_equal(a[i].array.data, b[i].array.data, ws_array_bytes(&a[i].array));
  }
}

void assert_same_checkpoint(const ws_checkpoint *a, const ws_checkpoint *b) {
  assert_string_equal(a->progress.run_id.text, b->progress.run_id.text);
  assert_memory_equal(&a->progress.batch, &b->progress.batch, sizeof(ws_batch));
  assert_int_equal(a->progress.step, b->progress.step);
  assert_int_equal(a->progress.traces_hash, b->progress.traces_hash);
  assert_int_equal(a->progress.snapshots_hash, b->progress.snapshots_hash);
  assert_int_equal(a->numerics_version, b->numerics_version);
  assert_int_equal(a->problem_hash, b->problem_hash);
  assert_int_equal(a->state_checksum, b->state_checksum);
  assert_string_equal(a->config, b->config);
  assert_string_equal(a->notes, b->notes);
  assert_int_equal(a->input_count, b->input_count);
  assert_int_equal(a->field_count, b->field_count);
  assert_same_arrays(a->inputs, b->inputs, a->input_count);
  assert_same_arrays(a->fields, b->fields, a->field_count);
}

uint8_t *read_bytes(const char *path, size_t *size) {
  struct stat entry;
  assert_int_equal(stat(path, &entry), 0);
  *size = (size_t)entry.st_size;
  uint8_t *bytes = malloc(*size);
  FILE *file = fopen(path, "rb");
  assert_int_equal(fread(bytes, 1, *size, file), *size);
  fclose(file);
  return bytes;
}
