// The discrete energy: the sum over nodes of v^2 / stiffness - (p - v) L p. It leaves out the nodes
// that a PML damps, where it would not be the waves' energy, and their couplings to other nodes.
#pragma once

#include "kernels/acoustic/update.h"
#include "kernels/engine/layout.h"

WS_INLINE bool ws_is_undamped(const ws_tiled_axis *axis, int node) {
  return node >= axis->undamped[0] && node < axis->undamped[1];
}

// The part of L p at node (x, y) that comes from its undamped neighbours along `axis`. The
// node is number `at` in the planes.
WS_INLINE real ws_laplacian_term(const ws_layout *layout, const ws_weights *w, int radius,
                                 const real *p, int axis, int x, int y, int64_t at) {
  const int64_t pitch = layout->field[WS_P].pitch;
  const real *row = axis == 0 ? p + y * pitch : p + x;
  const int centre = axis == 0 ? x : y;
  const int *fold = layout->axis[axis].index_map[WS_REGION_GRID].fold + WS_MARGIN + centre;
  real line[2 * WS_MAX_RADIUS + 1] = {0};
  for (int i = 0; i <= 2 * radius; i++) {
    const int to = fold[i - radius];
    const int node =
        ws_is_undamped(&layout->axis[axis], ws_fold_index(to)) ? ws_fold_index(to) : centre;
    const real value = row[node * (axis == 0 ? 1 : pitch)];
    line[i] = to < 0 ? -value : value;
  }
  if (!ws_has_density(&layout->medium)) {
    real d[2 * WS_MAX_RADIUS] = {0};
    for (int i = 0; i < 2 * radius; i++) d[i] = line[i + 1] - line[i];
    return ws_curvature(w, radius, d);
  }
  real before[WS_MAX_RADIUS] = {0}, after[WS_MAX_RADIUS] = {0};
  for (int k = 1; k <= radius; k++) {
    const real *coupling = (const real *)layout->medium.plane[ws_coupling(axis, k - 1)] + at;
    before[k - 1] = coupling[-k * (axis == 0 ? 1 : layout->plane_pitch)];
    after[k - 1] = coupling[0];
  }
  return ws_divergence(w, radius, line, before, after);
}

// `state` is a whole copy.
WS_INLINE double ws_node_energy(const ws_layout *layout, const ws_weights *w, int radius,
                                const char *state, int shot, int x, int y) {
  if (!ws_is_undamped(&layout->axis[0], x) || !ws_is_undamped(&layout->axis[1], y)) return 0;
  const int64_t at = ws_plane_start(layout, shot) + ws_plane_index(layout->plane_pitch, x, y);
  const double stiffness = ((const real *)layout->medium.plane[WS_STIFFNESS])[at];
  if (stiffness == 0) return 0;
  state += shot * layout->shot_bytes;
  const real *p = (const real *)(state + layout->field[WS_P].offset);
  const int64_t cell = y * layout->field[WS_P].pitch + x;
  const double v = ((const real *)(state + layout->field[WS_V].offset))[cell];
  const double laplacian =
      ws_laplacian(w, radius, ws_laplacian_term(layout, w, radius, p, 0, x, y, at),
                   ws_laplacian_term(layout, w, radius, p, 1, x, y, at));
  return ws_node_share(layout, x, y) * (v * v / stiffness - (p[cell] - v) * laplacian);
}
