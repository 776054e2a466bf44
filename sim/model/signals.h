// From a source's settings to its wavelet and its frequency band.
#pragma once

#include "sim/model/builder.h"

// `extra_delay` adds to the source's own. The caller sets `first_sample`.
ws_wavelet ws_signal_wavelet(const ws_builder *builder, const ws_spec_source *source,
                             double extra_delay, double dt);

// Sets `band` and `pml_frequency`. Refuses a source whose waves are too short for the grid.
wavesim_status ws_find_band(const ws_builder *builder, const ws_spec_shot *shot, double dt,
                            ws_geometry_fit *fit, wavesim_error *error);
