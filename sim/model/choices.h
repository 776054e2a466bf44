// The choices that vicinity.c makes between densities, with their derivatives.
//
// The sharp ones have no derivative where densities are equal, as in any uniform layer. Each has a
// smooth form, which differs from it only near such ties.
#pragma once

#include "kernels/portable_math.h"

typedef struct {
  double value, slope;
} ws_sloped;

// Of a relative difference in density.
static inline ws_sloped ws_magnitude(bool is_smooth, double x) {
  if (!is_smooth) return (ws_sloped){fabs(x), fabs(x) < 1e-12 ? 0.0 : copysign(1.0, x)};
  const double width = 0.01, root = sqrt(x * x + width * width);
  return (ws_sloped){x * x / (root + width), x / root};
}

// Ways that differ by less distortion are equally long. The two round a cell often are, and the
// rounding of the point's position must not choose between them.
#define WS_TIED_WAYS 1e-9

// The share of a way that is shorter than another by `lead` cells of distortion.
static inline ws_sloped ws_share_of_shorter(bool is_smooth, double lead) {
  if (!is_smooth || isinf(lead)) return (ws_sloped){lead > WS_TIED_WAYS, 0.0};
  const double width = 0.05, share = 1.0 / (1.0 + ws_exp(-lead / width));
  return (ws_sloped){share, share * (1.0 - share) / width};
}

typedef struct {
  double value, by[3];  // the derivatives by the three densities
} ws_limited_slope;

// The slope at the middle of three densities in a row: that of a smooth map, and none at a jump.
// The sharp form is the minmod limiter, and the smooth one van Albada's.
static inline ws_limited_slope ws_limit_slope(bool is_smooth, const double density[3]) {
  const double a = density[1] - density[0], b = density[2] - density[1];
  if (!is_smooth) {
    if (a * b <= 0.0) return (ws_limited_slope){0};
    const double by_a = a == b ? 0.5 : fabs(a) < fabs(b), by_b = 1.0 - by_a;
    return (ws_limited_slope){fabs(a) < fabs(b) ? a : b, {-by_a, by_a - by_b, by_b}};
  }
  const double u = a / density[1], v = b / density[1], small = 0.02 * 0.02;
  const double product = u * v + small, squares = u * u + v * v + 2.0 * small;
  const double slope = (u + v) * product / squares;
  const double by_u = (product + (u + v) * v - 2.0 * u * slope) / squares;
  const double by_v = (product + (u + v) * u - 2.0 * v * slope) / squares;
  return (ws_limited_slope){slope * density[1],
                            {-by_u, slope + by_u * (1.0 - u) - by_v * (1.0 + v), by_v}};
}
