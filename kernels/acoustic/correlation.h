// A position's sum over the frames, for one coefficient; see derivative_terms.h.
#pragma once

#include "kernels/acoustic/derivative_terms.h"

WS_INLINE bool ws_is_coupling(int coefficient) {
  return coefficient >= WS_COUPLING && coefficient != WS_WALL_LOSS;
}

// A coupling joins a position to the one `reach` further along `axis`.
typedef struct {
  int axis, reach;
} ws_pair_shape;

WS_INLINE ws_pair_shape ws_shape_of_coupling(int coefficient) {
  const ws_pair_shape shape = {(coefficient - WS_COUPLING) / WS_MAX_RADIUS,
                               (coefficient - WS_COUPLING) % WS_MAX_RADIUS + 1};
  return shape;
}

// The factor on the terms of a node, or of a pair of regular nodes, whose share is `share`.
WS_INLINE double ws_term_factor(const ws_correlation *job, const ws_weights *w, int coefficient,
                                double share) {
  if (!ws_is_coupling(coefficient)) return job->factor * share;
  const ws_pair_shape pair = ws_shape_of_coupling(coefficient);
  return job->factor * share * ws_axis_weight(w, job->medium.radius, pair.axis) *
         w->second[pair.reach - 1];
}

WS_INLINE double ws_share_at(const ws_medium_view *medium, const int at[2]) {
  return ws_position_of(medium, 0, at[0])->share * ws_position_of(medium, 1, at[1])->share;
}

WS_INLINE double ws_sum_node_terms(const ws_correlation *job, const ws_weights *w, int coefficient,
                                   const int at[2], double sum) {
  const ws_medium_view *medium = &job->medium;
  const double loss = ws_coefficient(medium, WS_WALL_LOSS, at, 0);
  const double factor = ws_term_factor(job, w, coefficient, ws_share_at(medium, at));
  if (factor == 0 || (coefficient == WS_WALL_LOSS && loss == 0)) return sum;
  const ws_unrelaxing by = ws_unrelaxing_for(w, loss);
  const ws_term_node node = {ws_frame_cell(medium, at), medium->plane[WS_RELAXATION] != NULL,
                             ws_coefficient(medium, WS_STIFFNESS, at, 0),
                             ws_coefficient(medium, WS_RELAXATION, at, 0)};
  const double outflow =
      coefficient == WS_WALL_LOSS ? node.stiffness * ws_outflow_factor(medium, at) : 0;
  for (int64_t n = 0; n < job->count; n++) {
    const ws_frame forward = ws_nth_frame(&job->forward, n),
                   adjoint = ws_nth_frame(&job->adjoint, n);
    double term = ws_node_term(coefficient, &by, loss != 0, node, forward, adjoint);
    if (outflow != 0) {
      term += outflow * ws_frame_value(forward, WS_V, node.cell) *
              ws_adjoint_of_force(adjoint, node.cell);
    }
    sum += factor * term;
  }
  return sum;
}

// The share of a position's node that takes the plain stencil along `axis`.
WS_INLINE double ws_plain_share(const ws_medium_view *medium, int axis, int at) {
  return ws_is_filtered(medium, axis, at) ? 0 : ws_position_of(medium, axis, at)->share;
}

WS_INLINE double ws_sum_pair_terms(const ws_correlation *job, const ws_weights *w, int coefficient,
                                   const int at[2], double sum) {
  const ws_medium_view *medium = &job->medium;
  const ws_pair_shape pair = ws_shape_of_coupling(coefficient);
  const int axis = pair.axis;
  const double across = ws_position_of(medium, 1 - axis, at[1 - axis])->share;
  const double near = ws_plain_share(medium, axis, at[axis]);
  const double far = ws_plain_share(medium, axis, at[axis] + pair.reach);
  if (across == 0 || (near == 0 && far == 0)) return sum;
  const double factor = ws_term_factor(job, w, coefficient, across);
  for (int64_t n = 0; n < job->count; n++) {
    const ws_frame forward = ws_nth_frame(&job->forward, n),
                   adjoint = ws_nth_frame(&job->adjoint, n);
    const double rise = ws_pressure_along(medium, forward, axis, at, pair.reach) -
                        ws_pressure_along(medium, forward, axis, at, 0);
    const double fall =
        near * ws_adjoint_of_force(adjoint, ws_cell_along(medium, axis, at, 0)) -
        far * ws_adjoint_of_force(adjoint, ws_cell_along(medium, axis, at, pair.reach));
    sum += factor * (rise * fall);
  }
  return sum;
}

// A filtered node's first coupling is its buoyancy. The pair that starts there may end on a plain
// node, so each frame adds both terms, and the sum does not depend on how the frames are divided.
WS_INLINE double ws_sum_filtered_terms(const ws_correlation *job, const ws_weights *w, int radius,
                                       int axis, const int at[2], double sum) {
  const ws_medium_view *medium = &job->medium;
  const double share = ws_share_at(medium, at);
  if (share == 0) return sum;
  const double factor = job->factor * share * ws_axis_weight(w, radius, axis);
  const double far = ws_plain_share(medium, axis, at[axis] + 1) * w->second[0];
  const ws_filtered_node node = ws_filtered_node_at(medium, axis, at);
  const int64_t *cell = &node.cell[WS_MAX_RADIUS];
  for (int64_t n = 0; n < job->count; n++) {
    const ws_frame forward = ws_nth_frame(&job->forward, n),
                   adjoint = ws_nth_frame(&job->adjoint, n);
    double term =
        ws_filtered_term(&node, w, radius, forward) * ws_adjoint_of_force(adjoint, cell[0]);
    if (far != 0)
      term += far * (ws_pressure_near(&node, forward, 0) - ws_pressure_near(&node, forward, 1)) *
              ws_adjoint_of_force(adjoint, cell[1]);
    sum += factor * term;
  }
  return sum;
}

// Positions run from minus the radius to the end of each axis.
WS_INLINE void ws_correlate_position(const ws_correlation *job, const ws_weights *w,
                                     int coefficient, int x, int y) {
  const int at[2] = {x, y};
  double *sum = &job->sum[coefficient][ws_plane_index(job->medium.pitch, x, y)];
  if (!ws_is_coupling(coefficient)) {
    if (x >= 0 && y >= 0) *sum = ws_sum_node_terms(job, w, coefficient, at, *sum);
    return;
  }
  const ws_pair_shape pair = ws_shape_of_coupling(coefficient);
  if (pair.reach > 1 || !ws_is_filtered(&job->medium, pair.axis, at[pair.axis])) {
    *sum = ws_sum_pair_terms(job, w, coefficient, at, *sum);
  } else if (job->medium.radius == WS_MAX_RADIUS) {  // the default, unrolled
    *sum = ws_sum_filtered_terms(job, w, WS_MAX_RADIUS, pair.axis, at, *sum);
  } else {
    *sum = ws_sum_filtered_terms(job, w, job->medium.radius, pair.axis, at, *sum);
  }
}
