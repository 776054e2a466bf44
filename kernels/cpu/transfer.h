// Moves rows between the state and a tile's ring. Loads and stores add the very numbers that they
// move to the tile's balance.
#pragma once

#include "kernels/cpu/tile.h"

#define ws_find_runs WS_SIMD(ws_find_runs)
#define ws_load_rows WS_SIMD(ws_load_rows)
#define ws_store_rows WS_SIMD(ws_store_rows)

// Fills in the tile's `runs`, which the others need.
void ws_find_runs(ws_tile *tile);
void ws_load_rows(ws_tile *tile, ws_index_range rows);
void ws_store_rows(ws_tile *tile, int steps, ws_index_range rows);
