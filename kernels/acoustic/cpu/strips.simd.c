// Each loop walks along the strips or down a column, and keeps the differences behind it in
// registers. So it takes each difference once, and shuffles only at the ends of the strips.
#include "kernels/acoustic/cpu/strips.h"

#include "kernels/acoustic/cpu/offsets.h"

#if WS_MAKES_STRIPS
enum { SHORT = WS_SHORT_BLOCK, TALL = WS_TALL_BLOCK, WIDEST = 2 * WS_MAX_RADIUS };
enum { LINE_VECTORS = WS_CACHE_LINE / WS_VECTOR_BYTES };

// The nodes that lie k before the strips' first. They are in the previous strip, or else zero.
WS_INLINE ws_vector before_strips(const real *p, int64_t strip, int k) {
  return ws_shift(ws_spread(0), ws_load(p + (strip - k) * LANES), LANES - 1);
}

// Continues each strip with the first nodes of the next, or else with zeros.
WS_INLINE void extend_strips(real *p, int64_t strip, int radius) {
  WS_UNROLL
  for (int64_t k = 0; k < radius; k++) {
    ws_store(p + (strip + k) * LANES, ws_shift(ws_load(p + k * LANES), ws_spread(0), 1));
  }
}

WS_INLINE const char *first_prefetch(const ws_tile *tile, int steps, int j) {
  return ws_row_at(tile, steps, j).prefetch_row +
         (int64_t)tile->stepped[0].begin * tile->prefetch_pace;
}

// A block of rows at order 2, at one column.
typedef struct {
  real *row[SHORT + 2];  // with the one above and the one below
  ws_vector p[SHORT + 1];
  ws_vector left[SHORT + 1];  // p less its left neighbour
  ws_offsets column;
  int64_t stiffness;  // an offset like those
} narrow_block;

// Steps the column that lies i reals past the block's offsets. At order 2 most operations are
// additions, and a processor's multipliers would be idle. So both curvatures and the new p come
// from fused products with one, which round exactly as the sums do.
WS_INLINE void step_narrow_column(const ws_weights *w, narrow_block *block, int64_t i, int height) {
  const ws_vector one = ws_spread(1);
  ws_offsets *column = &block->column;
  ws_vector up = block->p[1] - ws_load(ws_at(block->row[0], column->p) + i);
  WS_UNROLL
  for (int k = 1; k <= height; k++) {
    real *row = block->row[k] + i;
    const ws_vector p = block->p[k];
    const ws_vector below =
        k < height ? block->p[k + 1] : ws_load(ws_at(block->row[k + 1], column->p) + i);
    column->p = ws_opaque(column->p);
    block->p[k] = ws_load_once(ws_at(row, column->p) + LANES);
    const ws_vector right = block->p[k] - p, down = below - p;
    const ws_vector f =
        ws_laplacian(w, 1, ws_fma(-block->left[k], one, right), ws_fma(-up, one, down));
    const ws_vector v =
        ws_accelerate(ws_load(ws_at(row, column->v)), ws_load(ws_at(row, block->stiffness)), f);
    column->v = ws_opaque(column->v);
    ws_store(ws_at(row, column->v), v);
    ws_store(ws_at(row, column->next), ws_fma(p, one, v));
    block->left[k] = right;
    up = down;
  }
}

WS_INLINE void step_narrow_block(const ws_tile *tile, int steps, int j, int height) {
  const ws_weights w = tile->weights;
  const int64_t first = tile->stepped[0].begin, strip = tile->strip, pace = tile->prefetch_pace;
  const char *prefetch = first_prefetch(tile, steps, j);
  narrow_block block;
  block.column = ws_moved(ws_first_column(tile, steps), first);
  block.stiffness = (tile->medium_plane[WS_STIFFNESS] + first) * (int64_t)sizeof(real);
  WS_UNROLL
  for (int k = 0; k < height + 2; k++) block.row[k] = tile->row[j - 1 + k];
  WS_UNROLL
  for (int k = 1; k <= height; k++) {
    real *p = ws_at(block.row[k], block.column.p);
    extend_strips(p, strip, 1);
    block.p[k] = ws_load(p);
    block.left[k] = block.p[k] - before_strips(p, strip, 1);
  }
  // Two columns at a time, so that registers swap their roles instead of being copied.
  const int64_t last = block.column.p + (strip - 1) * WS_VECTOR_BYTES;
  do {
    ws_prefetch(prefetch);
    step_narrow_column(&w, &block, 0, height);
    if (block.column.p == last) break;
    step_narrow_column(&w, &block, LANES, height);
    prefetch += 2 * pace * LANES;
    block.column = ws_moved(block.column, 2L * LANES);
    block.stiffness = ws_opaque(block.stiffness + 2L * WS_VECTOR_BYTES);
  } while (block.column.p <= last);
}

WS_NO_INLINE void step_narrow_strips(const ws_tile *tile, int steps, ws_index_range rows) {
  int j = rows.begin;
  for (; j + SHORT <= rows.end; j += SHORT) step_narrow_block(tile, steps, j, SHORT);
  for (; j < rows.end; j++) step_narrow_block(tile, steps, j, 1);
}

// Leaves the curvature in y where the next p will go.
WS_INLINE void start_block(const ws_tile *tile, int steps, int j, int height, int radius) {
  const ws_weights w = tile->weights;
  real *const *row = tile->row + j;
  ws_offsets column = ws_moved(ws_first_column(tile, steps), tile->stepped[0].begin);
  const int64_t end = column.p + (int64_t)tile->strip * WS_VECTOR_BYTES;
  do {
    ws_vector dy[WIDEST + TALL - 1], above = ws_load(ws_at(row[-radius], column.p));
    WS_UNROLL
    for (int k = 1; k < 2 * radius + height; k++) {
      const ws_vector p = ws_load_once(ws_at(row[k - radius], column.p));
      dy[k - 1] = p - above;
      above = p;
      const int r = k - 2 * radius;
      if (r >= 0) ws_store(ws_at(row[r], column.next), ws_curvature(&w, radius, dy + r));
    }
    column = ws_moved(column, LANES);
  } while (column.p < end);
}

WS_INLINE void finish_row(const ws_tile *tile, int steps, int j, int radius) {
  const ws_weights w = tile->weights;
  const int64_t first = tile->stepped[0].begin, strip = tile->strip, pace = tile->prefetch_pace;
  const char *prefetch = first_prefetch(tile, steps, j);
  real *p = ws_ring_row(tile, WS_P, steps, j) + first,
       *v = ws_ring_row(tile, WS_V, steps, j) + first,
       *next = ws_ring_row(tile, WS_P, steps + 1, j) + first;
  const real *stiffness = tile->row[j] + tile->medium_plane[WS_STIFFNESS] + first;
  extend_strips(p, strip, radius);
  ws_vector dx[2 * WIDEST], front = before_strips(p, strip, radius);
  WS_UNROLL
  for (int k = 1 - radius; k < radius; k++) {
    const ws_vector ahead = k < 0 ? before_strips(p, strip, -k) : ws_load(p + (int64_t)k * LANES);
    dx[k + radius - 1] = ahead - front;
    front = ahead;
  }
  // After 2 radius columns, each difference is in the register of the one that it replaces.
  const int period = 2 * radius;
  for (int64_t left = strip;; left -= period) {
    WS_UNROLL
    for (int k = 0; k < period; k++) {
      if (k == left) return;
      if (k % LINE_VECTORS == 0) {
        ws_prefetch(prefetch);
        prefetch += LINE_VECTORS * pace * LANES;
      }
      const ws_vector ahead = ws_load_once(p + (int64_t)radius * LANES);
      dx[k + period - 1] = ahead - front;
      front = ahead;
      const ws_vector f = ws_laplacian(&w, radius, ws_curvature(&w, radius, dx + k), ws_load(next));
      const ws_vector new_v = ws_accelerate(ws_load(v), ws_load(stiffness), f);
      ws_store(v, new_v);
      ws_store(next, ws_load(p) + new_v);
      p += LANES, v += LANES, next += LANES, stiffness += LANES;
    }
    WS_UNROLL
    for (int k = 0; k < period - 1; k++) dx[k] = dx[k + period];
  }
}

// Takes y for all rows before x, since both at once would not fit in the registers.
WS_INLINE void step_wide_rows(const ws_tile *tile, int steps, ws_index_range rows, int radius) {
  int j = rows.begin;
  for (; j + TALL <= rows.end; j += TALL) start_block(tile, steps, j, TALL, radius);
  for (; j < rows.end; j++) start_block(tile, steps, j, 1, radius);
  for (j = rows.begin; j < rows.end; j++) finish_row(tile, steps, j, radius);
}

WS_NO_INLINE void step_wide_strips(const ws_tile *tile, int steps, ws_index_range rows) {
  const int radius = tile->layout->radius;
  if (radius == 2) step_wide_rows(tile, steps, rows, 2);
  if (radius == 3) step_wide_rows(tile, steps, rows, 3);
  if (radius == 4) step_wide_rows(tile, steps, rows, 4);
}

void ws_strips_step(const ws_tile *tile, int steps, ws_index_range rows) {
  (tile->layout->radius == 1 ? step_narrow_strips : step_wide_strips)(tile, steps, rows);
}
#endif
