// The acoustic step on a block of rows, a vector at a time, in any medium. It takes one axis at a
// time, since both would not fit in the registers: it leaves y's part of L p where the next p will
// go, and then finishes the row.
#include "kernels/acoustic/cpu/plain.h"
#include "kernels/acoustic/cpu/strips.h"
#include "kernels/acoustic/cpu/transposed.h"

enum { LINE = 2 * WS_MAX_RADIUS + 1 };

// All that one row needs from one axis. Lines are centred on the row's first column.
typedef struct {
  const real *p[LINE];
  const real *before[WS_MAX_RADIUS], *after[WS_MAX_RADIUS];
  const real *v, *psi_before, *psi;
  real *next_psi, *zeta;
  const real *damping;
  int64_t damping_pitch, plane_pitch;
} axis_view;

WS_INLINE void view_axis(const ws_tile *tile, int steps, int j, int axis, bool absorbing,
                         bool has_density, int radius, axis_view *view) {
  const ws_layout *layout = tile->layout;
  for (int k = -radius; k <= radius; k++) {
    view->p[radius + k] = ws_shifted_row(tile, WS_P, steps, j, axis, k);
  }
  view->plane_pitch = layout->plane_pitch;
  for (int k = 0; has_density && k < radius; k++) {
    view->after[k] =
        (const real *)layout->medium.plane[ws_coupling(axis, k)] + ws_medium_row(tile, j);
    view->before[k] = view->after[k] - (k + 1) * (axis == 0 ? 1 : layout->plane_pitch);
  }
  if (!absorbing) return;
  view->v = ws_ring_row(tile, WS_V, steps, j);
  view->psi_before = ws_shifted_row(tile, WS_PSI + axis, steps, j, axis, -1);
  view->psi = ws_ring_row(tile, WS_PSI + axis, steps, j);
  view->next_psi = ws_ring_row(tile, WS_PSI + axis, steps + 1, j);
  view->zeta = ws_ring_row(tile, WS_ZETA + axis, steps, j);
  view->damping = tile->damping[axis] + (axis == 0 ? 0 : j);
  view->damping_pitch = ws_plane_pitch(layout->axis[axis].size);
}

WS_INLINE ws_vector absorb(const ws_weights *w, const axis_view *view, int axis, int64_t i,
                           ws_vector term, ws_vector buoyancy, const ws_vector *d, int radius) {
  ws_pml_node before = {.psi = ws_load(view->psi_before + i)};
  ws_pml_node here = {.psi = ws_load(view->psi + i), .zeta = ws_load(view->zeta + i)};
  ws_load_damping(view->damping - 1, view->damping_pitch, axis, i, before.term);
  ws_load_damping(view->damping, view->damping_pitch, axis, i, here.term);
  term = ws_absorb(w, radius, before, &here, term, buoyancy, d, ws_load(view->v + i));
  ws_store(view->next_psi + i, here.psi);
  ws_store(view->zeta + i, here.zeta);
  return term;
}

// The vector `by` columns after the aligned one at `from`. With AVX-512 a plain load of it would
// always cross cache lines.
WS_INLINE ws_vector load_in_row(const real *from, int by) {
  if (WS_VECTOR_BYTES < WS_CACHE_LINE || by == 0) return ws_load(from + by);
  return by > 0 ? ws_shift(ws_load(from), ws_load(from + LANES), by)
                : ws_shift(ws_load(from - LANES), ws_load(from), LANES + by);
}

// One axis's part of L p. With `absorbing`, applies the PML and advances psi and zeta.
WS_INLINE ws_vector axis_term(const ws_weights *w, const axis_view *view, int axis, int64_t i,
                              bool absorbing, bool has_density, int radius) {
  ws_vector p[LINE], d[LINE - 1], before[WS_MAX_RADIUS], after[WS_MAX_RADIUS];
  WS_UNROLL
  for (int k = 0; k <= 2 * radius; k++) {
    p[k] = axis == 0 ? load_in_row(view->p[radius] + i, k - radius) : ws_load(view->p[k] + i);
  }
  for (int k = 0; k < 2 * radius; k++) d[k] = p[k + 1] - p[k];
  for (int k = 0; has_density && k < radius; k++) {
    before[k] = axis == 0 ? load_in_row(view->after[k] + i, -k - 1) : ws_load(view->before[k] + i);
    after[k] = ws_load(view->after[k] + i);
    __builtin_prefetch(view->after[k] + i + view->plane_pitch);
  }
  const ws_vector term =
      has_density ? ws_divergence(w, radius, p, before, after) : ws_curvature(w, radius, d);
  if (!absorbing) return term;
  return absorb(w, view, axis, i, term, has_density ? after[0] : ws_spread(1), d, radius);
}

WS_INLINE ws_vector relax(const ws_weights *w, ws_vector f, const real *relaxation,
                          real *const *rows, int64_t i) {
  ws_vector memory[WS_MECHANISMS];
  for (int m = 0; m < WS_MECHANISMS; m++) memory[m] = ws_load(rows[m] + i);
  f = ws_relax(w, f, ws_load(relaxation + i), memory);
  for (int m = 0; m < WS_MECHANISMS; m++) ws_store(rows[m] + i, memory[m]);
  return f;
}

WS_INLINE void start_row(const ws_tile *tile, int steps, int j, ws_index_range columns,
                         bool absorbing, bool has_density, int radius) {
  const ws_weights w = tile->weights;
  real *next = ws_ring_row(tile, WS_P, steps + 1, j);
  axis_view y;
  view_axis(tile, steps, j, 1, absorbing, has_density, radius, &y);
  for (int64_t i = columns.begin; i < columns.end; i += LANES) {
    ws_store(next + i, axis_term(&w, &y, 1, i, absorbing, has_density, radius));
  }
}

// `given` is NULL, or x's part of L p from the first of the columns on.
WS_INLINE void finish_row(const ws_tile *tile, int steps, int j, ws_index_range columns,
                          const real *given, bool absorbing, bool has_density, int radius) {
  const ws_weights w = tile->weights;
  const ws_row row = ws_row_at(tile, steps, j);
  const real *relaxation = tile->layout->medium.plane[WS_RELAXATION];
  if (relaxation) relaxation += ws_medium_row(tile, j);
  real *memory[WS_MECHANISMS];
  for (int m = 0; m < WS_MECHANISMS; m++) memory[m] = ws_ring_row(tile, WS_MEMORY + m, steps, j);
  const int64_t pace = tile->prefetch_pace;
  axis_view x;
  view_axis(tile, steps, j, 0, absorbing, has_density, radius, &x);
  for (int64_t i = columns.begin; i < columns.end; i += LANES) {
    ws_prefetch(row.prefetch_row + i * pace);
    const ws_vector along_x = given ? ws_load(given + i - columns.begin)
                                    : axis_term(&w, &x, 0, i, absorbing, has_density, radius);
    ws_vector f = ws_laplacian(&w, radius, along_x, ws_load(row.next + i));
    if (relaxation) f = relax(&w, f, relaxation, memory, i);
    const ws_vector v = ws_accelerate(ws_load(row.v + i), ws_load(row.stiffness + i), f);
    ws_store(row.next + i, ws_load(row.p + i) + v);
    ws_store(row.v + i, v);
  }
}

// Calls `function(..., absorbing, has_density, radius)` with those three as constants.
#define BY_DENSITY(tile, function, ...)                                    \
  (ws_has_density(&(tile)->layout->medium)                                 \
       ? WS_BY_RADIUS((tile)->layout->radius, function, __VA_ARGS__, true) \
       : WS_BY_RADIUS((tile)->layout->radius, function, __VA_ARGS__, false))
#define BY_VARIANT(tile, absorbing, function, ...)             \
  ((absorbing) ? BY_DENSITY(tile, function, __VA_ARGS__, true) \
               : BY_DENSITY(tile, function, __VA_ARGS__, false))

WS_NO_INLINE void start_rows(const ws_tile *tile, int steps, ws_index_range rows,
                             ws_index_range columns, bool absorbing) {
  if (!absorbing && !ws_has_density(&tile->layout->medium)) {
    rows.begin = ws_plain_in_y(tile, steps, rows, columns);
  }
  for (int j = rows.begin; j < rows.end; j++) {
    BY_VARIANT(tile, absorbing, start_row, tile, steps, j, columns);
  }
}

WS_NO_INLINE void finish_rows(const ws_tile *tile, int steps, ws_index_range rows,
                              ws_index_range columns, bool absorbing) {
  for (int j = rows.begin; j < rows.end; j++) {
    BY_VARIANT(tile, absorbing, finish_row, tile, steps, j, columns, NULL);
  }
}

// The same two in the PML of a transposed problem.
WS_NO_INLINE void start_transposed_rows(const ws_tile *tile, int steps, ws_index_range rows,
                                        ws_index_range columns) {
  real *terms[WS_TALL_BLOCK];
  for (int j = rows.begin; j < rows.end; j++) {
    terms[j - rows.begin] = ws_ring_row(tile, WS_P, steps + 1, j) + columns.begin;
  }
  ws_transposed_terms(tile, steps, 1, rows, columns, terms);
}

WS_NO_INLINE void finish_transposed_rows(const ws_tile *tile, int steps, ws_index_range rows,
                                         ws_index_range columns) {
  _Alignas(WS_CACHE_LINE) real along_x[WS_TALL_BLOCK][WS_MOST_TRANSPOSED_COLUMNS];
  real *terms[WS_TALL_BLOCK];
  for (int r = 0; r < WS_TALL_BLOCK; r++) terms[r] = along_x[r];
  ws_transposed_terms(tile, steps, 0, rows, columns, terms);
  for (int j = rows.begin; j < rows.end; j++) {
    WS_BY_RADIUS(tile->layout->radius, finish_row, tile, steps, j, columns, along_x[j - rows.begin],
                 false, false);
  }
}

static void step_transposed_part(const ws_tile *tile, int steps, ws_index_range rows,
                                 ws_index_range columns, bool absorb_x, bool absorb_y) {
  if (!absorb_y) start_rows(tile, steps, rows, columns, false);
  for (int i = columns.begin; i < columns.end; i += WS_MOST_TRANSPOSED_COLUMNS) {
    const ws_index_range some = {i, WS_MIN(i + WS_MOST_TRANSPOSED_COLUMNS, columns.end)};
    if (absorb_y) start_transposed_rows(tile, steps, rows, some);
    if (absorb_x) finish_transposed_rows(tile, steps, rows, some);
  }
  if (!absorb_x) finish_rows(tile, steps, rows, columns, false);
}

// Cuts `range` in three: what lies before `middle`, in it, and after it.
static void cut(ws_index_range range, ws_index_range middle, ws_index_range parts[3]) {
  const int begin = WS_MIN(WS_MAX(middle.begin, range.begin), range.end);
  const int end = WS_MAX(WS_MIN(middle.end, range.end), begin);
  parts[0] = (ws_index_range){range.begin, begin};
  parts[1] = (ws_index_range){begin, end};
  parts[2] = (ws_index_range){end, range.end};
}

static void step_part(const ws_tile *tile, int steps, ws_index_range rows, ws_index_range columns,
                      bool absorb_x, bool absorb_y) {
  if (!absorb_x && !absorb_y && ws_is_plain(&tile->layout->medium)) {
    ws_plain_step(tile, steps, rows, columns);
  } else if (tile->layout->transposed) {
    step_transposed_part(tile, steps, rows, columns, absorb_x, absorb_y);
  } else {
    start_rows(tile, steps, rows, columns, absorb_y);
    finish_rows(tile, steps, rows, columns, absorb_x);
  }
}

static void step_rows(const ws_tile *tile, int steps, ws_index_range rows, ws_index_range columns) {
  ws_index_range x[3], y[3];
  cut(columns, tile->outside_pml[0], x);
  cut(rows, tile->outside_pml[1], y);
  for (int b = 0; b < 3; b++) {
    for (int a = 0; y[b].begin < y[b].end && a < 3; a++) {
      if (x[a].begin < x[a].end) step_part(tile, steps, y[b], x[a], a != 1, b != 1);
    }
  }
}

// Adds a force to a node that has been stepped, and redoes its p. Returns its v.
static real inject(const ws_tile *tile, int s, const ws_tile_point *point, real force) {
  const ws_medium *medium = &tile->layout->medium;
  const int64_t at = ws_medium_row(tile, point->y) + point->x;
  const bool attenuates = ws_attenuates(medium);
  ws_vector memory[WS_MECHANISMS] = {0};
  for (int m = 0; attenuates && m < WS_MECHANISMS; m++) {
    memory[m] = ws_spread(*ws_ring_cell(tile, WS_MEMORY + m, s, point));
  }
  real *v = ws_ring_cell(tile, WS_V, s, point);
  *v = ws_inject(&tile->weights, ws_spread(*v),
                 ws_spread(((const real *)medium->plane[WS_STIFFNESS])[at]), ws_spread(force),
                 ws_spread(attenuates ? ((const real *)medium->plane[WS_RELAXATION])[at] : 0),
                 attenuates ? memory : NULL)[0];
  for (int m = 0; attenuates && m < WS_MECHANISMS; m++) {
    *ws_ring_cell(tile, WS_MEMORY + m, s, point) = memory[m][0];
  }
  *ws_ring_cell(tile, WS_P, s + 1, point) = *ws_ring_cell(tile, WS_P, s, point) + *v;
  return *v;
}

WS_NO_INLINE void step_any_block(const ws_tile *tile, const ws_block_step *step) {
  const ws_layout *layout = tile->layout;
  for (int n = step->walls.begin; n < step->walls.end; n++) {
    real *v = ws_ring_cell(tile, WS_V, step->index, &layout->points[WS_WALLS].points[n]);
    *v = ws_damp(ws_spread(*v), ws_spread(((const real *)layout->loss)[n]))[0];
  }
  if (WS_IS_IN_STRIPS(tile)) {
    ws_strips_step(tile, step->index, step->rows);
  } else {
    step_rows(tile, step->index, step->rows, step->columns);
  }
  for (int n = step->sources.begin; n < step->sources.end; n++) {
    const ws_tile_point *point = &layout->points[WS_SOURCES].points[n];
    const real v = inject(tile, step->index, point, step->forces[n]);
    if (point->owned) step->responses[n] = v;
  }
}

void WS_SIMD(ws_acoustic_step)(const ws_tile *tile, const ws_block_step *step) {
  const bool has_points =
      step->walls.begin < step->walls.end || step->sources.begin < step->sources.end;
  const bool has_pml = tile->span[0].has_pml || tile->span[1].has_pml;
  if (has_points || has_pml || !ws_is_plain(&tile->layout->medium)) {
    step_any_block(tile, step);
  } else if (WS_IS_IN_STRIPS(tile)) {
    ws_strips_step(tile, step->index, step->rows);
  } else {
    ws_plain_step(tile, step->index, step->rows, step->columns);
  }
}
