// Keeps the caller's summary up to date, from the solver's and from the counts of a survey's ranks.
#pragma once

#include "sim/run/plan.h"
#include "sim/run/request.h"
#include "sim/solver/solver.h"

typedef struct {
  const ws_run_request *request;
  const ws_solver *solver;
  int shots;          // 0 unless it is a survey
  ws_counts earlier;  // what all ranks had done before this call
  ws_counts own;      // and what this rank has done since
} ws_run_progress;

// Notes that a task has reached `step`. The first call for a task gives the step that it starts at.
void ws_progress_count(ws_run_progress *progress, ws_task *task, int64_t step);

// Updates the summary. Reporting also exchanges counts with the other ranks, and calls the caller's
// on_progress, which may set the reporter's `stopping`.
void ws_progress_update(ws_run_progress *progress);
void ws_progress_report(ws_run_progress *progress);

// Collective over a survey's ranks, once this one has run its plan and ended with `ending`. Waits
// for the others, and leaves the totals of all in the summary.
wavesim_status ws_progress_conclude(ws_run_progress *progress, const ws_plan *plan,
                                    wavesim_status ending, wavesim_error *error);
