// The last verified state, and the two things that can be done with it: attempt a window from it,
// and commit an attempt. The solver's loop and its recovery are both built on these.
//
// All calls are collective. After WS_RELOAD, `damage` says what was found.
#pragma once

#include "sim/solver/output.h"
#include "sim/solver/schedule.h"
#include "sim/solver/sentinels.h"

// Its parts point to each other, so it must not be moved.
typedef struct {
  ws_solver_options options;
  ws_engines engines;
  ws_sentinels sentinels;
  ws_schedule schedule;
  ws_injector injector;
  ws_output output;
  wavesim_summary summary;
  ws_alarm damage;

  // The last verified state, which is the engines' base.
  int64_t step;
  ws_state_stats stats;  // this rank's
  ws_totals totals;
  bool is_reference_checked;
} ws_stepper;

// Computes `steps` from the base, and has the sentinels judge them. Leaves the same alarm, or none,
// in every rank's attempt. Pending output goes to the sink meanwhile.
wavesim_status ws_stepper_attempt(ws_stepper *stepper, int64_t steps, bool is_replay,
                                  ws_attempt *attempt, wavesim_error *error);

// Makes the last attempt the base. Its output is then pending.
wavesim_status ws_stepper_commit(ws_stepper *stepper, const ws_attempt *attempt,
                                 wavesim_error *error);

// Has the sentinels check stored data. Any damage is reported as found at `step`.
wavesim_status ws_stepper_audit(ws_stepper *stepper, ws_audit_scope scope, int64_t step,
                                wavesim_error *error);

// Sets `stats` and `totals`. A commit does that only if some sentinel is in force.
wavesim_status ws_stepper_measure(ws_stepper *stepper, wavesim_error *error);

// What the sink is told of the base, without its traces and snapshot.
ws_verified ws_stepper_describe(const ws_stepper *stepper);
