// Creates a result, or opens an existing one to continue it.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "io/additions.h"
#include "io/earlier_traces.h"
#include "io/result_parts.h"

static wavesim_status close_unless_ok(wavesim_status status, ws_result **result) {
  if (status != WAVESIM_OK) {
    ws_result_close(*result);
    *result = NULL;
  }
  return ws_damage_is_bad_input(status);
}

wavesim_status ws_result_stage(const char *path, const ws_result_description *description,
                               ws_result_contents *contents, ws_file *file, wavesim_error *error) {
  ws_path temporary;
  WS_TRY(ws_staging_path(path, &temporary, error));
  const ws_earlier_traces *earlier = description->earlier_traces;
  WS_TRY(ws_earlier_traces_copy(earlier, NULL, contents, contents->earlier_traces_hash, error));
  wavesim_status status = ws_result_lay_out(temporary.text, description, contents, file, error);
  if (status == WAVESIM_OK) {
    uint64_t unused[WS_COMPONENTS];  // the copy is verified when it is used
    status = ws_earlier_traces_copy(earlier, file, contents, unused, error);
  }
  if (status == WAVESIM_OK && description->keeps_additions) {
    status = ws_copy_additions(path, temporary.text, error);
  }
  if (status == WAVESIM_OK) return status;
  ws_file_discard(file);
  return WAVESIM_BAD_INPUT;
}

wavesim_status ws_result_start(const char *path, const ws_result_description *description,
                               ws_result_contents *contents, ws_file *file, wavesim_error *error) {
  uint64_t bits[2];
  if (getentropy(bits, sizeof bits) != 0) return WS_DISK_FAULT(error, "draw", "a run id");
  ws_run_id run_id;
  snprintf(run_id.text, sizeof run_id.text, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
  ws_result_plan(description, &run_id, contents);
  return ws_result_stage(path, description, contents, file, error);
}

// Whether `found` has the run id and the shapes that `planned` needs to continue from `progress`.
static wavesim_status check_same_run(const char *path, const ws_result_contents *found,
                                     const ws_result_contents *planned,
                                     const ws_result_progress *progress, wavesim_error *error) {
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
  if (!ws_result_same_shapes(found, planned) || progress->step > found->header.steps) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s has different shapes from the checkpoint's run",
                   path);
  }
  return WAVESIM_OK;
}

// Whether the datasets are still contiguous, which they are not after h5repack has compressed them.
static bool is_contiguous(const ws_result_datasets *datasets) {
  for (int i = 0; i < WS_OUTPUTS; i++) {
    if (ws_dataset_bytes(&datasets->output[i]) > 0 && datasets->output[i].offset < 0) return false;
  }
  for (int c = 0; c < WS_COMPONENTS; c++) {
    if (datasets->raw_traces[c].offset < 0 || datasets->earlier_traces[c].offset < 0 ||
        datasets->corrected_checksum[c].offset < 0) {
      return false;
    }
  }
  return datasets->steps_done.offset >= 0 && datasets->commits.offset >= 0 &&
         datasets->history.offset >= 0 && datasets->samples_corrected.offset >= 0 &&
         datasets->numerics_changed_at.offset >= 0;
}

wavesim_status ws_result_open_reader(const char *path, ws_batch batch, ws_reader **reader,
                                     ws_result_contents *whole, wavesim_error *error) {
  WS_TRY(ws_reader_open(path, reader, error));
  WS_TRY(ws_result_read(*reader, whole, error));
  const int64_t shots = whole->header.shots;
  if ((shots > 0) != (batch.count > 0)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s holds %s", path,
                   shots > 0 ? "a survey, not a single run" : "a single run, not a survey");
  }
  if (batch.first >= 0 && batch.count <= shots - batch.first) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s has only shots 0 to %" PRId64, path, shots - 1);
}

// A power cut can leave a shot's commits and its /steps_done inconsistent, which a reader reports
// as damage. A writer uses the latest intact commit, because it verifies what it keeps against a
// checkpoint.
static wavesim_status read_for_writing(const ws_reader *reader, const ws_result_contents *whole,
                                       int shot, ws_result_contents *contents,
                                       wavesim_error *error) {
  const wavesim_status status = ws_shot_read(reader, whole, shot, contents, error);
  return status == WAVESIM_DIFFERENT ? WAVESIM_OK : status;
}

static wavesim_status check_writable(const char *path, const ws_result_contents *whole,
                                     ws_result_description description,
                                     const ws_result_progress *progress, wavesim_error *error) {
  if (description.steps != whole->header.steps) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "%s is a survey of %" PRId64 " steps, and cannot change its length; run it anew",
                   path, whole->header.steps);
  }
  if (!is_contiguous(&whole->datasets)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "%s has been compressed; to continue it, undo that with 'h5repack -l CONTI'",
                   path);
  }
  ws_result_contents planned;
  description.shots = (int)whole->header.shots;
  description.first_step = whole->header.first_step;
  ws_result_plan(&description, &progress->run_id, &planned);
  return check_same_run(path, whole, &planned, progress, error);
}

// Opens the result's batch in the survey, and rewinds it to `progress`, or with NULL empties it.
static wavesim_status open_batch(ws_result *result, const ws_result_description *description,
                                 const ws_result_progress *progress, wavesim_error *error) {
  const char *path = result->path.text;
  ws_reader *reader = NULL;
  ws_result_contents whole;
  wavesim_status status = ws_result_open_reader(path, result->batch, &reader, &whole, error);
  for (int s = 0; s < result->shot_count && status == WAVESIM_OK; s++) {
    ws_result_shot *shot = &result->shot[s];
    status = read_for_writing(reader, &whole, result->batch.first + s, &shot->contents, error);
    shot->next = shot->contents.commit;
  }
  ws_reader_close(reader);
  WS_TRY(status);
  ws_result_progress empty = {.step = -1};
  memcpy(empty.run_id.text, whole.header.run_id, sizeof empty.run_id.text);
  if (!progress) progress = &empty;
  WS_TRY(check_writable(path, &whole, *description, progress, error));
  result->published = true;
  if (ws_file_share(&result->file, path, error) != WAVESIM_OK) return WAVESIM_BAD_INPUT;
  return ws_result_go_back(result, progress, error);
}

wavesim_status ws_result_peek_batch(const char *path, ws_batch batch, ws_result_progress *progress,
                                    wavesim_error *error) {
  ws_reader *reader = NULL;
  ws_result_contents whole, contents;
  *progress = (ws_result_progress){.batch = batch, .step = INT64_MAX};
  wavesim_status status = ws_result_open_reader(path, batch, &reader, &whole, error);
  for (int s = 0; s < WS_MAX(batch.count, 1) && status == WAVESIM_OK; s++) {
    status = read_for_writing(reader, &whole, batch.first + s, &contents, error);
    ws_progress_add(progress, &contents);
  }
  ws_reader_close(reader);
  return ws_damage_is_bad_input(status);
}

wavesim_status ws_result_peek(const char *path, ws_result_progress *progress,
                              wavesim_error *error) {
  return ws_result_peek_batch(path, (ws_batch){0}, progress, error);
}

static wavesim_status create(ws_result *result, const ws_result_description *description,
                             wavesim_error *error) {
  if (result->batch.count > 0) return open_batch(result, description, NULL, error);
  if (description->shots > 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s is to hold a survey, which is run in batches",
                   result->path.text);
  }
  WS_TRY(ws_result_start(result->path.text, description, &result->shot->contents, &result->file,
                         error));
  return ws_result_write_history(result, error) == WAVESIM_OK ? WAVESIM_OK : WAVESIM_BAD_INPUT;
}

wavesim_status ws_result_create(const char *path, const ws_result_description *description,
                                ws_result **result, wavesim_error *error) {
  wavesim_status status = ws_result_allocate(path, description, result, error);
  if (status == WAVESIM_OK) status = create(*result, description, error);
  return close_unless_ok(status, result);
}

static wavesim_status read_history(ws_result *result, const ws_reader *reader,
                                   const ws_dataset *history, int64_t step, wavesim_error *error) {
  ws_history_entry entries[WS_HISTORY_SLOTS];
  WS_TRY(ws_reader_rows(reader, history, 0, ws_dataset_rows(history), entries, error));
  for (int slot = 0; slot < WS_HISTORY_SLOTS; slot++) {
    const ws_history_entry *entry = &entries[slot];
    if (entry->step <= (double)step && entry->checksum == ws_history_checksum(entry))
      ws_result_set_history(result, *entry);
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
    if (status == WAVESIM_OK) status = ws_result_append_rows(result, series, count, buffer, error);
  }
  free(buffer);
  return status;
}

static wavesim_status rewrite(ws_result *result, const ws_result_description *description,
                              const ws_reader *reader, const ws_result_contents *found,
                              ws_commit commit, wavesim_error *error) {
  WS_TRY(ws_result_stage(result->path.text, description, &result->shot->contents, &result->file,
                         error));
  if (ws_result_write_history(result, error) != WAVESIM_OK) return WAVESIM_BAD_INPUT;
  for (int series = 0; series < WS_SERIES; series++) {
    if (commit.rows[series] == 0) continue;
    WS_TRY(copy_series(result, reader, ws_committed_dataset(found, series), series,
                       commit.rows[series], error));
    if (result->shot->next.hash[series] != commit.hash[series]) {
      return WS_FAIL(error, WAVESIM_FAULT, "%s changed while it was copied", result->path.text);
    }
  }
  return ws_result_commit(result, commit.step, error);
}

static wavesim_status reopen_single(ws_result *result, ws_result_description description,
                                    ws_reader *reader, const ws_result_progress *progress,
                                    wavesim_error *error) {
  ws_result_contents found, *planned = &result->shot->contents;
  WS_TRY(ws_result_read(reader, &found, error));
  description.first_step = found.header.first_step;
  description.corrects_traces = ws_has_raw_traces(&found);
  description.shots = 0;
  ws_result_plan(&description, &progress->run_id, planned);
  WS_TRY(check_same_run(result->path.text, &found, planned, progress, error));
  ws_commit commit;
  WS_TRY(ws_verify_traces_at(reader, &found, progress, &commit, error));
  WS_TRY(ws_reader_verify_rows(reader, &found.datasets.output[WS_SNAPSHOTS],
                               commit.rows[WS_SNAPSHOTS], commit.hash[WS_SNAPSHOTS], error));
  WS_TRY(ws_verify_earlier_traces(reader, &found, error));
  WS_TRY(read_history(result, reader, &found.datasets.history, progress->step, error));
  if (ws_file_open(&result->file, result->path.text, error) != WAVESIM_OK) return WAVESIM_BAD_INPUT;
  if (description.steps != found.header.steps || !is_contiguous(&found.datasets) ||
      description.numerics_version != found.header.numerics_version) {
    ws_file_close(&result->file);  // it was opened only to respect a file that is read-only
    description.keeps_additions = true;
    const ws_earlier_traces own = {.reader = reader, .contents = found};
    description.earlier_traces = &own;
    return rewrite(result, &description, reader, &found, commit, error);
  }
  *result->shot = (ws_result_shot){.contents = found, .next = found.commit};
  result->published = true;
  return ws_result_rewind(result, progress, error);
}

static wavesim_status reopen(ws_result *result, const ws_result_description *description,
                             const ws_result_progress *progress, wavesim_error *error) {
  if (progress->batch.first != result->batch.first ||
      progress->batch.count != result->batch.count) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "cannot continue %s from a checkpoint of other shots",
                   result->path.text);
  }
  if (result->batch.count > 0) return open_batch(result, description, progress, error);
  ws_reader *reader = NULL;
  WS_TRY(ws_reader_open(result->path.text, &reader, error));
  const wavesim_status status = reopen_single(result, *description, reader, progress, error);
  ws_reader_close(reader);
  return status;
}

wavesim_status ws_result_reopen(const char *path, const ws_result_description *description,
                                const ws_result_progress *progress, ws_result **result,
                                wavesim_error *error) {
  wavesim_status status = ws_result_allocate(path, description, result, error);
  if (status == WAVESIM_OK) status = reopen(*result, description, progress, error);
  return close_unless_ok(status, result);
}
