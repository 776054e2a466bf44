// Complex numbers, and the arithmetic of Fourier transforms, with the same bits on host and device.
#pragma once

#include "kernels/portable_math.h"

typedef struct {
  double re, im;
} ws_complex;

WS_INLINE ws_complex ws_complex_of(double re, double im) {
  const ws_complex number = {re, im};
  return number;
}

WS_INLINE ws_complex ws_plus(ws_complex a, ws_complex b) {
  return ws_complex_of(a.re + b.re, a.im + b.im);
}

WS_INLINE ws_complex ws_minus(ws_complex a, ws_complex b) {
  return ws_complex_of(a.re - b.re, a.im - b.im);
}

WS_INLINE ws_complex ws_times(ws_complex a, ws_complex b) {
  return ws_complex_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

WS_INLINE ws_complex ws_conjugate(ws_complex a) {
  return ws_complex_of(a.re, -a.im);
}

// exp(2 pi i turns)
WS_INLINE ws_complex ws_phasor(double turns) {
  ws_complex phasor;
  ws_turn(turns, &phasor.re, &phasor.im);
  return phasor;
}

typedef struct {
  ws_complex a, b, c, d;
} ws_four;

// The transform of four numbers, times the powers 0 to 3 of a twiddle factor.
WS_INLINE ws_four ws_butterfly(ws_complex a, ws_complex b, ws_complex c, ws_complex d,
                               ws_complex once) {
  const ws_complex twice = ws_times(once, once), thrice = ws_times(once, twice);
  const ws_complex turned = {b.im - d.im, d.re - b.re};  // -i (b - d)
  const ws_four result = {ws_plus(ws_plus(a, c), ws_plus(b, d)),
                          ws_times(once, ws_plus(ws_minus(a, c), turned)),
                          ws_times(twice, ws_minus(ws_plus(a, c), ws_plus(b, d))),
                          ws_times(thrice, ws_minus(ws_minus(a, c), turned))};
  return result;
}
