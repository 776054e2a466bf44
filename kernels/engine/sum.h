// The signed sum of a window's states, and the sketches of what its check must give.
#pragma once

#include "kernels/engine/parts.h"

// Empties both, for the window that begins at the base.
void ws_sum_begin(ws_engine *engine);

// Adds the head, if a stretch starts at its `step`.
void ws_sum_add_head(ws_engine *engine, int64_t step);

// Adds the traces that the layout holds.
void ws_sum_add_traces(ws_engine *engine);
