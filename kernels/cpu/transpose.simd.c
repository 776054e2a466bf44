// A shuffle is cheap only within a 16-byte part of a vector. So loads and stores put the parts in
// place, and shuffles transpose squares of one part's size.
#include "kernels/cpu/transpose.h"

enum { PART_BYTES = 16, SIDE = PART_BYTES / sizeof(real) };

#if WS_MAKES_STRIPS
WS_INLINE ws_vector load_parts(const real *from, int64_t stride) {
  return (ws_vector)_mm256_loadu2_m128((const float *)(from + stride), (const float *)from);
}

WS_INLINE void store_parts(real *to, int64_t stride, ws_vector value) {
  _mm256_storeu2_m128((float *)(to + stride), (float *)to, (__m256)value);
}

WS_INLINE void transpose_squares(ws_vector v[SIDE]) {
#if WS_BITS == 32
  const __m256 low[] = {_mm256_unpacklo_ps(v[0], v[1]), _mm256_unpacklo_ps(v[2], v[3])};
  const __m256 high[] = {_mm256_unpackhi_ps(v[0], v[1]), _mm256_unpackhi_ps(v[2], v[3])};
  v[0] = _mm256_shuffle_ps(low[0], low[1], 0x44);
  v[1] = _mm256_shuffle_ps(low[0], low[1], 0xee);
  v[2] = _mm256_shuffle_ps(high[0], high[1], 0x44);
  v[3] = _mm256_shuffle_ps(high[0], high[1], 0xee);
#else
  const __m256d low = _mm256_unpacklo_pd(v[0], v[1]);
  v[1] = _mm256_unpackhi_pd(v[0], v[1]);
  v[0] = low;
#endif
}

// In both directions the last square may overlap the one before.
void ws_transpose(const ws_tile *tile, real *to, const real *from) {
  const int64_t strip = tile->strip;
  to += tile->stepped[0].begin;
  from += tile->stepped[0].begin;
  for (int64_t next = 0; next < strip; next += SIDE) {
    const int64_t i = WS_MIN(next, strip - SIDE);
    ws_vector v[SIDE];
    WS_UNROLL
    for (int k = 0; k < SIDE; k++) v[k] = load_parts(from + k * strip + i, SIDE * strip);
    transpose_squares(v);
    WS_UNROLL
    for (int k = 0; k < SIDE; k++) ws_store(to + (i + k) * LANES, v[k]);
  }
}

void ws_transpose_back(const ws_tile *tile, real *to, const real *from) {
  const int64_t strip = tile->strip;
  to += tile->stepped[0].begin;
  from += tile->stepped[0].begin;
  for (int64_t next = 0; next < strip; next += SIDE) {
    const int64_t i = WS_MIN(next, strip - SIDE);
    ws_vector v[SIDE];
    WS_UNROLL
    for (int k = 0; k < SIDE; k++) v[k] = ws_load(from + (i + k) * LANES);
    transpose_squares(v);
    WS_UNROLL
    for (int k = 0; k < SIDE; k++) store_parts(to + k * strip + i, SIDE * strip, v[k]);
  }
}
#endif
