// Runs one batch of shots into the caller's array of traces.
#pragma once

#include "sim/core/arrays.h"
#include "sim/solver/solver.h"

// Runs `batch` from step 0, and fills its shots of `traces`, which is [shot][samples][receiver]
// over the whole survey. Returns what ws_solver_solve can.
wavesim_status ws_solve_into(ws_solver *solver, const ws_model *batch, ws_reloads *reloads,
                             const ws_array_device *device, const wavesim_output *traces,
                             int64_t samples, wavesim_error *error);
