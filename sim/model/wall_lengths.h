// Gives each node the absorbing outlines that bound the fluid which it stands for.
//
// Lengths are measured on the lines that sample a cell. Each place where one passes from fluid into
// an obstacle counts as the line's width times the cosine of its angle to the outline's normal. The
// lines of the two directions then add up to the true length, on each face that no shape hides.
#pragma once

#include "sim/model/patch.h"

// Sets `admittance` to the sum of admittance times length at each node, over twice a cell's area.
// The patch must be as ws_sample_cells leaves it. The results hold from WS_MATERIAL_REACH nodes
// inside its edges, and a mirror image has the same bits.
void ws_measure_walls(const ws_builder *builder, const ws_medium_patch *patch, double *admittance);
