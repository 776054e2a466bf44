// From a source's settings to its wavelet and its band.
#pragma once

#include "sim/model/builder.h"

// `extra_delay` adds to the source's own. A table is taken to start at sample 0.
ws_wavelet ws_signal_wavelet(const ws_builder *builder, const ws_spec_source *source,
                             double extra_delay, double dt);
