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
