// Copies the stepped columns of a row to and from the strips of tile.h.
#pragma once

#include "kernels/cpu/tile.h"

#define ws_transpose WS_SIMD(ws_transpose)
#define ws_transpose_back WS_SIMD(ws_transpose_back)

void ws_transpose(const ws_tile *tile, real *to, const real *from);
void ws_transpose_back(const ws_tile *tile, real *to, const real *from);
