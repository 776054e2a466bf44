// Injects the faults of injection.h into an engine.
#pragma once

#include "kernels/engine/parts.h"

// Injects the fault now. Sets `stalled` if the window's remaining passes are to do nothing.
wavesim_status ws_apply_fault(ws_engine *engine, const ws_injection *fault, bool *stalled,
                              wavesim_error *error);
