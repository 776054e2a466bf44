// Checksums and seals of single numbers. Both are summed modulo 2^64, so tiles and threads can add
// their parts in any order.
#pragma once

#include <string.h>

#include "base/basics.h"

// The finaliser of SplitMix64: a bijection in which every input bit reaches every output bit.
WS_INLINE uint64_t ws_mix(uint64_t z) {
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

// The part of a state's checksum that comes from cell `index` of `field`.
WS_INLINE uint64_t ws_cell_checksum(int field, int64_t index, uint64_t bits) {
  return ws_mix(bits + ((uint64_t)index + ((uint64_t)(field + 1) << 48)) * 0x9e3779b97f4a7c15U);
}

// A seal is a plain sum of 32-bit words: cheap enough for the inner passes, and changed by any
// change to one word.
WS_INLINE uint64_t ws_seal(uint64_t bits) {
  return (bits & 0xffffffffU) + (bits >> 32);
}

// The next number of a SplitMix64 generator.
WS_INLINE uint64_t ws_next_random(uint64_t *state) {
  return ws_mix(*state += 0x9e3779b97f4a7c15U);
}

WS_INLINE uint64_t ws_double_bits(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

WS_INLINE uint32_t ws_float_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

WS_INLINE float ws_float_of_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

WS_INLINE double ws_flip_bits(double value, uint64_t bits) {
  bits ^= ws_double_bits(value);
  memcpy(&value, &bits, sizeof value);
  return value;
}

// The bits of number `index` in an array of numbers of `size` bytes, 4 or 8.
WS_INLINE uint64_t ws_bits_at(const void *array, int size, int64_t index) {
  if (size == 8) return ws_double_bits(((const double *)array)[index]);
  return ws_float_bits(((const float *)array)[index]);
}

// The inverse.
WS_INLINE void ws_put_bits(void *array, int size, int64_t index, uint64_t bits) {
  if (size == 8) {
    ((double *)array)[index] = ws_flip_bits(0, bits);
  } else {
    ((float *)array)[index] = ws_float_of_bits((uint32_t)bits);
  }
}
