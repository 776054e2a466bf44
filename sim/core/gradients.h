// Gradients and illumination, over all shots of all media. Their arguments have been checked.
#pragma once

#include "sim/core/summation.h"

// Those of `maps` whose data is NULL are skipped.
wavesim_status ws_medium_gradients(ws_gradient_memory *memory, ws_runner *runner,
                                   const wavesim_array *residual,
                                   const wavesim_output maps[WS_PROPERTIES], wavesim_error *error);

wavesim_status ws_wavelet_gradients(ws_gradient_memory *memory, ws_runner *runner,
                                    const wavesim_array *residual, const wavesim_output *wavelets,
                                    wavesim_error *error);

wavesim_status ws_illuminate(ws_gradient_memory *memory, ws_runner *runner,
                             const wavesim_output *map, wavesim_error *error);
