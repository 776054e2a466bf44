// The step on a transposed tile (see tile.h), for constant density without attenuation or a PML.
#pragma once

#include "kernels/acoustic/cpu/rows.h"

#define ws_transposed_step WS_SIMD(ws_transposed_step)

void ws_transposed_step(const ws_tile *tile, int steps, ws_index_range rows);
