// Faster loops for constant density outside the PML, where most runs spend their time. Rows go in
// blocks, which share their differences in y.
#pragma once

#include "kernels/acoustic/cpu/rows.h"

#define ws_plain_step WS_SIMD(ws_plain_step)
#define ws_plain_in_y WS_SIMD(ws_plain_in_y)

// A whole step, without attenuation.
void ws_plain_step(const ws_tile *tile, int steps, ws_index_range rows, ws_index_range columns);

// The y part of a step, for whole blocks of rows. Returns the first row left over.
int ws_plain_in_y(const ws_tile *tile, int steps, ws_index_range rows, ws_index_range columns);
