// The reference backend's `measure`: a cell at a time, on one thread.
#pragma once

#include "kernels/engine/layout.h"
#include "kernels/host/typed.h"

WS_DECLARE_TYPED(void, ws_reference_measure, const ws_layout *layout, const char *state,
                 bool energy, ws_state_sums *sums);
