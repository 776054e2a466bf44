// Where a run starts, and whether it may write where it was told to. Nothing here changes a file.
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/result_format.h"
#include "io/survey.h"
#include "sim/run.h"

static bool exists(const char *path) {
  return access(path, F_OK) == 0;
}

static bool same_file(const char *first, const char *second) {
  struct stat a, b;
  return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

static wavesim_status claim(ws_run *run, const char *output, wavesim_error *error) {
  if (run->lock) return WAVESIM_OK;
  WS_TRY(ws_path_print(&run->output, error, "%s", output));
  WS_TRY(ws_checkpoint_folder(output, &run->folder, error));
  // A run that was killed a moment ago may not have let go yet.
  const double deadline = ws_seconds() + 1;
  wavesim_status status;
  while ((status = ws_lock_acquire(output, &run->lock, error)) == WAVESIM_BAD_INPUT &&
         ws_seconds() < deadline) {
    usleep(10000);
  }
  return status;
}

static wavesim_status read_contents(const char *path, ws_result_contents *contents,
                                    wavesim_error *error) {
  ws_reader *reader = NULL;
  wavesim_status status = ws_reader_open(path, &reader, error);
  if (status == WAVESIM_OK) status = ws_result_read(reader, contents, error);
  ws_reader_close(reader);
  return ws_damage_is_bad_input(status);
}

// NAME and NAME.h5 would have one folder of checkpoints, which a new result empties.
static wavesim_status check_no_namesake(const ws_run *run, wavesim_error *error) {
  const char *output = run->output.text, *folder = run->folder.text;
  const int stem = (int)(strrchr(folder, '.') - folder);
  ws_path other;
  ws_result_contents contents;
  WS_TRY(ws_path_print(&other, error, "%.*s%s", stem, folder, output[stem] ? "" : ".h5"));
  if (!exists(other.text) || read_contents(other.text, &contents, error) != WAVESIM_OK)
    return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s would take the checkpoints of %s; choose another output", output, other.text);
}

static wavesim_status check_replaceable(const ws_run *run, wavesim_error *error) {
  const char *output = run->output.text;
  const ws_config *config = run->rig.config;
  bool is_input = same_file(output, run->simulation->path);
  for (int64_t i = 0; i < config->file_count; i++) {
    is_input |= same_file(output, config->files[i]->path);
  }
  if (is_input) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s is an input of this run; choose another output",
                   output);
  }
  WS_TRY(check_no_namesake(run, error));
  if (run->options.force || !exists(output)) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s already exists; %sreplace it with --force", output,
                 run->simulation->from_checkpoint ? "" : "continue it with --resume, or ");
}

static void warn_of_damage(void *run, const char *message) {
  ws_warn(run, "%s; looking for an earlier checkpoint", message);
}

static void forget_origin(ws_rig *rig) {
  ws_checkpoint_release(&rig->origin);
  rig->origin = (ws_checkpoint){0};
  rig->has_origin = false;
}

static wavesim_status read_newest(ws_run *run, const char *folder, int64_t latest_step,
                                  wavesim_error *error) {
  ws_rig *rig = &run->rig;
  for (ws_checkpoint_search search = {latest_step, WS_SKIP_UNLOADED, warn_of_damage, run};;) {
    WS_TRY(ws_checkpoint_read_newest(folder, &search, &rig->origin, &rig->has_origin, error));
    if (!rig->has_origin) return WAVESIM_OK;
    bool is_sound;
    WS_TRY(ws_checkpoint_path(folder, rig->origin.progress.step, &rig->origin_path, error));
    WS_TRY(ws_origin_verify(run, &is_sound, error));
    if (is_sound) return WAVESIM_OK;
    warn_of_damage(run, error->message);
    search.latest_step = rig->origin.progress.step - 1;
    forget_origin(rig);
  }
}

static wavesim_status read_file(ws_run *run, const char *path, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  bool is_sound;
  WS_TRY(ws_path_print(&rig->origin_path, error, "%s", path));
  WS_TRY(ws_checkpoint_read(path, WS_SKIP_UNLOADED, &rig->origin, error));
  rig->has_origin = true;
  WS_TRY(ws_origin_verify(run, &is_sound, error));
  return is_sound ? WAVESIM_OK : WAVESIM_BAD_INPUT;
}

static wavesim_status find_up_to(ws_run *run, ws_result_progress progress, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  WS_TRY(read_newest(run, run->folder.text, progress.step, error));
  if (rig->has_origin && strcmp(rig->origin.progress.run_id.text, progress.run_id.text) != 0) {
    forget_origin(rig);  // left by a run whose result has been replaced
  }
  rig->continues = rig->has_origin;
  return WAVESIM_OK;
}

// Looks for the newest sound checkpoint of the result that is at the output. A survey has one of
// its own, at step 0.
static wavesim_status find_own(ws_run *run, wavesim_error *error) {
  ws_result_contents result = {0};
  ws_result_progress progress = {0};
  WS_TRY(read_contents(run->output.text, &result, error));
  memcpy(progress.run_id.text, result.header.run_id, sizeof progress.run_id.text);
  if (result.header.shots == 0) WS_TRY(ws_result_peek(run->output.text, &progress, error));
  return find_up_to(run, progress, error);
}

wavesim_status ws_origin_of_batch(ws_run *run, wavesim_error *error) {
  ws_result_progress progress;
  WS_TRY(ws_result_peek_batch(run->output.text, run->rig.model.result.batch, &progress, error));
  return find_up_to(run, progress, error);
}

// The config without the settings that a resumed run may change.
static wavesim_status essence_of(const char *text, ws_config **essence, wavesim_error *error) {
  static const char *const blanks[] = {"time.steps=1", "checkpoint={}", "sentinels={}",
                                       "output.file=\"/result.h5\""};
  return ws_config_parse(text, "config", (ws_overrides){WS_COUNT(blanks), blanks}, essence, error);
}

// A result without a checkpoint is begun again, but only if it would come out the same.
static wavesim_status check_same_config(const ws_run *run, wavesim_error *error) {
  ws_reader *reader = NULL;
  char *text = NULL;
  ws_config *theirs = NULL, *ours = NULL;
  wavesim_status status = ws_reader_open(run->output.text, &reader, error);
  if (status == WAVESIM_OK) status = ws_reader_load_text(reader, "/config", &text, error);
  if (status == WAVESIM_OK) status = essence_of(text, &theirs, error);
  if (status == WAVESIM_OK) status = essence_of(run->rig.config->text, &ours, error);
  if (status == WAVESIM_OK && strcmp(theirs->text, ours->text) != 0) {
    status = WS_FAIL(error, WAVESIM_BAD_INPUT,
                     "cannot resume %s, which is of another config; replace it with --force",
                     run->output.text);
  }
  ws_config_free(ours);
  ws_config_free(theirs);
  free(text);
  ws_reader_close(reader);
  return ws_damage_is_bad_input(status);
}

static wavesim_status check_no_finished_shots(const ws_run *run, wavesim_error *error) {
  ws_survey_progress survey;
  WS_TRY(ws_survey_file_read(run->output.text, false, &survey, error));
  int finished = 0;
  for (int i = 0; i < survey.shots; i++) finished += survey.shot[i].finished;
  free(survey.shot);
  if (finished == 0) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s has %d finished shot%s, and no checkpoint to show that its model is this "
                 "one; keep it, or replace it with --force",
                 run->output.text, finished, finished == 1 ? "" : "s");
}

// People remove the checkpoints of a finished run to save room. Its result must outlive that.
static wavesim_status check_not_finished(const ws_run *run, wavesim_error *error) {
  ws_result_contents result;
  WS_TRY(read_contents(run->output.text, &result, error));
  if (result.header.shots > 0) return check_no_finished_shots(run, error);
  const bool has_final = result.commit.rows[WS_SERIES + WS_RESULT_FINAL] > 0;
  if (!has_final || result.commit.step < result.header.steps || exists(run->folder.text))
    return WAVESIM_OK;
  return WS_FAIL(
      error, WAVESIM_BAD_INPUT,
      "%s is finished, and has no checkpoint to go on from; keep it, or replace it with --force",
      run->output.text);
}

static bool same_point(ws_point a, ws_point b) {
  return a.x == b.x && a.y == b.y;
}

// The problem's hash covers all else that must not change when a run is resumed.
static wavesim_status check_same_snapshots(const ws_run *run, wavesim_error *error) {
  const ws_config *ours = run->rig.config;
  ws_config *theirs;
  WS_TRY(essence_of(run->rig.origin.config, &theirs, error));
  const bool same =
      ours->output.snapshot_every == theirs->output.snapshot_every &&
      ours->output.snapshot_stride == theirs->output.snapshot_stride &&
      same_point(ours->output.snapshot_window.from, theirs->output.snapshot_window.from) &&
      same_point(ours->output.snapshot_window.to, theirs->output.snapshot_window.to);
  ws_config_free(theirs);
  if (same) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "cannot resume %s, which has other snapshots; replace it with --force",
                 run->output.text);
}

static wavesim_status start_from_config(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  WS_TRY(ws_simulation_config(run->simulation, NULL, run->options.output, &rig->config, error));
  WS_TRY(claim(run, rig->config->output.file, error));
  if (!run->options.resume || !exists(run->output.text)) return check_replaceable(run, error);
  WS_TRY(find_own(run, error));
  if (run->options.take_over) return WAVESIM_OK;
  if (rig->has_origin) return check_same_snapshots(run, error);
  WS_TRY(check_same_config(run, error));
  WS_TRY(check_not_finished(run, error));
  ws_warn(run, "%s has no checkpoint to resume from; starting at step 0", run->output.text);
  return WAVESIM_OK;
}

static bool is_folder(const char *path) {
  struct stat entry;
  return stat(path, &entry) == 0 && S_ISDIR(entry.st_mode);
}

// The folder that the caller named, or the one that holds the file they named.
static wavesim_status given_folder(const char *path, ws_path *folder, wavesim_error *error) {
  if (!exists(path)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
  }
  ws_path scratch;
  WS_TRY(ws_path_print(&scratch, error, "%s", path));
  return ws_path_print(folder, error, "%s", is_folder(path) ? path : dirname(scratch.text));
}

static wavesim_status read_given(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  const char *path = run->simulation->path;
  if (!is_folder(path)) return read_file(run, path, error);
  if (!run->options.output) WS_TRY(find_own(run, error));
  if (!rig->has_origin) WS_TRY(read_newest(run, path, INT64_MAX, error));
  if (rig->has_origin) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s holds no sound checkpoint", path);
}

static wavesim_status claim_beside(ws_run *run, const ws_path *folder, wavesim_error *error) {
  ws_path result;
  WS_TRY(ws_checkpoint_result(folder->text, &result, error));
  if (exists(result.text)) return claim(run, result.text, error);
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s, the result to be continued, is missing; unless it was a survey, name a new "
                 "one with --output",
                 result.text);
}

// The run's length is the result's, which may have been changed since the checkpoint was written.
static wavesim_status config_to_continue(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  ws_result_contents result;
  WS_TRY(read_contents(run->output.text, &result, error));
  char length[48];
  snprintf(length, sizeof length, "time.steps=%" PRId64, result.header.steps);
  const bool is_own = strcmp(result.header.run_id, rig->origin.progress.run_id.text) == 0;
  const ws_overrides change = {is_own ? 1 : 0, (const char *[]){length}};
  ws_config *latest;
  WS_TRY(ws_config_parse(rig->origin.config, run->simulation->path, change, &latest, error));
  const wavesim_status status =
      ws_simulation_config(run->simulation, latest->text, run->output.text, &rig->config, error);
  ws_config_free(latest);
  return status;
}

static wavesim_status start_from_checkpoint(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  const char *output = run->options.output;
  ws_path folder;
  WS_TRY(given_folder(run->simulation->path, &folder, error));
  if (output || !is_folder(run->simulation->path)) WS_TRY(read_given(run, error));
  WS_TRY(output ? claim(run, output, error) : claim_beside(run, &folder, error));
  if (!rig->has_origin) WS_TRY(read_given(run, error));  // under the lock, as it changes
  rig->continues = !output;
  if (rig->continues) return config_to_continue(run, error);
  WS_TRY(ws_simulation_config(run->simulation, rig->origin.config, run->output.text, &rig->config,
                              error));
  if (!same_file(folder.text, run->folder.text)) return check_replaceable(run, error);
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s is the checkpoint's own result; leave out --output to continue it", output);
}

// After damage: the config as it was run, whatever has happened to its file since.
static wavesim_status start_again(ws_run *run, wavesim_error *error) {
  const wavesim *simulation = run->simulation;
  WS_TRY(ws_config_parse(simulation->config_text, simulation->path, (ws_overrides){0},
                         &run->rig.config, error));
  WS_TRY(find_own(run, error));
  if (run->rig.has_origin || !simulation->from_checkpoint || !run->options.output) {
    return WAVESIM_OK;
  }
  return read_given(run, error);  // the new result has no checkpoint of its own yet
}

wavesim_status ws_origin_search(ws_run *run, wavesim_error *error) {
  if (run->begun) {
    WS_TRY(start_again(run, error));
  } else if (run->simulation->from_checkpoint) {
    WS_TRY(start_from_checkpoint(run, error));
  } else {
    WS_TRY(start_from_config(run, error));
  }
  const int version = run->rig.origin.numerics_version;
  if (!run->rig.has_origin || version == WS_NUMERICS_VERSION) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "the checkpoint has version %d of the numerics and this wavesim has version %d; "
                 "continue it with the wavesim that wrote it",
                 version, WS_NUMERICS_VERSION);
}
