// Vectors of reals. Include this before a physics' arithmetic, which then works on vectors.
#pragma once

#include "kernels/cpu/simd.h"

#if defined(__AVX512F__)
#include <immintrin.h>
#define WS_VECTOR_BYTES 64
#define WS_INTRINSIC(name) _mm512_##name
typedef __m512i ws_integers;
#elif defined(__AVX2__) && defined(__FMA__)
#include <immintrin.h>
#define WS_VECTOR_BYTES 32
#define WS_INTRINSIC(name) _mm256_##name
typedef __m256i ws_integers;
#else
#define WS_VECTOR_BYTES 16
#endif

enum { LANES = WS_VECTOR_BYTES / sizeof(real), WS_REGISTERS = WS_VECTOR_BYTES == 64 ? 32 : 16 };

typedef real ws_vector __attribute__((vector_size(WS_VECTOR_BYTES)));
typedef uint64_t ws_pairs __attribute__((vector_size(WS_VECTOR_BYTES)));  // of 32-bit words
typedef ws_vector ws_unaligned __attribute__((aligned(sizeof(real))));

WS_INLINE ws_vector ws_load(const real *from) {
  return *(const ws_unaligned *)from;
}

// Keeps the compiler from loading the vector again for each of its uses.
WS_INLINE ws_vector ws_load_once(const real *from) {
  ws_vector value = ws_load(from);
  __asm__("" : "+v"(value));
  return value;
}

WS_INLINE void ws_store(real *to, ws_vector value) {
  *(ws_unaligned *)to = value;
}

WS_INLINE ws_vector ws_spread(real number) {
  return number - (ws_vector){0};
}

WS_INLINE ws_vector ws_fma(ws_vector a, ws_vector b, ws_vector c) {
#if defined(WS_INTRINSIC) && WS_BITS == 32
  return WS_INTRINSIC(fmadd_ps)(a, b, c);
#elif defined(WS_INTRINSIC)
  return WS_INTRINSIC(fmadd_pd)(a, b, c);
#else
  for (int i = 0; i < LANES; i++) c[i] = WS_REAL_FMA(a[i], b[i], c[i]);
  return c;
#endif
}

// LANES numbers from lane `by` on, of `low` followed by `high`.
WS_INLINE ws_vector ws_shift(ws_vector low, ws_vector high, int by) {
#if defined(__AVX512F__)  // GCC does not find this instruction, whose count must be a literal
#define BY(words) \
  case words:     \
    return (ws_vector)_mm512_alignr_epi32((ws_integers)high, (ws_integers)low, words)
#define BY_FIVE(n) \
  BY(n);           \
  BY((n) + 1);     \
  BY((n) + 2);     \
  BY((n) + 3);     \
  BY((n) + 4)
  switch (by * WS_BITS / 32) {
    BY_FIVE(1);
    BY_FIVE(6);
    BY_FIVE(11);
  default:
    return low;
  }
#undef BY_FIVE
#undef BY
#elif defined(__clang__)
  ws_vector result = low;
  for (int i = 0; i < LANES; i++) result[i] = i + by < LANES ? low[i + by] : high[i + by - LANES];
  return result;
#else  // GCC finds the best instructions only for an explicit shuffle of integers
  typedef ws_word words __attribute__((vector_size(WS_VECTOR_BYTES)));
  static const ws_word counting[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  words lanes;
  memcpy(&lanes, counting, sizeof lanes);
  return (ws_vector)__builtin_shuffle((words)low, (words)high, lanes + (ws_word)by);
#endif
}

// Each pair with its high word in both places. Unlike a shift, this does not compete with stores
// for one of the core's ports.
WS_INLINE ws_pairs ws_high_words_twice(ws_pairs pairs) {
#ifdef WS_INTRINSIC
  typedef float floats __attribute__((vector_size(WS_VECTOR_BYTES)));
  return (ws_pairs)WS_INTRINSIC(movehdup_ps)((floats)pairs);
#else
  typedef uint32_t words __attribute__((vector_size(WS_VECTOR_BYTES)));
  const words each = (words)pairs;
  return (ws_pairs)(words){each[1], each[1], each[3], each[3]};
#endif
}

// The full products of the pairs' low words.
WS_INLINE ws_pairs ws_low_products(ws_pairs a, ws_pairs b) {
#ifdef WS_INTRINSIC
  return (ws_pairs)WS_INTRINSIC(mul_epu32)((ws_integers)a, (ws_integers)b);
#else
  return (a & UINT32_MAX) * (b & UINT32_MAX);
#endif
}

#define WS_VALUE ws_vector
#define WS_FMA ws_fma
#define WS_SPREAD ws_spread
#include "kernels/engine/weights.h"
