// From a source's settings to its wavelet and its band.
#pragma once

#include "sim/model/draft.h"

// `extra_delay` adds to the source's own. A table is taken to start at sample 0.
ws_wavelet ws_signal_wavelet(const ws_draft *draft, const ws_config_source *source,
                             double extra_delay, double dt);
