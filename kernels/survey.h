// What each cell adds to a survey of a state. A backend supplies only the loops.
#pragma once

#include "kernels/acoustic/acoustic.h"
#include "kernels/arithmetic.h"
#include "kernels/job.h"
#include "kernels/keys.h"

// A part of the findings, for one field. Keys combine by maximum, and the rest by sum.
typedef struct {
  uint64_t checksum, seal, bad_key, peak_key;
} ws_field_findings;

// The index by which checksums know the first cell of a row.
WS_INLINE int64_t ws_row_index(const ws_placement *place, int shot, int y) {
  return place->first_index + shot * place->shot_cells + (int64_t)y * place->width;
}

// `state` is a whole copy, and `y` an own row. Keys count the cells as they lie in a ws_state.
WS_INLINE void ws_survey_cell(const ws_job *job, const char *state, int field, int shot, int x,
                              int y, ws_field_findings *found) {
  const ws_placement *place = &job->field[field];
  const int64_t index = ((int64_t)shot * place->height + y) * place->width + x;
  state += shot * job->shot_bytes;
  const uint64_t bits = ws_bits_at(state + place->offset, place->size, y * place->pitch + x);
  const uint64_t exponent = place->size == 4 ? 0x7f800000U : 0x7ff0000000000000U;
  found->checksum += ws_cell_checksum(field, ws_row_index(place, shot, y) + x, bits);
  found->seal += ws_seal(bits) * (uint64_t)ws_ruler_of(job, field, 0)->readers[x] *
                 (uint64_t)ws_ruler_of(job, field, 1)->readers[y];
  if ((bits & exponent) == exponent) {
    const uint64_t key = ws_key((uint64_t)(WS_FIELDS - field), index);
    found->bad_key = WS_MAX(found->bad_key, key);
  }
  if (field == WS_P) {
    const real p = ((const real *)(state + place->offset))[y * place->pitch + x];
    const uint64_t key = ws_key(ws_magnitude_rank(p), index);
    found->peak_key = WS_MAX(found->peak_key, key);
  }
}

// The part of L p at node (x, y) that comes from `axis`, without the layers' terms.
WS_INLINE real ws_survey_term(const ws_job *job, const ws_weights *w, int radius, const real *p,
                              int axis, int x, int y) {
  const int64_t pitch = job->field[WS_P].pitch;
  const real *row = axis == 0 ? p + y * pitch : p + x;
  const int *fold = job->axis[axis].ruler[WS_COVER_GRID].fold + WS_MARGIN + (axis == 0 ? x : y);
  real line[2 * WS_MAX_RADIUS + 1] = {0};
  for (int i = 0; i <= 2 * radius; i++) {
    const int to = fold[i - radius];
    const real value = to == 0 ? 0 : row[ws_fold_index(to) * (axis == 0 ? 1 : pitch)];
    line[i] = to < 0 ? -value : value;
  }
  if (!job->medium.plane[WS_COUPLING]) {
    real d[2 * WS_MAX_RADIUS] = {0};
    for (int i = 0; i < 2 * radius; i++) d[i] = line[i + 1] - line[i];
    return ws_curvature(w, radius, d);
  }
  real before[WS_MAX_RADIUS] = {0}, after[WS_MAX_RADIUS] = {0};
  for (int k = 1; k <= radius; k++) {
    const real *coupling = (const real *)job->medium.plane[ws_coupling(axis, k - 1)] +
                           ws_plane_index(job->plane_pitch, x, y);
    before[k - 1] = coupling[-k * (axis == 0 ? 1 : job->plane_pitch)];
    after[k - 1] = coupling[0];
  }
  return ws_divergence(w, radius, line, before, after);
}

// `state` is one sheet.
WS_INLINE double ws_node_energy(const ws_job *job, const ws_weights *w, int radius,
                                const char *state, int x, int y) {
  const double stiffness =
      ((const real *)job->medium.plane[WS_STIFFNESS])[ws_plane_index(job->plane_pitch, x, y)];
  if (stiffness == 0) return 0;
  const real *p = (const real *)(state + job->field[WS_P].offset);
  const int64_t at = y * job->field[WS_P].pitch + x;
  const double v = ((const real *)(state + job->field[WS_V].offset))[at];
  const double laplacian = ws_laplacian(w, ws_survey_term(job, w, radius, p, 0, x, y),
                                        ws_survey_term(job, w, radius, p, 1, x, y));
  return ws_node_share(job, x, y) * (v * v / stiffness - (p[at] - v) * laplacian);
}
