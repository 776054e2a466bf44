#include "sim/model/absorption.h"

#include "kernels/portable_math.h"

#define BEST_ADMITTANCE 0.76565445  // absorbs the most of a diffuse field

double ws_admittance_of(double absorption) {
  const double reflection = sqrt(1.0 - absorption);
  return (1.0 - reflection) / (1.0 + reflection);
}

double ws_reflection_at(double admittance, double cosine) {
  return admittance == 0.0 ? 1.0 : (cosine - admittance) / (cosine + admittance);
}

// The integral of (1 - R^2) cos(angle) from 0 to 90 degrees, which is Paris's formula in two
// dimensions. The admittance must lie between 0 and 1.
static double diffuse_absorption(double admittance) {
  const double square = admittance * admittance, root = sqrt(1.0 - square);
  const double integral = ws_log((1.0 + root) / admittance) / root;  // of 1 / (cos + admittance)
  return 2.0 * WS_PI * admittance +
         4.0 * square * (1.0 - (2.0 - square) * integral) / (1.0 - square);
}

double ws_normal_absorption(double diffuse) {
  double low = 0.0, high = BEST_ADMITTANCE;
  for (int halvings = 0; halvings < 64; halvings++) {
    const double middle = 0.5 * (low + high);
    *(diffuse_absorption(middle) <= diffuse ? &low : &high) = middle;
  }
  return 4.0 * low / ((1.0 + low) * (1.0 + low));
}
