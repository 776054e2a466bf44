// Measures what a cell holds, from the samples of its four quadrants.
#pragma once

#include "sim/model/patch.h"

// Measures a cell that is not at the patch's edge, or returns false if it has one medium. The patch
// must hold the values at its nodes. Flags the shapes that show in it, as ws_patch_sample does.
bool ws_measure_cell(const ws_builder *builder, const ws_medium_patch *patch, int cell,
                     bool *shape_is_used, ws_cut_cell *cut);
