// Fourier transforms with the same bits on every machine. Each transforms several sequences side by
// side, as values[index][lane], and no lane's bits depend on the others.
#pragma once

#include "base/basics.h"
#include "base/error.h"
#include "kernels/portable_math.h"

// Compiles a function for AVX2 as well. No operations are fused, so the bits are the same.
#define WS_ALSO_AVX2 __attribute__((target_clones("avx2", "default")))

typedef struct {
  double re, im;
} ws_complex;

static inline ws_complex ws_times(ws_complex a, ws_complex b) {
  return (ws_complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static inline ws_complex ws_conjugate(ws_complex a) {
  return (ws_complex){a.re, -a.im};
}

// exp(2 pi i turns)
static inline ws_complex ws_phasor(double turns) {
  ws_complex phasor;
  ws_turn(turns, &phasor.re, &phasor.im);
  return phasor;
}

// The least size from `count` up that transforms quickly: a power of two times 1, 3 or 5.
int64_t ws_fourier_size(int64_t count);

// Replaces x[j] by X[k], the sum of x[j] exp(-2 pi i j k / size). `spare` is as large as `values`.
void ws_fourier(ws_complex *values, ws_complex *spare, int64_t size, int64_t lanes);
