// Addresses for loops that step several rows at once: a pointer for each row of the ring, and an
// offset for each plane.
#pragma once

#include "kernels/acoustic/cpu/rows.h"

// Hides where a number came from. The compiler would otherwise keep a pointer for each plane of
// each row of a block, and run out of registers. So an offset goes through this between two uses.
WS_INLINE int64_t ws_opaque(int64_t number) {
  __asm__("" : "+r"(number));
  return number;
}

// Where one column of each plane lies, in bytes from the start of any row of the ring.
typedef struct {
  int64_t p, v, next;
} ws_offsets;

WS_INLINE ws_offsets ws_first_column(const ws_tile *tile, int steps) {
  const int64_t size = sizeof(real);
  return (ws_offsets){tile->plane[WS_P][steps & 1] * size, tile->plane[WS_V][0] * size,
                      tile->plane[WS_P][(steps + 1) & 1] * size};
}

WS_INLINE ws_offsets ws_moved(ws_offsets column, int64_t columns) {
  const int64_t bytes = columns * (int64_t)sizeof(real);
  return (ws_offsets){ws_opaque(column.p + bytes), ws_opaque(column.v + bytes),
                      ws_opaque(column.next + bytes)};
}

WS_INLINE real *ws_at(real *row, int64_t offset) {
  return (real *)((char *)row + offset);
}
