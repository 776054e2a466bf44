// Acoustic waves: the fields of the state and the planes of the medium.
#pragma once

#include "kernels/physics.h"
#include "kernels/state.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const ws_physics ws_acoustic;

// The planes of an acoustic medium.
enum {
  // density (speed dt / dx)^2, with the unrelaxed speed, over 1 + g on absorbing walls.
  // Zero where p is held at zero, and past a void edge.
  WS_STIFFNESS,
  WS_RELAXATION,  // with attenuation: the factor on the mechanisms' weights
  WS_COUPLING,    // with variable density: the first of those below
};

// At a node, this plane holds one over the mean density of the k + 1 faces that follow it along
// `axis`.
WS_INLINE int ws_coupling(int axis, int k) {
  return WS_COUPLING + axis * WS_MAX_RADIUS + k;
}

#ifdef __cplusplus
}
#endif
