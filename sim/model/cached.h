// The costly work on wavelets, by way of the cache in a model's options if it has one. Each has the
// effect of the function that its comment names.
#pragma once

#include "sim/model/spectrum.h"

ws_build_stage ws_cached_analysis;     // ws_analyse_wavelets
ws_build_stage ws_cached_preparation;  // ws_prepare_sources

// ws_source_spectrum
wavesim_status ws_cached_spectrum(const ws_builder *builder, const ws_spec_source *source,
                                  ws_spectrum *spectrum, wavesim_error *error);
