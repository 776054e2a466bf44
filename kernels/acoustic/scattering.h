// Adds the source of Born modelling to one node of a state; see derivative_terms.h.
#pragma once

#include "kernels/acoustic/derivative_terms.h"
#include "kernels/engine/tables.h"

// What is added to a step's result: directly to v, and as a force.
typedef struct {
  double direct, force;
} ws_source_parts;

WS_INLINE double ws_change_at(const ws_scattering *job, int coefficient, int x, int y) {
  const double *plane = job->change[coefficient];
  return plane ? job->factor * plane[ws_plane_index(job->medium.pitch, x, y)] : 0;
}

// The change of an axis's term.
WS_INLINE double ws_term_change(const ws_scattering *job, const ws_weights *w, ws_frame frame,
                                int axis, const int at[2]) {
  const ws_medium_view *medium = &job->medium;
  if (ws_is_filtered(medium, axis, at[axis])) {
    const ws_filtered_node node = ws_filtered_node_at(medium, axis, at);
    return ws_change_at(job, ws_coupling(axis, 0), at[0], at[1]) *
           ws_filtered_term(&node, w, medium->radius, frame);
  }
  double p[2 * WS_MAX_RADIUS + 1] = {0}, before[WS_MAX_RADIUS] = {0}, after[WS_MAX_RADIUS] = {0};
  for (int k = -medium->radius; k <= medium->radius; k++) {
    p[medium->radius + k] = ws_pressure_along(medium, frame, axis, at, k);
  }
  for (int k = 1; k <= medium->radius; k++) {
    const int coupling = ws_coupling(axis, k - 1);
    before[k - 1] = ws_change_at(job, coupling, at[0] - k * (axis == 0), at[1] - k * (axis == 1));
    after[k - 1] = ws_change_at(job, coupling, at[0], at[1]);
  }
  return ws_divergence(w, medium->radius, p, before, after);
}

// Returns what goes to v now, and sets the parts for the next step.
WS_INLINE double ws_scattered_source(const ws_scattering *job, const ws_weights *w, const int at[2],
                                     double stiffness, ws_source_parts *next) {
  const ws_medium_view *medium = &job->medium;
  const ws_frame frame = ws_nth_frame(&job->frame, 0);
  const int64_t cell = ws_frame_cell(medium, at);
  const double v = ws_frame_value(frame, WS_V, cell);
  const double stiffening = ws_change_at(job, WS_STIFFNESS, at[0], at[1]) / stiffness;
  const double more_loss = ws_change_at(job, WS_WALL_LOSS, at[0], at[1]);
  next->direct = -(more_loss + (1 - ws_coefficient(medium, WS_WALL_LOSS, at, 0)) * stiffening) * v;
  next->force = more_loss == 0 ? 0 : ws_outflow_factor(medium, at) * more_loss * v;
  if (job->change[WS_COUPLING]) {
    next->force += ws_laplacian(w, medium->radius, ws_term_change(job, w, frame, 0, at),
                                ws_term_change(job, w, frame, 1, at));
  }
  if (!medium->plane[WS_RELAXATION]) return stiffening * v;
  double weight[WS_MECHANISMS];
  for (int m = 0; m < WS_MECHANISMS; m++) weight[m] = w->strength[m];
  return stiffening * v - stiffness * ws_change_at(job, WS_RELAXATION, at[0], at[1]) *
                              ws_weighted_memory(weight, frame, cell);
}

WS_INLINE void ws_add_to_field(const ws_scattering *job, int field, const int at[2],
                               double amount) {
  const ws_field_layout *place = &job->field[field];
  real *value = (real *)(job->state + place->offset) + at[1] * place->pitch + at[0];
  *value = ws_narrow(*value + amount);
}

WS_INLINE void ws_scatter_node(const ws_scattering *job, const ws_weights *w, int x, int y) {
  const ws_medium_view *medium = &job->medium;
  const int at[2] = {x, y};
  const double stiffness = ws_coefficient(medium, WS_STIFFNESS, at, 0);
  if (stiffness == 0) return;
  ws_source_parts *pending = (ws_source_parts *)job->pending + ws_frame_cell(medium, at);
  double added = 0;
  if (job->has_pending) {
    const bool attenuates = medium->plane[WS_RELAXATION] != NULL;
    double memory[WS_MECHANISMS] = {0};
    added = ws_inject(w, pending->direct, stiffness, pending->force,
                      ws_coefficient(medium, WS_RELAXATION, at, 0), attenuates ? memory : NULL);
    for (int m = 0; attenuates && m < WS_MECHANISMS; m++) {
      ws_add_to_field(job, WS_MEMORY + m, at, memory[m]);
    }
  }
  if (job->frame.first) added += ws_scattered_source(job, w, at, stiffness, pending);
  ws_add_to_field(job, WS_V, at, added);
  ws_add_to_field(job, WS_P, at, added);
}

WS_INLINE real ws_sample_of_state(const ws_layout *layout, const char *state, int64_t receiver) {
  const ws_taps *taps = &layout->receiver_taps;
  double sum = 0;
  for (int64_t t = taps->first[receiver]; t < taps->first[receiver + 1]; t++) {
    const ws_tile_point *point = &layout->points[WS_PROBES].points[taps->taps[t].index];
    sum += taps->taps[t].weight * ws_value_at_point(layout, state, WS_P, point);
  }
  return ws_narrow(sum);
}
