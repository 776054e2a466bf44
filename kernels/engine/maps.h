// The arithmetic of the accumulated maps, in float64 whatever the run's precision.
#pragma once

#include <math.h>

#include "kernels/portable_math.h"
#include "kernels/state.h"

// The cosine and sine by which the primary field at `step` is weighted for `frequency`.
WS_INLINE void ws_phasor(double frequency, double dt, int64_t step, double pair[2]) {
  ws_turn(frequency * ((double)step * dt), &pair[0], &pair[1]);
}

WS_INLINE bool ws_is_peak(int field) {
  return field == WS_PEAK || field == WS_PEAK_NEGATIVE;
}

// The map after `field`, skipping the phasors that a problem cannot have.
WS_INLINE int ws_next_map(int field, int frequency_count) {
  return field + 1 == WS_PHASOR + 2 * frequency_count ? WS_PEAK_NEGATIVE : field + 1;
}

// Adds one step's value to the sum that `field` holds. `phasors` are that step's, for all
// frequencies.
WS_INLINE double ws_accumulate(int field, double sum, double value, const double *phasors) {
  if (field == WS_PEAK) return fabs(value) > sum ? fabs(value) : sum;
  if (field == WS_PEAK_NEGATIVE) return -value > sum ? -value : sum;
  return fma(value, field == WS_SQUARES ? value : phasors[field - WS_PHASOR], sum) + 0.0;
}

// A value that follows the primary field at a relaxation mechanism's rate, and the sum of the
// squares of how far it lags behind. The power that the mechanism absorbs follows from that sum.
typedef struct {
  double follower, squares;
} ws_lag;

// The follower starts level with the field at step 1, so a static field adds nothing. It runs from
// there on, since a slow one takes long to settle, but squares are summed only from the maps'
// start. A tiny follower becomes zero, since only some backends would flush it once it is denormal.
WS_INLINE ws_lag ws_follow(ws_lag before, double rate, double value, int64_t step,
                           int64_t summed_from) {
  const double start = step == 1 ? value : before.follower, lag = value - start;
  const double follower = fma(rate, lag, start);
  const ws_lag after = {fabs(follower) < 0x1p-500 ? 0.0 : follower,
                        step >= summed_from ? fma(lag, lag, before.squares) : before.squares};
  return after;
}
