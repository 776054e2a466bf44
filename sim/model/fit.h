// Interpolation by a weighted least-squares fit, for points near an obstacle or a jump in density.
#pragma once

#include "sim/model/vicinity_derivative.h"

// The weights of the vicinity's nodes. Those of infinite distortion get none.
void ws_fit_weights(const ws_vicinity *vicinity, double weight[WS_SPAN_NODES]);

// Adds the derivative of those weights to a tape, and returns the first of their variables.
int ws_tape_fit(const ws_vicinity *vicinity, const ws_vicinity_variables *variables, ws_tape *tape);
