// A run's progress in shot-steps: steps summed over all shots. A survey's step restarts with each
// batch, but this count falls only on a rollback.
#pragma once

#include "base/basics.h"
#include "wavesim.h"

static inline int64_t ws_work_first(const wavesim_summary *summary) {
  return summary->shots ? summary->work_first : summary->first_step;
}

static inline int64_t ws_work_done(const wavesim_summary *summary) {
  return summary->shots ? summary->work_done : summary->steps_done;
}

// The count once the current batch, or the run, has reached `step`.
static inline int64_t ws_work_at(const wavesim_summary *summary, int64_t step) {
  return ws_work_done(summary) + (step - summary->steps_done) * WS_MAX(summary->batch_shots, 1);
}

// The count with the steps that are not yet verified.
static inline int64_t ws_work_computed(const wavesim_summary *summary) {
  return ws_work_at(summary, summary->steps_done + summary->steps_ahead);
}
