#include "io/raw_traces.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/result_parts.h"

// ---- The samples of an earlier run

// The earlier result may itself have continued another.
static wavesim_status read_earlier(const ws_earlier_traces *earlier, int64_t first, int64_t count,
                                   char *rows, wavesim_error *error) {
  const ws_result_datasets *datasets = &earlier->contents.datasets;
  const int64_t own_first = ws_series_first(&earlier->contents.header, WS_TRACES);
  const int64_t before = WS_MAX(0, WS_MIN(count, own_first - first));
  if (before > 0) {
    WS_TRY(ws_reader_rows(earlier->reader, &datasets->earlier_traces, first, before, rows, error));
  }
  if (before == count) return WAVESIM_OK;
  return ws_reader_rows(earlier->reader, &datasets->raw_traces, first + before - own_first,
                        count - before, rows + before * ws_dataset_row_bytes(&datasets->raw_traces),
                        error);
}

wavesim_status ws_earlier_traces_copy(const ws_earlier_traces *earlier, const ws_file *file,
                                      const ws_dataset *dataset, uint64_t *hash,
                                      wavesim_error *error) {
  const int64_t block = ws_dataset_block_rows(dataset), bytes = ws_dataset_row_bytes(dataset);
  char *rows = ws_dataset_allocate_block(dataset);
  wavesim_status status = rows ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  *hash = 0;
  for (int64_t row = 0; row < dataset->shape[0] && status == WAVESIM_OK; row += block) {
    const int64_t count = WS_MIN(block, dataset->shape[0] - row);
    status = read_earlier(earlier, row, count, rows, error);
    if (status != WAVESIM_OK) break;
    *hash += ws_dataset_hash(dataset, row, count, rows);
    if (file)
      status = ws_file_write(file, dataset->offset + row * bytes, rows, count * bytes, error);
  }
  free(rows);
  return status;
}

wavesim_status ws_verify_earlier_traces(const ws_reader *reader, const ws_result_contents *contents,
                                        wavesim_error *error) {
  const ws_dataset *earlier = &contents->datasets.earlier_traces;
  return earlier->rank > 0 ? ws_reader_load(reader, earlier, NULL, error) : WAVESIM_OK;
}

static wavesim_status open_earlier(ws_earlier_traces *earlier, const ws_result_progress *progress,
                                   wavesim_error *error) {
  const char *path = earlier->path.text;
  const ws_result_contents *contents = &earlier->contents;
  WS_TRY(ws_result_open_reader(path, (ws_batch){0}, &earlier->reader, &earlier->contents, error));
  if (!ws_has_raw_traces(contents) || strcmp(contents->header.run_id, progress->run_id.text) != 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s does not hold the checkpoint's raw traces", path);
  }
  WS_TRY(ws_verify_earlier_traces(earlier->reader, contents, error));
  return ws_reader_verify_rows(earlier->reader, &contents->datasets.raw_traces,
                               ws_series_rows(contents, WS_TRACES, progress->step),
                               progress->traces_hash, error);
}

wavesim_status ws_earlier_traces_open(const char *path, const ws_result_progress *progress,
                                      ws_earlier_traces **earlier, wavesim_error *error) {
  *earlier = calloc(1, sizeof **earlier);
  if (!*earlier) return WS_OUT_OF_MEMORY(error);
  WS_TRY(ws_path_print(&(*earlier)->path, error, "%s", path));
  return ws_damage_is_bad_input(open_earlier(*earlier, progress, error));
}

void ws_earlier_traces_close(ws_earlier_traces *earlier) {
  if (earlier) ws_reader_close(earlier->reader);
  free(earlier);
}

// ---- What /traces holds

bool ws_result_has_raw_traces(const ws_result *result) {
  return ws_has_raw_traces(&result->shot->contents);
}

int64_t ws_result_first_sample(const ws_result *result) {
  return ws_series_first(&result->shot->contents.header, WS_TRACES);
}

wavesim_status ws_correction_write(const ws_file *file, ws_result_contents *contents,
                                   ws_correction correction, wavesim_error *error) {
  const ws_result_datasets *datasets = &contents->datasets;
  if (correction.samples > 0) {
    WS_TRY(ws_file_write(file, datasets->corrected_checksum.offset, &correction.hash,
                         sizeof correction.hash, error));
  }
  WS_TRY(ws_file_write(file, datasets->samples_corrected.offset, &correction.samples,
                       sizeof correction.samples, error));
  contents->correction = correction;
  return WAVESIM_OK;
}

wavesim_status ws_restore_raw_traces(const ws_file *file, ws_result_contents *contents,
                                     wavesim_error *error) {
  const ws_dataset *raw = &contents->datasets.raw_traces;
  const int64_t to = contents->datasets.output[WS_TRACES].offset;
  const int64_t block = ws_dataset_block_rows(raw) * ws_dataset_row_bytes(raw);
  const int64_t end = contents->commit.rows[WS_TRACES] * ws_dataset_row_bytes(raw);
  void *rows = ws_dataset_allocate_block(raw);
  wavesim_status status = rows ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (int64_t at = 0; at < end && status == WAVESIM_OK; at += block) {
    const int64_t bytes = WS_MIN(block, end - at);
    status = ws_file_read(file, raw->offset + at, rows, bytes, error);
    if (status == WAVESIM_OK) status = ws_file_write(file, to + at, rows, bytes, error);
  }
  free(rows);
  return status == WAVESIM_OK ? ws_correction_write(file, contents, (ws_correction){0}, error)
                              : status;
}

// ---- Correcting

// Moves a block, whose samples count from the dataset's first row, in one piece if it can.
static wavesim_status transfer(const ws_file *file, const ws_dataset *dataset,
                               ws_result_block block, char *numbers, bool writes,
                               wavesim_error *error) {
  const int64_t pitch = ws_dataset_row_bytes(dataset), width = block.receivers * dataset->size;
  const int64_t rows = width == pitch ? block.samples : 1;
  int64_t at = dataset->offset + block.first_sample * pitch + block.first_receiver * dataset->size;
  for (int64_t row = 0; row < block.samples; row += rows, at += pitch, numbers += width) {
    WS_TRY(writes ? ws_file_write(file, at, numbers, rows * width, error)
                  : ws_file_read(file, at, numbers, rows * width, error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_result_read_raw(const ws_result *result, int shot, ws_result_block block,
                                  void *numbers, wavesim_error *error) {
  const ws_result_contents *contents = &result->shot[shot].contents;
  const ws_dataset *raw = &contents->datasets.raw_traces;
  const int64_t own_first = ws_result_first_sample(result);
  ws_result_block before = block;
  before.samples = WS_MAX(0, WS_MIN(block.samples, own_first - block.first_sample));
  WS_TRY(
      transfer(&result->file, &contents->datasets.earlier_traces, before, numbers, false, error));
  block.first_sample += before.samples - own_first;
  block.samples -= before.samples;
  char *rest = (char *)numbers + before.samples * block.receivers * raw->size;
  return transfer(&result->file, raw, block, rest, false, error);
}

wavesim_status ws_result_write_corrected(ws_result *result, int shot, ws_result_block block,
                                         void *numbers, wavesim_error *error) {
  ws_result_contents *contents = &result->shot[shot].contents;
  if (contents->correction.samples != WS_BEING_REWRITTEN) {
    WS_TRY(ws_correction_write(&result->file, contents, (ws_correction){WS_BEING_REWRITTEN, 0},
                               error));
  }
  block.first_sample -= ws_result_first_sample(result);
  return transfer(&result->file, &contents->datasets.output[WS_TRACES], block, numbers, true,
                  error);
}

static wavesim_status check_stored(const ws_result *result, const ws_dataset *dataset,
                                   uint64_t expected, wavesim_error *error) {
  uint64_t hash;
  if (dataset->rank == 0) return WAVESIM_OK;
  WS_TRY(ws_hash_stored(&result->file, dataset, dataset->shape[0], &hash, error));
  if (hash == expected) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_DIFFERENT, "%s does not match its checksum", dataset->name);
}

wavesim_status ws_result_commit_corrected(ws_result *result, int shot, ws_result_seal seal,
                                          wavesim_error *error) {
  ws_result_contents *contents = &result->shot[shot].contents;
  const ws_result_datasets *datasets = &contents->datasets;
  WS_TRY(check_stored(result, &datasets->raw_traces, contents->commit.hash[WS_TRACES], error));
  WS_TRY(check_stored(result, &datasets->earlier_traces, contents->earlier_traces_hash, error));
  const ws_dataset *traces = &datasets->output[WS_TRACES];
  const int64_t block = ws_dataset_block_rows(traces), bytes = ws_dataset_row_bytes(traces);
  ws_correction correction = {traces->shape[0], 0};
  void *rows = ws_dataset_allocate_block(traces);
  wavesim_status status = rows ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (int64_t row = 0; row < correction.samples && status == WAVESIM_OK; row += block) {
    const int64_t count = WS_MIN(block, correction.samples - row);
    status = ws_file_read(&result->file, traces->offset + row * bytes, rows, count * bytes, error);
    if (status != WAVESIM_OK) break;
    correction.hash += ws_dataset_hash(traces, row, count, rows);
    if (seal.of) seal.expected -= seal.of(rows, (size_t)(count * bytes));
  }
  free(rows);
  WS_TRY(status);
  if (!seal.of || seal.expected == 0)
    return ws_correction_write(&result->file, contents, correction, error);
  return WS_FAIL(error, WAVESIM_DIFFERENT, "two corrections of the traces differ");
}

wavesim_status ws_result_open_scratch(const ws_result *result, ws_file *file,
                                      wavesim_error *error) {
  ws_path target;
  WS_TRY(ws_path_follow(result->path.text, &target, error));
  WS_TRY(ws_path_print(&file->path, error, "%s.scratch-XXXXXX", target.text));
  file->descriptor = mkstemp(file->path.text);
  if (file->descriptor < 0) return WS_DISK_FAULT(error, "create", file->path.text);
  unlink(file->path.text);
  return WAVESIM_OK;
}
