// A bound on the spatial operator that each node can meet on its own.
//
// For any r > 0, (p - q)^2 <= (1 + r) p^2 + (1 + 1 / r) q^2. That shares the energy of each pair of
// nodes between the two; pairs of negative weight are left out. A node's load is the sum of its
// shares, over that in a uniform medium of unit density. The operator's eigenvalues are then at
// most those of a uniform medium whose squared speed is the largest load times modulus.
#pragma once

#include "sim/model/acoustic/material.h"

// Sets the loads of a coupled patch from its moduli and couplings, but for the stencil's radius at
// its edges. It overwrites the patch's `work`.
void ws_find_loads(const ws_builder *builder, ws_acoustic_patch *patch);
