// Finds the details that are too fine for cut cells, so that the prediction can count them.
#pragma once

#include "sim/model/patch.h"

// Follows ws_average_cut_cells, and judges the nodes that are at least two from the patch's edges.
ws_unresolved ws_find_unresolved(const ws_builder *builder, const ws_medium_patch *patch);
