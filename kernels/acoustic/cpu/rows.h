// What the loops of a step share. A step takes one axis at a time, since together they would not
// fit in the registers: it leaves y's part of L p where the next p will go, then finishes the row.
#pragma once

#include "kernels/acoustic/fields.h"
#include "kernels/cpu/tile.h"

typedef struct {
  const real *p, *stiffness;
  real *v, *next;
  const char *prefetch_row;  // to prefetch
} ws_row;

WS_INLINE ws_row ws_row_at(const ws_tile *tile, int steps, int j) {
  const char *prefetch_row = tile->prefetch_row[steps][(unsigned)j % WS_TALL_BLOCK];
  return (ws_row){
      .p = ws_ring_row(tile, WS_P, steps, j),
      .stiffness = (const real *)tile->layout->medium.plane[WS_STIFFNESS] + ws_medium_row(tile, j),
      .prefetch_row = prefetch_row ? prefetch_row : (const char *)tile->row[j],
      .v = ws_ring_row(tile, WS_V, steps, j),
      .next = ws_ring_row(tile, WS_P, steps + 1, j),
  };
}

// From main memory to the core's second cache.
WS_INLINE void ws_prefetch(const char *at) {
  __builtin_prefetch(at, 0, 2);
}

// plain.simd.c: faster loops for constant density outside the layers.
#define ws_plain_step WS_SIMD(ws_plain_step)
#define ws_plain_in_y WS_SIMD(ws_plain_in_y)
// A whole step, without attenuation.
void ws_plain_step(const ws_tile *tile, int steps, ws_interval rows, ws_interval columns);
// Its first half, for whole blocks of rows. Returns the first row left over.
int ws_plain_in_y(const ws_tile *tile, int steps, ws_interval rows, ws_interval columns);
