// Starts the forward run of the batch in hand: at rest, or from the initial pressure.
#pragma once

#include "sim/core/record.h"

// The last step at which the field is certainly at rest. It is negative, so that a run from there
// records sample 0.
int64_t ws_step_of_rest(const ws_problem *problem);

// Loads the forward solver, which ws_solver_record can then step on.
//
// With an initial pressure this takes the steps up to step 0. Unless `record` is NULL, it then
// fills that up to sample 0 and adds to `seals`. Step 0 is sampled twice, before and after the
// pressure is added, so the lead-in's samples each lie one place early. They are zeros unless the
// velocity needs them.
wavesim_status ws_start_forward(ws_runner *runner, const ws_raw_record *record,
                                ws_recording_seals *seals, wavesim_error *error);
