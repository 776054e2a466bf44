// Takes a result back to the progress of an earlier commit.
#include <stdlib.h>
#include <string.h>

#include "io/result_parts.h"

ws_commit ws_commit_at(const ws_result_contents *contents, const ws_result_progress *progress) {
  ws_commit commit = {
      .step = progress->step,
      .hash = {[WS_TRACES] = progress->traces_hash, [WS_SNAPSHOTS] = progress->snapshots_hash}};
  for (int series = 0; series < WS_SERIES; series++) {
    commit.rows[series] = ws_series_rows(contents, series, progress->step);
  }
  return commit;
}

wavesim_status ws_verify_traces_at(const ws_reader *reader, const ws_result_contents *contents,
                                   const ws_result_progress *progress, ws_commit *commit,
                                   wavesim_error *error) {
  *commit = ws_commit_at(contents, progress);
  for (int c = WS_TRACES_VX; c < ws_component_count(contents); c++) {
    WS_TRY(ws_reader_hash_rows(reader, ws_committed_dataset(contents, c), commit->rows[c],
                               &commit->hash[c], error));
    commit->hash[WS_TRACES] -= commit->hash[c];
  }
  const wavesim_status status =
      ws_reader_verify_rows(reader, ws_committed_dataset(contents, WS_TRACES),
                            commit->rows[WS_TRACES], commit->hash[WS_TRACES], error);
  if (status != WAVESIM_DIFFERENT || ws_component_count(contents) == 1) return status;
  return WS_DAMAGED(reader, error,
                    "the traces of pressure and velocity do not match their checksum");
}

wavesim_status ws_hash_stored(const ws_file *file, const ws_dataset *dataset, int64_t rows,
                              uint64_t *hash, wavesim_error *error) {
  const int64_t block = ws_dataset_block_rows(dataset), bytes = ws_dataset_row_bytes(dataset);
  void *buffer = ws_dataset_allocate_block(dataset);
  wavesim_status status = buffer ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  *hash = 0;
  for (int64_t row = 0; row < rows && status == WAVESIM_OK; row += block) {
    const int64_t count = WS_MIN(block, rows - row);
    status = ws_file_read(file, dataset->offset + row * bytes, buffer, count * bytes, error);
    if (status == WAVESIM_OK) *hash += ws_dataset_hash(dataset, row, count, buffer);
  }
  free(buffer);
  return status;
}

// The progress has only the sum of the hashes of the shots and of the components, so each is
// recomputed from the data.
static wavesim_status recompute_hashes(const ws_result *result, ws_commit *commits,
                                       wavesim_error *error) {
  uint64_t rest[] = {commits->hash[WS_TRACES], commits->hash[WS_SNAPSHOTS]};
  for (int series = 0; series < WS_SERIES; series++) {
    for (int s = 0; s < result->shot_count && commits[s].rows[series] > 0; s++) {
      WS_TRY(ws_hash_stored(&result->file, ws_committed_dataset(&result->shot[s].contents, series),
                            commits[s].rows[series], &commits[s].hash[series], error));
      rest[series == WS_SNAPSHOTS] -= commits[s].hash[series];
    }
  }
  if (rest[0] == 0 && rest[1] == 0) return WAVESIM_OK;
  ws_explain(error, "%s is damaged: %s does not match its checksum", result->path.text,
             ws_output_names[rest[0] ? WS_TRACES : WS_SNAPSHOTS]);
  if (result->batch.count == 0) return WAVESIM_DIFFERENT;
  const wavesim_error cause = *error;
  return WS_FAIL(error, WAVESIM_DIFFERENT, "%s in shots %d to %d", cause.message,
                 result->batch.first, result->batch.first + result->batch.count - 1);
}

wavesim_status ws_correction_write(const ws_file *file, ws_result_contents *contents,
                                   ws_correction correction, wavesim_error *error) {
  const ws_result_datasets *datasets = &contents->datasets;
  for (int c = 0; c < ws_component_count(contents) && correction.samples > 0; c++) {
    WS_TRY(ws_file_write(file, datasets->corrected_checksum[c].offset, &correction.hash[c],
                         sizeof correction.hash[c], error));
  }
  WS_TRY(ws_file_write(file, datasets->samples_corrected.offset, &correction.samples,
                       sizeof correction.samples, error));
  contents->correction = correction;
  return WAVESIM_OK;
}

// Makes a component a copy of its committed raw traces again.
static wavesim_status restore_raw_traces(const ws_file *file, const ws_result_contents *contents,
                                         int component, wavesim_error *error) {
  const ws_dataset *raw = &contents->datasets.raw_traces[component];
  const int64_t to = contents->datasets.output[component].offset;
  const int64_t block = ws_dataset_block_rows(raw) * ws_dataset_row_bytes(raw);
  const int64_t end = contents->commit.rows[component] * ws_dataset_row_bytes(raw);
  void *rows = ws_dataset_allocate_block(raw);
  wavesim_status status = rows ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (int64_t at = 0; at < end && status == WAVESIM_OK; at += block) {
    const int64_t bytes = WS_MIN(block, end - at);
    status = ws_file_read(file, raw->offset + at, rows, bytes, error);
    if (status == WAVESIM_OK) status = ws_file_write(file, to + at, rows, bytes, error);
  }
  free(rows);
  return status;
}

// A finished run that is opened at its last step keeps its planes and its corrected traces.
static wavesim_status take_shot_back(const ws_file *file, ws_result_shot *shot, ws_commit commit,
                                     wavesim_error *error) {
  ws_result_contents *contents = &shot->contents;
  const bool stays = contents->commit.step == commit.step &&
                     !memcmp(contents->commit.hash, commit.hash, sizeof(uint64_t[WS_SERIES]));
  if (!stays && contents->correction.samples > 0) {
    WS_TRY(
        ws_correction_write(file, contents, (ws_correction){.samples = WS_BEING_REWRITTEN}, error));
  }
  WS_TRY(ws_commit_and_erase(file, shot, stays ? contents->commit : commit, error));
  if (contents->correction.samples != WS_BEING_REWRITTEN) return WAVESIM_OK;
  for (int c = 0; c < ws_component_count(contents); c++) {
    WS_TRY(restore_raw_traces(file, contents, c, error));
  }
  return ws_correction_write(file, contents, (ws_correction){0}, error);
}

wavesim_status ws_result_go_back(ws_result *result, const ws_result_progress *progress,
                                 wavesim_error *error) {
  ws_commit *commits = calloc((size_t)result->shot_count, sizeof *commits);
  if (!commits) return WS_OUT_OF_MEMORY(error);
  for (int s = 0; s < result->shot_count; s++) {
    commits[s] = ws_commit_at(&result->shot[s].contents, progress);
  }
  const bool has_sums = result->batch.count > 0 || ws_component_count(&result->shot->contents) > 1;
  wavesim_status status = has_sums ? recompute_hashes(result, commits, error) : WAVESIM_OK;
  for (int s = 0; s < result->shot_count && status == WAVESIM_OK; s++) {
    status = take_shot_back(&result->file, &result->shot[s], commits[s], error);
  }
  free(commits);
  result->new_planes = false;
  return status == WAVESIM_OK ? ws_result_truncate_history(result, progress->step, error) : status;
}

wavesim_status ws_result_rewind(ws_result *result, const ws_result_progress *progress,
                                wavesim_error *error) {
  return ws_result_go_back(result, progress, error) == WAVESIM_OK ? WAVESIM_OK : WAVESIM_FAULT;
}
