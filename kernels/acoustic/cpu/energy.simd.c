// The energy of a row, in loops that the compiler vectorises. Nodes near an edge go through the
// plain function of energy.h.
#include "kernels/acoustic/energy.h"
#include "kernels/bits.h"
#include "kernels/cpu/simd.h"

enum { BATCH = 256 };

// As ws_laplacian_term, away from the edges.
WS_INLINE real inner_term(const ws_weights *w, const real *p, int64_t stride,
                          void *const coupling[WS_MAX_RADIUS], int64_t at, int64_t plane_stride,
                          bool has_density, int radius) {
  real line[2 * WS_MAX_RADIUS + 1], d[2 * WS_MAX_RADIUS];
  real before[WS_MAX_RADIUS], after[WS_MAX_RADIUS];
  for (int k = 0; k <= 2 * radius; k++) line[k] = p[(k - radius) * stride];
  for (int k = 0; k < 2 * radius; k++) d[k] = line[k + 1] - line[k];
  for (int k = 0; has_density && k < radius; k++) {
    before[k] = ((const real *)coupling[k])[at - (k + 1) * plane_stride];
    after[k] = ((const real *)coupling[k])[at];
  }
  return has_density ? ws_divergence(w, radius, line, before, after) : ws_curvature(w, radius, d);
}

WS_INLINE void find_laplacians(const ws_layout *layout, const ws_weights *w, const real *p,
                               int64_t at, int count, real *restrict laplacians, bool has_density,
                               int radius) {
  const ws_medium medium = layout->medium;
  const int64_t pitch = layout->field[WS_P].pitch, plane_pitch = layout->plane_pitch;
  for (int64_t i = 0; i < count; i++) {
    laplacians[i] = ws_laplacian(
        w, radius,
        inner_term(w, p + i, 1, medium.plane + ws_coupling(0, 0), at + i, 1, has_density, radius),
        inner_term(w, p + i, pitch, medium.plane + ws_coupling(1, 0), at + i, plane_pitch,
                   has_density, radius));
  }
}

// `value` or zero. A plain condition would keep the loop around it from being vectorised.
WS_INLINE double kept_if(double value, bool keep) {
  const uint64_t bits = ws_double_bits(value) & -(uint64_t)keep;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// The energy of up to BATCH nodes from (x, y), none of which reaches an edge or a damped node.
static double inner_energy(const ws_layout *layout, const ws_weights *w, const char *state,
                           int shot, int x, int y, int count) {
  const int64_t cell = y * layout->field[WS_P].pitch + x,
                at = ws_plane_start(layout, shot) + ws_plane_index(layout->plane_pitch, x, y);
  state += shot * layout->shot_bytes;
  const real *p = (const real *)(state + layout->field[WS_P].offset) + cell;
  const real *v = (const real *)(state + layout->field[WS_V].offset) + cell;
  const real *stiffness = (const real *)layout->medium.plane[WS_STIFFNESS] + at;
  real laplacians[BATCH];
  if (ws_has_density(&layout->medium)) {
    WS_BY_RADIUS(layout->radius, find_laplacians, layout, w, p, at, count, laplacians, true);
  } else {
    WS_BY_RADIUS(layout->radius, find_laplacians, layout, w, p, at, count, laplacians, false);
  }
  double energy = 0;
#pragma omp simd reduction(+ : energy)
  for (int i = 0; i < count; i++) {
    const double part = (double)v[i] * v[i] / stiffness[i] - ((double)p[i] - v[i]) * laplacians[i];
    energy += kept_if(part, stiffness[i] != 0);
  }
  return energy;
}

WS_INLINE double edge_energy(const ws_layout *layout, const ws_weights *w, const char *state,
                             int shot, int x, int y, int radius) {
  return ws_node_energy(layout, w, radius, state, shot, x, y);
}

double WS_SIMD(ws_acoustic_row_energy)(const ws_layout *layout, const char *state, int shot,
                                       int y) {
  const ws_weights w = ws_weights_of(&layout->stencil);
  const int radius = layout->radius, *across = layout->axis[0].undamped,
            *down = layout->axis[1].undamped;
  const bool inner_row = y >= down[0] + radius && y < down[1] - radius;
  double energy = 0;
  for (int x = across[0]; x < across[1];) {
    const bool inner = inner_row && x >= across[0] + radius;
    const int count = inner ? WS_MIN(BATCH, across[1] - radius - x) : 0;
    energy += count > 0 ? inner_energy(layout, &w, state, shot, x, y, count)
                        : WS_BY_RADIUS(radius, edge_energy, layout, &w, state, shot, x, y);
    x += WS_MAX(count, 1);
  }
  return energy;
}
