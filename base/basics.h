// One-liners that every folder needs.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

// A small function that host and device code share.
#ifdef __CUDACC__
#define WS_INLINE static __host__ __device__ __forceinline__
#else
#define WS_INLINE static inline __attribute__((always_inline))
#endif

// A parameter that a shared signature has and this function does not need.
#define WS_UNUSED __attribute__((unused))

#define WS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define WS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WS_MAX(a, b) ((a) > (b) ? (a) : (b))

// For a positive divisor, and n of either sign.
WS_INLINE int64_t ws_divide_down(int64_t n, int64_t divisor) {
  return n / divisor - (n % divisor < 0);
}
WS_INLINE int64_t ws_divide_up(int64_t n, int64_t divisor) {
  return n / divisor + (n % divisor > 0);
}
WS_INLINE int64_t ws_round_up(int64_t n, int64_t multiple) {
  return ws_divide_up(n, multiple) * multiple;
}

// Seconds on a clock that never steps back.
static inline double ws_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
