// The file keeps one rule: the rows that the commit in force counts are never written to. So data
// goes in before the commit that counts it, and is erased after the commit that drops it.
#include "io/result.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "io/result_format.h"

static const ws_history_entry no_entry = {NAN, NAN, NAN};

struct ws_result {
  ws_file file;
  ws_path path;  // where the file belongs
  bool published;
  ws_result_contents contents;
  ws_commit next;   // the rows written so far, and their hashes
  bool new_planes;  // written since the last commit
  ws_result_region snapshot_region;
  ws_history_entry history[WS_HISTORY_SLOTS];
};

static wavesim_status out_of_order(const ws_result *result, int output, wavesim_error *error) {
  return WS_FAIL(error, WAVESIM_FAULT, "%s: %s was written out of order", result->path.text,
                 ws_output_names[output]);
}

static wavesim_status write_rows(ws_result *result, int output, int64_t first, int64_t count,
                                 const void *rows, wavesim_error *error) {
  const ws_dataset *dataset = &result->contents.datasets.output[output];
  if (dataset->rank == 0 || first + count > ws_dataset_rows(dataset)) {
    return out_of_order(result, output, error);
  }
  const int64_t bytes = ws_dataset_row_bytes(dataset);
  result->next.hash[output] += ws_dataset_hash(dataset, first, count, rows);
  result->next.rows[output] += count;
  return ws_file_write(&result->file, dataset->offset + first * bytes, rows, count * bytes, error);
}

static void gather_row(const char *from, int stride, const ws_dataset *dataset, char *to) {
  const int64_t columns = ws_dataset_columns(dataset), size = dataset->size;
  if (stride == 1) {
    memcpy(to, from, (size_t)(columns * size));
    return;
  }
  for (int64_t i = 0; i < columns; i++) {
    memcpy(to + i * size, from + i * stride * size, (size_t)size);
  }
}

// Writes one [y][x] of an output, from row `first`.
static wavesim_status write_image(ws_result *result, int output, int64_t first, const char *corner,
                                  int64_t pitch, int stride, wavesim_error *error) {
  const ws_dataset *dataset = &result->contents.datasets.output[output];
  const int64_t height = dataset->shape[dataset->rank - 2], block = ws_dataset_block_rows(dataset);
  char *rows = ws_dataset_allocate_block(dataset);
  wavesim_status status = rows ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (int64_t y = 0; y < height && status == WAVESIM_OK; y += block) {
    const int64_t count = WS_MIN(block, height - y);
    for (int64_t j = 0; j < count; j++) {
      gather_row(corner + (y + j) * stride * pitch * dataset->size, stride, dataset,
                 rows + j * ws_dataset_row_bytes(dataset));
    }
    status = write_rows(result, output, first + y, count, rows, error);
  }
  free(rows);
  return status;
}

wavesim_status ws_result_append_traces(ws_result *result, int64_t first_sample, int64_t samples,
                                       const void *traces, wavesim_error *error) {
  const ws_result_contents *contents = &result->contents;
  if (samples == 0 || contents->datasets.output[WS_TRACES].shape[1] == 0) return WAVESIM_OK;
  const int64_t row = first_sample - ws_series_first(&contents->header, WS_TRACES);
  if (row != result->next.rows[WS_TRACES]) return out_of_order(result, WS_TRACES, error);
  return write_rows(result, WS_TRACES, row, samples, traces, error);
}

wavesim_status ws_result_append_snapshot(ws_result *result, int64_t step, const void *corner,
                                         int64_t pitch, wavesim_error *error) {
  const ws_result_contents *contents = &result->contents;
  const int64_t row =
      ws_series_rows(contents, WS_SNAPSHOTS, step) - ws_series_sample_rows(contents, WS_SNAPSHOTS);
  if (row != result->next.rows[WS_SNAPSHOTS]) return out_of_order(result, WS_SNAPSHOTS, error);
  return write_image(result, WS_SNAPSHOTS, row, corner, pitch, result->snapshot_region.stride,
                     error);
}

static wavesim_status put_in_force(ws_result *result, ws_commit commit, wavesim_error *error) {
  ws_result_contents *contents = &result->contents;
  commit.number = contents->commit.number + 1;
  commit.seal = ws_commit_seal(&commit);
  const int64_t slot =
      contents->datasets.commits.offset + commit.number % 2 * (int64_t)sizeof commit;
  WS_TRY(ws_file_write(&result->file, slot, &commit, sizeof commit, error));
  WS_TRY(ws_file_write(&result->file, contents->datasets.steps_done.offset, &commit.step,
                       sizeof commit.step, error));
  contents->commit = commit;
  return WAVESIM_OK;
}

static void drop_planes(ws_commit *commit) {
  for (int i = WS_SERIES; i < WS_OUTPUTS; i++) {
    commit->rows[i] = 0;
    commit->hash[i] = 0;
  }
}

// Puts `commit` in force, and erases the rows that were written and that it does not count.
static wavesim_status settle_on(ws_result *result, const ws_commit *commit, wavesim_error *error) {
  WS_TRY(put_in_force(result, *commit, error));
  for (int i = 0; i < WS_OUTPUTS; i++) {
    const ws_dataset *dataset = &result->contents.datasets.output[i];
    const int64_t bytes = ws_dataset_row_bytes(dataset);
    WS_TRY(ws_file_erase(&result->file, dataset->offset + commit->rows[i] * bytes,
                         (result->next.rows[i] - commit->rows[i]) * bytes, error));
  }
  result->next = *commit;
  result->new_planes = false;
  return WAVESIM_OK;
}

wavesim_status ws_result_write_plane(ws_result *result, ws_result_plane plane, int frequency,
                                     const void *corner, int64_t pitch, wavesim_error *error) {
  const int output = WS_SERIES + (int)plane;
  const ws_dataset *dataset = &result->contents.datasets.output[output];
  if (dataset->rank == 0) return out_of_order(result, output, error);
  if (!result->new_planes && result->contents.commit.rows[WS_SERIES] > 0) {
    ws_commit without = result->contents.commit;
    drop_planes(&without);
    WS_TRY(put_in_force(result, without, error));
  }
  if (!result->new_planes) drop_planes(&result->next);
  result->new_planes = true;
  const int64_t first = dataset->rank == 3 ? frequency * dataset->shape[1] : 0;
  return write_image(result, output, first, corner, pitch, 1, error);
}

static wavesim_status publish(ws_result *result, wavesim_error *error) {
  WS_TRY(ws_file_sync(&result->file, error));
  const ws_path temporary = result->file.path;
  result->file.path = result->path;
  result->published = true;
  return ws_publish(temporary.text, result->path.text, error);
}

wavesim_status ws_result_commit(ws_result *result, int64_t step, wavesim_error *error) {
  ws_commit commit = result->next;
  for (int series = 0; series < WS_SERIES; series++) {
    if (commit.rows[series] != ws_series_rows(&result->contents, series, step)) {
      return out_of_order(result, series, error);
    }
  }
  if (step != commit.step && !result->new_planes) drop_planes(&commit);
  commit.step = step;
  WS_TRY(settle_on(result, &commit, error));
  return result->published ? WAVESIM_OK : publish(result, error);
}

static wavesim_status write_history(const ws_result *result, int64_t slot, int64_t count,
                                    wavesim_error *error) {
  const int64_t size = sizeof(ws_history_entry);
  return ws_file_write(&result->file, result->contents.datasets.history.offset + slot * size,
                       result->history + slot, count * size, error);
}

static int64_t remember(ws_result *result, ws_history_entry entry) {
  const ws_result_header *header = &result->contents.header;
  const double part =
      (entry.step - (double)header->first_step) / (double)(header->steps - header->first_step + 1);
  const int64_t slot = (int64_t)fmin(fmax(part * WS_HISTORY_SLOTS, 0), WS_HISTORY_SLOTS - 1);
  result->history[slot] = entry;
  return slot;
}

wavesim_status ws_result_note_energy(ws_result *result, int64_t step, double energy,
                                     wavesim_error *error) {
  ws_history_entry entry = {.step = (double)step, .energy = energy};
  entry.seal = ws_history_seal(&entry);
  return write_history(result, remember(result, entry), 1, error);
}

static wavesim_status forget_after(ws_result *result, int64_t step, wavesim_error *error) {
  for (int slot = 0; slot < WS_HISTORY_SLOTS; slot++) {
    if (result->history[slot].step > (double)step) {
      result->history[slot] = no_entry;
    }
  }
  return write_history(result, 0, WS_HISTORY_SLOTS, error);
}

static ws_result_progress progress_in(const ws_result_contents *contents) {
  const ws_commit *commit = &contents->commit;
  ws_result_progress progress = {.step = commit->step,
                                 .traces_hash = commit->hash[WS_TRACES],
                                 .snapshots_hash = commit->hash[WS_SNAPSHOTS]};
  memcpy(progress.run_id.text, contents->header.run_id, sizeof progress.run_id.text);
  return progress;
}

static ws_commit commit_at(const ws_result_contents *contents, const ws_result_progress *progress) {
  ws_commit commit = {.step = progress->step,
                      .hash = {progress->traces_hash, progress->snapshots_hash}};
  for (int series = 0; series < WS_SERIES; series++) {
    commit.rows[series] = ws_series_rows(contents, series, progress->step);
  }
  return commit;
}

ws_result_progress ws_result_progress_of(const ws_result *result) {
  return progress_in(&result->contents);
}

wavesim_status ws_result_rewind(ws_result *result, const ws_result_progress *progress,
                                wavesim_error *error) {
  // A finished run that is opened at its last step keeps its planes.
  const ws_commit *in_force = &result->contents.commit;
  ws_commit commit = commit_at(&result->contents, progress);
  if (in_force->step == commit.step &&
      !memcmp(in_force->hash, commit.hash, sizeof(uint64_t[WS_SERIES]))) {
    commit = *in_force;
  }
  WS_TRY(settle_on(result, &commit, error));
  return forget_after(result, progress->step, error);
}

wavesim_status ws_result_sync(const ws_result *result, wavesim_error *error) {
  return ws_file_sync(&result->file, error);
}

void ws_result_close(ws_result *result) {
  if (!result) return;
  if (!result->published) ws_file_discard(&result->file);
  ws_file_close(&result->file);
  free(result);
}

static wavesim_status allocate(const char *path, const ws_result_description *description,
                               ws_result **result, wavesim_error *error) {
  *result = calloc(1, sizeof **result);
  if (!*result) return WS_OUT_OF_MEMORY(error);
  (*result)->file.descriptor = -1;
  (*result)->snapshot_region = description->snapshot_region;
  for (int slot = 0; slot < WS_HISTORY_SLOTS; slot++) {
    (*result)->history[slot] = no_entry;
  }
  return ws_path_print(&(*result)->path, error, "%s", path);
}

static wavesim_status close_unless_ok(wavesim_status status, ws_result **result) {
  if (status != WAVESIM_OK) {
    ws_result_close(*result);
    *result = NULL;
  }
  return ws_damage_is_bad_input(status);
}

// Lays out the planned contents under the temporary name.
static wavesim_status lay_out(ws_result *result, const ws_result_description *description,
                              wavesim_error *error) {
  ws_path temporary;
  WS_TRY(ws_staging_path(result->path.text, &temporary, error));
  wavesim_status status =
      ws_result_lay_out(temporary.text, description, &result->contents, &result->file, error);
  if (status == WAVESIM_OK) status = write_history(result, 0, WS_HISTORY_SLOTS, error);
  return status == WAVESIM_OK ? WAVESIM_OK : WAVESIM_BAD_INPUT;
}

static wavesim_status start(ws_result *result, const ws_result_description *description,
                            wavesim_error *error) {
  uint64_t bits[2];
  if (getentropy(bits, sizeof bits) != 0) return WS_DISK_FAULT(error, "draw", "a run id");
  ws_run_id run_id;
  snprintf(run_id.text, sizeof run_id.text, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
  ws_result_plan(description, &run_id, &result->contents);
  return lay_out(result, description, error);
}

wavesim_status ws_result_create(const char *path, const ws_result_description *description,
                                ws_result **result, wavesim_error *error) {
  wavesim_status status = allocate(path, description, result, error);
  if (status == WAVESIM_OK) status = start(*result, description, error);
  return close_unless_ok(status, result);
}

// Whether the two differ in no more than the length of their series.
static bool same_shapes(const ws_result_datasets *a, const ws_result_datasets *b) {
  for (int i = 0; i < WS_OUTPUTS; i++) {
    if (a->output[i].size != b->output[i].size) return false;
    if (!ws_dataset_same_shape(&a->output[i], &b->output[i], i < WS_SERIES)) return false;
  }
  return true;
}

// Whether `found` is the result that `planned` is to continue from `progress`.
static wavesim_status check_lineage(const ws_reader *reader, const ws_result_contents *found,
                                    const ws_result_contents *planned,
                                    const ws_result_progress *progress, wavesim_error *error) {
  const char *path = ws_reader_path(reader);
  if (strcmp(found->header.run_id, progress->run_id.text) != 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "%s belongs to another run than the checkpoint (run id %s, not %s)", path,
                   found->header.run_id, progress->run_id.text);
  }
  if (planned->header.steps < progress->step) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "the run cannot end at step %" PRId64 ", before the checkpoint at step %" PRId64,
                   planned->header.steps, progress->step);
  }
  if (!same_shapes(&found->datasets, &planned->datasets) || progress->step > found->header.steps) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s has other shapes than the checkpoint's run", path);
  }
  const ws_commit commit = commit_at(found, progress);
  for (int series = 0; series < WS_SERIES; series++) {
    WS_TRY(ws_reader_verify_rows(reader, &found->datasets.output[series], commit.rows[series],
                                 commit.hash[series], error));
  }
  return WAVESIM_OK;
}

static wavesim_status recall_history(ws_result *result, const ws_reader *reader,
                                     const ws_dataset *history, int64_t step,
                                     wavesim_error *error) {
  ws_history_entry entries[WS_HISTORY_SLOTS];
  WS_TRY(ws_reader_rows(reader, history, 0, ws_dataset_rows(history), entries, error));
  for (int slot = 0; slot < WS_HISTORY_SLOTS; slot++) {
    const ws_history_entry *entry = &entries[slot];
    if (entry->step <= (double)step && entry->seal == ws_history_seal(entry))
      remember(result, *entry);
  }
  return WAVESIM_OK;
}

static wavesim_status copy_series(ws_result *result, const ws_reader *reader,
                                  const ws_dataset *from, int series, int64_t rows,
                                  wavesim_error *error) {
  const int64_t block = ws_dataset_block_rows(from);
  void *buffer = ws_dataset_allocate_block(from);
  wavesim_status status = buffer ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (int64_t row = 0; row < rows && status == WAVESIM_OK; row += block) {
    const int64_t count = WS_MIN(block, rows - row);
    status = ws_reader_rows(reader, from, row, count, buffer, error);
    if (status == WAVESIM_OK) status = write_rows(result, series, row, count, buffer, error);
  }
  free(buffer);
  return status;
}

static wavesim_status rewrite(ws_result *result, const ws_result_description *description,
                              const ws_reader *reader, const ws_result_contents *found,
                              const ws_result_progress *progress, wavesim_error *error) {
  WS_TRY(lay_out(result, description, error));
  const ws_commit commit = commit_at(found, progress);
  for (int series = 0; series < WS_SERIES; series++) {
    WS_TRY(copy_series(result, reader, &found->datasets.output[series], series, commit.rows[series],
                       error));
    if (result->next.hash[series] != commit.hash[series]) {
      return WS_FAIL(error, WAVESIM_FAULT, "%s changed while it was copied", result->path.text);
    }
  }
  return ws_result_commit(result, progress->step, error);
}

// Whether the file is still raw and contiguous, which it is not after h5repack has compressed it.
static bool can_overwrite(const ws_result_datasets *datasets) {
  for (int i = 0; i < WS_OUTPUTS; i++) {
    if (ws_dataset_bytes(&datasets->output[i]) > 0 && datasets->output[i].offset < 0) return false;
  }
  return datasets->steps_done.offset >= 0 && datasets->commits.offset >= 0 &&
         datasets->history.offset >= 0;
}

static wavesim_status take_up(ws_result *result, ws_result_description description,
                              const ws_reader *reader, const ws_result_progress *progress,
                              wavesim_error *error) {
  ws_result_contents found;
  WS_TRY(ws_result_read(reader, &found, error));
  description.first_step = found.header.first_step;
  ws_result_plan(&description, &progress->run_id, &result->contents);
  WS_TRY(check_lineage(reader, &found, &result->contents, progress, error));
  WS_TRY(recall_history(result, reader, &found.datasets.history, progress->step, error));
  if (description.steps != found.header.steps || !can_overwrite(&found.datasets)) {
    return rewrite(result, &description, reader, &found, progress, error);
  }
  result->contents = found;
  result->next = found.commit;
  result->published = true;
  if (ws_file_open(&result->file, result->path.text, error) != WAVESIM_OK) return WAVESIM_BAD_INPUT;
  return ws_result_rewind(result, progress, error);
}

wavesim_status ws_result_reopen(const char *path, const ws_result_description *description,
                                const ws_result_progress *progress, ws_result **result,
                                wavesim_error *error) {
  ws_reader *reader = NULL;
  wavesim_status status = allocate(path, description, result, error);
  if (status == WAVESIM_OK) status = ws_reader_open(path, &reader, error);
  if (status == WAVESIM_OK) status = take_up(*result, *description, reader, progress, error);
  ws_reader_close(reader);
  return close_unless_ok(status, result);
}

wavesim_status ws_result_peek(const char *path, ws_result_progress *progress,
                              wavesim_error *error) {
  ws_reader *reader = NULL;
  ws_result_contents contents;
  wavesim_status status = ws_reader_open(path, &reader, error);
  if (status == WAVESIM_OK) status = ws_result_read(reader, &contents, error);
  if (status == WAVESIM_OK) *progress = progress_in(&contents);
  ws_reader_close(reader);
  return ws_damage_is_bad_input(status);
}
