// One attempt at one window, and what it came to.
#pragma once

#include "sim/solver/alarm.h"
#include "sim/solver/engines.h"

// Figures of the whole grid. Every rank has the same bits, so all take the same decisions.
typedef struct {
  uint64_t checksum, traces_seal;
  bool is_finite;
  double peak;
  ws_fault_location peak_location;
  double energy, work;
  double seconds;          // that the slowest rank took for the window
  double unsaved_seconds;  // from the start of the last checkpoint to the window's end
} ws_totals;

typedef struct {
  int64_t first_step, end_step;
  bool needs_reference;  // the reference is to check it
  bool is_replay;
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
