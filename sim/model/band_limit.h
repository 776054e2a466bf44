// How sparsely a gradient may sample the wavefields.
//
// A gradient is a sum over the steps of a source's field times an adjoint field. The first has only
// the wavelets' frequencies, and a low-pass filter on the residual confines the second to them. The
// sum over every `stride`-th step, times `stride`, is then the same.
#pragma once

#include "sim/model/model.h"

typedef struct {
  int64_t stride;
  int64_t reach;  // of the filter, in steps; 0 with a stride of 1
  double *taps;   // [2 reach + 1], symmetric, from malloc
} ws_band_limit;

// For a residual of white noise, the sparse sum errs by under 1e-3 of the gradient in float32, and
// 1e-7 in float64. Any residual within the wavelets' band errs less.
//
// It depends on the steps, the precision, whether the medium has Q, and the wavelets of all the
// survey's shots, and so is the same for every batch.
wavesim_status ws_find_band_limit(const ws_model *model, ws_band_limit *limit,
                                  wavesim_error *error);
