// What a run may replace. Without `force` it drops no file of the user's, no sound checkpoint, and
// no computed steps but those that it must compute again for want of a checkpoint.
#include <inttypes.h>

#include "io/result_format.h"
#include "io/survey.h"
#include "sim/run.h"

#define REFUSE(error, ...) WS_FAIL((error), WAVESIM_BAD_INPUT, __VA_ARGS__)

// ---- A new result

// NAME and NAME.h5 would have one folder of checkpoints, which a new result empties.
static wavesim_status check_no_namesake(const ws_run *run, wavesim_error *error) {
  const char *output = run->output.text, *folder = run->folder.text;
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

static wavesim_status check_nothing_left(const ws_run *run, wavesim_error *error) {
  const char *output = run->output.text;
  ws_path left;
  WS_TRY(ws_checkpoint_find_after(run->folder.text, -1, &left, error));
  if (left.text[0]) {
    return REFUSE(error,
                  "%s is missing, but %s holds its checkpoints; put the result back, choose "
                  "another output, or remove them with --force",
                  output, run->folder.text);
  }
  WS_TRY(ws_event_log_path(output, &left, error));
  if (!ws_exists(left.text) || run->options.take_over) return WAVESIM_OK;
  return REFUSE(error,
                "%s is the log of an earlier run; move it, choose another output, or remove it "
                "with --force",
                left.text);
}

wavesim_status ws_check_new_output(const ws_run *run, wavesim_error *error) {
  const char *output = run->output.text;
  if (ws_same_file(output, run->simulation->path)) {
    return REFUSE(error, "%s is an input of this run; choose another output", output);
  }
  WS_TRY(ws_check_output_path(run->rig.config, output, error));
  WS_TRY(check_no_namesake(run, error));
  if (run->options.force) return WAVESIM_OK;
  if (!ws_exists(output)) return check_nothing_left(run, error);
  return REFUSE(error, "%s already exists; %sreplace it with --force", output,
                run->simulation->from_checkpoint ? "" : "continue it with --resume, or ");
}

// ---- A result that is resumed

static bool same_point(ws_point a, ws_point b) {
  return a.x == b.x && a.y == b.y;
}

// The model's hash covers all else that must not change when a run is resumed.
static wavesim_status check_same_snapshots(const ws_run *run, const char *their_text,
                                           wavesim_error *error) {
  const ws_config *ours = run->rig.config;
  ws_config *theirs;
  WS_TRY(ws_config_parse(their_text, run->output.text, (ws_overrides){0}, &theirs, error));
  const bool same =
      ours->output.snapshot_every == theirs->output.snapshot_every &&
      ours->output.snapshot_stride == theirs->output.snapshot_stride &&
      same_point(ours->output.snapshot_window.from, theirs->output.snapshot_window.from) &&
      same_point(ours->output.snapshot_window.to, theirs->output.snapshot_window.to);
  ws_config_free(theirs);
  if (same) return WAVESIM_OK;
  return REFUSE(error, "cannot resume %s, which has other snapshots; replace it with --force",
                run->output.text);
}

wavesim_status ws_check_same_run(const ws_run *run, wavesim_error *error) {
  if (run->rig.has_origin) return check_same_snapshots(run, run->rig.origin.config, error);
  ws_reader *reader = NULL;
  char *text = NULL;
  wavesim_status status = ws_reader_open(run->output.text, &reader, error);
  if (status == WAVESIM_OK) status = ws_reader_load_text(reader, "/config", &text, error);
  if (status == WAVESIM_OK) status = check_same_snapshots(run, text, error);
  free(text);
  ws_reader_close(reader);
  return ws_damage_is_bad_input(status);
}

// ---- The steps that it holds

static wavesim_status check_no_later_checkpoint(const ws_run *run, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  const int64_t step = rig->continues ? rig->origin.progress.step : -1;
  ws_path later;
  WS_TRY(ws_checkpoint_find_after(run->folder.text, step, &later, error));
  if (!later.text[0]) return WAVESIM_OK;
  return REFUSE(error,
                "going on in %s from step %" PRId64
                " would remove %s; write a new result with 'wavesim restart --output', or allow "
                "it with --force",
                run->output.text, WS_MAX(step, 0), later.text);
}

static wavesim_status check_no_finished_shots(const ws_run *run, wavesim_error *error) {
  ws_survey_progress survey;
  WS_TRY(ws_survey_file_read(run->output.text, false, &survey, error));
  int finished = 0;
  for (int i = 0; i < survey.shots; i++) finished += survey.shot[i].finished;
  free(survey.shot);
  if (finished == 0) return WAVESIM_OK;
  return REFUSE(error,
                "%s has %d finished shot%s, and no checkpoint to go on from; keep it, or replace "
                "it with --force",
                run->output.text, finished, finished == 1 ? "" : "s");
}

// People remove the checkpoints of a finished run to save room. Its result must outlive that.
static wavesim_status check_reaches_as_far(const ws_run *run, const ws_result_contents *result,
                                           wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  const int64_t done = result->commit.step;
  if (rig->setup.model.steps < done) {
    return REFUSE(error,
                  "%s has reached step %" PRId64 ", and would end at step %" PRId64
                  "; allow that with --force",
                  run->output.text, done, rig->setup.model.steps);
  }
  if (!ws_shot_is_finished(result)) return WAVESIM_OK;
  const int64_t stop = run->options.stop_after;
  const bool extends = rig->setup.model.steps > done && (stop == 0 || stop >= done);
  if (rig->continues && (rig->step == done || extends)) return WAVESIM_OK;
  return REFUSE(error,
                "%s is finished, and has no checkpoint of its last step; keep it, or compute it "
                "again with --force",
                run->output.text);
}

static wavesim_status check_same_model(const ws_run *run, wavesim_error *error) {
  ws_reader *reader = NULL;
  uint64_t hash = 0;
  WS_TRY(ws_damage_is_bad_input(ws_reader_open(run->output.text, &reader, error)));
  const bool has_hash = ws_reader_hash(reader, "/run", "model_hash", &hash, error) == WAVESIM_OK;
  ws_reader_close(reader);
  if (has_hash && hash == run->identity) return WAVESIM_OK;
  return REFUSE(error, "cannot resume %s, which %s; replace it with --force", run->output.text,
                has_hash ? "is of another model: the config or a file that it names has changed"
                         : "has no checkpoint, and does not say what its model is");
}

static bool has_checkpoint_of_another_run(const ws_run *run) {
  wavesim_error ignored;
  ws_path path = {""};
  ws_result_contents result;
  ws_checkpoint checkpoint;
  if (ws_result_read_file(run->output.text, &result, &ignored) != WAVESIM_OK ||
      ws_checkpoint_find_after(run->folder.text, -1, &path, &ignored) != WAVESIM_OK ||
      ws_checkpoint_read(path.text, &checkpoint, &ignored) != WAVESIM_OK) {
    return false;
  }
  const bool differs = strcmp(result.header.run_id, checkpoint.progress.run_id.text) != 0;
  ws_checkpoint_release(&checkpoint);
  return differs;
}

// A run that recovers from a fault may drop its own steps, but not those of a result that has
// taken its place.
static wavesim_status check_still_own(const ws_run *run, wavesim_error *error) {
  if (!has_checkpoint_of_another_run(run) && check_same_model(run, error) == WAVESIM_OK) {
    return WAVESIM_OK;
  }
  return WS_FAIL(error, WAVESIM_FAULT, "cannot start again: %s was replaced during the run",
                 run->output.text);
}

wavesim_status ws_check_keeps_steps(const ws_run *run, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  const bool recovers = run->begun || run->options.take_over;
  if (recovers) return rig->begins_again ? check_still_own(run, error) : WAVESIM_OK;
  const bool is_new = !rig->continues && !rig->begins_again;  // see ws_check_new_output
  if (is_new || (rig->continues && run->options.force)) return WAVESIM_OK;
  ws_result_contents result;
  WS_TRY(ws_result_read_file(run->output.text, &result, error));
  // A checkpoint of another run is refused when the result is opened, with that cause.
  if (rig->continues && strcmp(result.header.run_id, rig->origin.progress.run_id.text) != 0) {
    return WAVESIM_OK;
  }
  WS_TRY(check_no_later_checkpoint(run, error));
  WS_TRY(result.header.shots > 0 ? check_no_finished_shots(run, error)
                                 : check_reaches_as_far(run, &result, error));
  if (rig->continues) return WAVESIM_OK;
  WS_TRY(check_same_model(run, error));
  ws_warn(run, "%s has no checkpoint to resume from; starting at step 0", run->output.text);
  return WAVESIM_OK;
}
