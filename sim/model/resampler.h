// A wavelet's values at many steps, and the transpose of that for one that is sampled.
#pragma once

#include "kernels/wavelet.h"
#include "sim/signal/warp.h"

static inline void ws_reverse(double *values, int64_t count) {
  for (int64_t i = 0; i < count / 2; i++) {
    const double early = values[i];
    values[i] = values[count - 1 - i];
    values[count - 1 - i] = early;
  }
}

// The ws_wavelet_value at each of `steps`, exactly. The wavelet must not be prepared.
wavesim_status ws_wavelet_values(const ws_wavelet *wavelet, const double *samples, double dt,
                                 ws_sample_span steps, double *values, wavesim_error *error);

// The wavelet's own steps, less any at either end that only samples of a magnitude up to `least`
// reach.
ws_sample_span ws_sounding_steps(const ws_wavelet *wavelet, const double *samples, double dt,
                                 double least);

// For `count` wavelets that differ from `wavelet` only in their samples. From `by_value`, which is
// [step][wavelet] over `steps`, sets `by_sample`, which is [wavelet][sample].
wavesim_status ws_transpose_resampling(const ws_wavelet *wavelet, double dt, ws_sample_span steps,
                                       int64_t count, const double *by_value, double *by_sample,
                                       wavesim_error *error);
