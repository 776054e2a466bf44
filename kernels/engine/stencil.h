// The coefficients that are the same at every node.
#pragma once

#include "kernels/problem.h"

#ifdef __cplusplus
extern "C" {
#endif

// Index k - 1 belongs to the k-th neighbour. The weights are in multiples of `unit`.
typedef struct {
  double second[WS_MAX_RADIUS], first[WS_MAX_RADIUS];        // Taylor weights of values
  double curvature[WS_MAX_RADIUS], gradient[WS_MAX_RADIUS];  // the same, of differences
  // 1, except at order 4, where it makes the outer weight -1 and Taylor's others whole numbers. It
  // is the sum of a number of the problem's precision and a small remainder.
  double unit[2];
  double aspect;
  double rate[WS_MECHANISMS], strength[WS_MECHANISMS];
} ws_stencil;

ws_stencil ws_stencil_of(const ws_problem *problem);

#ifdef __cplusplus
}
#endif
