#include "io/raw_traces.h"

#include <stdlib.h>
#include <unistd.h>

#include "io/result_parts.h"

bool ws_result_has_raw_traces(const ws_result *result) {
  return ws_has_raw_traces(&result->shot->contents);
}

int64_t ws_result_first_sample(const ws_result *result) {
  return ws_series_first(&result->shot->contents.header, WS_TRACES);
}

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
  const ws_dataset *raw = &contents->datasets.raw_traces[block.component];
  const int64_t own_first = ws_result_first_sample(result);
  ws_result_block before = block;
  before.samples = WS_MAX(0, WS_MIN(block.samples, own_first - block.first_sample));
  WS_TRY(transfer(&result->file, &contents->datasets.earlier_traces[block.component], before,
                  numbers, false, error));
  block.first_sample += before.samples - own_first;
  block.samples -= before.samples;
  char *rest = (char *)numbers + before.samples * block.receivers * raw->size;
  return transfer(&result->file, raw, block, rest, false, error);
}

wavesim_status ws_result_write_corrected(ws_result *result, int shot, ws_result_block block,
                                         void *numbers, wavesim_error *error) {
  ws_result_contents *contents = &result->shot[shot].contents;
  if (contents->correction.samples != WS_BEING_REWRITTEN) {
    WS_TRY(ws_correction_write(&result->file, contents,
                               (ws_correction){.samples = WS_BEING_REWRITTEN}, error));
  }
  block.first_sample -= ws_result_first_sample(result);
  return transfer(&result->file, &contents->datasets.output[block.component], block, numbers, true,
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

// Finds the checksum of a component's corrected samples, and subtracts them from `seal`.
static wavesim_status read_back(const ws_result *result, const ws_dataset *traces, uint64_t *hash,
                                ws_result_seal *seal, wavesim_error *error) {
  const int64_t block = ws_dataset_block_rows(traces), bytes = ws_dataset_row_bytes(traces);
  void *rows = ws_dataset_allocate_block(traces);
  wavesim_status status = rows ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (int64_t row = 0; row < traces->shape[0] && status == WAVESIM_OK; row += block) {
    const int64_t count = WS_MIN(block, traces->shape[0] - row);
    status = ws_file_read(&result->file, traces->offset + row * bytes, rows, count * bytes, error);
    if (status != WAVESIM_OK) break;
    *hash += ws_dataset_hash(traces, row, count, rows);
    if (seal->of) seal->expected -= seal->of(rows, (size_t)(count * bytes));
  }
  free(rows);
  return status;
}

wavesim_status ws_result_commit_corrected(ws_result *result, int shot, ws_result_seal seal,
                                          wavesim_error *error) {
  ws_result_contents *contents = &result->shot[shot].contents;
  const ws_result_datasets *datasets = &contents->datasets;
  ws_correction correction = {.samples = datasets->output[WS_TRACES].shape[0]};
  for (int c = 0; c < ws_component_count(contents); c++) {
    WS_TRY(check_stored(result, &datasets->raw_traces[c], contents->commit.hash[c], error));
    WS_TRY(check_stored(result, &datasets->earlier_traces[c], contents->earlier_traces_hash[c],
                        error));
    WS_TRY(read_back(result, &datasets->output[c], &correction.hash[c], &seal, error));
  }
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
