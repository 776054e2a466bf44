// What the loops of a step share. A step takes one axis at a time, since together they would not
// fit in the registers: it leaves y's part of L p where the next p will go, then finishes the row.
#pragma once

#include "kernels/cpu/tile.h"

typedef struct {
  const real *p, *stiffness;
  const real *wanted;  // to prefetch
  real *v, *next;
} ws_row;

WS_INLINE ws_row ws_row_at(const ws_tile *tile, int steps, int j) {
  const real *wanted = tile->wanted[steps][(unsigned)j % WS_TURN_ROWS];
  return (ws_row){
      .p = ws_ring_row(tile, WS_P, steps, j),
      .stiffness = (const real *)tile->job->medium.stiffness + ws_medium_row(tile, j),
      .wanted = wanted ? wanted : tile->row[j],
      .v = ws_ring_row(tile, WS_V, steps, j),
      .next = ws_ring_row(tile, WS_P, steps + 1, j),
  };
}

// plain.simd.c: faster loops for constant density outside the layers. Those that return a row take
// rows in blocks, and that is the first one left over.
#define ws_plain_in_y WS_SIMD(ws_plain_in_y)
#define ws_plain_finish WS_SIMD(ws_plain_finish)
#define ws_plain_step WS_SIMD(ws_plain_step)
int ws_plain_in_y(const ws_tile *tile, int steps, ws_range rows, ws_range columns);
// Without attenuation.
void ws_plain_finish(const ws_tile *tile, int steps, ws_range rows, ws_range columns);
// Both halves at once, for order 2 without attenuation.
int ws_plain_step(const ws_tile *tile, int steps, ws_range rows, ws_range columns);
