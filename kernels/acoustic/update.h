// Every rounding in a time step, written once for all backends. For each node, in this order:
//
//   v = ws_damp(...)                             on an absorbing wall
//   term[axis] = ws_curvature or ws_divergence   by constant or variable density
//   term[axis] = ws_absorb(...)                  in that axis's PML; elsewhere it adds zero
//   f = ws_laplacian(term[0], term[1])
//   f = ws_relax(...)                            with attenuation
//   v = ws_accelerate(...)
//   v = ws_inject(...)                           on a source's nodes
//   p = p + v
//
// Three properties hold, and the fast backends rely on them:
// - A constant field has a Laplacian of exactly zero.
// - Outside the PML, mirroring the input mirrors the output exactly. A tile can therefore load
//   its halo mirrored and step a wall like the interior.
// - The sign of a zero never reaches a value that is not zero, and ws_canonical drops it from all
//   that is stored. A backend may add a term that is zero, or leave it out.
//
// `radius` should be a constant where speed matters. See weights.h for how to work on vectors.
#pragma once

#include "kernels/acoustic/fields.h"
#include "kernels/engine/weights.h"

// ws_damping, rounded.
typedef struct {
  ws_value decay, gain, inner_decay, inner_gain, slope;
} ws_pml_terms;

// One term of a weighted sum that runs from the farthest neighbour, k = radius, to the nearest.
WS_INLINE ws_value ws_add_term(const real *weight, int radius, int k, ws_value term, ws_value sum) {
  return k == radius ? WS_SPREAD(weight[k - 1]) * term
                     : WS_FMA(WS_SPREAD(weight[k - 1]), term, sum);
}

// The same for a stencil, whose outer weight is 1 at order 2 and -1 at order 4.
WS_INLINE ws_value ws_add_neighbour(const real *weight, int radius, int k, ws_value term,
                                    ws_value sum) {
  if (k == radius && radius <= 2) return radius == 1 ? term : -term;
  return ws_add_term(weight, radius, k, term, sum);
}

// The second derivative from the 2 radius differences d[i] = p[i + 1] - p[i] around a node, which
// lies between d[radius - 1] and d[radius]. Neighbours share differences, and on a smooth field
// they are exact.
WS_INLINE ws_value ws_curvature(const ws_weights *w, int radius, const ws_value *d) {
  ws_value sum = WS_SPREAD((real)0);
  for (int k = radius; k >= 1; k--) {
    sum = ws_add_neighbour(w->curvature, radius, k, d[radius - 1 + k] - d[radius - k], sum);
  }
  return sum;
}

// The same with variable density, from the 2 radius + 1 values centred on the node. before[k - 1]
// and after[k - 1] couple it to its k-th neighbours.
WS_INLINE ws_value ws_divergence(const ws_weights *w, int radius, const ws_value *p,
                                 const ws_value *before, const ws_value *after) {
  ws_value sum = WS_SPREAD((real)0);
  for (int k = radius; k >= 1; k--) {
    const ws_value outflow =
        after[k - 1] * (p[radius + k] - p[radius]) - before[k - 1] * (p[radius] - p[radius - k]);
    sum = ws_add_neighbour(w->second, radius, k, outflow, sum);
  }
  return sum;
}

// Adds a convolutional PML to one axis's `term`. `d` is as for ws_curvature, `psi` holds the old 2
// radius + 1 values centred on the node, and `buoyancy` is 1 or the node's first coupling. The
// state keeps psi already decayed, so that no neighbour's coefficient is needed. At order 2 psi
// lies on the next face, since on the node it would reflect a hundred times more.
WS_INLINE ws_value ws_absorb(const ws_weights *w, int radius, const ws_pml_terms *pml,
                             ws_value term, ws_value buoyancy, const ws_value *d,
                             const ws_value *psi, ws_value *new_psi, ws_value *zeta) {
  const ws_value curvature = ws_curvature(w, radius, d);
  ws_value inner, extra;
  if (radius == 1) {
    inner = WS_FMA(pml->inner_gain, d[1], psi[1]);
    extra = inner - WS_FMA(pml->slope, d[0], psi[0]);
  } else {
    ws_value gradient = WS_SPREAD((real)0), psi_gradient = WS_SPREAD((real)0);
    for (int k = radius; k >= 1; k--) {
      gradient = ws_add_term(w->gradient, radius, k, d[radius - 1 + k] + d[radius - k], gradient);
      psi_gradient =
          ws_add_term(w->first, radius, k, psi[radius + k] - psi[radius - k], psi_gradient);
    }
    inner = WS_FMA(pml->inner_gain, gradient, psi[radius]);
    extra = WS_FMA(pml->gain, curvature, WS_FMA(pml->slope, gradient, psi_gradient));
  }
  *new_psi = pml->inner_decay * inner;
  *zeta = WS_FMA(pml->gain, curvature + extra, pml->decay * *zeta);
  return WS_FMA(extra + *zeta, buoyancy, term);
}

// Joins the terms, which are in the stencil's unit. At order 4 that is 1/12, and a plain product
// with its repeating bits would round with a bias, which pushes the mean pressure in a closed box.
WS_INLINE ws_value ws_laplacian(const ws_weights *w, int radius, ws_value along_x,
                                ws_value along_y) {
  const ws_value sum = WS_FMA(WS_SPREAD(w->aspect), along_y, along_x);
  return radius == 2 ? WS_FMA(WS_SPREAD(w->unit[0]), sum, WS_SPREAD(w->unit[1]) * sum) : sum;
}

// Advances a node's memory variables, and returns `f` less their weighted sum.
WS_INLINE ws_value ws_relax(const ws_weights *w, ws_value f, ws_value relaxation,
                            ws_value memory[WS_MECHANISMS]) {
  ws_value sum = WS_SPREAD((real)0);
  for (int m = WS_MECHANISMS - 1; m >= 0; m--) {
    memory[m] = WS_FMA(WS_SPREAD(w->rate[m]), f - memory[m], memory[m]);
    sum = ws_add_term(w->strength, WS_MECHANISMS, m + 1, memory[m], sum);
  }
  return WS_FMA(-relaxation, sum, f);
}

WS_INLINE ws_value ws_accelerate(ws_value v, ws_value stiffness, ws_value f) {
  return WS_FMA(stiffness, f, v);
}

// Adds a source's force. The step is linear, so this can follow it instead of sitting in the
// middle of its loop. `memory` is NULL without attenuation.
WS_INLINE ws_value ws_inject(const ws_weights *w, ws_value v, ws_value stiffness, ws_value force,
                             ws_value relaxation, ws_value *memory) {
  if (memory) {
    ws_value fresh[WS_MECHANISMS];
    for (int m = 0; m < WS_MECHANISMS; m++) fresh[m] = WS_SPREAD((real)0);
    force = ws_relax(w, force, relaxation, fresh);
    for (int m = 0; m < WS_MECHANISMS; m++) memory[m] = memory[m] + fresh[m];
  }
  return ws_accelerate(v, stiffness, force);
}

WS_INLINE ws_value ws_damp(ws_value v, ws_value loss) {
  return WS_FMA(-loss, v, v);
}
