// Injects the faults of damage.h into an engine.
#pragma once

#include "kernels/engine/parts.h"

// Does the damage now. Sets `stalled` if the window's remaining passes are to do nothing.
wavesim_status ws_apply_damage(ws_engine *engine, const ws_damage *damage, bool *stalled,
                               wavesim_error *error);
