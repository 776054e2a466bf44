// Random numbers as a pure function of seed, stream and counter: Philox4x32-10, from cuRAND on the
// GPU and from Random123 on the host. There is no generator state to save or to roll back.
#pragma once

#include "kernels/portable_math.h"

#ifdef __CUDACC__
#include <curand_kernel.h>
#endif
#ifndef __CUDA_ARCH__
#define R123_USE_SSE 0          // not needed, and its headers take most of a second to parse
#define mulhilo32 ws_mulhilo32  // both libraries define a function of this name
#include <Random123/philox.h>
#undef mulhilo32
#endif

// `counter` is below 2^62.
WS_INLINE void ws_random_words(uint64_t seed, uint64_t stream, uint64_t counter, uint32_t word[4]) {
#ifdef __CUDA_ARCH__
  curandStatePhilox4_32_10_t generator;
  curand_init(seed, stream, 4 * counter, &generator);
  const uint4 drawn = curand4(&generator);
#else
  const philox4x32_ctr_t place = {
      {(uint32_t)counter, (uint32_t)(counter >> 32), (uint32_t)stream, (uint32_t)(stream >> 32)}};
  const philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
  const philox4x32_ctr_t drawn = philox4x32(place, key);
#endif
  memcpy(word, &drawn, sizeof drawn);
}

// Two independent standard normal deviates, by Box and Muller. cuRAND's own differ between host
// and device.
WS_INLINE void ws_random_normals(uint64_t seed, uint64_t stream, uint64_t counter,
                                 double normal[2]) {
  const double word_scale = 1.0 / 4294967296.0;
  uint32_t word[4];
  ws_random_words(seed, stream, counter, word);
  const double radius = sqrt(-2.0 * ws_log((word[0] + 0.5) * word_scale));
  ws_turn(word[1] * word_scale, &normal[0], &normal[1]);
  normal[0] *= radius;
  normal[1] *= radius;
}
