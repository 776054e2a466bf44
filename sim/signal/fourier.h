// Fourier transforms with the same bits on every machine. Each transforms several sequences side by
// side, as values[index][lane], and no lane's bits depend on the others.
#pragma once

#include "base/basics.h"
#include "base/error.h"
#include "kernels/complex.h"

static inline ws_complex ws_twiddle(int64_t j, int64_t size) {
  return ws_phasor(-(double)j / (double)size);
}

// Of the pass that splits sequences of `size`.
static inline int64_t ws_fourier_radix(int64_t size) {
  return size % 4 == 0 ? 4 : size % 2 == 0 ? 2 : size;
}

// The least size from `count` up that transforms quickly: a power of two times 1, 3 or 5.
int64_t ws_fourier_size(int64_t count);

// Replaces x[j] by X[k], the sum of x[j] exp(-2 pi i j k / size). `spare` is as large as `values`.
void ws_fourier(ws_complex *values, ws_complex *spare, int64_t size, int64_t lanes);
