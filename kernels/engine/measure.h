// What each cell adds to a survey of a state. A backend supplies only the loops.
#pragma once

#include "kernels/acoustic/fields.h"
#include "kernels/acoustic/update.h"
#include "kernels/engine/keys.h"
#include "kernels/engine/layout.h"

// A part of the findings, for one field. Keys combine by maximum, and the rest by sum.
typedef struct {
  uint64_t checksum, seal, bad_key, peak_key;
} ws_field_sums;

// The index by which checksums know the first cell of a row.
WS_INLINE int64_t ws_row_index(const ws_field_layout *place, int shot, int y) {
  return place->first_index + shot * place->shot_cells + (int64_t)y * place->width;
}

// `state` is a whole copy, and `y` an own row. Keys count the cells as they lie in a ws_state.
WS_INLINE void ws_measure_cell(const ws_layout *layout, const char *state, int field, int shot,
                               int x, int y, ws_field_sums *found) {
  const ws_field_layout *place = &layout->field[field];
  const int64_t index = ((int64_t)shot * place->height + y) * place->width + x;
  state += shot * layout->shot_bytes;
  const uint64_t bits = ws_bits_at(state + place->offset, place->size, y * place->pitch + x);
  const uint64_t exponent = place->size == 4 ? 0x7f800000U : 0x7ff0000000000000U;
  found->checksum += ws_cell_checksum(field, ws_row_index(place, shot, y) + x, bits);
  found->seal += ws_seal(bits) * (uint64_t)ws_index_map_of(layout, field, 0)->readers[x] *
                 (uint64_t)ws_index_map_of(layout, field, 1)->readers[y];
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
WS_INLINE real ws_laplacian_term(const ws_layout *layout, const ws_weights *w, int radius,
                                 const real *p, int axis, int x, int y) {
  const int64_t pitch = layout->field[WS_P].pitch;
  const real *row = axis == 0 ? p + y * pitch : p + x;
  const int *fold =
      layout->axis[axis].index_map[WS_REGION_GRID].fold + WS_MARGIN + (axis == 0 ? x : y);
  real line[2 * WS_MAX_RADIUS + 1] = {0};
  for (int i = 0; i <= 2 * radius; i++) {
    const int to = fold[i - radius];
    const real value = to == 0 ? 0 : row[ws_fold_index(to) * (axis == 0 ? 1 : pitch)];
    line[i] = to < 0 ? -value : value;
  }
  if (!layout->medium.plane[WS_COUPLING]) {
    real d[2 * WS_MAX_RADIUS] = {0};
    for (int i = 0; i < 2 * radius; i++) d[i] = line[i + 1] - line[i];
    return ws_curvature(w, radius, d);
  }
  real before[WS_MAX_RADIUS] = {0}, after[WS_MAX_RADIUS] = {0};
  for (int k = 1; k <= radius; k++) {
    const real *coupling = (const real *)layout->medium.plane[ws_coupling(axis, k - 1)] +
                           ws_plane_index(layout->plane_pitch, x, y);
    before[k - 1] = coupling[-k * (axis == 0 ? 1 : layout->plane_pitch)];
    after[k - 1] = coupling[0];
  }
  return ws_divergence(w, radius, line, before, after);
}

// `state` is one sheet.
WS_INLINE double ws_node_energy(const ws_layout *layout, const ws_weights *w, int radius,
                                const char *state, int x, int y) {
  const double stiffness =
      ((const real *)layout->medium.plane[WS_STIFFNESS])[ws_plane_index(layout->plane_pitch, x, y)];
  if (stiffness == 0) return 0;
  const real *p = (const real *)(state + layout->field[WS_P].offset);
  const int64_t at = y * layout->field[WS_P].pitch + x;
  const double v = ((const real *)(state + layout->field[WS_V].offset))[at];
  const double laplacian = ws_laplacian(w, ws_laplacian_term(layout, w, radius, p, 0, x, y),
                                        ws_laplacian_term(layout, w, radius, p, 1, x, y));
  return ws_node_share(layout, x, y) * (v * v / stiffness - (p[at] - v) * laplacian);
}
