// Interpolation by a weighted least-squares fit, for points near an obstacle or a jump in density.
#pragma once

#include "sim/model/vicinity.h"

// The weights of the vicinity's nodes. Those of infinite distortion get none.
void ws_fit_weights(const ws_vicinity *vicinity, double weight[WS_SPAN_NODES]);
