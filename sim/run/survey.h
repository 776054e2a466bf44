// Begins a survey, or continues one. A survey's progress is on the disk alone:
//  - A shot that the result calls finished, and that matches its checksums, is never run again.
//  - A batch that has a checkpoint goes on from there with the same shots, on any rank and backend.
//  - The survey's own checkpoint, of step 0, has no fields. It keeps the config and the inputs, and
//    shows whether a later run has the same model.
#pragma once

#include "sim/run/case.h"
#include "sim/run/plan.h"

// Refuses options that a survey cannot follow.
wavesim_status ws_survey_check(const ws_run_request *request, const ws_restart *restart,
                               wavesim_error *error);

// Collective over `all`, each of whose ranks has built the case by itself. Makes this rank's plan,
// and only then touches the disk. `earlier` is what all ranks had done before.
wavesim_status ws_survey_open(ws_run_request *request, const ws_case *shared, ws_solver *solver,
                              ws_comm *all, ws_plan *plan, ws_counts *earlier,
                              wavesim_error *error);
