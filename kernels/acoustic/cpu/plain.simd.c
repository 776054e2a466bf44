#include "kernels/acoustic/cpu/plain.h"

enum { SHORT = WS_SHORT_BLOCK, TALL = WS_TALL_BLOCK, WIDEST = 2 * WS_MAX_RADIUS };

// Hides where a number came from. The compiler would otherwise keep a pointer for each plane of
// each row of a block, and run out of registers.
WS_INLINE int64_t opaque(int64_t number) {
  __asm__("" : "+r"(number));
  return number;
}

// A block reads more rows than the hardware prefetcher can follow, so each is prefetched here.
WS_INLINE void fetch_ahead(const real *at) {
  __builtin_prefetch((const char *)at + WS_CACHE_LINE);
}

WS_INLINE ws_vector difference(const real *p) {
  return ws_load(p + 1) - ws_load(p);
}

// Takes each difference once and shifts it into place, which costs less than loading across cache
// lines. `left` holds those from `radius` before `p`, and moves one vector on.
WS_INLINE ws_vector curvature_in_x(const ws_weights *w, const real *p, ws_vector *left,
                                   int radius) {
  const ws_vector right = difference(p + LANES - radius);
  ws_vector dx[WIDEST];
  for (int k = 0; k < 2 * radius; k++) {
    const real *at = p - radius + (k & -LANES);
    dx[k] = k < LANES ? ws_shift(*left, right, k)
                      : ws_shift(difference(at), difference(at + LANES), k % LANES);
  }
  *left = right;
  return ws_curvature(w, radius, dx);
}

WS_INLINE void step_wide_block(const ws_tile *tile, int steps, int j, ws_index_range columns,
                               int height, int radius) {
  const ws_weights w = tile->weights;
  const ws_row first = ws_row_at(tile, steps, j);
  const int64_t to_v = first.v - first.p, to_next = first.next - first.p;
  const int64_t pitch = tile->layout->plane_pitch, pace = tile->prefetch_pace;
  real *row[WIDEST + TALL];  // with those above and below
  for (int k = 0; k < 2 * radius + height; k++) {
    row[k] = ws_ring_row(tile, WS_P, steps, j - radius + k);
  }
  ws_vector left[TALL];
  const char *prefetch_row[TALL];
  for (int r = 0; r < height; r++) {
    left[r] = difference(row[radius + r] + columns.begin - radius);
    prefetch_row[r] = ws_row_at(tile, steps, j + r).prefetch_row;
  }
  for (int64_t i = columns.begin; i < columns.end; i += LANES) {
    const int64_t at_v = opaque(i + to_v), at_next = opaque(i + to_next);
    const int64_t at_prefetch = opaque(i * pace);
    int64_t at_medium = i;
    ws_vector p[WIDEST + TALL], dy[WIDEST + TALL - 1];
    p[0] = ws_load(row[0] + i);
#ifndef __SANITIZE_ADDRESS__  // which would take five times as long to compile
#pragma GCC unroll 16
#endif
    for (int k = 1; k < 2 * radius + height; k++) {
      p[k] = ws_load_once(row[k] + i);
      dy[k - 1] = p[k] - p[k - 1];
      fetch_ahead(row[k] + i);
      const int r = k - 2 * radius;
      if (r < 0) continue;
      real *here = row[radius + r];
      ws_prefetch(prefetch_row[r] + at_prefetch);
      fetch_ahead(first.stiffness + at_medium);
      fetch_ahead(here + at_v);
      fetch_ahead(here + at_next);
      const ws_vector along_x = curvature_in_x(&w, here + i, &left[r], radius);
      const ws_vector f = ws_laplacian(&w, radius, along_x, ws_curvature(&w, radius, dy + r));
      const ws_vector v =
          ws_accelerate(ws_load(here + at_v), ws_load(first.stiffness + at_medium), f);
      ws_store(here + at_next, p[radius + r] + v);
      ws_store(here + at_v, v);
      at_medium = opaque(at_medium + pitch);
    }
  }
}

// At order 2 the rows are already in the L1 cache, and need no fetch_ahead.
WS_INLINE void step_narrow_block(const ws_tile *tile, int steps, int j, ws_index_range columns,
                                 int height) {
  const ws_weights w = tile->weights;
  const ws_row first = ws_row_at(tile, steps, j);
  const int64_t to_v = first.v - first.p, to_next = first.next - first.p;
  const int64_t pitch = tile->layout->plane_pitch, pace = tile->prefetch_pace;
  real *row[SHORT + 2];  // with the one above and the one below
  for (int k = 0; k < height + 2; k++) row[k] = ws_ring_row(tile, WS_P, steps, j - 1 + k);
  for (int64_t i = columns.begin; i < columns.end; i += LANES) {
    const int64_t at_v = opaque(i + to_v), at_next = opaque(i + to_next);
    ws_prefetch(first.prefetch_row + i * pace);
    ws_vector p[SHORT + 2], v[SHORT + 2];
    for (int k = 0; k < height + 2; k++) p[k] = ws_load_once(row[k] + i);
    for (int k = 1; k <= height; k++) {
      const ws_vector dx[] = {p[k] - ws_load(row[k] + i - 1), ws_load(row[k] + i + 1) - p[k]};
      const ws_vector dy[] = {p[k] - p[k - 1], p[k + 1] - p[k]};
      const ws_vector f = ws_laplacian(&w, 1, ws_curvature(&w, 1, dx), ws_curvature(&w, 1, dy));
      const ws_vector stiffness = ws_load(first.stiffness + (k - 1) * pitch + i);
      v[k] = ws_accelerate(ws_load(row[k] + at_v), stiffness, f);
    }
    for (int k = 1; k <= height; k++) {
      ws_store(row[k] + at_v, v[k]);
      ws_store(row[k] + at_next, p[k] + v[k]);
    }
  }
}

WS_INLINE void step_block(const ws_tile *tile, int steps, int j, ws_index_range columns, int height,
                          int radius) {
  if (radius == 1) {
    step_narrow_block(tile, steps, j, columns, height);
  } else {
    step_wide_block(tile, steps, j, columns, height, radius);
  }
}

WS_INLINE void step_blocks(const ws_tile *tile, int steps, ws_index_range rows,
                           ws_index_range columns, int radius) {
  int j = rows.begin;
  for (; radius > 1 && j + TALL <= rows.end; j += TALL) {
    step_block(tile, steps, j, columns, TALL, radius);
  }
  for (; j + SHORT <= rows.end; j += SHORT) step_block(tile, steps, j, columns, SHORT, radius);
  for (; j < rows.end; j++) step_block(tile, steps, j, columns, 1, radius);
}

void ws_plain_step(const ws_tile *tile, int steps, ws_index_range rows, ws_index_range columns) {
  WS_BY_RADIUS(tile->layout->radius, step_blocks, tile, steps, rows, columns);
}

WS_INLINE void differentiate_in_y(const ws_tile *tile, int steps, int j, ws_index_range columns,
                                  int radius) {
  const ws_weights w = tile->weights;
  const real *p[WIDEST + SHORT];
  real *next[SHORT];
  for (int k = 0; k < 2 * radius + SHORT; k++) {
    p[k] = ws_ring_row(tile, WS_P, steps, j - radius + k);
  }
  for (int r = 0; r < SHORT; r++) next[r] = ws_ring_row(tile, WS_P, steps + 1, j + r);
  for (int64_t i = columns.begin; i < columns.end; i += LANES) {
    ws_vector above = ws_load(p[0] + i), dy[WIDEST + SHORT - 1];
    for (int k = 1; k < 2 * radius + SHORT; k++) {
      const ws_vector here = ws_load_once(p[k] + i);
      dy[k - 1] = here - above;
      above = here;
      const int r = k - 2 * radius;
      if (r >= 0) ws_store(next[r] + i, ws_curvature(&w, radius, dy + r));
    }
  }
}

int ws_plain_in_y(const ws_tile *tile, int steps, ws_index_range rows, ws_index_range columns) {
  for (; rows.begin + SHORT <= rows.end; rows.begin += SHORT) {
    WS_BY_RADIUS(tile->layout->radius, differentiate_in_y, tile, steps, rows.begin, columns);
  }
  return rows.begin;
}
