// The field's slope at a point near an obstacle, an absorbing wall or a jump in density.
#pragma once

#include "sim/model/vicinity.h"

// The weights of the vicinity's nodes for the change over a cell along an axis. Those of infinite
// distortion get none. `patch` is as ws_survey_vicinity left it.
void ws_krige_slope(const ws_builder *builder, const ws_medium_patch *patch,
                    const ws_vicinity *vicinity, int axis, double weight[WS_SPAN_NODES]);
