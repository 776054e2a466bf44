// Finds whether a narrow duct ends in an absorbing layer. To a slow wave a node deep in the layer
// is up to thousands of cells long, and in a duct a push on it cannot spread. It comes out as a
// lasting change of the mean pressure, far larger than what superposition sees within a stretch.
#pragma once

#include "sim/comm/comm.h"
#include "sim/model/model.h"

// Collective. Sets `drifts` if a push can grow that way before the run ends.
wavesim_status ws_find_drift_in_ducts(const ws_model *model, ws_comm *comm, bool *drifts,
                                      wavesim_error *error);
