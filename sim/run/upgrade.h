// Continues runs that began under version 1 of the numerics. Such a run keeps its dt, its order and
// its medium, with neither the time correction nor subcell shapes. It gets today's absorbing layer.
#pragma once

#include "config/changes.h"
#include "sim/run/restart_point.h"

static inline bool ws_has_old_numerics(const ws_restart_point *point) {
  return point->exists && point->checkpoint.numerics_version < WS_NUMERICS_VERSION;
}

// On rank 0, once the restart point is found. If its run began under version 1, gives the config
// that run's value for each setting that it leaves out, and sets `has_inherited`.
wavesim_status ws_inherit_settings(const ws_run_request *request, ws_restart *restart,
                                   wavesim_error *error);

// Carries a state that was loaded from such a checkpoint over to today's layer, and adds the change
// to its checksum. It leaves any other state alone.
wavesim_status ws_upgrade_state(const ws_restart_point *point, const ws_model *model,
                                ws_state *state, uint64_t *checksum, wavesim_error *error);

// A checkpoint's config with `changes`. One of version 1 also gets the settings that it predates.
wavesim_status ws_checkpoint_config(const ws_restart_point *point, ws_changes changes,
                                    ws_config **config, wavesim_error *error);

// The config under which a checkpoint of version 1 goes on. `dt` is its run's, or 0 if not known.
wavesim_status ws_upgraded_config(const ws_restart_point *point, double dt, ws_config **config,
                                  wavesim_error *error);
