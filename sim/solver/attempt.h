// One attempt at one window, and what it came to.
#pragma once

#include "sim/solver/alarm.h"
#include "sim/solver/engines.h"

// Figures of the whole grid. Every rank has the same bits, so all take the same decisions.
typedef struct {
  uint64_t checksum, traces_seal, snapshots_seal;
  bool is_finite;
  double peak;
  ws_fault_location peak_location;
  double energy, work, gross_work;
  double seconds;          // that the slowest rank took for the window
  double unsaved_seconds;  // from the start of the last checkpoint to the window's end
} ws_totals;

// How a window is to be taken. All ranks have the same.
typedef struct {
  int64_t steps;
  int64_t segment_steps;  // about; a snapshot also ends a segment
  int64_t history_steps;  // after which a segment measures the energy
  int64_t stretch;        // of superposition; 0 without
  bool is_repeated;       // it is one stretch, so superposition requires the same bits
  double max_seconds;     // after which the window ends early
} ws_window_plan;

typedef struct {
  ws_window_plan plan;
  int64_t first_step, end_step;
  bool needs_reference;  // the reference is to check it
  bool is_replay;
  ws_fault_location suspect;  // a place that the reference must check
  ws_report report[WS_MAX_ENGINES];
  ws_totals totals;
  ws_alarm alarm;
} ws_attempt;

static inline int64_t ws_attempt_steps(const ws_attempt *attempt) {
  return attempt->end_step - attempt->first_step;
}

// Collective. Fills in `totals` from each rank's report. Its two times must already hold this
// rank's.
wavesim_status ws_totals_reduce(const ws_engines *engines, const ws_report *report,
                                ws_totals *totals, wavesim_error *error);
