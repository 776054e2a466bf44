// The last verified state, and what can be done with it: plan a window from it, and commit an
// attempt at one (see window.h). The solver's loop and its recovery are both built on these.
//
// All calls are collective. After WS_RELOAD, `damage` says what was found.
#pragma once

#include "kernels/recording.h"
#include "sim/model/room_sums.h"
#include "sim/solver/output.h"
#include "sim/solver/schedule.h"
#include "sim/solver/sentinels.h"

// See drift.h.
typedef struct {
  bool has_rooms;  // they have been found
  ws_rooms rooms;
  uint64_t rooms_seal;
  ws_room_sums sums;
} ws_drift;

// Its parts point to each other, so it must not be moved.
typedef struct {
  ws_solver_options options;
  ws_engines engines;
  ws_sentinels sentinels;
  ws_schedule schedule;
  ws_injector injector;
  ws_output output;
  wavesim_summary summary;
  ws_tally tally;
  ws_alarm damage;
  double started_at;   // on the clock; 0 before the first step
  bool is_leading_in;  // it is taking the steps before step 0, of which no progress is reported
  bool has_led_in;     // so the base is not the state that was loaded

  // The last verified state, which is the engines' base.
  int64_t step;
  ws_state_stats stats;  // this rank's
  ws_totals totals;
  bool is_reference_checked;
  ws_drift drift;
  ws_recording_seals recorded;  // summed over the committed windows
} ws_stepper;

static inline bool ws_stepper_is_sealed(const ws_stepper *stepper) {
  return (stepper->sentinels.in_force & WAVESIM_SEAL) != 0;
}

// Whether the state is changed between passes; see ws_forcing.
static inline bool ws_stepper_is_forced(const ws_stepper *stepper) {
  const ws_recording *recording = stepper->schedule.sink->recording;
  return recording && recording->forcing.apply;
}

// Sets up an attempt at the next window, with at most `max_steps`.
wavesim_status ws_stepper_plan(ws_stepper *stepper, int64_t max_steps, ws_attempt *attempt,
                               wavesim_error *error);

// Makes the last attempt the base.
void ws_stepper_commit(ws_stepper *stepper, const ws_attempt *attempt);

// Tells the observer that the head is at `step`, and notes any request to stop.
wavesim_status ws_stepper_report_progress(ws_stepper *stepper, int64_t step, wavesim_error *error);

// Notes whether a checkpoint is still being written.
wavesim_status ws_stepper_poll_sink(ws_stepper *stepper, wavesim_error *error);

// Gives the sink all verified output.
wavesim_status ws_stepper_flush(ws_stepper *stepper, wavesim_error *error);

// Has the sentinels check stored data. Any damage is reported as found at `step`.
wavesim_status ws_stepper_audit(ws_stepper *stepper, ws_audit_scope scope, int64_t step,
                                wavesim_error *error);

// Sets `stats` and `totals`. A commit does that only if some sentinel is in force.
wavesim_status ws_stepper_measure(ws_stepper *stepper, wavesim_error *error);

// Starts the sentinels on a base that no window has led to. `notes` may be NULL.
wavesim_status ws_stepper_start_sentinels(ws_stepper *stepper, const ws_sentinel_notes *notes,
                                          wavesim_error *error);

// What the sink is told of the base, without its traces and snapshot.
ws_verified ws_stepper_describe(const ws_stepper *stepper);
