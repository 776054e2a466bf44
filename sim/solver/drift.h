// Keeps the mean pressure of closed rooms from drifting in float32, by restoring their sums (see
// sim/model/room_sums.h) at fixed steps. That happens between windows, so the sentinels see only
// linear steps. It is the first act of the step that follows: the output and the checkpoint of
// such a step come before it.
//
// The rooms are found only when they are first needed. Both calls are collective.
#pragma once

#include "sim/solver/stepper.h"

// Takes over the sums of a state that is about to be loaded, or measures them if it has none. For
// the model's initial state, `first_step` is where the lead-in begins. The caller must check the
// state's checksum afterwards.
wavesim_status ws_drift_start(ws_stepper *stepper, const ws_state *state, bool is_initial,
                              int64_t first_step, wavesim_error *error);

// Call it before each window.
wavesim_status ws_drift_restore_if_due(ws_stepper *stepper, wavesim_error *error);

void ws_drift_release(ws_drift *drift);
