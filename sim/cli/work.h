// How far a run has got, in steps of one shot. Unlike a survey's step, this only falls on a
// setback.
#pragma once

#include "base/basics.h"
#include "wavesim.h"

static inline int64_t ws_work_first(const wavesim_summary *summary) {
  return summary->shots ? summary->work_first : summary->first_step;
}

static inline int64_t ws_work_done(const wavesim_summary *summary) {
  return summary->shots ? summary->work_done : summary->steps_done;
}

// What will have been done once the present batch, or the run, is at `step`.
static inline int64_t ws_work_at(const wavesim_summary *summary, int64_t step) {
  return ws_work_done(summary) + (step - summary->steps_done) * WS_MAX(summary->batch_shots, 1);
}
