// Every rounding in a time step, written once for all backends. For each node, in this order:
//
//   v = ws_damp(...)                             on an absorbing wall
//   term[axis] = ws_curvature or ws_divergence   by constant or variable density
//   term[axis] = ws_absorb(...)                  in that axis's PML; elsewhere it changes nothing
//                                                (a transposed problem differs; see ws_split_flux)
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

// One term of a weighted sum that runs from the farthest neighbour, k = radius, to the nearest.
WS_INLINE ws_value ws_add_term(const real *weight, int radius, int k, ws_value term, ws_value sum) {
  return k == radius ? WS_SPREAD(weight[k - 1]) * term
                     : WS_FMA(WS_SPREAD(weight[k - 1]), term, sum);
}

// The second derivative from the 2 radius differences d[i] = p[i + 1] - p[i] around a node, which
// lies between d[radius - 1] and d[radius]. Neighbours share differences, and on a smooth field
// they are exact.
WS_INLINE ws_value ws_curvature(const ws_weights *w, int radius, const ws_value *d) {
  if (radius == 1) return d[1] - d[0];
  if (radius == 2) return WS_FMA(WS_SPREAD(w->curvature[0]), d[2] - d[1], d[0] - d[3]);
  ws_value sum = WS_SPREAD((real)0);
  for (int k = radius; k >= 1; k--) {
    sum = ws_add_term(w->curvature, radius, k, d[radius - 1 + k] - d[radius - k], sum);
  }
  return sum;
}

// The flow along the link from a node to its k-th next neighbour, with variable density.
WS_INLINE ws_value ws_flow(ws_value coupling, ws_value p, ws_value p_next) {
  return coupling * (p_next - p);
}

// The second derivative with variable density. outflow[k - 1] is the flow along the link to the
// node's k-th next neighbour, less that along the link from its k-th previous one.
WS_INLINE ws_value ws_sum_outflows(const ws_weights *w, int radius, const ws_value *outflow) {
  if (radius == 1) return outflow[0];
  if (radius == 2) return WS_FMA(WS_SPREAD(w->second[0]), outflow[0], -outflow[1]);
  ws_value sum = WS_SPREAD((real)0);
  for (int k = radius; k >= 1; k--) sum = ws_add_term(w->second, radius, k, outflow[k - 1], sum);
  return sum;
}

// The same from the 2 radius + 1 values centred on the node. before[k - 1] and after[k - 1] couple
// it to its k-th neighbours.
WS_INLINE ws_value ws_divergence(const ws_weights *w, int radius, const ws_value *p,
                                 const ws_value *before, const ws_value *after) {
  ws_value outflow[WS_MAX_RADIUS] = {WS_SPREAD((real)0)};
  for (int k = 1; k <= radius; k++) {
    outflow[k - 1] = ws_flow(after[k - 1], p[radius], p[radius + k]) -
                     ws_flow(before[k - 1], p[radius - k], p[radius]);
  }
  return ws_sum_outflows(w, radius, outflow);
}

// The flux through the face whose difference is d[0]. `full_order` is 1 or 0.
WS_INLINE ws_value ws_flux(const ws_weights *w, int radius, ws_value full_order,
                           const ws_value *d) {
  if (radius == 1) return d[0];
  ws_value sum = WS_SPREAD((real)0);
  for (int k = radius - 1; k >= 0; k--) {
    sum = ws_add_term(w->flux, radius, k + 1, k == 0 ? d[0] : d[k] + d[-k], sum);
  }
  return WS_FMA(full_order, sum, d[0]);
}

// Divides x by the PML's stretch.
WS_INLINE ws_value ws_filtered(const ws_value *filter, ws_value x, ws_value memory) {
  return WS_FMA(filter[WS_DIRECT], x, memory);
}

// The same, and advances the filter's memory.
WS_INLINE ws_value ws_filter(const ws_value *filter, ws_value x, ws_value *memory) {
  const ws_value y = ws_filtered(filter, x, *memory);
  *memory = WS_FMA(filter[WS_GAIN], x, WS_FMA(-filter[WS_RATE], *memory, *memory));
  return y;
}

// What a node has of one axis's PML.
typedef struct {
  ws_value term[WS_PML_TERMS];  // ws_damping, rounded
  ws_value psi, zeta;
} ws_pml_node;

// One axis's `term` in its PML. Advances the memories of `here`; `before` is the previous node, as
// it was before this step. `d` is as for ws_curvature, and `buoyancy` is 1 or the node's first
// coupling, which does not change along the axis there. The result is not a correction to `term`,
// since it can be smaller than that one's rounding.
WS_INLINE ws_value ws_absorb(const ws_weights *w, int radius, ws_pml_node before, ws_pml_node *here,
                             ws_value term, ws_value buoyancy, const ws_value *d, ws_value v) {
  const ws_value *pml = here->term;
  const ws_value behind = ws_flux(w, radius, before.term[WS_FULL_ORDER], d + radius - 1);
  const ws_value ahead = ws_flux(w, radius, pml[WS_FULL_ORDER], d + radius);
  const ws_value difference = ws_filter(pml + WS_FACE_FILTER, ahead, &here->psi) -
                              ws_filter(before.term + WS_FACE_FILTER, behind, &before.psi);
  const ws_value filtered =
      ws_filter(pml + WS_NODE_FILTER, WS_FMA(-pml[WS_ADMITTANCE], v, difference), &here->zeta);
  return WS_FMA(filtered, radius == 2 ? WS_SPREAD(w->scale) * buoyancy : buoyancy,
                WS_FMA(-pml[WS_REPLACES], term, term));
}

// A transposed problem takes the PML's operations in the opposite order. Along an axis, with the
// terms of ws_damping_at and the memories as they were before this step:
//
//   m[j] = ws_filter(node filter of j, p[j], zeta[j])               at each node
//   g[j] = ws_filter(face filter of j, m[j + 1] - m[j], psi[j])     on the face after it
//   flux[j] = ws_split_flux(WS_FULL_ORDER of j, g[j])
//   term = ws_transposed_curvature or ws_transposed_divergence      of the 2 radius nearest faces
//
// Neighbours share m, g and the fluxes. Where nothing is damped, the filters pass their input on
// and their memories are zero. So at the user's nodes this gives the bits of the ordinary term.
typedef struct {
  ws_value full, plain;  // one is g and the other zero, by the order that the face has
} ws_face_flux;

WS_INLINE ws_face_flux ws_split_flux(int radius, ws_value full_order, ws_value g) {
  const ws_value full = radius == 1 ? g : full_order * g;
  const ws_face_flux flux = {full, radius == 1 ? WS_SPREAD((real)0) : g - full};
  return flux;
}

// What the wall behind the PML adds to a node's term, over the buoyancy: its own outflow, and the
// plain fluxes through the node's two faces.
WS_INLINE ws_value ws_wall_term(int radius, ws_value plain_behind, ws_value plain_ahead,
                                ws_value admittance, ws_value v) {
  return radius == 1 ? -admittance * v : WS_FMA(-admittance, v, plain_ahead - plain_behind);
}

// One axis's term with constant density. `full` takes the place of ws_curvature's `d`, and `wall`
// is the ws_wall_term.
WS_INLINE ws_value ws_transposed_curvature(const ws_weights *w, int radius, const ws_value *full,
                                           ws_value wall) {
  const ws_value term = ws_curvature(w, radius, full);
  return radius == 2 ? WS_FMA(WS_SPREAD(w->scale), wall, term) : wall + term;
}

// The same with variable density, where the fluxes along a link add up to its difference. That
// rounds unlike ws_divergence, whose result `term` is therefore kept where `replaces` is 0.
WS_INLINE ws_value ws_transposed_divergence(const ws_weights *w, int radius, const ws_value *full,
                                            ws_value wall, const ws_value *before,
                                            const ws_value *after, ws_value replaces,
                                            ws_value term) {
  ws_value outflow[WS_MAX_RADIUS] = {WS_SPREAD((real)0)};
  ws_value behind = full[radius - 1], ahead = full[radius];
  for (int k = 1; k <= radius; k++) {
    if (k > 1) behind = behind + full[radius - k], ahead = ahead + full[radius - 1 + k];
    outflow[k - 1] = after[k - 1] * ahead - before[k - 1] * behind;
  }
  const ws_value absorbed = WS_FMA(wall, radius == 2 ? WS_SPREAD(w->scale) * after[0] : after[0],
                                   ws_sum_outflows(w, radius, outflow));
  return WS_FMA(replaces, absorbed, WS_FMA(-replaces, term, term));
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
