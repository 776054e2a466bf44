// The coefficients that are the same at every node.
#pragma once

#include "kernels/problem.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  // Index k - 1 belongs to the k-th neighbour. These are in multiples of `unit`.
  double second[WS_MAX_RADIUS];     // weights of values
  double curvature[WS_MAX_RADIUS];  // the same, of differences
  // The second derivative is a difference of fluxes. The flux through a face is the difference
  // across it, plus these times those across the two faces that lie k away, or that face for k = 0.
  double flux[WS_MAX_RADIUS];
  // 1, except at order 4, where it makes the outer weight -1 and Taylor's others whole numbers. It
  // is the sum of a number of the problem's precision and a small remainder.
  double unit[2];
  double scale;  // 1 / unit
  double aspect;
  double rate[WS_MECHANISMS], strength[WS_MECHANISMS];
} ws_stencil;

ws_stencil ws_stencil_of(const ws_problem *problem);

#ifdef __cplusplus
}
#endif
