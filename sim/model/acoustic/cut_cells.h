// What cut cells do to the coefficients of a patch that has some, and whose material is coupled.
#pragma once

#include "sim/model/acoustic/material.h"

// Flags in `covered` the nodes in each cut cell's row and column that are within `reach` of its
// 3 x 3 block, but none within two rows of the patch's edges.
void ws_flag_near_cuts(ws_medium_patch *patch, int reach);

// Replaces the relative densities of the faces near cut cells along one axis, and keeps their
// apertures in the patch's `work`. Returns whether any aperture is not 1.
bool ws_cut_faces(const ws_builder *builder, ws_acoustic_patch *patch, int axis, double *density);

// Once all couplings are known, divides the moduli by the nodes' volumes, and sets the loads.
void ws_apply_volumes(const ws_builder *builder, ws_acoustic_patch *patch);
