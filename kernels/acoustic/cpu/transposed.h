// The PML of a transposed problem. Its faces' fluxes are computed once for a block, and then shared
// by the nodes that read them.
#pragma once

#include "kernels/acoustic/cpu/rows.h"

#define ws_transposed_terms WS_SIMD(ws_transposed_terms)

enum { WS_MOST_TRANSPOSED_COLUMNS = 128 };

// Computes one axis's part of L p on a block of rows and on whole vectors, and advances psi and
// zeta there. terms[r] is where the first of the columns goes in the block's r-th row.
void ws_transposed_terms(const ws_tile *tile, int steps, int axis, ws_index_range rows,
                         ws_index_range columns, real *const *terms);
