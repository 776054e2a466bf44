// Injects the faults of injection.h into an engine.
#pragma once

#include "kernels/engine/parts.h"

// Injects the fault now.
wavesim_status ws_apply_fault(ws_engine *engine, const ws_injection *fault, wavesim_error *error);

// Tells the kernels which numbers to miscompute in the segment that the layout describes.
void ws_choose_wrong_numbers(ws_engine *engine, const ws_injections *faults);

// Injects the fault of the engine's options, if it is for this set, which is still on the host.
void ws_miscompute_constant(ws_engine *engine, int set);
