// How long each window and segment is, and which windows end in a reference check, a checkpoint or
// a stop. Nothing here changes a result's bits.
#pragma once

#include "sim/solver/attempt.h"
#include "sim/solver/sink.h"

typedef struct {
  const ws_solver_options *options;
  const ws_engines *engines;
  const ws_sink *sink;
  int64_t end_step;       // of the steps that go to this sink
  bool is_own;            // they are the model's, and not those before step 0 or past its end
  bool may_stop;          // on the caller's request
  int64_t restore_every;  // see drift.h; 0 for never

  // The speed of recent windows; older ones count for less. Until one has been timed, these hold
  // the backend's estimate, which may be far out.
  double seconds, steps;
  bool is_timed;

  double unchecked_seconds;  // that windows have taken since the reference last checked one
  int cautious_windows;      // still to come: after an alarm they are shorter, and all are checked
  bool is_stopping;          // the caller has asked for it
  bool is_saving;            // a checkpoint is being written
  int64_t saved_step;        // of the last checkpoint, or of the loaded state
  double saved_at;           // on the clock
} ws_schedule;

void ws_schedule_reset_speed(ws_schedule *schedule);
void ws_schedule_note_window(ws_schedule *schedule, const ws_attempt *committed);
void ws_schedule_note_alarm(ws_schedule *schedule);

double ws_schedule_seconds_per_step(const ws_schedule *schedule);

// The window from `step`, without its stretch. `min_seconds` is how long the sentinels want it to
// take, and `max_steps` about how many its output allows.
ws_window_plan ws_schedule_window(const ws_schedule *schedule, int64_t step, double min_seconds,
                                  int64_t max_steps);

// The length of the attempt's segment from `step`.
int64_t ws_schedule_segment(const ws_schedule *schedule, const ws_attempt *attempt, int64_t step);

// Whether a segment is to measure the energy, `steps` after that was last done.
bool ws_schedule_wants_energy(const ws_schedule *schedule, const ws_attempt *attempt, int64_t steps,
                              bool has_snapshot);

// Each says whether the attempt should end with the segment that its totals describe. For the
// first, that segment must have measured the energy.
bool ws_schedule_has_faded(const ws_attempt *attempt, const ws_totals *base);
bool ws_schedule_ends_early(const ws_schedule *schedule, const ws_attempt *attempt);

bool ws_schedule_restores_at(const ws_schedule *schedule, int64_t step);
bool ws_schedule_wants_stop(const ws_schedule *schedule, int64_t step);
bool ws_schedule_wants_checkpoint(const ws_schedule *schedule, int64_t step,
                                  const ws_totals *totals);
bool ws_schedule_wants_reference(const ws_schedule *schedule, const ws_attempt *attempt);
