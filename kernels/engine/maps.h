// The arithmetic of the gathered maps, in float64 whatever the run's precision.
#pragma once

#include <math.h>

#include "kernels/portable_math.h"
#include "kernels/state.h"

// The cosine and sine by which p at `step` is weighted for `frequency`.
WS_INLINE void ws_phasor(double frequency, double dt, int64_t step, double pair[2]) {
  ws_turn(frequency * ((double)step * dt), &pair[0], &pair[1]);
}

// Adds one step's p to the sum that `field` holds. `phasors` are that step's, for all frequencies.
WS_INLINE double ws_accumulate(int field, double sum, double p, const double *phasors) {
  if (field == WS_PEAK) return fabs(p) > sum ? fabs(p) : sum;
  return fma(p, field == WS_SQUARES ? p : phasors[field - WS_PHASOR], sum) + 0.0;
}
