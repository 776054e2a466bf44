// The error that the grid causes in the waves that the medium's shapes scatter.
#pragma once

#include "sim/model/paths.h"

// Relative L2, at this spacing. Masks and maps count for nothing: they have no outline but their
// nodes.
double ws_outline_error(const ws_builder *builder, const ws_mean_medium *whole, double spacing);
