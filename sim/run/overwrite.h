// What a run may replace. Without `force` it drops no file of the user's, no sound checkpoint, and
// no computed steps but those that it must compute again for lack of a checkpoint.
//
// Rank 0 makes these checks before anything is written. A refusal is WAVESIM_BAD_INPUT.
#pragma once

#include "sim/run/restart_point.h"

// For an output that is to be new.
wavesim_status ws_check_new_output(const ws_run_request *request, const ws_config *config,
                                   wavesim_error *error);

// For a result that is to be resumed: that its config fits this one.
wavesim_status ws_check_same_run(const ws_run_request *request, const ws_restart *restart,
                                 wavesim_error *error);

// Once the model is known, with its number of `steps`: the steps and checkpoints that starting
// from `restart` would drop.
wavesim_status ws_check_keeps_steps(const ws_run_request *request, const ws_restart *restart,
                                    int64_t steps, wavesim_error *error);
