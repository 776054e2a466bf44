// The frequencies that a source excites.
#pragma once

#include "sim/model/builder.h"

// The samples in a second of a sampled wavelet; 0 if nothing says.
double ws_sample_rate(const ws_builder *builder, const ws_spec_source *source);

// All zero if the source is silent.
ws_band ws_source_band(const ws_builder *builder, const ws_spec_source *source);
