// A shot's commits and its entry of /steps_done lie apart, so a power cut can leave them at odds.
// To a reader that is damage. A writer goes by the latest whole commit: whatever it keeps of the
// shot, it verifies against a checkpoint.
#include "io/survey.h"

#include <inttypes.h>
#include <string.h>

#include "io/result_parts.h"

wavesim_status ws_survey_file_stage(const char *path, const ws_result_description *description,
                                    ws_file *file, wavesim_error *error) {
  ws_result_contents whole;
  WS_TRY(ws_result_start(path, description, &whole, file, error));
  for (int shot = 0; shot < description->shots; shot++) {
    ws_result_contents contents = ws_shot_contents(&whole, shot);
    if (ws_commit_enforce(file, &contents, contents.commit, error) == WAVESIM_OK) continue;
    ws_file_discard(file);
    return WAVESIM_BAD_INPUT;
  }
  return WAVESIM_OK;
}

// Opens a result, which must hold `batch`, and with a count of 0 be a plain run. Close the reader
// even after a failure.
static wavesim_status open_holding(const char *path, ws_batch batch, ws_reader **reader,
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
  if (!ws_result_is_raw(&whole->datasets)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "%s has been compressed; to continue it, undo that with 'h5repack -l CONTI'",
                   path);
  }
  ws_result_contents planned;
  description.shots = (int)whole->header.shots;
  description.first_step = whole->header.first_step;
  ws_result_plan(&description, &progress->run_id, &planned);
  return ws_result_check_lineage(path, whole, &planned, progress, error);
}

wavesim_status ws_result_open_batch(ws_result *result, const ws_result_description *description,
                                    const ws_result_progress *progress, wavesim_error *error) {
  const char *path = result->path.text;
  ws_reader *reader = NULL;
  ws_result_contents whole;
  wavesim_status status = open_holding(path, result->batch, &reader, &whole, error);
  for (int s = 0; s < result->sheets && status == WAVESIM_OK; s++) {
    ws_result_shot *sheet = &result->sheet[s];
    status = read_for_writing(reader, &whole, result->batch.first + s, &sheet->contents, error);
    sheet->next = sheet->contents.commit;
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
  wavesim_status status = open_holding(path, batch, &reader, &whole, error);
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
  wavesim_status status = open_holding(path, (ws_batch){0, 1}, &reader, &whole, error);
  if (status == WAVESIM_OK) status = read_shots(reader, &whole, verify, progress, error);
  ws_reader_close(reader);
  if (status != WAVESIM_OK) {
    free(progress->shot);
    *progress = (ws_survey_progress){0};
  }
  return ws_damage_is_bad_input(status);
}
