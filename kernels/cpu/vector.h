// Vectors of reals, and the arithmetic of a step on them.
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

enum { LANES = WS_VECTOR_BYTES / sizeof(real) };

typedef real ws_vector __attribute__((vector_size(WS_VECTOR_BYTES)));
typedef uint64_t ws_pairs __attribute__((vector_size(WS_VECTOR_BYTES)));  // of 32-bit words
typedef ws_vector ws_unaligned __attribute__((aligned(sizeof(real))));

WS_INLINE ws_vector ws_load(const real *from) {
  return *(const ws_unaligned *)from;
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
#include "kernels/arithmetic.h"
