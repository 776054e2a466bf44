// The transpose of all that turns a wavelet's samples into its value at each step.
#pragma once

#include "sim/model/model.h"
#include "sim/signal/warp.h"

// The model is a batch whose sources are single points with sampled wavelets of one length, rate,
// delay and amplitude.

// The steps, up to ws_last_step, at which a change of any sample would change a wavelet.
ws_sample_span ws_wavelet_steps(const ws_model *model);

// From the gradient for each wavelet's value at those steps, as [step][wavelet], sets that for its
// samples, as [wavelet][sample]. A wavelet's result does not depend on the others.
wavesim_status ws_wavelet_gradient(const ws_model *model, const double *by_step, double *by_sample,
                                   wavesim_error *error);
