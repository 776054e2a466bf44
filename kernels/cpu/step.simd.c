// The inner loops: one step of some rows of a tile, a vector at a time.
#include "kernels/cpu/tile.h"

enum { LINE = 2 * WS_MAX_RADIUS + 1, BLOCK = 2 };

// Plain water, BLOCK rows at a time so that they share their differences in y.
WS_INLINE void step_plain(const ws_tile *tile, int steps, int j, ws_range columns, int rows,
                          int radius) {
  const ws_weights w = tile->weights;
  const real *p[LINE + BLOCK - 1], *stiffness[BLOCK];
  real *v[BLOCK], *next[BLOCK];
  for (int k = 0; k < 2 * radius + rows; k++) p[k] = ws_ring_row(tile, WS_P, steps, j - radius + k);
  for (int r = 0; r < rows; r++) {
    stiffness[r] = (const real *)tile->job->medium.stiffness + ws_medium_row(tile, j + r);
    v[r] = ws_ring_row(tile, WS_V, steps, j + r);
    next[r] = ws_ring_row(tile, WS_P, steps + 1, j + r);
  }
  for (int64_t i = columns.begin; i < columns.end; i += LANES) {
    ws_vector dy[LINE + BLOCK - 2], dx[LINE - 1], along_y[BLOCK];
    for (int k = 0; k < 2 * radius + rows - 1; k++)
      dy[k] = ws_load(p[k + 1] + i) - ws_load(p[k] + i);
    for (int r = 0; r < rows; r++) along_y[r] = ws_curvature(&w, radius, dy + r);
    for (int r = 0; r < rows; r++) {
      const real *line = p[radius + r] + i - radius;
      for (int k = 0; k < 2 * radius; k++) dx[k] = ws_load(line + k + 1) - ws_load(line + k);
      const ws_vector f = ws_laplacian(&w, ws_curvature(&w, radius, dx), along_y[r]);
      const ws_vector moved = ws_accelerate(ws_load(v[r] + i), ws_load(stiffness[r] + i), f);
      const ws_vector sum = ws_load(line + radius) + moved;
      ws_store(v[r] + i, moved);
      ws_store(next[r] + i, sum);
    }
  }
}

// All that one row needs from one axis. Lines are centred on the row's first column.
typedef struct {
  const real *p[LINE];
  const real *before[WS_MAX_RADIUS], *after[WS_MAX_RADIUS];
  const real *psi[LINE];
  real *next_psi, *zeta;
  const real *damping;
  int64_t damping_pitch;
} axis_view;

WS_INLINE void view_line(const ws_tile *tile, int field, int steps, int j, int axis, int radius,
                         const real **line) {
  for (int k = -radius; k <= radius; k++) {
    line[radius + k] = ws_ring_row(tile, field, steps, j + k * axis) + (axis == 0 ? k : 0);
  }
}

WS_INLINE void view_axis(const ws_tile *tile, int steps, int j, int axis, bool absorbing,
                         bool dense, int radius, axis_view *view) {
  const ws_job *job = tile->job;
  view_line(tile, WS_P, steps, j, axis, radius, view->p);
  for (int k = 0; dense && k < radius; k++) {
    view->after[k] = (const real *)job->medium.coupling[axis][k] + ws_medium_row(tile, j);
    view->before[k] = view->after[k] - (k + 1) * (axis == 0 ? 1 : job->plane_pitch);
  }
  if (!absorbing) return;
  view_line(tile, WS_PSI + axis, steps, j, axis, radius, view->psi);
  view->next_psi = ws_ring_row(tile, WS_PSI + axis, steps + 1, j);
  view->zeta = ws_ring_row(tile, WS_ZETA + axis, steps, j);
  view->damping = (const real *)job->axis[axis].damping + WS_MARGIN + tile->span[axis].load_begin +
                  (axis == 0 ? 0 : j);
  view->damping_pitch = ws_plane_pitch(job->axis[axis].size);
}

WS_INLINE ws_layer layer_at(const axis_view *view, int axis, int64_t i) {
  ws_vector term[WS_LAYER_TERMS];
  for (int t = 0; t < WS_LAYER_TERMS; t++) {
    const real *row = view->damping + t * view->damping_pitch;
    term[t] = axis == 0 ? ws_load(row + i) : ws_spread(*row);
  }
  return (ws_layer){term[0], term[1], term[2], term[3], term[4]};
}

// One axis's part of L p. With `absorbing`, the layers' terms are added and their memory advanced.
WS_INLINE ws_vector axis_term(const ws_weights *w, const axis_view *view, int axis, int64_t i,
                              bool absorbing, bool dense, int radius) {
  ws_vector p[LINE], d[LINE - 1], before[WS_MAX_RADIUS], after[WS_MAX_RADIUS], psi[LINE];
  for (int k = 0; k <= 2 * radius; k++) p[k] = ws_load(view->p[k] + i);
  for (int k = 0; k < 2 * radius; k++) d[k] = p[k + 1] - p[k];
  for (int k = 0; dense && k < radius; k++) {
    before[k] = ws_load(view->before[k] + i);
    after[k] = ws_load(view->after[k] + i);
  }
  ws_vector term = dense ? ws_divergence(w, radius, p, before, after) : ws_curvature(w, radius, d);
  if (!absorbing) return term;
  for (int k = 0; k <= 2 * radius; k++) psi[k] = ws_load(view->psi[k] + i);
  const ws_layer layer = layer_at(view, axis, i);
  ws_vector next_psi, zeta = ws_load(view->zeta + i);
  term =
      ws_absorb(w, radius, &layer, term, dense ? after[0] : ws_spread(1), d, psi, &next_psi, &zeta);
  ws_store(view->next_psi + i, next_psi);
  ws_store(view->zeta + i, zeta);
  return term;
}

WS_INLINE ws_vector relax(const ws_weights *w, ws_vector f, const real *relaxation,
                          real *const *rows, int64_t i) {
  ws_vector memory[WS_MECHANISMS];
  for (int m = 0; m < WS_MECHANISMS; m++) memory[m] = ws_load(rows[m] + i);
  f = ws_relax(w, f, ws_load(relaxation + i), memory);
  for (int m = 0; m < WS_MECHANISMS; m++) ws_store(rows[m] + i, memory[m]);
  return f;
}

// Any physics, on one row.
WS_INLINE void step_row(const ws_tile *tile, int steps, int j, ws_range columns, bool absorb_x,
                        bool absorb_y, bool dense, int radius) {
  const ws_medium *medium = &tile->job->medium;
  const ws_weights w = tile->weights;
  axis_view x = {0}, y = {0};
  view_axis(tile, steps, j, 0, absorb_x, dense, radius, &x);
  view_axis(tile, steps, j, 1, absorb_y, dense, radius, &y);
  const real *stiffness = (const real *)medium->stiffness + ws_medium_row(tile, j);
  const real *relaxation =
      medium->relaxation ? (const real *)medium->relaxation + ws_medium_row(tile, j) : NULL;
  real *v = ws_ring_row(tile, WS_V, steps, j), *next = ws_ring_row(tile, WS_P, steps + 1, j);
  real *memory[WS_MECHANISMS];
  for (int m = 0; m < WS_MECHANISMS; m++) memory[m] = ws_ring_row(tile, WS_MEMORY + m, steps, j);
  for (int64_t i = columns.begin; i < columns.end; i += LANES) {
    const ws_vector along_x = axis_term(&w, &x, 0, i, absorb_x, dense, radius);
    const ws_vector along_y = axis_term(&w, &y, 1, i, absorb_y, dense, radius);
    ws_vector f = ws_laplacian(&w, along_x, along_y);
    if (relaxation) f = relax(&w, f, relaxation, memory, i);
    const ws_vector moved = ws_accelerate(ws_load(v + i), ws_load(stiffness + i), f);
    ws_store(v + i, moved);
    ws_store(next + i, ws_load(x.p[radius] + i) + moved);
  }
}

static void step_layer(const ws_tile *tile, int steps, int j, ws_range columns, bool absorb_x,
                       bool absorb_y) {
  if (columns.begin >= columns.end) return;
  if (tile->job->medium.coupling[0][0]) {
    WS_BY_RADIUS(tile->job->radius, step_row, tile, steps, j, columns, absorb_x, absorb_y, true);
  } else {
    WS_BY_RADIUS(tile->job->radius, step_row, tile, steps, j, columns, absorb_x, absorb_y, false);
  }
}

WS_INLINE void step_water(const ws_tile *tile, int steps, ws_range rows, ws_range columns,
                          int radius) {
  const ws_medium *medium = &tile->job->medium;
  int j = rows.begin;
  if (medium->coupling[0][0]) {
    for (; j < rows.end; j++) step_row(tile, steps, j, columns, false, false, true, radius);
  } else if (!medium->relaxation) {
    for (; j + BLOCK <= rows.end; j += BLOCK) step_plain(tile, steps, j, columns, BLOCK, radius);
  }
  for (; j < rows.end; j++) step_row(tile, steps, j, columns, false, false, false, radius);
}

static bool in_layer(const ws_tile *tile, int j) {
  return ws_row_fold(tile, WS_COVER_LAYERS, j) != 0;
}

void ws_step_rows(const ws_tile *tile, int steps, ws_range rows, ws_range columns, ws_range open) {
  open.begin = WS_MIN(WS_MAX(open.begin, columns.begin), columns.end);
  open.end = WS_MAX(WS_MIN(open.end, columns.end), open.begin);
  for (int j = rows.begin; tile->span[0].layered && j < rows.end; j++) {
    step_layer(tile, steps, j, (ws_range){columns.begin, open.begin}, true, in_layer(tile, j));
    step_layer(tile, steps, j, (ws_range){open.end, columns.end}, true, in_layer(tile, j));
  }
  while (tile->span[1].layered && rows.begin < rows.end && in_layer(tile, rows.begin)) {
    step_layer(tile, steps, rows.begin++, open, false, true);
  }
  while (tile->span[1].layered && rows.begin < rows.end && in_layer(tile, rows.end - 1)) {
    step_layer(tile, steps, --rows.end, open, false, true);
  }
  WS_BY_RADIUS(tile->job->radius, step_water, tile, steps, rows, open);
}
