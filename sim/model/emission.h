// Puts what a source emits into the problem: its wavelet, which may be reversed or differentiated.
#pragma once

#include "sim/model/placer.h"

// A table is stored once for each way in which sources play it.
enum { WS_TABLE_VARIANTS = 4 };

// Appends a wavelet to the problem, which has room for it. `shape` is from ws_signal_wavelet, and
// `row` picks one of its table's signals. With `is_derivative`, what is emitted is the derivative
// of that by time, times the model's dt.
wavesim_status ws_emit(ws_point_placer *placer, const ws_spec_source *source, ws_wavelet shape,
                       int64_t row, bool is_derivative, wavesim_error *error);
