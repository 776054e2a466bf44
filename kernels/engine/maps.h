// The arithmetic of the accumulated maps, in float64 whatever the run's precision.
#pragma once

#include <math.h>

#include "kernels/portable_math.h"
#include "kernels/state.h"

// The cosine and sine by which the primary field at `step` is weighted for `frequency`.
WS_INLINE void ws_phasor(double frequency, double dt, int64_t step, double pair[2]) {
  ws_turn(frequency * ((double)step * dt), &pair[0], &pair[1]);
}

// Adds one step's value to the sum that `field` holds. `phasors` are that step's, for all
// frequencies.
WS_INLINE double ws_accumulate(int field, double sum, double value, const double *phasors) {
  if (field == WS_PEAK) return fabs(value) > sum ? fabs(value) : sum;
  return fma(value, field == WS_SQUARES ? value : phasors[field - WS_PHASOR], sum) + 0.0;
}
