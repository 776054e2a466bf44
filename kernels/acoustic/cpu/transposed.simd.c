#include "kernels/acoustic/cpu/transposed.h"

// The fluxes through the faces after a block's nodes, and after those up to a radius around it. The
// block's first node is at [WS_MAX_RADIUS][BORDER].
enum { BORDER = WS_CACHE_LINE / sizeof(real), PITCH = WS_MOST_TRANSPOSED_COLUMNS + 2 * BORDER };
typedef struct {
  _Alignas(WS_CACHE_LINE) real full[WS_TALL_BLOCK + 2 * WS_MAX_RADIUS][PITCH];
  real plain[WS_TALL_BLOCK + 2 * WS_MAX_RADIUS][PITCH];
} fluxes;

typedef struct {
  const ws_tile *tile;
  int steps;
  ws_index_range rows, columns;
  fluxes *fluxes;
} block;

// One row of a block. Each pointer is to the block's first column.
typedef struct {
  const real *p[2], *zeta[2];  // of the nodes before and after the faces
  const real *psi, *damping;
  real *next_psi, *next_zeta, *full, *plain;
  int64_t damping_pitch;
} row_view;

WS_INLINE row_view view_row(const block *at, int axis, int j) {
  const ws_tile *tile = at->tile;
  const int steps = at->steps, i = at->columns.begin, r = WS_MAX_RADIUS + j - at->rows.begin;
  row_view row = {
      .psi = ws_ring_row(tile, WS_PSI + axis, steps, j) + i,
      .damping = tile->damping[axis] + (axis == 0 ? i : j),
      .next_psi = ws_ring_row(tile, WS_PSI + axis, steps + 1, j) + i,
      .next_zeta = ws_ring_row(tile, WS_ZETA + axis, steps + 1, j) + i,
      .full = at->fluxes->full[r] + BORDER,
      .plain = at->fluxes->plain[r] + BORDER,
      .damping_pitch = ws_plane_pitch(tile->layout->axis[axis].size),
  };
  for (int k = 0; k < 2; k++) {
    row.p[k] = ws_shifted_row(tile, WS_P, steps, j, axis, k) + i;
    row.zeta[k] = ws_shifted_row(tile, WS_ZETA + axis, steps, j, axis, k) + i;
  }
  return row;
}

// The coefficients of the nodes that lie k on from column i along `axis`.
WS_INLINE void load_damping(const row_view *row, int axis, int64_t i, int k,
                            ws_vector term[WS_PML_TERMS]) {
  ws_load_damping(row->damping + k, row->damping_pitch, axis, i, term);
}

// Finds the fluxes after columns [begin, end) of the row. If those are the block's `own`, also
// advances their memories.
WS_INLINE void find_fluxes(const row_view *row, int axis, int64_t begin, int64_t end, bool own,
                           int radius) {
  ws_vector here[WS_PML_TERMS], after[WS_PML_TERMS];
  for (int64_t i = begin; i < end; i += LANES) {
    if (axis == 0 || i == begin) {
      load_damping(row, axis, i, 0, here);
      load_damping(row, axis, i, 1, after);
    }
    ws_vector psi = ws_load(row->psi + i), zeta = ws_load(row->zeta[0] + i);
    const ws_vector m = ws_filter(here + WS_NODE_FILTER, ws_load(row->p[0] + i), &zeta);
    const ws_vector m_after =
        ws_filtered(after + WS_NODE_FILTER, ws_load(row->p[1] + i), ws_load(row->zeta[1] + i));
    const ws_vector g = ws_filter(here + WS_FACE_FILTER, m_after - m, &psi);
    const ws_face_flux flux = ws_split_flux(radius, here[WS_FULL_ORDER], g);
    ws_store(row->full + i, flux.full);
    ws_store(row->plain + i, flux.plain);
    if (!own) continue;
    ws_store(row->next_psi + i, psi);
    ws_store(row->next_zeta + i, zeta);
  }
}

// The vectors at both ends overlap the block's own, so that they read no farther than the stencil.
WS_INLINE void find_fluxes_in_x(const block *at, int radius) {
  const int64_t width = at->columns.end - at->columns.begin, border = ws_round_up(radius, LANES);
  for (int j = at->rows.begin; j < at->rows.end; j++) {
    const row_view row = view_row(at, 0, j);
    find_fluxes(&row, 0, -radius, border - radius, false, radius);
    find_fluxes(&row, 0, 0, width, true, radius);
    if (radius == 1) continue;
    find_fluxes(&row, 0, width + radius - border, width + radius, false, radius);
  }
}

WS_INLINE void find_fluxes_in_y(const block *at, int radius) {
  const int64_t width = at->columns.end - at->columns.begin;
  for (int j = at->rows.begin - radius; j < at->rows.end + radius - 1; j++) {
    const row_view row = view_row(at, 1, j);
    if (j >= at->rows.begin && j < at->rows.end) {
      find_fluxes(&row, 1, 0, width, true, radius);
    } else {
      find_fluxes(&row, 1, 0, width, false, radius);
    }
  }
}

// The term with variable density, at the nodes from `at` on in the planes. Only along x can a
// vector hold some of the user's nodes, which keep their ordinary term.
WS_INLINE ws_vector divergence(const ws_layout *layout, const ws_weights *w, int axis, int64_t at,
                               const real *p, const ws_vector *full, ws_vector wall,
                               ws_vector replaces, int radius) {
  ws_vector line[2 * WS_MAX_RADIUS + 1], before[WS_MAX_RADIUS], after[WS_MAX_RADIUS];
  for (int k = 0; k < radius; k++) {
    const real *coupling = (const real *)layout->medium.plane[ws_coupling(axis, k)] + at;
    before[k] = ws_load(coupling - (k + 1) * (axis == 0 ? 1 : layout->plane_pitch));
    after[k] = ws_load(coupling);
  }
  for (int k = 0; axis == 0 && k <= 2 * radius; k++) line[k] = ws_load(p + k - radius);
  const ws_vector term = axis == 0 ? ws_divergence(w, radius, line, before, after) : ws_spread(0);
  return ws_transposed_divergence(w, radius, full, wall, before, after, replaces, term);
}

WS_INLINE void find_terms(const block *at, int axis, int j, real *terms, bool has_density,
                          int radius) {
  const ws_tile *tile = at->tile;
  const ws_weights w = tile->weights;
  const row_view row = view_row(at, axis, j);
  const real *v = ws_ring_row(tile, WS_V, at->steps, j) + at->columns.begin;
  const int64_t stride = axis == 0 ? 1 : PITCH, width = at->columns.end - at->columns.begin;
  const int64_t in_planes = ws_medium_row(tile, j) + at->columns.begin;
  for (int64_t i = 0; i < width; i += LANES) {
    ws_vector pml[WS_PML_TERMS], full[2 * WS_MAX_RADIUS];
    load_damping(&row, axis, i, 0, pml);
    for (int k = 0; k < 2 * radius; k++) full[k] = ws_load(row.full + i + (k - radius) * stride);
    const ws_vector wall = ws_wall_term(radius, ws_load(row.plain + i - stride),
                                        ws_load(row.plain + i), pml[WS_ADMITTANCE], ws_load(v + i));
    ws_store(terms + i, has_density ? divergence(tile->layout, &w, axis, in_planes + i,
                                                 row.p[0] + i, full, wall, pml[WS_REPLACES], radius)
                                    : ws_transposed_curvature(&w, radius, full, wall));
  }
}

WS_INLINE void step_block(const block *at, real *const *terms, int axis, int radius) {
  if (axis == 0) find_fluxes_in_x(at, radius);
  if (axis == 1) find_fluxes_in_y(at, radius);
  for (int j = at->rows.begin; j < at->rows.end; j++) {
    if (ws_has_density(&at->tile->layout->medium)) {
      find_terms(at, axis, j, terms[j - at->rows.begin], true, radius);
    } else {
      find_terms(at, axis, j, terms[j - at->rows.begin], false, radius);
    }
  }
}

void ws_transposed_terms(const ws_tile *tile, int steps, int axis, ws_index_range rows,
                         ws_index_range columns, real *const *terms) {
  fluxes found;
  const block at = {tile, steps, rows, columns, &found};
  if (axis == 0) WS_BY_RADIUS(tile->layout->radius, step_block, &at, terms, 0);
  if (axis == 1) WS_BY_RADIUS(tile->layout->radius, step_block, &at, terms, 1);
}
