// How superposition cuts a window into stretches. A window of N steps in stretches of K costs K
// more steps and N / K additions of the state.
#pragma once

#include "sim/solver/sentinels/sentinel.h"

// These are the sentinel's hooks `plan` and `min_window_seconds`.
void ws_plan_stretches(const ws_sentinel_context *context, int64_t step, ws_window_plan *window);
double ws_seconds_for_cheap_stretches(const ws_sentinel_context *context, int64_t step);
