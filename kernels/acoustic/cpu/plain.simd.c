#include "kernels/acoustic/cpu/plain.h"

#include "kernels/acoustic/cpu/offsets.h"

enum { SHORT = WS_SHORT_BLOCK, TALL = WS_TALL_BLOCK, WIDEST = 2 * WS_MAX_RADIUS };

// As ws_opaque.
WS_INLINE const real *opaque_pointer(const real *pointer) {
  __asm__("" : "+r"(pointer));
  return pointer;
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
  WS_UNROLL
  for (int k = 0; k < 2 * radius; k++) {
    const real *from = p - radius + (k & -LANES);
    dx[k] = k < LANES ? ws_shift(*left, right, k)
                      : ws_shift(difference(from), difference(from + LANES), k % LANES);
  }
  *left = right;
  return ws_curvature(w, radius, dx);
}

// One column of a block.
typedef struct {
  ws_vector p[WIDEST + TALL];  // with the rows above and below
  ws_vector curvature[TALL];   // in y
} block_column;

// A block has more rows than the hardware prefetcher can follow, so each is prefetched here.
WS_INLINE void differentiate_column(const ws_weights *w, real *const *row, int64_t offset,
                                    block_column *y, int height, int radius) {
  ws_vector dy[WIDEST + TALL - 1];
  WS_UNROLL
  for (int k = 0; k < 2 * radius + height; k++) {
    y->p[k] = ws_load_once(ws_at(row[k - radius], offset));
    __builtin_prefetch(ws_at(row[k - radius], offset + WS_CACHE_LINE));
    if (k > 0) dy[k - 1] = y->p[k] - y->p[k - 1];
    const int r = k - 2 * radius;
    if (r >= 0) y->curvature[r] = ws_curvature(w, radius, dy + r);
  }
}

// Takes y for all rows before x, since both at once would not fit in 16 registers.
WS_INLINE void step_wide_block(const ws_tile *tile, int steps, int j, ws_index_range columns,
                               int height, int radius) {
  const ws_weights w = tile->weights;
  const int64_t pitch = tile->layout->plane_pitch, pace = tile->prefetch_pace;
  const real *medium = ws_row_at(tile, steps, j).stiffness;
  const ws_offsets first = ws_first_column(tile, steps);
  real *const *row = tile->row + j;
  ws_vector left[TALL];
  const char *prefetch_row[TALL];
  WS_UNROLL
  for (int r = 0; r < height; r++) {
    left[r] = difference(ws_at(row[r], first.p) + columns.begin - radius);
    prefetch_row[r] = ws_row_at(tile, steps, j + r).prefetch_row;
  }
  for (int64_t i = columns.begin; i < columns.end; i += LANES) {
    ws_offsets column = ws_moved(first, i);
    const int64_t prefetch_offset = ws_opaque(i * pace);
    const real *stiffness = medium + i;
    block_column y;
    differentiate_column(&w, row, column.p, &y, height, radius);
    column.p = ws_opaque(column.p);
    WS_UNROLL
    for (int r = 0; r < height; r++) {
      real *here = row[r];
      ws_prefetch(prefetch_row[r] + prefetch_offset);
      const ws_vector along_x = curvature_in_x(&w, ws_at(here, column.p), &left[r], radius);
      const ws_vector f = ws_laplacian(&w, radius, along_x, y.curvature[r]);
      const ws_vector v = ws_accelerate(ws_load(ws_at(here, column.v)), ws_load(stiffness), f);
      const ws_vector p = WS_REGISTERS > 16 ? y.p[radius + r] : ws_load(ws_at(here, column.p));
      column.v = ws_opaque(column.v);
      ws_store(ws_at(here, column.next), p + v);
      ws_store(ws_at(here, column.v), v);
      stiffness = opaque_pointer(stiffness + pitch);
    }
  }
}

// Order 2. The differences in x are negated, so that one instruction can load and subtract.
WS_INLINE void step_narrow_block(const ws_tile *tile, int steps, int j, ws_index_range columns,
                                 int height) {
  const ws_weights w = tile->weights;
  const ws_row first = ws_row_at(tile, steps, j);
  const int64_t pitch = tile->layout->plane_pitch, pace = tile->prefetch_pace;
  const char *prefetch = first.prefetch_row + columns.begin * pace;
  const real *stiffness = first.stiffness + columns.begin;
  ws_offsets column = ws_moved(ws_first_column(tile, steps), columns.begin);
  const int64_t end = ws_moved(column, columns.end - columns.begin).p;
  real *row[SHORT + 2];  // with the one above and the one below
  ws_vector left[SHORT + 1];
  WS_UNROLL
  for (int k = 0; k < height + 2; k++) row[k] = tile->row[j - 1 + k];
  WS_UNROLL
  for (int k = 1; k <= height; k++) {
    left[k] = ws_spread(ws_at(row[k], column.p)[-1] - *ws_at(row[k], column.p));
  }
  do {
    ws_prefetch(prefetch);
    ws_vector p = ws_load_once(ws_at(row[1], column.p)), up = p - ws_load(ws_at(row[0], column.p));
    WS_UNROLL
    for (int k = 1; k <= height; k++) {
      const ws_vector below = ws_load_once(ws_at(row[k + 1], column.p));
      column.p = ws_opaque(column.p);
      const ws_vector right = p - ws_load(ws_at(row[k], column.p) + 1);
      const ws_vector dx[] = {ws_shift(left[k], right, LANES - 1), right}, dy[] = {up, below - p};
      const ws_vector f = ws_laplacian(&w, 1, -ws_curvature(&w, 1, dx), ws_curvature(&w, 1, dy));
      const ws_vector v =
          ws_accelerate(ws_load(ws_at(row[k], column.v)), ws_load(stiffness + (k - 1) * pitch), f);
      column.v = ws_opaque(column.v);
      ws_store(ws_at(row[k], column.v), v);
      ws_store(ws_at(row[k], column.next), p + v);
      left[k] = right;
      up = dy[1];
      p = below;
    }
    prefetch += pace * LANES;
    stiffness = opaque_pointer(stiffness + LANES);
    column = ws_moved(column, LANES);
  } while (column.p < end);
}

WS_NO_INLINE void step_narrow_blocks(const ws_tile *tile, int steps, ws_index_range rows,
                                     ws_index_range columns) {
  int j = rows.begin;
  for (; j + SHORT <= rows.end; j += SHORT) step_narrow_block(tile, steps, j, columns, SHORT);
  for (; j < rows.end; j++) step_narrow_block(tile, steps, j, columns, 1);
}

WS_INLINE void step_wide_blocks(const ws_tile *tile, int steps, ws_index_range rows,
                                ws_index_range columns, int radius) {
  int j = rows.begin;
  for (; j + TALL <= rows.end; j += TALL) step_wide_block(tile, steps, j, columns, TALL, radius);
  for (; j + SHORT <= rows.end; j += SHORT) step_wide_block(tile, steps, j, columns, SHORT, radius);
  for (; j < rows.end; j++) step_wide_block(tile, steps, j, columns, 1, radius);
}

WS_NO_INLINE void step_wide(const ws_tile *tile, int steps, ws_index_range rows,
                            ws_index_range columns) {
  const int radius = tile->layout->radius;
  if (radius == 2) step_wide_blocks(tile, steps, rows, columns, 2);
  if (radius == 3) step_wide_blocks(tile, steps, rows, columns, 3);
  if (radius == 4) step_wide_blocks(tile, steps, rows, columns, 4);
}

void ws_plain_step(const ws_tile *tile, int steps, ws_index_range rows, ws_index_range columns) {
  (tile->layout->radius == 1 ? step_narrow_blocks : step_wide)(tile, steps, rows, columns);
}

WS_INLINE void differentiate_in_y(const ws_tile *tile, int steps, int j, ws_index_range columns,
                                  int radius) {
  const ws_weights w = tile->weights;
  const ws_offsets first = ws_first_column(tile, steps);
  for (int64_t i = columns.begin; i < columns.end; i += LANES) {
    const ws_offsets column = ws_moved(first, i);
    block_column y;
    differentiate_column(&w, tile->row + j, column.p, &y, SHORT, radius);
    WS_UNROLL
    for (int r = 0; r < SHORT; r++) ws_store(ws_at(tile->row[j + r], column.next), y.curvature[r]);
  }
}

int ws_plain_in_y(const ws_tile *tile, int steps, ws_index_range rows, ws_index_range columns) {
  for (; rows.begin + SHORT <= rows.end; rows.begin += SHORT) {
    WS_BY_RADIUS(tile->layout->radius, differentiate_in_y, tile, steps, rows.begin, columns);
  }
  return rows.begin;
}
