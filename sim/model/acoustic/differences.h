// The stencil's energy is a sum of squared m-th differences, each of which spans m faces. Scaling
// each by a factor of its own keeps the operator's sign, and at least its second order.
//
// A difference is scaled by the least aperture of its faces. It is dropped if it reaches across a
// node far softer than its ends, such as a film of air in water, since waves would bypass that.
#pragma once

#include "sim/model/acoustic/material.h"
#include "sim/model/lines.h"

bool ws_may_have_soft_nodes(const ws_builder *builder);

// Scales the couplings along an axis. `aperture` is of each node's next face, or NULL if all are 1.
void ws_scale_differences(const ws_builder *builder, ws_acoustic_patch *patch, int axis,
                          const double *aperture);

// Chains the line's couplings to the relative changes of its moduli, through that scaling. `work`
// is 2 (WS_MAX_RADIUS - 1) lines of scratch space.
void ws_chain_differences(const ws_builder *builder, const ws_line_chain *line,
                          const double *modulus, double *modulus_change, double *const *work);
