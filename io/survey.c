#include "io/survey.h"

#include <string.h>

#include "io/result_parts.h"

wavesim_status ws_survey_file_stage(const char *path, const ws_result_description *description,
                                    ws_file *file, wavesim_error *error) {
  ws_result_contents whole;
  WS_TRY(ws_result_start(path, description, &whole, file, error));
  for (int shot = 0; shot < description->shots; shot++) {
    ws_result_contents contents = ws_shot_contents(&whole, shot);
    if (ws_commit_write(file, &contents, contents.commit, error) == WAVESIM_OK) continue;
    ws_file_discard(file);
    return WAVESIM_BAD_INPUT;
  }
  return WAVESIM_OK;
}

// The copy is read back and compared with a second reading of the original.
static wavesim_status copy_dataset(const ws_reader *reader, const ws_dataset *from,
                                   const ws_file *file, const ws_dataset *to,
                                   wavesim_error *error) {
  if (from->size == 0 || ws_dataset_bytes(from) == 0) return WAVESIM_OK;
  const int64_t rows = ws_dataset_rows(from), block = ws_dataset_block_rows(from);
  const int64_t bytes = ws_dataset_row_bytes(from);
  void *buffer = ws_dataset_allocate_block(from);
  wavesim_status status = buffer ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (int64_t row = 0; row < rows && status == WAVESIM_OK; row += block) {
    const int64_t count = WS_MIN(block, rows - row);
    status = ws_reader_rows(reader, from, row, count, buffer, error);
    if (status == WAVESIM_OK)
      status = ws_file_write(file, to->offset + row * bytes, buffer, count * bytes, error);
  }
  free(buffer);
  uint64_t hash;
  WS_TRY(status);
  WS_TRY(ws_hash_stored(file, to, rows, &hash, error));
  return ws_reader_verify_rows(reader, from, rows, hash, error);
}

static wavesim_status copy_shots(const ws_reader *reader, const ws_result_contents *found,
                                 const ws_file *file, const ws_result_contents *planned,
                                 wavesim_error *error) {
  const ws_result_datasets *from = &found->datasets, *to = &planned->datasets;
  for (int i = 0; i < WS_OUTPUTS; i++) {
    WS_TRY(copy_dataset(reader, &from->output[i], file, &to->output[i], error));
  }
  WS_TRY(copy_dataset(reader, &from->commits, file, &to->commits, error));
  WS_TRY(copy_dataset(reader, &from->steps_done, file, &to->steps_done, error));
  // A shot that is not finished sets its own entry when it goes on.
  return copy_dataset(reader, &from->steps_done, file, &to->numerics_changed_at, error);
}

static wavesim_status upgrade(const char *path, ws_result_description description,
                              const ws_reader *reader, const ws_result_contents *found,
                              wavesim_error *error) {
  if (found->header.numerics_version == description.numerics_version) return WAVESIM_OK;
  description.changes_numerics = description.keeps_additions = true;
  ws_run_id run_id;
  memcpy(run_id.text, found->header.run_id, sizeof run_id.text);
  ws_result_contents planned;
  ws_result_plan(&description, &run_id, &planned);
  if (!ws_result_same_shapes(found, &planned)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s has different shapes from the checkpoint's run",
                   path);
  }
  ws_file file;
  if (ws_file_open(&file, path, error) != WAVESIM_OK) return WAVESIM_BAD_INPUT;  // it is read-only
  ws_file_close(&file);
  WS_TRY(ws_result_stage(path, &description, &planned, &file, error));
  if (copy_shots(reader, found, &file, &planned, error) == WAVESIM_OK)
    return ws_file_deliver(&file, error);
  ws_file_discard(&file);
  return WAVESIM_FAULT;
}

wavesim_status ws_survey_file_upgrade(const char *path, const ws_result_description *description,
                                      wavesim_error *error) {
  ws_reader *reader = NULL;
  ws_result_contents found;
  wavesim_status status = ws_result_open_reader(path, (ws_batch){0, 1}, &reader, &found, error);
  if (status == WAVESIM_OK) status = upgrade(path, *description, reader, &found, error);
  ws_reader_close(reader);
  return ws_damage_is_bad_input(status);
}

static wavesim_status read_shot(const ws_reader *reader, const ws_result_contents *whole, int shot,
                                bool verify, ws_shot_progress *progress, wavesim_error *error) {
  ws_result_contents contents;
  wavesim_status status = ws_shot_read(reader, whole, shot, &contents, error);
  if (status == WAVESIM_OK && verify && ws_shot_is_finished(&contents)) {
    status = ws_shot_verify(reader, &contents, error);
  }
  *progress = (ws_shot_progress){.step = contents.commit.step,
                                 .finished = status == WAVESIM_OK && ws_shot_is_finished(&contents),
                                 .damaged = status == WAVESIM_DIFFERENT,
                                 .checksum = contents.commit.state_checksum};
  return progress->damaged ? WAVESIM_OK : status;
}

static wavesim_status read_shots(const ws_reader *reader, const ws_result_contents *whole,
                                 bool verify, ws_survey_progress *progress, wavesim_error *error) {
  const ws_result_header *header = &whole->header;
  *progress = (ws_survey_progress){.numerics_version = (int)header->numerics_version,
                                   .first_step = header->first_step,
                                   .steps = header->steps,
                                   .shots = (int)header->shots,
                                   .shot = calloc((size_t)header->shots, sizeof *progress->shot)};
  if (!progress->shot) return WS_OUT_OF_MEMORY(error);
  memcpy(progress->run_id.text, header->run_id, sizeof progress->run_id.text);
  for (int shot = 0; shot < progress->shots; shot++) {
    WS_TRY(read_shot(reader, whole, shot, verify, &progress->shot[shot], error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_survey_file_read(const char *path, bool verify, ws_survey_progress *progress,
                                   wavesim_error *error) {
  ws_reader *reader = NULL;
  ws_result_contents whole;
  *progress = (ws_survey_progress){0};
  wavesim_status status = ws_result_open_reader(path, (ws_batch){0, 1}, &reader, &whole, error);
  if (status == WAVESIM_OK) status = read_shots(reader, &whole, verify, progress, error);
  ws_reader_close(reader);
  if (status != WAVESIM_OK) {
    free(progress->shot);
    *progress = (ws_survey_progress){0};
  }
  return ws_damage_is_bad_input(status);
}
