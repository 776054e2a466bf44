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

typedef struct {
  double square, fade, phase, remainder, doubt;
} value_errors;

static value_errors errors_at(const double offset[2], double distortion) {
  const double square = offset[0] * offset[0] + offset[1] * offset[1];
  const double fade = 1.0 - square / (WS_SINC_REACH * WS_SINC_REACH);
  const double phase = WAVENUMBER * WAVENUMBER * square;
  // The shift accounts for the slope in the other medium, but not for the curvature.
  const double doubt = (DOUBT + 0.5 * WAVENUMBER * WAVENUMBER * distortion) * distortion;
  return (value_errors){square, fade, phase, phase * phase / 24.0, doubt};
}

// One over the variance of a value, which fades to nothing at the edge of the vicinity.
static double precision_at(const double offset[2], double distortion) {
  const value_errors at = errors_at(offset, distortion);
  if (at.fade <= 0.0 || isinf(distortion)) return 0.0;
  return at.fade * at.fade /
         (1e-14 + SCATTER * SCATTER * at.square + at.remainder * at.remainder +
          at.doubt * at.doubt);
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

typedef struct {
  double offset[WS_SPAN_NODES][2], precision[WS_SPAN_NODES];
  double normal[TERMS][TERMS], solution[TERMS];  // as solve_for_first leaves them
} cubic_fit;

static void fit_cubic(const ws_vicinity *vicinity, cubic_fit *fit) {
  memset(fit->normal, 0, sizeof fit->normal);
  for (int t = 1; t < TERMS; t++) fit->normal[t][t] = 1.0;  // the constant is left free
  for (int z = 0; z < vicinity->zero_count; z++) {
    add_value(vicinity->zero[z], precision_at(vicinity->zero[z], 0.0), fit->normal);
  }
  for (int node = 0; node < WS_SPAN_NODES; node++) {
    const ws_distortion distortion = vicinity->distortion[node];
    for (int axis = 0; axis < 2; axis++) {
      fit->offset[node][axis] = ws_offset_of(vicinity, node, axis) + distortion.shift[axis];
    }
    fit->precision[node] = precision_at(fit->offset[node], distortion.size);
    add_value(fit->offset[node], fit->precision[node], fit->normal);
  }
  solve_for_first(fit->normal, fit->solution);
}

static double dot(const double a[TERMS], const double b[TERMS]) {
  double sum = 0.0;
  for (int t = 0; t < TERMS; t++) sum += a[t] * b[t];
  return sum;
}

void ws_fit_weights(const ws_vicinity *vicinity, double weight[WS_SPAN_NODES]) {
  cubic_fit fit;
  fit_cubic(vicinity, &fit);
  for (int node = 0; node < WS_SPAN_NODES; node++) {
    double term[TERMS];
    evaluate_terms(fit.offset[node], term);
    weight[node] = fit.precision[node] * dot(fit.solution, term);
  }
}

// ---- The derivative
//
// A weight is precision * (solution . term), and the sum of weight * term over the nodes is fixed.
// So what a distortion would add to that sum at a fixed solution, the solution's change takes back.

// The derivatives of the terms by each part of the offset.
static void differentiate_terms(const double t[TERMS], double slope[2][TERMS]) {
  const double all[2][TERMS] = {{0.0, t[0], 0.0, t[1], t[2], 0.0, t[3], t[4], t[5], 0.0},
                                {0.0, 0.0, t[0], 0.0, t[1], t[2], 0.0, t[3], t[4], t[5]}};
  for (int n = 0; n < 2 * TERMS; n++)
    slope[n / TERMS][n % TERMS] = WAVENUMBER * all[n / TERMS][n % TERMS];
}

// The derivatives of a precision that is not zero, by the offset and by the distortion.
static void differentiate_precision(const double offset[2], double distortion, double precision,
                                    double slope[3]) {
  const value_errors at = errors_at(offset, distortion);
  const double of_variance = -precision * precision / (at.fade * at.fade);
  const double of_square =
      -2.0 * precision / (at.fade * WS_SINC_REACH * WS_SINC_REACH) +
      of_variance * (SCATTER * SCATTER + at.remainder * at.phase * WAVENUMBER * WAVENUMBER / 6.0);
  for (int axis = 0; axis < 2; axis++) slope[axis] = 2.0 * offset[axis] * of_square;
  slope[2] = of_variance * 2.0 * at.doubt * (DOUBT + WAVENUMBER * WAVENUMBER * distortion);
}

// Adds a node's changes at a fixed solution: that of its weight, and that of the sum.
static void tape_node(const cubic_fit *fit, int node, double size, int distortion, int weight,
                      int sum, ws_tape *tape) {
  const double precision = fit->precision[node];
  double term[TERMS], term_slope[2][TERMS], precision_slope[3];
  evaluate_terms(fit->offset[node], term);
  differentiate_terms(term, term_slope);
  differentiate_precision(fit->offset[node], size, precision, precision_slope);
  const double value = dot(fit->solution, term);
  for (int m = 0; m < 3; m++) {
    const double moved = m < 2 ? precision * dot(fit->solution, term_slope[m]) : 0.0;
    ws_tape_add(tape, weight, precision_slope[m] * value + moved, distortion + m);
  }
  for (int t = 0; t < TERMS; t++) {
    ws_tape_add(tape, sum + t, term[t], weight);
    for (int axis = 0; axis < 2; axis++) {
      ws_tape_add(tape, sum + t, precision * value * term_slope[axis][t], distortion + axis);
    }
  }
}

// Solves the normal equations for the right side in the variables from `side` on.
static int tape_solve(const cubic_fit *fit, int side, ws_tape *tape) {
  for (int pivot = TERMS - 1; pivot > 0; pivot--) {
    for (int row = 0; row < pivot; row++) {
      const double factor = fit->normal[row][pivot] / fit->normal[pivot][pivot];
      ws_tape_add(tape, side + row, -factor, side + pivot);
    }
  }
  const int solution = ws_tape_variables(tape, TERMS);
  for (int row = 0; row < TERMS; row++) {
    for (int column = 0; column < row; column++) {
      ws_tape_add(tape, side + row, -fit->normal[row][column], solution + column);
    }
    if (fit->normal[row][row] > 0.0) {
      ws_tape_add(tape, solution + row, 1.0 / fit->normal[row][row], side + row);
    }
  }
  return solution;
}

int ws_tape_fit(const ws_vicinity *vicinity, const ws_vicinity_variables *variables,
                ws_tape *tape) {
  cubic_fit fit;
  fit_cubic(vicinity, &fit);
  const int weight = ws_tape_variables(tape, WS_SPAN_NODES), sum = ws_tape_variables(tape, TERMS);
  for (int node = 0; node < WS_SPAN_NODES; node++) {
    if (fit.precision[node] == 0.0) continue;
    tape_node(&fit, node, vicinity->distortion[node].size, variables->distortion[node],
              weight + node, sum, tape);
  }
  const int taken_back = tape_solve(&fit, sum, tape);
  for (int node = 0; node < WS_SPAN_NODES; node++) {
    double term[TERMS];
    evaluate_terms(fit.offset[node], term);
    for (int t = 0; t < TERMS; t++) {
      ws_tape_add(tape, weight + node, -fit.precision[node] * term[t], taken_back + t);
    }
  }
  return weight;
}
