// Writes a result. Invariant: rows that the current commit counts are never written to. So data is
// written before the commit that counts it, and erased after the commit that drops it.
#include <errno.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "io/result_parts.h"

enum { MAPPED_BYTES = 1 << 26 };  // of the snapshots of all shots together, at a time

static const ws_history_entry no_entry = {NAN, NAN, NAN};

wavesim_status ws_result_allocate(const char *path, const ws_result_description *description,
                                  ws_result **result, wavesim_error *error) {
  const int shot_count = WS_MAX(description->batch.count, 1);
  *result = calloc(1, sizeof **result + (size_t)shot_count * sizeof(ws_result_shot));
  if (!*result) return WS_OUT_OF_MEMORY(error);
  (*result)->file.descriptor = -1;
  (*result)->batch = description->batch;
  (*result)->shot_count = shot_count;
  for (int slot = 0; slot < WS_HISTORY_SLOTS; slot++) (*result)->history[slot] = no_entry;
  return ws_path_print(&(*result)->path, error, "%s", path);
}

void ws_result_close(ws_result *result) {
  if (!result) return;
  for (int s = 0; s < result->shot_count; s++) ws_mapping_release(&result->shot[s].snapshots);
  if (!result->published) ws_file_discard(&result->file);
  ws_file_close(&result->file);
  free(result);
}

static wavesim_status out_of_order(const ws_result *result, int output, wavesim_error *error) {
  return WS_FAIL(error, WAVESIM_FAULT, "%s: %s was written out of order", result->path.text,
                 ws_output_names[output]);
}

static uint64_t hash_rows(const ws_dataset *dataset, int64_t first, int64_t count,
                          const char *rows) {
  const int64_t bytes = ws_dataset_row_bytes(dataset);
  if (count * bytes < WS_PARALLEL_BYTES) return ws_dataset_hash(dataset, first, count, rows);
  uint64_t hash = 0;
#pragma omp parallel for reduction(+ : hash)
  for (int64_t row = 0; row < count; row++) {
    hash += ws_dataset_hash(dataset, first + row, 1, rows + row * bytes);
  }
  return hash;
}

static wavesim_status write_dense(const ws_result *result, ws_result_shot *shot, int output,
                                  int64_t first, int64_t count, const void *rows,
                                  wavesim_error *error) {
  const ws_file *file = &result->file;
  const ws_dataset *dataset = &shot->contents.datasets.output[output];
  const int64_t bytes = ws_dataset_row_bytes(dataset);
  shot->next.hash[output] += hash_rows(dataset, first, count, rows);
  shot->next.rows[output] += count;
  const int64_t offset = dataset->offset + first * bytes;
  if (output == WS_SNAPSHOTS) {
    const int64_t left = (ws_dataset_rows(dataset) - first) * bytes;
    const int64_t ahead = offset + WS_MIN(left, MAPPED_BYTES / result->shot_count);
    return ws_mapping_write(&shot->snapshots, file, offset, rows, count * bytes, ahead, error);
  }
  const ws_dataset *raw = ws_committed_dataset(&shot->contents, output);
  if (raw != dataset)
    WS_TRY(ws_file_write(file, raw->offset + first * bytes, rows, count * bytes, error));
  return ws_file_write(file, offset, rows, count * bytes, error);
}

// Writes `band` to every shot of an output, whose row `origin` is the band's row 0.
static wavesim_status write_band(ws_result *result, int output, int64_t origin,
                                 const ws_result_band *band, wavesim_error *error) {
  const ws_dataset *dataset = &result->shot->contents.datasets.output[output];
  const int64_t first = origin + band->y;
  if (first < 0 || first + band->height > ws_dataset_rows(dataset)) {
    return out_of_order(result, output, error);
  }
  const int64_t bytes = ws_dataset_row_bytes(dataset), pitch = band->pitch * dataset->size;
  const bool dense = pitch == bytes;
  const int blocks = dense ? omp_get_max_threads() : 1;  // at a time, one in each thread's cache
  const int64_t block = WS_MIN(blocks * ws_dataset_block_rows(dataset), band->height);
  char *buffer = dense ? NULL : malloc((size_t)(block * bytes));
  wavesim_status status = dense || buffer ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (int s = 0; s < result->shot_count; s++) {
    const char *corner = (const char *)band->corner + s * band->shot_pitch * dataset->size;
    for (int64_t row = 0; row < band->height && status == WAVESIM_OK; row += block) {
      const int64_t count = WS_MIN(block, band->height - row);
      const char *from = corner + row * pitch;
      for (int64_t j = 0; j < count && !dense; j++) {
        memcpy(buffer + j * bytes, from + j * pitch, (size_t)bytes);
      }
      status = write_dense(result, &result->shot[s], output, first + row, count,
                           dense ? from : buffer, error);
    }
  }
  free(buffer);
  return status;
}

wavesim_status ws_result_append_rows(ws_result *result, int series, int64_t count, const void *rows,
                                     wavesim_error *error) {
  ws_result_shot *shot = result->shot;
  return write_dense(result, shot, series, shot->next.rows[series], count, rows, error);
}

wavesim_status ws_result_append_component(ws_result *result, int component, int64_t first_sample,
                                          int64_t samples, const void *traces,
                                          wavesim_error *error) {
  const ws_result_contents *contents = &result->shot->contents;
  const int64_t receivers = contents->datasets.output[component].shape[1];
  if (samples == 0 || receivers == 0) return WAVESIM_OK;
  const int64_t row = first_sample - ws_series_first(&contents->header, WS_TRACES);
  if (row != result->shot->next.rows[component]) return out_of_order(result, component, error);
  const ws_result_band band = {0, (int)samples, traces, result->shot_count * receivers, receivers};
  return write_band(result, component, row, &band, error);
}

wavesim_status ws_result_append_snapshot_band(ws_result *result, int64_t step,
                                              const ws_result_band *band, wavesim_error *error) {
  const ws_result_contents *contents = &result->shot->contents;
  if (contents->header.snapshot_every == 0) return out_of_order(result, WS_SNAPSHOTS, error);
  const int64_t height = contents->datasets.output[WS_SNAPSHOTS].shape[1];
  const int64_t origin = ws_series_rows(contents, WS_SNAPSHOTS, step) - height;
  if (origin + band->y != result->shot->next.rows[WS_SNAPSHOTS]) {
    return out_of_order(result, WS_SNAPSHOTS, error);
  }
  return write_band(result, WS_SNAPSHOTS, origin, band, error);
}

static int64_t slot_offset(const ws_result_contents *contents, int64_t number) {
  const ws_dataset *commits = &contents->datasets.commits;
  return commits->offset + number % 2 * ws_dataset_row_bytes(commits);
}

wavesim_status ws_commit_write(const ws_file *file, ws_result_contents *contents, ws_commit commit,
                               wavesim_error *error) {
  commit.number = contents->commit.number + 1;
  const ws_dataset *commits = &contents->datasets.commits;
  uint64_t words[WS_MAX_COMMIT_WORDS];
  ws_commit_pack(&commit, ws_dataset_columns(commits), words);
  WS_TRY(ws_file_write(file, slot_offset(contents, commit.number), words,
                       ws_dataset_row_bytes(commits), error));
  WS_TRY(ws_file_write(file, contents->datasets.steps_done.offset, &commit.step, sizeof commit.step,
                       error));
  contents->commit = commit;
  return WAVESIM_OK;
}

static ws_commit without_planes(ws_commit commit) {
  for (int i = WS_SERIES; i < WS_OUTPUTS; i++) {
    commit.rows[i] = 0;
    commit.hash[i] = 0;
  }
  commit.state_checksum = 0;
  return commit;
}

wavesim_status ws_commit_and_erase(const ws_file *file, ws_result_shot *shot, ws_commit commit,
                                   wavesim_error *error) {
  WS_TRY(ws_commit_write(file, &shot->contents, commit, error));
  for (int i = 0; i < WS_OUTPUTS; i++) {
    const ws_dataset *dataset = &shot->contents.datasets.output[i];
    const bool anywhere = i >= WS_SERIES && shot->next.rows[i] > 0;
    const int64_t end = anywhere ? ws_dataset_rows(dataset) : shot->next.rows[i];
    const int64_t kept = commit.rows[i] * ws_dataset_row_bytes(dataset);
    const int64_t bytes = end * ws_dataset_row_bytes(dataset) - kept;
    const ws_dataset *raw = ws_committed_dataset(&shot->contents, i);
    if (raw != dataset) WS_TRY(ws_file_erase(file, raw->offset + kept, bytes, error));
    WS_TRY(ws_file_erase(file, dataset->offset + kept, bytes, error));
  }
  shot->next = commit;
  return WAVESIM_OK;
}

// The old planes must cease to count before any new ones are written over them.
static wavesim_status begin_planes(ws_result *result, wavesim_error *error) {
  for (int s = 0; s < result->shot_count && !result->new_planes; s++) {
    ws_result_shot *shot = &result->shot[s];
    shot->next = without_planes(shot->next);
    if (!ws_shot_has_planes(&shot->contents)) continue;
    WS_TRY(ws_commit_write(&result->file, &shot->contents, without_planes(shot->contents.commit),
                           error));
  }
  result->new_planes = true;
  return WAVESIM_OK;
}

wavesim_status ws_result_write_plane_band(ws_result *result, ws_result_plane plane, int frequency,
                                          const ws_result_band *band, wavesim_error *error) {
  const int output = WS_SERIES + (int)plane;
  const ws_result_contents *contents = &result->shot->contents;
  const int64_t height = contents->header.ny;
  if (band->height == 0) return WAVESIM_OK;
  if (contents->datasets.output[output].rank == 0 || band->y < 0 ||
      band->height > height - band->y) {
    return out_of_order(result, output, error);
  }
  WS_TRY(begin_planes(result, error));
  return write_band(result, output, ws_plane_has_frequencies(plane) ? frequency * height : 0, band,
                    error);
}

wavesim_status ws_result_write_checksums(ws_result *result, const uint64_t *checksums,
                                         wavesim_error *error) {
  WS_TRY(begin_planes(result, error));
  for (int s = 0; s < result->shot_count; s++) result->shot[s].next.state_checksum = checksums[s];
  return WAVESIM_OK;
}

wavesim_status ws_result_note_change_of_numerics(ws_result *result, int64_t step,
                                                 wavesim_error *error) {
  for (int s = 0; s < result->shot_count && ws_has_changed_numerics(&result->shot->contents); s++) {
    const int64_t offset = result->shot[s].contents.datasets.numerics_changed_at.offset;
    WS_TRY(ws_file_write(&result->file, offset, &step, sizeof step, error));
  }
  return WAVESIM_OK;
}

static wavesim_status publish(ws_result *result, wavesim_error *error) {
  result->published = true;
  return ws_file_put_in_place(&result->file, error);
}

static wavesim_status report_loss(const ws_result *result, const char *how, wavesim_error *error) {
  return WS_FAIL(error, WAVESIM_FAULT,
                 "%s was %s during the run; if you still have it, put it back and resume",
                 result->path.text, how);
}

// Fails if the file has been removed or overwritten, since further steps would be lost.
static wavesim_status check_not_replaced(const ws_result *result, wavesim_error *error) {
  if (!result->published) return WAVESIM_OK;
  if (ws_file_is_removed(&result->file)) return report_loss(result, "removed or replaced", error);
  const ws_result_contents *contents = &result->shot->contents;
  uint64_t checksum;  // which ends the slot
  const int64_t at = slot_offset(contents, contents->commit.number) +
                     ws_dataset_row_bytes(&contents->datasets.commits) - (int64_t)sizeof checksum;
  const bool is_there =
      ws_file_read(&result->file, at, &checksum, sizeof checksum, error) == WAVESIM_OK;
  if (!is_there && errno != ENODATA) return WAVESIM_FAULT;
  if (is_there && checksum == contents->commit.checksum) return WAVESIM_OK;
  return report_loss(result, "overwritten", error);
}

// All shots are written alike, so only the first is checked.
static wavesim_status check_complete(const ws_result *result, int64_t step, wavesim_error *error) {
  const ws_result_shot *shot = result->shot;
  for (int i = 0; i < (result->new_planes ? WS_OUTPUTS : WS_SERIES); i++) {
    const ws_dataset *dataset = &shot->contents.datasets.output[i];
    if (dataset->rank == 0) continue;
    const int64_t due =
        i < WS_SERIES ? ws_series_rows(&shot->contents, i, step) : ws_dataset_rows(dataset);
    if (shot->next.rows[i] != due) return out_of_order(result, i, error);
  }
  return WAVESIM_OK;
}

wavesim_status ws_result_commit(ws_result *result, int64_t step, wavesim_error *error) {
  WS_TRY(check_complete(result, step, error));
  WS_TRY(check_not_replaced(result, error));
  if (result->new_planes && result->batch.count > 0) WS_TRY(ws_file_sync(&result->file, error));
  for (int s = 0; s < result->shot_count; s++) {
    ws_commit commit = result->shot[s].next;
    if (step != commit.step && !result->new_planes) commit = without_planes(commit);
    commit.step = step;
    WS_TRY(ws_commit_and_erase(&result->file, &result->shot[s], commit, error));
  }
  result->new_planes = false;
  return result->published ? WAVESIM_OK : publish(result, error);
}

static wavesim_status write_entries(const ws_result *result, int64_t slot, int64_t count,
                                    wavesim_error *error) {
  const ws_dataset *history = &result->shot->contents.datasets.history;
  const int64_t size = sizeof(ws_history_entry);
  if (history->rank == 0) return WAVESIM_OK;
  return ws_file_write(&result->file, history->offset + slot * size, result->history + slot,
                       count * size, error);
}

wavesim_status ws_result_write_history(const ws_result *result, wavesim_error *error) {
  return write_entries(result, 0, WS_HISTORY_SLOTS, error);
}

int64_t ws_result_set_history(ws_result *result, ws_history_entry entry) {
  const ws_result_header *header = &result->shot->contents.header;
  const double part =
      (entry.step - (double)header->first_step) / (double)(header->steps - header->first_step + 1);
  const int64_t slot = (int64_t)fmin(fmax(part * WS_HISTORY_SLOTS, 0), WS_HISTORY_SLOTS - 1);
  result->history[slot] = entry;
  return slot;
}

wavesim_status ws_result_note_energy(ws_result *result, int64_t step, double energy,
                                     wavesim_error *error) {
  ws_history_entry entry = {.step = (double)step, .energy = energy};
  entry.checksum = ws_history_checksum(&entry);
  return write_entries(result, ws_result_set_history(result, entry), 1, error);
}

wavesim_status ws_result_truncate_history(ws_result *result, int64_t step, wavesim_error *error) {
  for (int slot = 0; slot < WS_HISTORY_SLOTS; slot++) {
    if (result->history[slot].step > (double)step) {
      result->history[slot] = no_entry;
    }
  }
  return ws_result_write_history(result, error);
}

void ws_progress_add(ws_result_progress *progress, const ws_result_contents *contents) {
  memcpy(progress->run_id.text, contents->header.run_id, sizeof progress->run_id.text);
  progress->step = WS_MIN(progress->step, contents->commit.step);
  for (int c = 0; c < WS_COMPONENTS; c++) progress->traces_hash += contents->commit.hash[c];
  progress->snapshots_hash += contents->commit.hash[WS_SNAPSHOTS];
}

ws_result_progress ws_result_progress_of(const ws_result *result) {
  ws_result_progress progress = {.batch = result->batch, .step = INT64_MAX};
  for (int s = 0; s < result->shot_count; s++)
    ws_progress_add(&progress, &result->shot[s].contents);
  return progress;
}

wavesim_status ws_result_sync(const ws_result *result, wavesim_error *error) {
  WS_TRY(ws_file_sync(&result->file, error));
  if (ws_file_is_in_place(&result->file)) return WAVESIM_OK;
  return report_loss(result, "moved or removed", error);
}
