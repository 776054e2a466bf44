#include "sim/run/overwrite.h"

#include <inttypes.h>
#include <string.h>

#include "io/result_format.h"
#include "io/survey.h"

#define REFUSE(error, ...) WS_FAIL((error), WAVESIM_BAD_INPUT, __VA_ARGS__)

// ---- A new result

// NAME and NAME.h5 would have one folder of checkpoints, which a new result empties.
static wavesim_status check_folder_is_not_shared(const ws_run_request *request,
                                                 wavesim_error *error) {
  const char *output = request->result.text, *folder = request->folder.text;
  const int stem = (int)(strrchr(folder, '.') - folder);
  for (const char *const *ending = (const char *[]){"", ".h5", NULL}; *ending; ending++) {
    ws_path other;
    ws_result_contents contents;
    WS_TRY(ws_path_print(&other, error, "%.*s%s", stem, folder, *ending));
    if (ws_same_file(other.text, output)) continue;
    if (ws_result_read_file(other.text, &contents, error) != WAVESIM_OK) continue;
    return REFUSE(error, "%s would take the checkpoints of %s; choose another output", output,
                  other.text);
  }
  return WAVESIM_OK;
}

static wavesim_status check_nothing_left(const ws_run_request *request, wavesim_error *error) {
  const char *output = request->result.text;
  ws_path left;
  WS_TRY(ws_checkpoint_find_after(request->folder.text, -1, &left, error));
  if (left.text[0]) {
    return REFUSE(error,
                  "%s is missing, but %s holds its checkpoints; put the result back, choose "
                  "another output, or remove them with --force",
                  output, request->folder.text);
  }
  WS_TRY(ws_event_log_path(output, &left, error));
  if (!ws_exists(left.text) || request->options.take_over) return WAVESIM_OK;
  return REFUSE(error,
                "%s is the log of an earlier run; move it, choose another output, or remove it "
                "with --force",
                left.text);
}

wavesim_status ws_check_new_output(const ws_run_request *request, const ws_config *config,
                                   wavesim_error *error) {
  const char *output = request->result.text;
  if (ws_same_file(output, request->simulation->path)) {
    return REFUSE(error, "%s is an input of this run; choose another output", output);
  }
  WS_TRY(ws_check_output_path(config, output, error));
  WS_TRY(check_folder_is_not_shared(request, error));
  if (request->options.force) return WAVESIM_OK;
  if (!ws_exists(output)) return check_nothing_left(request, error);
  return REFUSE(error, "%s already exists; %sreplace it with --force", output,
                request->simulation->from_checkpoint ? "" : "continue it with --resume, or ");
}

// ---- A result that is resumed

static bool same_point(ws_point a, ws_point b) {
  return a.x == b.x && a.y == b.y;
}

// The model's hash covers all else that must not change when a run is resumed.
static wavesim_status check_same_snapshots(const ws_run_request *request, const ws_config *ours,
                                           const char *their_text, wavesim_error *error) {
  ws_config *theirs;
  WS_TRY(ws_config_parse(their_text, request->result.text, (ws_overrides){0}, &theirs, error));
  const bool same =
      ours->output.snapshot_every == theirs->output.snapshot_every &&
      ours->output.snapshot_stride == theirs->output.snapshot_stride &&
      same_point(ours->output.snapshot_window.from, theirs->output.snapshot_window.from) &&
      same_point(ours->output.snapshot_window.to, theirs->output.snapshot_window.to);
  ws_config_free(theirs);
  if (same) return WAVESIM_OK;
  return REFUSE(error, "cannot resume %s, which has other snapshots; replace it with --force",
                request->result.text);
}

wavesim_status ws_check_same_run(const ws_run_request *request, const ws_restart *restart,
                                 wavesim_error *error) {
  if (restart->point.exists)
    return check_same_snapshots(request, restart->config, restart->point.checkpoint.config, error);
  ws_reader *reader = NULL;
  char *text = NULL;
  wavesim_status status = ws_reader_open(request->result.text, &reader, error);
  if (status == WAVESIM_OK) status = ws_reader_load_text(reader, "/config", &text, error);
  if (status == WAVESIM_OK) status = check_same_snapshots(request, restart->config, text, error);
  free(text);
  ws_reader_close(reader);
  return ws_damage_is_bad_input(status);
}

// ---- The steps that it holds

// `step` is -1 for a run that starts from no checkpoint.
static wavesim_status check_no_later_checkpoint(const ws_run_request *request, int64_t step,
                                                wavesim_error *error) {
  ws_path later;
  WS_TRY(ws_checkpoint_find_after(request->folder.text, step, &later, error));
  if (!later.text[0]) return WAVESIM_OK;
  return REFUSE(error,
                "going on in %s from step %" PRId64
                " would remove %s; write a new result with 'wavesim restart --output', or allow "
                "it with --force",
                request->result.text, WS_MAX(step, 0), later.text);
}

static wavesim_status check_no_finished_shots(const ws_run_request *request, wavesim_error *error) {
  ws_survey_progress survey;
  WS_TRY(ws_survey_file_read(request->result.text, false, &survey, error));
  int finished = 0;
  for (int i = 0; i < survey.shots; i++) finished += survey.shot[i].finished;
  free(survey.shot);
  if (finished == 0) return WAVESIM_OK;
  return REFUSE(error,
                "%s has %d finished shot%s, and no checkpoint to go on from; keep it, or replace "
                "it with --force",
                request->result.text, finished, finished == 1 ? "" : "s");
}

// People remove the checkpoints of a finished run to save room. The result must not be lost for
// that. `from` is the step of the checkpoint to go on from, or -1.
static wavesim_status check_reaches_as_far(const ws_run_request *request,
                                           const ws_result_contents *result, int64_t from,
                                           int64_t steps, wavesim_error *error) {
  const int64_t done = result->commit.step;
  if (steps < done) {
    return REFUSE(error,
                  "%s has reached step %" PRId64 ", and would end at step %" PRId64
                  "; allow that with --force",
                  request->result.text, done, steps);
  }
  if (!ws_shot_is_finished(result)) return WAVESIM_OK;
  const int64_t stop = request->options.stop_after;
  const bool extends = steps > done && (stop == 0 || stop >= done);
  if (from >= 0 && (from == done || extends)) return WAVESIM_OK;
  return REFUSE(error,
                "%s is finished, and has no checkpoint of its last step; keep it, or compute it "
                "again with --force",
                request->result.text);
}

static wavesim_status check_same_model(const ws_run_request *request, wavesim_error *error) {
  ws_reader *reader = NULL;
  uint64_t hash = 0;
  WS_TRY(ws_damage_is_bad_input(ws_reader_open(request->result.text, &reader, error)));
  const bool has_hash = ws_reader_hash(reader, "/run", "model_hash", &hash, error) == WAVESIM_OK;
  ws_reader_close(reader);
  if (has_hash && hash == request->identity) return WAVESIM_OK;
  return REFUSE(error, "cannot resume %s, which %s; replace it with --force", request->result.text,
                has_hash ? "is of another model: the config or a file that it names has changed"
                         : "has no checkpoint, and does not say what its model is");
}

static bool has_checkpoint_of_another_run(const ws_run_request *request) {
  wavesim_error ignored;
  ws_path path = {""};
  ws_result_contents result;
  ws_checkpoint checkpoint;
  if (ws_result_read_file(request->result.text, &result, &ignored) != WAVESIM_OK ||
      ws_checkpoint_find_after(request->folder.text, -1, &path, &ignored) != WAVESIM_OK ||
      ws_checkpoint_read(path.text, &checkpoint, &ignored) != WAVESIM_OK) {
    return false;
  }
  const bool differs = strcmp(result.header.run_id, checkpoint.progress.run_id.text) != 0;
  ws_checkpoint_release(&checkpoint);
  return differs;
}

// A run that recovers from a fault may drop its own steps, but not those of a result that has
// taken its place.
static wavesim_status check_still_own(const ws_run_request *request, wavesim_error *error) {
  if (!has_checkpoint_of_another_run(request) && check_same_model(request, error) == WAVESIM_OK) {
    return WAVESIM_OK;
  }
  return WS_FAIL(error, WAVESIM_FAULT, "cannot start again: %s was replaced during the run",
                 request->result.text);
}

static wavesim_status check_drops_nothing(const ws_run_request *request,
                                          const ws_result_contents *result, int64_t from,
                                          int64_t steps, wavesim_error *error) {
  WS_TRY(check_no_later_checkpoint(request, from, error));
  return result->header.shots > 0 ? check_no_finished_shots(request, error)
                                  : check_reaches_as_far(request, result, from, steps, error);
}

static wavesim_status check_redo(const ws_run_request *request, int64_t steps,
                                 wavesim_error *error) {
  ws_result_contents result;
  WS_TRY(ws_result_read_file(request->result.text, &result, error));
  WS_TRY(check_drops_nothing(request, &result, -1, steps, error));
  WS_TRY(check_same_model(request, error));
  ws_warn(request, "%s has no checkpoint to resume from; starting at step 0", request->result.text);
  return WAVESIM_OK;
}

static wavesim_status check_continue(const ws_run_request *request, const ws_result_progress *from,
                                     int64_t steps, wavesim_error *error) {
  ws_result_contents result;
  WS_TRY(ws_result_read_file(request->result.text, &result, error));
  // A checkpoint of another run is refused when the result is opened, with that cause.
  if (strcmp(result.header.run_id, from->run_id.text) != 0) return WAVESIM_OK;
  return check_drops_nothing(request, &result, from->step, steps, error);
}

wavesim_status ws_check_keeps_steps(const ws_run_request *request, const ws_restart *restart,
                                    int64_t steps, wavesim_error *error) {
  const bool recovers = request->has_begun || request->options.take_over;
  if (restart->mode == WS_REDO_RESULT) {
    return recovers ? check_still_own(request, error) : check_redo(request, steps, error);
  }
  if (restart->mode == WS_NEW_RESULT || recovers || request->options.force) return WAVESIM_OK;
  return check_continue(request, &restart->point.checkpoint.progress, steps, error);
}
