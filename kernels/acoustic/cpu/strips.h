// The step on a tile in strips (see tile.h), for constant density without attenuation or a PML.
#pragma once

#include "kernels/acoustic/cpu/rows.h"

#define ws_strips_step WS_SIMD(ws_strips_step)

void ws_strips_step(const ws_tile *tile, int steps, ws_index_range rows);
