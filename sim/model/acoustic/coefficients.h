// From the properties of an acoustic medium to its coefficients.
#pragma once

#include "sim/model/acoustic/material.h"

// Puts the patch on `area`, as ws_patch_place does, and computes its coefficients. Returns whether
// it has set the loads too.
bool ws_compute_material(const ws_builder *builder, ws_acoustic_patch *patch, ws_rect area);

// The same, and the admittances that obstacles give.
void ws_compute_material_and_walls(const ws_builder *builder, ws_acoustic_patch *patch,
                                   ws_rect area);
