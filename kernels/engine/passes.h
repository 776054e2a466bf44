// The passes of a window: which copies of the state they use, where they stop for injected faults,
// and in a slab how they interleave with the exchanges.
#pragma once

#include "kernels/engine/parts.h"

// Moves the head from the base to the end of the layout's window. If `so_far` says that the device
// has already failed, with `error` set, no pass is run, but a slab still makes its exchanges.
wavesim_status ws_take_steps(ws_engine *engine, const ws_window *window, wavesim_status so_far,
                             wavesim_error *error);
