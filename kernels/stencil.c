#include "kernels/stencil.h"

double ws_first_derivative_weight(int radius, int k) {
  static const double weights[WS_MAX_RADIUS][WS_MAX_RADIUS] = {
      {1.0 / 2},
      {2.0 / 3, -1.0 / 12},
      {3.0 / 4, -3.0 / 20, 1.0 / 60},
      {4.0 / 5, -1.0 / 5, 4.0 / 105, -1.0 / 280},
  };
  return weights[radius - 1][k - 1];
}

double ws_second_derivative_weight(int radius, int k) {
  return 2 * ws_first_derivative_weight(radius, k) / k;
}

ws_stencil ws_stencil_of(const ws_problem *problem) {
  ws_stencil stencil = {.aspect = problem->aspect};
  double seconds = 0, firsts = 0;
  for (int k = problem->radius; k >= 1; k--) {
    stencil.second[k - 1] = ws_second_derivative_weight(problem->radius, k);
    stencil.first[k - 1] = ws_first_derivative_weight(problem->radius, k);
    // The k-th difference from a node is part of the way to every neighbour from the k-th on.
    seconds += stencil.second[k - 1];
    firsts += stencil.first[k - 1];
    stencil.curvature[k - 1] = seconds;
    stencil.gradient[k - 1] = firsts;
  }
  for (int m = 0; m < WS_MECHANISMS; m++) {
    stencil.rate[m] = problem->mechanism[m].rate;
    stencil.strength[m] = problem->mechanism[m].weight;
  }
  return stencil;
}
