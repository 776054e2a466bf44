// The loops where most runs spend their time: constant density, outside the layers.
// Rows go in blocks, which share their differences in y.
#include "kernels/cpu/step.h"

enum { PAIR = 2, BLOCK = 4, WIDEST = 2 * WS_MAX_RADIUS };

WS_INLINE ws_vector difference(const real *p) {
  return ws_load(p + 1) - ws_load(p);
}

// The new v of a vector, from its differences in x and its second derivative in y.
WS_INLINE ws_vector accelerated(const ws_weights *w, const ws_row *row, int64_t i,
                                const ws_vector *dx, ws_vector along_y, int radius) {
  __builtin_prefetch(row->wanted + i, 0, 2);
  const ws_vector f = ws_laplacian(w, ws_curvature(w, radius, dx), along_y);
  return ws_accelerate(ws_load(row->v + i), ws_load(row->stiffness + i), f);
}

static void step_pair(const ws_tile *tile, int steps, int j, ws_range columns) {
  const ws_weights w = tile->weights;
  const ws_row row[PAIR] = {ws_row_at(tile, steps, j), ws_row_at(tile, steps, j + 1)};
  const real *above = ws_ring_row(tile, WS_P, steps, j - 1);
  const real *below = ws_ring_row(tile, WS_P, steps, j + PAIR);
  for (int64_t i = columns.begin; i < columns.end; i += LANES) {
    const ws_vector p[PAIR] = {ws_load_once(row[0].p + i), ws_load_once(row[1].p + i)};
    const ws_vector dy[] = {p[0] - ws_load(above + i), p[1] - p[0], ws_load(below + i) - p[1]};
    ws_vector v[PAIR];
    for (int r = 0; r < PAIR; r++) {
      const ws_vector dx[] = {p[r] - ws_load(row[r].p + i - 1), ws_load(row[r].p + i + 1) - p[r]};
      v[r] = accelerated(&w, &row[r], i, dx, ws_curvature(&w, 1, dy + r), 1);
    }
    for (int r = 0; r < PAIR; r++) {
      ws_store(row[r].v + i, v[r]);
      ws_store(row[r].next + i, p[r] + v[r]);
    }
  }
}

WS_INLINE void differentiate_in_y(const ws_tile *tile, int steps, int j, ws_range columns,
                                  int radius) {
  const ws_weights w = tile->weights;
  const real *p[WIDEST + BLOCK];
  real *next[BLOCK];
  for (int k = 0; k < 2 * radius + BLOCK; k++) {
    p[k] = ws_ring_row(tile, WS_P, steps, j - radius + k);
  }
  for (int r = 0; r < BLOCK; r++) next[r] = ws_ring_row(tile, WS_P, steps + 1, j + r);
  for (int64_t i = columns.begin; i < columns.end; i += LANES) {
    ws_vector above = ws_load(p[0] + i), dy[WIDEST + BLOCK - 1];
    for (int k = 1; k < 2 * radius + BLOCK; k++) {
      const ws_vector here = ws_load_once(p[k] + i);
      dy[k - 1] = here - above;
      above = here;
      const int r = k - 2 * radius;
      if (r >= 0) ws_store(next[r] + i, ws_curvature(&w, radius, dy + r));
    }
  }
}

// Takes each difference in x once and shifts it into place, which costs less than loading across
// cache lines.
WS_INLINE void finish_row(const ws_tile *tile, int steps, int j, ws_range columns, int radius) {
  const ws_weights w = tile->weights;
  const ws_row row = ws_row_at(tile, steps, j);
  ws_vector left = difference(row.p + columns.begin - LANES);
  ws_vector here = difference(row.p + columns.begin);
  for (int64_t i = columns.begin; i < columns.end; i += LANES) {
    const ws_vector right = difference(row.p + i + LANES);
    ws_vector dx[WIDEST];
    for (int k = -radius; k < radius; k++) {
      dx[radius + k] = radius > LANES ? difference(row.p + i + k)
                       : k < 0        ? ws_shift(left, here, LANES + k)
                                      : ws_shift(here, right, k);
    }
    const ws_vector v = accelerated(&w, &row, i, dx, ws_load(row.next + i), radius);
    ws_store(row.next + i, ws_load(row.p + i) + v);
    ws_store(row.v + i, v);
    left = here;
    here = right;
  }
}

int ws_plain_in_y(const ws_tile *tile, int steps, ws_range rows, ws_range columns) {
  for (; rows.begin + BLOCK <= rows.end; rows.begin += BLOCK) {
    WS_BY_RADIUS(tile->job->radius, differentiate_in_y, tile, steps, rows.begin, columns);
  }
  return rows.begin;
}

void ws_plain_finish(const ws_tile *tile, int steps, ws_range rows, ws_range columns) {
  for (int j = rows.begin; j < rows.end; j++) {
    WS_BY_RADIUS(tile->job->radius, finish_row, tile, steps, j, columns);
  }
}

int ws_plain_step(const ws_tile *tile, int steps, ws_range rows, ws_range columns) {
  for (; rows.begin + PAIR <= rows.end; rows.begin += PAIR) {
    step_pair(tile, steps, rows.begin, columns);
  }
  return rows.begin;
}
