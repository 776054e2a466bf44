// How much memory a run needs, known before any of it is allocated.
#pragma once

#include "sim/model/builder.h"

// Refuses a grid that needs more than `limit` bytes, unless that is 0.
wavesim_status ws_require_memory(const ws_spec *spec, double bytes, double limit,
                                 wavesim_error *error);

// Fills in the model's byte counts, and holds them to the limit in its options.
ws_build_stage ws_check_memory;

// After that: counts lists of wavelets' values, of which the host and each engine hold a copy.
wavesim_status ws_reserve_for_wavelets(ws_builder *builder, double bytes, wavesim_error *error);
