// The few elementary functions that wavelets and coefficients need. They use only operations that
// IEEE 754 rounds correctly, so every libm and every GPU gives the same bits, provided that the
// compiler fuses nothing. Each is good to a few units in the last place.
#pragma once

#include <math.h>
#include <string.h>

#include "base/basics.h"

#define WS_PI 3.14159265358979323846
#define WS_LN2 0.693147180559945309417
#define WS_LN10 2.30258509299404568402

// The cosine and sine of an angle in whole turns. Exact at every quarter turn.
WS_INLINE void ws_turn(double turns, double *cosine, double *sine) {
  const double fraction = turns - rint(turns);
  const double quarters = rint(4.0 * fraction);
  const double angle = 2.0 * WS_PI * (fraction - 0.25 * quarters);
  const double square = angle * angle;
  double even = 1.0, odd = 1.0;
  for (int n = 16; n > 0; n -= 2) {
    even = 1.0 - square * (1.0 / (n * (n - 1))) * even;
    odd = 1.0 - square * (1.0 / (n * (n + 1))) * odd;
  }
  odd *= angle;
  const bool sideways = fabs(quarters) == 1.0;
  const double half_turn = fabs(quarters) == 2.0 ? -1.0 : 1.0;
  *cosine = sideways ? -quarters * odd : half_turn * even;
  *sine = sideways ? quarters * even : half_turn * odd;
}

WS_INLINE double ws_sine_of_turns(double turns) {
  double cosine, sine;
  ws_turn(turns, &cosine, &sine);
  return sine;
}

// The angle of the point (x, y), from -pi to pi; 0 at the origin.
WS_INLINE double ws_angle(double y, double x) {
  const double larger = WS_MAX(fabs(x), fabs(y));
  if (larger == 0.0) return 0.0;
  double tangent = WS_MIN(fabs(x), fabs(y)) / larger, sum = 0.0;
  for (int halvings = 0; halvings < 2; halvings++) tangent /= 1.0 + sqrt(1.0 + tangent * tangent);
  for (int n = 23; n > 0; n -= 2) sum = 1.0 / n - tangent * tangent * sum;
  double angle = 4.0 * tangent * sum;
  if (fabs(y) > fabs(x)) angle = 0.5 * WS_PI - angle;
  if (x < 0.0) angle = WS_PI - angle;
  return y < 0.0 ? -angle : angle;
}

// e^x; zero where that would be nearly denormal.
WS_INLINE double ws_exp(double x) {
  if (x < -708.0) return 0.0;
  if (!(x < 709.0)) return x + INFINITY;
  const double twos = rint(x * (1.0 / WS_LN2));
  // ln 2 in two parts, the first of which is multiplied exactly.
  const double rest = (x - twos * 6.93147180369123816490e-01) - twos * 1.90821492927058770002e-10;
  double sum = 1.0;
  for (int n = 13; n > 0; n--) sum = 1.0 + rest * (1.0 / n) * sum;
  const uint64_t bits = (uint64_t)((int64_t)twos + 1023) << 52;
  double power;
  memcpy(&power, &bits, sizeof power);
  return sum * power;
}

// The natural logarithm of a finite x > 0.
WS_INLINE double ws_log(double x) {
  int twos;
  double mantissa = frexp(x, &twos);
  if (mantissa < 0.70710678118654752) {
    mantissa *= 2.0;
    twos--;
  }
  const double ratio = (mantissa - 1.0) / (mantissa + 1.0);
  double sum = 0.0;
  for (int n = 21; n > 0; n -= 2) sum = 1.0 / n + ratio * ratio * sum;
  return twos * WS_LN2 + 2.0 * ratio * sum;
}

// For a finite base > 0.
WS_INLINE double ws_power(double base, double exponent) {
  return ws_exp(exponent * ws_log(base));
}

// sin(pi x) / (pi x) under a window much like Kaiser's, which ends at |x| = half_width. A larger
// `taper` interpolates more exactly over a narrower band.
WS_INLINE double ws_windowed_sinc(double x, double half_width, double taper) {
  if (x == 0.0) return 1.0;
  const double inside = 1.0 - (x / half_width) * (x / half_width);
  if (inside <= 0.0) return 0.0;
  return ws_sine_of_turns(0.5 * x) / (WS_PI * x) * ws_exp(taper * (sqrt(inside) - 1.0));
}
