// Where a run starts: at step 0 or from a checkpoint, and in which result. Nothing here changes a
// file.
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/result_format.h"
#include "sim/run.h"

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
  for (ws_checkpoint_search search = {latest_step, warn_of_damage, run};;) {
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
  WS_TRY(ws_checkpoint_read(path, &rig->origin, error));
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
  WS_TRY(ws_result_read_file(run->output.text, &result, error));
  memcpy(progress.run_id.text, result.header.run_id, sizeof progress.run_id.text);
  if (result.header.shots == 0) WS_TRY(ws_result_peek(run->output.text, &progress, error));
  return find_up_to(run, progress, error);
}

wavesim_status ws_origin_of_batch(ws_run *run, wavesim_error *error) {
  ws_result_progress progress;
  WS_TRY(
      ws_result_peek_batch(run->output.text, run->rig.setup.description.batch, &progress, error));
  return find_up_to(run, progress, error);
}

static wavesim_status start_from_config(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  WS_TRY(ws_simulation_config(run->simulation, NULL, run->options.output, &rig->config, error));
  WS_TRY(claim(run, rig->config->output.file, error));
  if (!run->options.resume || !ws_exists(run->output.text)) return ws_check_new_output(run, error);
  WS_TRY(find_own(run, error));
  rig->begins_again = !rig->has_origin;
  return run->options.take_over ? WAVESIM_OK : ws_check_same_run(run, error);
}

static bool is_folder(const char *path) {
  struct stat entry;
  return stat(path, &entry) == 0 && S_ISDIR(entry.st_mode);
}

// The folder that the caller named, or the one that holds the file they named.
static wavesim_status given_folder(const char *path, ws_path *folder, wavesim_error *error) {
  if (!ws_exists(path)) {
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
  if (ws_exists(result.text)) return claim(run, result.text, error);
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s, the result to be continued, is missing; unless it was a survey, name a new "
                 "one with --output",
                 result.text);
}

// The run's length is the result's, which may have been changed since the checkpoint was written.
static wavesim_status config_to_continue(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  ws_result_contents result;
  WS_TRY(ws_result_read_file(run->output.text, &result, error));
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
  if (!ws_same_file(folder.text, run->folder.text)) return ws_check_new_output(run, error);
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s is the checkpoint's own result; leave out --output to continue it", output);
}

// After damage: the config as it was run, whatever has happened to its file since.
static wavesim_status start_again(ws_run *run, wavesim_error *error) {
  const wavesim *simulation = run->simulation;
  WS_TRY(ws_config_parse(simulation->config_text, simulation->path, (ws_overrides){0},
                         &run->rig.config, error));
  WS_TRY(find_own(run, error));
  run->rig.begins_again = !run->rig.has_origin;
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
