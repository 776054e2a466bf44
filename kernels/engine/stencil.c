#include "kernels/engine/stencil.h"

#include <math.h>

ws_stencil ws_stencil_of(const ws_problem *problem) {
  const double scale = problem->radius == 2 ? -1 / ws_second_derivative_weight(problem, 2) : 1;
  const double unit = ws_rounded(problem->precision, 1 / scale);
  ws_stencil stencil = {
      .unit = {unit, fma(-unit, scale, 1) / scale}, .scale = scale, .aspect = problem->aspect};
  double curvature = 0, flux = 0;
  for (int k = problem->radius; k >= 1; k--) {
    stencil.second[k - 1] = scale * ws_second_derivative_weight(problem, k);
    // The k-th difference from a node is part of the way to every neighbour from the k-th on.
    stencil.curvature[k - 1] = curvature += stencil.second[k - 1];
    flux += curvature / scale;
    stencil.flux[k - 1] = k == 1 ? flux - 1 : flux;
  }
  for (int m = 0; m < WS_MECHANISMS; m++) {
    stencil.rate[m] = problem->mechanism[m].rate;
    stencil.strength[m] = problem->mechanism[m].weight;
  }
  return stencil;
}
