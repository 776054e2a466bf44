// A model's part in the correction for time dispersion; see sim/signal/warp.h.
#pragma once

#include "sim/model/builder.h"
#include "sim/signal/warp.h"

// Traces are left raw if their highest frequency has more cycles than this between two samples.
#define WS_CORRECTABLE_CYCLES 0.4
bool ws_corrects_traces(const ws_model *model);

// The last step that is taken, which is past model->steps if traces are corrected.
int64_t ws_last_step(const ws_model *model);

// Preparing a wavelet takes memory in proportion to the step at which it ends, or for one that
// never ends, at which it has risen. This is the latest such step.
enum { WS_LAST_PREPARED_STEP = 1 << 22 };

// A source of any shot that is past that limit at the model's dt, or NULL.
const ws_spec_source *ws_too_long_to_prepare(const ws_builder *builder);

// Wavelets are prepared in pieces, which end at this step and at its doubles.
enum { WS_FIRST_CUT = 1 << 10 };

// Prepared values below this share of the wavelet's peak become zeros. The transform's own error is
// a little less.
#define WS_NEGLIGIBLE_VALUE 1e-10

// With the correction, gives each of the problem's wavelets a list of prepared values, as far as
// the run needs them. A value depends on its step and its wavelet alone. With `plan_only` it just
// counts their memory.
wavesim_status ws_prepare_sources(ws_model *model, wavesim_error *error);

// The steps up to ws_last_step that preparing gives values for. `wavelet` is not yet prepared.
ws_sample_span ws_prepared_steps(const ws_model *model, const ws_wavelet *wavelet);

// The transpose of preparing, for `count` wavelets that all start and end as `wavelet` does.
// `by_prepared` covers the ws_prepared_steps, and `by_value`, which must be zeroed, the wavelet's
// own steps. Both are [step][wavelet].
wavesim_status ws_transpose_preparing(const ws_model *model, const ws_wavelet *wavelet,
                                      int64_t count, const double *by_prepared, double *by_value,
                                      wavesim_error *error);
