// Stockham's FFT, which needs no reordering. A pass splits each sequence of `size` rows into
// `radix` shorter ones and lays those side by side, so the rows get wider with every pass.
#include "sim/signal/fourier.h"

#include "kernels/avx2.h"

int64_t ws_fourier_size(int64_t count) {
  int64_t unit = 4;
  while (8 * unit < count) unit *= 2;
  const int64_t units = WS_MAX(4, ws_divide_up(count, unit));
  return (units == 7 ? 8 : units) * unit;
}

WS_ALSO_AVX2 static void split_in_four(const ws_complex *from, ws_complex *to, int64_t size,
                                       int64_t width) {
  const int64_t quarter = size / 4 * width;
  for (int64_t row = 0; row < size / 4; row++, from += width, to += 4 * width) {
    const ws_complex once = ws_twiddle(row, size);
#pragma omp simd
    for (int64_t i = 0; i < width; i++) {
      const ws_four four = ws_butterfly(from[i], from[i + quarter], from[i + 2 * quarter],
                                        from[i + 3 * quarter], once);
      to[i] = four.a;
      to[i + width] = four.b;
      to[i + 2 * width] = four.c;
      to[i + 3 * width] = four.d;
    }
  }
}

WS_ALSO_AVX2 static void split(const ws_complex *from, ws_complex *to, int64_t size, int64_t width,
                               int64_t radix) {
  const int64_t rows = size / radix;
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t k = 0; k < radix; k++, to += width) {
      memset(to, 0, (size_t)width * sizeof *to);
      for (int64_t j = row; j < size; j += rows) {
        const ws_complex twiddle = ws_twiddle(j * k % size, size);
#pragma omp simd
        for (int64_t i = 0; i < width; i++) {
          to[i] = ws_plus(to[i], ws_times(twiddle, from[j * width + i]));
        }
      }
    }
  }
}

void ws_fourier(ws_complex *values, ws_complex *spare, int64_t size, int64_t lanes) {
  ws_complex *from = values, *to = spare;
  int64_t width = lanes;
  while (size > 1) {
    const int64_t radix = ws_fourier_radix(size);
    if (radix == 4) {
      split_in_four(from, to, size, width);
    } else {
      split(from, to, size, width, radix);
    }
    ws_complex *const done = to;
    to = from;
    from = done;
    size /= radix;
    width *= radix;
  }
  if (from != values) memcpy(values, from, (size_t)width * sizeof *values);
}
