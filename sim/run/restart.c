#include "sim/run/restart.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/result_format.h"
#include "sim/run/overwrite.h"
#include "sim/run/upgrade.h"

// ---- Rank 0's search

static wavesim_status claim(ws_run_request *request, const char *output, wavesim_error *error) {
  if (request->lock) return WAVESIM_OK;
  WS_TRY(ws_path_print(&request->result, error, "%s", output));
  WS_TRY(ws_checkpoint_folder(output, &request->folder, error));
  // A run that was killed a moment ago may still hold the lock.
  const double deadline = ws_seconds() + 1;
  wavesim_status status;
  while ((status = ws_lock_acquire(output, &request->lock, error)) == WAVESIM_BAD_INPUT &&
         ws_seconds() < deadline) {
    usleep(10000);
  }
  return status;
}

// Looks for the newest sound checkpoint of the result that is at the output. A survey has one of
// its own, at step 0.
static wavesim_status find_own(const ws_run_request *request, ws_restart *restart,
                               wavesim_error *error) {
  ws_result_contents result = {0};
  ws_result_progress progress = {0};
  WS_TRY(ws_result_read_file(request->result.text, &result, error));
  memcpy(progress.run_id.text, result.header.run_id, sizeof progress.run_id.text);
  if (result.header.shots == 0) WS_TRY(ws_result_peek(request->result.text, &progress, error));
  WS_TRY(ws_restart_point_find(request, request->folder.text, &progress, &restart->point, error));
  restart->mode = restart->point.exists ? WS_CONTINUE_RESULT : WS_REDO_RESULT;
  return WAVESIM_OK;
}

static wavesim_status resume(const ws_run_request *request, ws_restart *restart,
                             wavesim_error *error) {
  WS_TRY(find_own(request, restart, error));
  return request->options.take_over ? WAVESIM_OK : ws_check_same_run(request, restart, error);
}

static wavesim_status start_from_config(ws_run_request *request, ws_restart *restart,
                                        wavesim_error *error) {
  const wavesim_options *options = &request->options;
  WS_TRY(ws_simulation_config(request->simulation, NULL, options->output, &restart->config, error));
  WS_TRY(claim(request, restart->config->output.file, error));
  if (options->resume && ws_exists(request->result.text)) {
    return ws_refuse_resume(request, resume(request, restart, error));
  }
  return ws_check_new_output(request, restart->config, error);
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

static wavesim_status read_given(const ws_run_request *request, ws_restart *restart,
                                 wavesim_error *error) {
  const char *path = request->simulation->path;
  ws_restart_point *point = &restart->point;
  if (!is_folder(path)) return ws_restart_point_read(request, path, point, error);
  if (!request->options.output) WS_TRY(find_own(request, restart, error));
  if (!point->exists) WS_TRY(ws_restart_point_find(request, path, NULL, point, error));
  if (point->exists) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s holds no sound checkpoint", path);
}

static wavesim_status claim_beside(ws_run_request *request, const ws_path *folder,
                                   wavesim_error *error) {
  ws_path result;
  WS_TRY(ws_checkpoint_result(folder->text, &result, error));
  if (ws_exists(result.text)) return claim(request, result.text, error);
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s, the result to be continued, is missing; unless it was a survey, name a new "
                 "one with --output",
                 result.text);
}

// The run's length is the result's, which may have been changed since the checkpoint was written.
static wavesim_status config_to_continue(const ws_run_request *request, ws_restart *restart,
                                         wavesim_error *error) {
  const ws_checkpoint *checkpoint = &restart->point.checkpoint;
  ws_result_contents result;
  WS_TRY(ws_result_read_file(request->result.text, &result, error));
  ws_changes length = {0};
  if (strcmp(result.header.run_id, checkpoint->progress.run_id.text) == 0) {
    ws_changes_add(&length, "time.steps=%" PRId64, result.header.steps);
  }
  ws_config *latest;
  WS_TRY(ws_checkpoint_config(&restart->point, length, &latest, error));
  const wavesim_status status = ws_simulation_config(request->simulation, latest->text,
                                                     request->result.text, &restart->config, error);
  ws_config_free(latest);
  return status;
}

static wavesim_status start_from_checkpoint(ws_run_request *request, ws_restart *restart,
                                            wavesim_error *error) {
  const char *path = request->simulation->path, *output = request->options.output;
  ws_path folder;
  WS_TRY(given_folder(path, &folder, error));
  if (output || !is_folder(path)) WS_TRY(read_given(request, restart, error));
  WS_TRY(output ? claim(request, output, error) : claim_beside(request, &folder, error));
  // A result's own folder is searched under its lock, since a run may be changing it.
  if (!restart->point.exists) WS_TRY(read_given(request, restart, error));
  restart->mode = output ? WS_NEW_RESULT : WS_CONTINUE_RESULT;
  if (!output) return config_to_continue(request, restart, error);
  WS_TRY(ws_simulation_config(request->simulation, restart->point.checkpoint.config,
                              request->result.text, &restart->config, error));
  if (!ws_same_file(folder.text, request->folder.text)) {
    return ws_check_new_output(request, restart->config, error);
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s is the checkpoint's own result; leave out --output to continue it", output);
}

// After damage. The config is the one that was run, whatever has happened to its file since.
static wavesim_status start_again(const ws_run_request *request, ws_restart *restart,
                                  wavesim_error *error) {
  const wavesim *simulation = request->simulation;
  WS_TRY(ws_config_parse(simulation->config_text, simulation->path, (ws_overrides){0},
                         &restart->config, error));
  WS_TRY(find_own(request, restart, error));
  if (restart->point.exists || !simulation->from_checkpoint || !request->options.output) {
    return WAVESIM_OK;
  }
  return read_given(request, restart, error);  // the new result has no checkpoint of its own yet
}

static wavesim_status search(ws_run_request *request, ws_restart *restart, wavesim_error *error) {
  if (request->has_begun) {
    WS_TRY(start_again(request, restart, error));
  } else if (request->simulation->from_checkpoint) {
    WS_TRY(start_from_checkpoint(request, restart, error));
  } else {
    WS_TRY(start_from_config(request, restart, error));
  }
  const int version = restart->point.checkpoint.numerics_version;
  if (version <= WS_NUMERICS_VERSION) return ws_inherit_settings(request, restart, error);
  return WS_FAIL(error, WS_CANNOT_RESUME,
                 "the checkpoint has version %d of the numerics and this wavesim has version %d; "
                 "continue it with the wavesim that wrote it",
                 version, WS_NUMERICS_VERSION);
}

// ---- Telling the other ranks

typedef struct {
  ws_path given, result, folder;
  ws_path checkpoint;  // empty for none
  bool continues, has_inherited;
  double old_dt;
  size_t config_bytes;
  // The options that steer the loop, in case the ranks' command lines differ.
  int64_t stop_after;
  unsigned sentinels_off;
} decision;

static wavesim_status send_decision(const ws_run_request *request, const ws_restart *restart,
                                    wavesim_error *error) {
  decision made = {.result = request->result,
                   .folder = request->folder,
                   .checkpoint = restart->point.path,
                   .continues = restart->mode == WS_CONTINUE_RESULT,
                   .has_inherited = restart->has_inherited,
                   .old_dt = restart->old_dt,
                   .config_bytes = strlen(restart->config->text) + 1,
                   .stop_after = request->options.stop_after,
                   .sentinels_off = request->options.sentinels_off};
  WS_TRY(ws_path_print(&made.given, error, "%s", request->simulation->path));
  WS_TRY(ws_end_verifying(request->comm, error));
  WS_TRY(ws_comm_broadcast(request->comm, &made, sizeof made, error));
  return ws_comm_broadcast(request->comm, (char *)restart->config->text, made.config_bytes, error);
}

static wavesim_status refuse_other_run(const ws_run_request *request, const char *what,
                                       wavesim_error *error) {
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s is not the %s that rank 0 has; the ranks of one mpirun share one run",
                 request->simulation->path, what);
}

// Messages cite the lines of the user's own file, so each rank reads that where there is one.
static wavesim_status receive_config(const ws_run_request *request, char *text, size_t bytes,
                                     ws_restart *restart, wavesim_error *error) {
  const wavesim *simulation = request->simulation;
  ws_config **config = &restart->config;
  WS_TRY(ws_comm_broadcast(request->comm, text, bytes, error));
  if (request->has_begun || simulation->from_checkpoint || restart->has_inherited) {
    return ws_config_parse(text, simulation->path, (ws_overrides){0}, config, error);
  }
  WS_TRY(ws_simulation_config(simulation, NULL, request->options.output, config, error));
  if (strcmp((*config)->text, text) == 0) return WAVESIM_OK;
  return refuse_other_run(request, "config", error);
}

static wavesim_status receive_decision(ws_run_request *request, ws_restart *restart,
                                       wavesim_error *error) {
  const wavesim *simulation = request->simulation;
  decision made;
  WS_TRY(ws_help_verify(request->comm, error));
  WS_TRY(ws_comm_broadcast(request->comm, &made, sizeof made, error));
  if (simulation->from_checkpoint && strcmp(simulation->path, made.given.text) != 0) {
    return refuse_other_run(request, "checkpoint", error);
  }
  request->result = made.result;
  request->folder = made.folder;
  request->options.stop_after = made.stop_after;
  request->options.sentinels_off = made.sentinels_off;
  restart->mode = made.continues ? WS_CONTINUE_RESULT : WS_NEW_RESULT;
  restart->has_inherited = made.has_inherited;
  restart->old_dt = made.old_dt;

  char *text = malloc(made.config_bytes);
  if (!text) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status = receive_config(request, text, made.config_bytes, restart, error);
  free(text);
  if (status != WAVESIM_OK || !made.checkpoint.text[0]) return status;
  ws_restart_point *point = &restart->point;
  point->path = made.checkpoint;
  WS_TRY(ws_checkpoint_read(point->path.text, &point->checkpoint, error));
  point->exists = true;
  return WAVESIM_OK;
}

wavesim_status ws_restart_find(ws_run_request *request, ws_restart *restart, wavesim_error *error) {
  *restart = (ws_restart){0};
  if (!ws_comm_is_root(request->comm)) return receive_decision(request, restart, error);
  WS_TRY(search(request, restart, error));
  return send_decision(request, restart, error);
}

void ws_restart_release(ws_restart *restart) {
  ws_config_free(restart->config);
  restart->config = NULL;
  ws_restart_point_release(&restart->point);
}
