// Attempts a window, one segment after another.
#pragma once

#include "sim/solver/stepper.h"

// Collective. Computes a planned attempt from the base, holds its output, and has the sentinels
// judge it. Leaves the same alarm, or none, in every rank's attempt. Unless it is a replay it may
// end early, which lowers its `end_step`. Verified output goes to the sink meanwhile.
wavesim_status ws_attempt_window(ws_stepper *stepper, ws_attempt *attempt, wavesim_error *error);
