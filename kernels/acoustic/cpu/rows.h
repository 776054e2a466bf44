// What the acoustic step's loops share: the pointers into one row of a tile.
#pragma once

#include "kernels/cpu/tile.h"
// After the vectors, so that the arithmetic works on them.
#include "kernels/acoustic/update.h"

typedef struct {
  const real *p, *stiffness;
  real *v, *next;
  const char *prefetch_row;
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

// From main memory to the L2 cache.
WS_INLINE void ws_prefetch(const char *at) {
  __builtin_prefetch(at, 0, 2);
}
