// A key packs a cell's rank and index, so that the maximum of keys finds the cell of highest rank.
// The key 0 means no cell.
#pragma once

#include "kernels/bits.h"

enum { WS_KEY_INDEX_BITS = 41 };

// Of equal ranks, the lowest index gives the largest key.
WS_INLINE uint64_t ws_key(uint64_t rank, int64_t index) {
  return ((rank + 1) << WS_KEY_INDEX_BITS) - 1 - (uint64_t)index;
}
WS_INLINE uint64_t ws_key_rank(uint64_t key) {
  return key >> WS_KEY_INDEX_BITS;
}
WS_INLINE int64_t ws_key_index(uint64_t key) {
  return (int64_t)(~key & (((uint64_t)1 << WS_KEY_INDEX_BITS) - 1));
}

// A magnitude's rank is its exponent and the first 12 bits of its fraction. NaN ranks above all.
WS_INLINE uint64_t ws_magnitude_rank(double value) {
  return ws_double_bits(value) << 1 >> WS_KEY_INDEX_BITS;
}
WS_INLINE double ws_rank_magnitude(uint64_t rank) {
  const uint64_t bits = rank << WS_KEY_INDEX_BITS >> 1;
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}
