// The maps of one tile. They stay in the state, not in the ring: `begin` copies some rows to the
// pass's output, `accumulate` adds the primary field after `steps` of the pass, which is that of
// `step`, to them there, and `end` seals them. The rows and columns must lie in the user's grid.
#pragma once

#include "kernels/cpu/tile.h"

#define ws_begin_maps WS_SIMD(ws_begin_maps)
#define ws_accumulate_maps WS_SIMD(ws_accumulate_maps)
#define ws_end_maps WS_SIMD(ws_end_maps)

void ws_begin_maps(ws_tile *tile, ws_index_range rows, ws_index_range columns);
void ws_accumulate_maps(ws_tile *tile, int steps, int64_t step, ws_index_range rows,
                        ws_index_range columns);
void ws_end_maps(ws_tile *tile, ws_index_range rows, ws_index_range columns);
