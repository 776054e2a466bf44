// The fields and the planes of acoustic waves. One step takes the state from step n to n + 1:
//
//   v -= loss v                                on absorbing walls
//   v += stiffness relax(L p + force(n))       L includes the PML's terms
//   p += v
//
// L approximates dx^2 div(grad p / density). update.h fixes every rounding.
#pragma once

#include "kernels/problem.h"

enum {
  WS_P = WS_PRIMARY,
  WS_V,                     // p now minus p one step ago
  WS_PSI,                   // + axis: the PML's memory of the flux through the next face
  WS_ZETA = WS_PSI + 2,     // + axis: its memory of the fluxes' difference
  WS_MEMORY = WS_ZETA + 2,  // + mechanism: the memory variables of attenuation
};

enum {
  // density (speed dt / dx)^2, with the unrelaxed speed, over 1 + g on absorbing walls.
  // Zero where p is held at zero, and past a void edge.
  WS_STIFFNESS,
  WS_RELAXATION,  // with attenuation: the factor on the mechanisms' weights
  WS_COUPLING,    // with variable density: the first of the planes of ws_coupling
};

// At a node, this plane holds one over the mean density of the k + 1 faces that follow it along
// `axis`, for k < radius.
WS_INLINE int ws_coupling(int axis, int k) {
  return WS_COUPLING + axis * WS_MAX_RADIUS + k;
}

WS_INLINE bool ws_has_density(const ws_medium *medium) {
  return medium->plane[WS_COUPLING] != NULL;
}

WS_INLINE bool ws_attenuates(const ws_medium *medium) {
  return medium->plane[WS_RELAXATION] != NULL;
}

WS_INLINE bool ws_is_plain(const ws_medium *medium) {
  return !ws_has_density(medium) && !ws_attenuates(medium);
}
