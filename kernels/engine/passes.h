// The passes of a segment: which copies of the state they use, where they stop, and in a slab how
// they interleave with the exchanges.
#pragma once

#include "kernels/engine/parts.h"

// Makes the layout describe `steps` from `first_step`.
void ws_plan_segment(ws_engine *engine, int64_t first_step, int64_t steps);

// Moves the head through the layout's segment. If `so_far` says that the device has already failed,
// with `error` set, no pass is run, but a slab still makes its exchanges.
wavesim_status ws_take_steps(ws_engine *engine, const ws_injections *faults, wavesim_status so_far,
                             wavesim_error *error);
