// The field is taken to be a cubic whose terms are as large as in a wave of WAVENUMBER. Each node's
// value lies where its distortion shifts it, with an error that grows with distance and distortion.
// The fit is the most likely such cubic. It needs no least number of nodes, passes through a node
// that the point is on, and changes smoothly as the point moves.
#include "sim/model/fit.h"

enum { TERMS = 10 };

#define WAVENUMBER 0.5  // in radians a cell
#define SCATTER 0.005   // of the values near an outline, for each cell of distance
#define DOUBT 0.05      // in a value, for each cell of distortion

// The terms of Taylor's series, each of which then has a coefficient of about 1.
static void evaluate_terms(const double offset[2], double term[TERMS]) {
  const double x = WAVENUMBER * offset[0], y = WAVENUMBER * offset[1];
  const double xx = 0.5 * x * x, yy = 0.5 * y * y;
  const double all[TERMS] = {1.0, x, y, xx, x * y, yy, xx * x / 3.0, xx * y, x * yy, yy * y / 3.0};
  memcpy(term, all, sizeof all);
}

// One over the variance of a value, which fades to nothing at the edge of the vicinity.
static double precision_at(const double offset[2], double distortion) {
  const double square = offset[0] * offset[0] + offset[1] * offset[1];
  const double fade = 1.0 - square / (WS_SINC_REACH * WS_SINC_REACH);
  if (fade <= 0.0 || isinf(distortion)) return 0.0;
  const double phase = WAVENUMBER * WAVENUMBER * square, remainder = phase * phase / 24.0;
  // The shift accounts for the slope in the other medium, but not for the curvature.
  const double doubt = (DOUBT + 0.5 * WAVENUMBER * WAVENUMBER * distortion) * distortion;
  return fade * fade / (1e-14 + SCATTER * SCATTER * square + remainder * remainder + doubt * doubt);
}

static void add_value(const double offset[2], double precision, double normal[TERMS][TERMS]) {
  double term[TERMS];
  evaluate_terms(offset, term);
  for (int row = 0; row < TERMS && precision > 0.0; row++) {
    for (int column = 0; column < TERMS; column++) {
      normal[row][column] += precision * term[row] * term[column];
    }
  }
}

// The first column of the inverse of a positive definite matrix, which this overwrites.
static void solve_for_first(double normal[TERMS][TERMS], double solution[TERMS]) {
  for (int pivot = TERMS - 1; pivot > 0; pivot--) {
    for (int row = 0; row < pivot; row++) {
      const double factor = normal[row][pivot] / normal[pivot][pivot];
      for (int column = 0; column < pivot; column++) {
        normal[row][column] -= factor * normal[pivot][column];
      }
    }
  }
  for (int row = 0; row < TERMS; row++) {
    double rest = row == 0 ? 1.0 : 0.0;
    for (int column = 0; column < row; column++) rest -= normal[row][column] * solution[column];
    solution[row] = normal[row][row] > 0.0 ? rest / normal[row][row] : 0.0;
  }
}

void ws_fit_weights(const ws_vicinity *vicinity, double weight[WS_SPAN_NODES]) {
  double normal[TERMS][TERMS] = {0}, offset[WS_SPAN_NODES][2], solution[TERMS];
  for (int t = 1; t < TERMS; t++) normal[t][t] = 1.0;  // the constant is left free
  for (int z = 0; z < vicinity->zero_count; z++) {
    add_value(vicinity->zero[z], precision_at(vicinity->zero[z], 0.0), normal);
  }
  for (int node = 0; node < WS_SPAN_NODES; node++) {
    const ws_distortion distortion = vicinity->distortion[node];
    for (int axis = 0; axis < 2; axis++) {
      offset[node][axis] = ws_offset_of(vicinity, node, axis) + distortion.shift[axis];
    }
    weight[node] = precision_at(offset[node], distortion.size);
    add_value(offset[node], weight[node], normal);
  }
  solve_for_first(normal, solution);
  for (int node = 0; node < WS_SPAN_NODES; node++) {
    double term[TERMS], value = 0.0;
    evaluate_terms(offset[node], term);
    for (int t = 0; t < TERMS; t++) value += solution[t] * term[t];
    weight[node] *= value;
  }
}
