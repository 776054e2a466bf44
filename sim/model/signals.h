// From a source's settings to its wavelet and its band.
#pragma once

#include "sim/model/draft.h"

// `extra_delay` adds to the source's own. A table is taken to start at sample 0.
ws_wavelet ws_signal_wavelet(const ws_draft *draft, const ws_config_source *source,
                             double extra_delay, double dt);

// The frequencies between which all but a thousandth of the table's energy lies at either end, and
// its median, in cycles a sample.
wavesim_status ws_table_band(const ws_array *table, ws_band *band, wavesim_error *error);
