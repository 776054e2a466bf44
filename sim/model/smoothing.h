// The Gaussian that smooths the initial pressure.
#pragma once

#include "sim/model/gauss.h"
#include "sim/model/spec.h"

enum {
  WS_WIDEST_SMOOTHING = 32,  // cells
  WS_SMOOTHING_CUTOFF = 6,   // widths, at which the Gaussian ends
  WS_SMOOTHING_TAPS = 2 * WS_WIDEST_SMOOTHING * WS_SMOOTHING_CUTOFF + 1,
};

// Along one axis: the shares of a cell's contents that the nodes from -reach to reach get. Each set
// adds up to 1, so with a width of 0 the cell's own node gets everything.
typedef struct {
  int reach;
  double of_point[WS_GAUSS_POINTS][WS_SMOOTHING_TAPS];  // for what lies at a ws_gauss_point
  double of_cell[WS_SMOOTHING_TAPS];                    // for what fills the cell evenly
} ws_smoothing_kernel;

// The standard deviation in metres, as given or automatic; 0 for none. The order must not be 0.
double ws_smoothing_width(const ws_spec *spec, int axis);

// In nodes.
int ws_smoothing_reach(const ws_spec *spec, int axis);

// The nodes past an absorbing side that must stay undamped, to hold what the smoothing spreads
// there. A layer would distort a pressure that starts in its damped nodes.
int ws_smoothing_margin(const ws_spec *spec, int axis);

void ws_make_smoothing_kernel(const ws_spec *spec, int axis, ws_smoothing_kernel *kernel);
