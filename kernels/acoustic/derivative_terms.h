// The terms of the acoustic derivatives at one position, in float64 with no fused operations.
//
// With K the stiffness, t the relaxation, l the walls' loss and m the weighted sum of the memory
// variables, a step is
//
//   v' = (1 - l) v + K (f - t m'),   where f = L p + force.
//
// So a change of the coefficients adds dK/K v - K dt m to v at each step, and takes
// (dl + (1 - l) dK/K) v from it at the next, where it also adds the force dL p. The adjoint field q
// gives the effect of a force. That of an addition to v is u / K, where u is q without the
// relaxation. docs/gradients.md has the reasons.
#pragma once

#define WS_VALUE double
#define WS_FMA(a, b, c) ((a) * (b) + (c))
#define WS_SPREAD(number) ((double)(number))

#include "kernels/acoustic/update.h"
#include "kernels/derivatives.h"

// One shot of one frame.
typedef struct {
  const char *memory;
  const int64_t *offset;
} ws_frame;

WS_INLINE ws_frame ws_nth_frame(const ws_shot_frames *frames, int64_t n) {
  const ws_frame frame = {frames->first + n * frames->stride, frames->offset};
  return frame;
}

WS_INLINE double ws_frame_value(ws_frame frame, int field, int64_t cell) {
  return ((const real *)(frame.memory + frame.offset[field]))[cell];
}

WS_INLINE double ws_weighted_memory(const double weight[WS_MECHANISMS], ws_frame frame,
                                    int64_t cell) {
  double sum = 0;
  for (int m = 0; m < WS_MECHANISMS; m++) {
    sum += weight[m] * ws_frame_value(frame, WS_MEMORY + m, cell);
  }
  return sum;
}

WS_INLINE const ws_position *ws_position_of(const ws_medium_view *medium, int axis, int at) {
  return &medium->position[axis][at + WS_MAX_RADIUS];
}

// A plane that the view lacks counts as `otherwise`.
WS_INLINE double ws_coefficient(const ws_medium_view *medium, int plane, const int at[2],
                                double otherwise) {
  const real *values = (const real *)medium->plane[plane];
  return values ? values[ws_plane_index(medium->pitch, at[0], at[1])] : otherwise;
}

WS_INLINE int64_t ws_frame_cell(const ws_medium_view *medium, const int at[2]) {
  return (int64_t)at[1] * medium->size[0] + at[0];
}

// ---- The terms of the stiffness, the relaxation and the walls' loss

// By partial fractions, u and its last increment are sums of the adjoint state's fields. These are
// the parts of their factors that depend only on the loss.
typedef struct {
  double loss;
  double weight[WS_MECHANISMS], in_increment[WS_MECHANISMS], in_field[WS_MECHANISMS];
  double all_weights, all_in_increment, own_in_increment;
} ws_unrelaxing;

WS_INLINE ws_unrelaxing ws_unrelaxing_for(const ws_weights *w, double loss) {
  ws_unrelaxing by;
  by.loss = loss;
  by.all_weights = by.all_in_increment = by.own_in_increment = 0;
  for (int m = 0; m < WS_MECHANISMS; m++) {
    const double rate = w->rate[m], weight = by.weight[m] = w->strength[m];
    const double part = weight == 0 ? 0 : weight / (rate - loss);
    by.in_increment[m] = part * (1 - rate);
    by.in_field[m] = weight == 0 ? 0 : by.in_increment[m] * (1 - rate) / rate;
    by.all_weights += weight;
    by.all_in_increment += by.in_increment[m] * (1 - loss);
    by.own_in_increment += part * rate * (1 - loss);
  }
  return by;
}

// What a node's terms depend on. Without attenuation `relaxation` is 0.
typedef struct {
  int64_t cell;
  bool attenuates;
  double stiffness, relaxation;
} ws_term_node;

WS_INLINE double ws_unrelaxed_increment(const ws_unrelaxing *by, ws_term_node node,
                                        ws_frame adjoint) {
  const double v = ws_frame_value(adjoint, WS_V, node.cell);
  if (!node.attenuates) return v;
  const double memory = ws_weighted_memory(by->in_increment, adjoint, node.cell);
  return (v - node.stiffness * node.relaxation * memory) /
         (1 - node.relaxation * by->own_in_increment);
}

WS_INLINE double ws_unrelaxed_field(const ws_unrelaxing *by, ws_term_node node, ws_frame adjoint,
                                    double increment) {
  const double q = ws_frame_value(adjoint, WS_P, node.cell);
  if (!node.attenuates) return q;
  const double memory = ws_weighted_memory(by->in_field, adjoint, node.cell);
  return (q - node.relaxation * (by->all_in_increment * increment - node.stiffness * memory)) /
         (1 - node.relaxation * by->all_weights);
}

// The sum still lacks a division by the stiffness: twice for that, and once for the loss.
WS_INLINE double ws_node_term(int coefficient, const ws_unrelaxing *by, bool has_loss,
                              ws_term_node node, ws_frame forward, ws_frame adjoint) {
  const double v = ws_frame_value(forward, WS_V, node.cell);
  const double increment = ws_unrelaxed_increment(by, node, adjoint);
  if (coefficient == WS_STIFFNESS && !has_loss) return v * increment;
  const double u = ws_unrelaxed_field(by, node, adjoint, increment);
  if (coefficient == WS_RELAXATION) return -ws_weighted_memory(by->weight, forward, node.cell) * u;
  return v * (coefficient == WS_STIFFNESS ? increment + by->loss * (u - increment) : increment - u);
}

// ---- The terms of L

// The adjoint field that a force in the step after the forward frame meets.
WS_INLINE double ws_adjoint_of_force(ws_frame adjoint, int64_t cell) {
  return ws_frame_value(adjoint, WS_P, cell) - ws_frame_value(adjoint, WS_V, cell);
}

// The term of a coupling between two regular nodes.
WS_INLINE double ws_pair_term(ws_frame forward, ws_frame adjoint, int64_t near, int64_t far) {
  return (ws_frame_value(forward, WS_P, far) - ws_frame_value(forward, WS_P, near)) *
         (ws_adjoint_of_force(adjoint, near) - ws_adjoint_of_force(adjoint, far));
}

// What L multiplies an axis's term by.
WS_INLINE double ws_axis_weight(const ws_weights *w, int radius, int axis) {
  return ws_laplacian(w, radius, axis == 0, axis == 1);
}

// The cell whose value stands `offset` positions along `axis` from `at`.
WS_INLINE int64_t ws_cell_along(const ws_medium_view *medium, int axis, const int at[2],
                                int offset) {
  const int node = ws_position_of(medium, axis, at[axis] + offset)->node;
  const int there[2] = {axis == 0 ? node : at[0], axis == 1 ? node : at[1]};
  return ws_frame_cell(medium, there);
}

WS_INLINE double ws_pressure_along(const ws_medium_view *medium, ws_frame frame, int axis,
                                   const int at[2], int offset) {
  return ws_position_of(medium, axis, at[axis] + offset)->sign *
         ws_frame_value(frame, WS_P, ws_cell_along(medium, axis, at, offset));
}

WS_INLINE bool ws_is_filtered(const ws_medium_view *medium, int axis, int at) {
  return ws_position_of(medium, axis, at)->damping.term[WS_REPLACES] != 0;
}

// Where the term of a filtered node finds its numbers in a frame. Index i of the stencil is the
// position i - WS_MAX_RADIUS from the node.
typedef struct {
  int axis;
  int64_t cell[2 * WS_MAX_RADIUS + 1];
  double sign[2 * WS_MAX_RADIUS + 1];
  int64_t pml_cell[2];  // of the previous node and of this one; -1 for none
  ws_pml_node pml[2];
  double loss;
} ws_filtered_node;

WS_INLINE ws_filtered_node ws_filtered_node_at(const ws_medium_view *medium, int axis,
                                               const int at[2]) {
  ws_filtered_node node;
  node.axis = axis;
  node.loss = ws_coefficient(medium, WS_WALL_LOSS, at, 0);
  for (int k = -WS_MAX_RADIUS; k <= WS_MAX_RADIUS; k++) {
    node.cell[WS_MAX_RADIUS + k] = ws_cell_along(medium, axis, at, k);
    node.sign[WS_MAX_RADIUS + k] = ws_position_of(medium, axis, at[axis] + k)->sign;
  }
  for (int i = 0; i < 2; i++) {
    const ws_position *position = ws_position_of(medium, axis, at[axis] + i - 1);
    const int64_t index = position->pml_index;
    node.pml_cell[i] = index < 0   ? -1
                       : axis == 0 ? (int64_t)at[1] * medium->pml_size[0] + index
                                   : index * medium->size[0] + at[0];
    for (int t = 0; t < WS_PML_TERMS; t++) node.pml[i].term[t] = position->damping.term[t];
    node.pml[i].psi = node.pml[i].zeta = 0;
  }
  return node;
}

WS_INLINE double ws_pressure_near(const ws_filtered_node *node, ws_frame frame, int offset) {
  return node->sign[WS_MAX_RADIUS + offset] *
         ws_frame_value(frame, WS_P, node->cell[WS_MAX_RADIUS + offset]);
}

// An axis's term at a filtered node, over its buoyancy.
WS_INLINE double ws_filtered_term(const ws_filtered_node *node, const ws_weights *w, int radius,
                                  ws_frame frame) {
  double d[2 * WS_MAX_RADIUS] = {0};
  for (int i = 0; i < 2 * radius; i++) {
    d[i] =
        ws_pressure_near(node, frame, i + 1 - radius) - ws_pressure_near(node, frame, i - radius);
  }
  ws_pml_node before = node->pml[0], here = node->pml[1];
  if (node->pml_cell[0] >= 0)
    before.psi = ws_frame_value(frame, WS_PSI + node->axis, node->pml_cell[0]);
  here.psi = ws_frame_value(frame, WS_PSI + node->axis, node->pml_cell[1]);
  here.zeta = ws_frame_value(frame, WS_ZETA + node->axis, node->pml_cell[1]);
  const double v = ws_frame_value(frame, WS_V, node->cell[WS_MAX_RADIUS]);
  return ws_absorb(w, radius, before, &here, 0, 1, d, ws_damp(v, node->loss));
}

// The wall behind a PML takes this times v from f, after a side's wall has damped that.
WS_INLINE double ws_outflow_factor(const ws_medium_view *medium, const int at[2]) {
  double sum = 0;
  for (int axis = 0; axis < 2; axis++) {
    const double *term = ws_position_of(medium, axis, at[axis])->damping.term;
    sum += (axis == 0 ? 1 : medium->stencil.aspect) * term[WS_NODE_FILTER + WS_DIRECT] *
           term[WS_ADMITTANCE] * ws_coefficient(medium, ws_coupling(axis, 0), at, 1);
  }
  return sum;
}
