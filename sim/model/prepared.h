// A model's part in the correction for time dispersion; see sim/signal/warp.h.
#pragma once

#include "sim/model/builder.h"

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

// With the correction, gives each of the problem's wavelets a list of prepared values, as far as
// the run needs them. A value depends on its step and its wavelet alone. With `plan_only` it just
// counts their memory.
wavesim_status ws_prepare_sources(ws_model *model, wavesim_error *error);
