// The stencil in the precision being compiled, and the type that a step computes with. That is a
// `real`, unless WS_VALUE (a vector type), WS_FMA and WS_SPREAD (from a real) are defined first.
#pragma once

#include "kernels/engine/stencil.h"
#include "kernels/real.h"

#ifndef WS_VALUE
#define WS_VALUE real
#define WS_FMA WS_REAL_FMA
#define WS_SPREAD(number) (number)
#endif
typedef WS_VALUE ws_value;

// ws_stencil, rounded.
typedef struct {
  real second[WS_MAX_RADIUS], curvature[WS_MAX_RADIUS], flux[WS_MAX_RADIUS];
  real unit[2], scale, aspect;
  real rate[WS_MECHANISMS], strength[WS_MECHANISMS];
} ws_weights;

WS_INLINE ws_weights ws_weights_of(const ws_stencil *stencil) {
  ws_weights w;
  for (int k = 0; k < WS_MAX_RADIUS; k++) {
    w.second[k] = ws_narrow(stencil->second[k]);
    w.curvature[k] = ws_narrow(stencil->curvature[k]);
    w.flux[k] = ws_narrow(stencil->flux[k]);
  }
  for (int i = 0; i < 2; i++) w.unit[i] = ws_narrow(stencil->unit[i]);
  w.scale = ws_narrow(stencil->scale);
  w.aspect = ws_narrow(stencil->aspect);
  for (int m = 0; m < WS_MECHANISMS; m++) {
    w.rate[m] = ws_narrow(stencil->rate[m]);
    w.strength[m] = ws_narrow(stencil->strength[m]);
  }
  return w;
}

// Turns a negative zero into a positive one. Every value that a step stores goes through this.
WS_INLINE ws_value ws_canonical(ws_value value) {
  return value + WS_SPREAD((real)0);
}
