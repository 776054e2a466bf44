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

// The row of a field that lies k nodes on along `axis`.
WS_INLINE const real *ws_shifted_row(const ws_tile *tile, int field, int steps, int j, int axis,
                                     int k) {
  return ws_ring_row(tile, field, steps, j + k * axis) + (axis == 0 ? k : 0);
}

// The PML's coefficients at column i of a row. `first` is where that row begins in the damping.
WS_INLINE void ws_load_damping(const real *first, int64_t pitch, int axis, int64_t i,
                               ws_vector term[WS_PML_TERMS]) {
  for (int t = 0; t < WS_PML_TERMS; t++) {
    term[t] = axis == 0 ? ws_load(first + t * pitch + i) : ws_spread(first[t * pitch]);
  }
}

// From main memory to the L2 cache.
WS_INLINE void ws_prefetch(const char *at) {
  __builtin_prefetch(at, 0, 2);
}
