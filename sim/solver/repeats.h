// Which steps superposition must repeat exactly, because an error as small as rounding could
// matter there.
#pragma once

#include "sim/model/model.h"
#include "sim/solver/sink.h"

// Those before the step that this returns, which is not negative: a lead-in is always repeated.
int64_t ws_end_of_repeats(const ws_model *model, const ws_model_scales *scales,
                          const ws_sink *sink);
