#include "sim/run/upgrade.h"

#include <string.h>

#include "io/result_format.h"
#include "sim/model/upgrade.h"
#include "sim/solver/state_copy.h"

// A stored config of version 1 names its order and its layers' width, which were never automatic.
wavesim_status ws_checkpoint_config(const ws_restart_point *point, ws_changes changes,
                                    ws_config **config, wavesim_error *error) {
  ws_config *stored;
  WS_TRY(ws_config_parse(point->checkpoint.config, point->path.text, (ws_overrides){0}, &stored,
                         error));
  if (ws_has_old_numerics(point)) {
    ws_changes_add(&changes, "scheme.time_correction=off");
    ws_changes_add(&changes, "medium.subcell=false");
    if (stored->spec.maps.origin && stored->spec.maps.start < 0)
      ws_changes_add(&changes, "output.maps.start=0");
  }
  const wavesim_status status = ws_config_change(stored, &changes, config, error);
  ws_config_free(stored);
  return status;
}

wavesim_status ws_upgraded_config(const ws_restart_point *point, double dt, ws_config **config,
                                  wavesim_error *error) {
  ws_changes changes = {0};
  if (ws_has_old_numerics(point) && dt > 0) ws_changes_add(&changes, "time.dt=%.17g", dt);
  return ws_checkpoint_config(point, changes, config, error);
}

static ws_changes omitted_settings(const ws_spec *ours, const ws_spec *theirs) {
  ws_changes changes = {0};
  if (ours->time.dt == 0 && theirs->time.dt > 0) {
    ws_changes_add(&changes, "time.dt=%.17g", theirs->time.dt);
  }
  if (ours->scheme.order == 0)
    ws_changes_add(&changes, "scheme.order=%d", (int)theirs->scheme.order);
  if (ours->scheme.time_correction == WS_CORRECTION_AUTO) {
    ws_changes_add(&changes, "scheme.time_correction=off");
  }
  if (!ws_config_gives(ours->medium.origin, "subcell")) {
    ws_changes_add(&changes, "medium.subcell=false");
  }
  if (!ws_config_gives(ours->boundary.origin, "width")) {
    ws_changes_add(&changes, "boundary.width=%d", (int)theirs->boundary.width);
  }
  if (ours->medium.q_band[1] == 0 && theirs->medium.q_band[1] > 0) {
    ws_changes_add(&changes, "medium.q_band=[%.17g,%.17g]", theirs->medium.q_band[0],
                   theirs->medium.q_band[1]);
  }
  if (ours->medium.q_frequency == 0 && theirs->medium.q_band[1] > 0) {
    ws_changes_add(&changes, "medium.q_frequency=%.17g", theirs->medium.q_frequency);
  }
  if (ours->maps.origin && ours->maps.start < 0) ws_changes_add(&changes, "output.maps.start=0");
  return changes;
}

// The result beside a checkpoint, if it is of the same run.
static bool read_own_result(const ws_restart_point *point, ws_result_contents *result) {
  wavesim_error ignored;
  ws_path path;
  return ws_restart_point_result(point, &path, &ignored) == WAVESIM_OK &&
         ws_result_read_file(path.text, result, &ignored) == WAVESIM_OK &&
         strcmp(result->header.run_id, point->checkpoint.progress.run_id.text) == 0;
}

wavesim_status ws_inherit_settings(const ws_run_request *request, ws_restart *restart,
                                   wavesim_error *error) {
  const ws_restart_point *point = &restart->point;
  if (!point->exists) return WAVESIM_OK;
  ws_result_contents result;
  const bool has_result = read_own_result(point, &result);
  const bool resumes = !ws_model_was_accepted(request);
  if (!ws_has_old_numerics(point) && !(resumes && has_result && ws_has_changed_numerics(&result))) {
    return WAVESIM_OK;
  }
  restart->old_dt = has_result ? result.header.dt : 0;
  ws_config *theirs, *ours;
  WS_TRY(ws_upgraded_config(point, restart->old_dt, &theirs, error));
  if (ws_has_old_numerics(point) && theirs->spec.time.dt == 0 && !request->has_begun) {
    ws_warn(request,
            "only the checkpoint's result has its dt, and that is gone. With loss or "
            "density, the dt that is worked out again may differ by a fraction of a percent");
  }
  const ws_changes changes = omitted_settings(&restart->config->spec, &theirs->spec);
  ws_config_free(theirs);
  WS_TRY(ws_config_change(restart->config, &changes, &ours, error));
  ws_config_free(restart->config);
  restart->config = ours;
  restart->has_inherited = true;
  return WAVESIM_OK;
}

wavesim_status ws_upgrade_state(const ws_restart_point *point, const ws_model *model,
                                ws_state *state, uint64_t *checksum, wavesim_error *error) {
  if (!ws_has_old_numerics(point)) return WAVESIM_OK;
  *checksum -= ws_state_checksum(&model->problem, state);
  WS_TRY(ws_model_upgrade_state(model, state, error));
  *checksum += ws_state_checksum(&model->problem, state);
  return WAVESIM_OK;
}
