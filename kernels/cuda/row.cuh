// A thread's few neighbouring cells of one row of the grid. The lanes of a warp lie side by side,
// so together they hold a contiguous part of that row.
#pragma once

#include <cuda_pipeline.h>

#include "kernels/cuda/instructions.cuh"
#include "kernels/engine/weights.h"

namespace ws {
namespace {

// The most cells that one instruction moves. In global memory a wider row would be moved in parts,
// each of which uses only some of every sector that it touches.
constexpr int kWidestRow = 16 / sizeof(real);

// Aligned so that it moves in as few instructions as it can.
template <int W>
struct alignas(WS_MIN(W, kWidestRow) * sizeof(real)) Row {
  real cell[W];
  WS_DEVICE real &operator[](int x) { return cell[x]; }
  WS_DEVICE const real &operator[](int x) const { return cell[x]; }
};

template <int W>
WS_DEVICE Row<W> &row_at(real *first) {
  return *reinterpret_cast<Row<W> *>(first);
}
template <int W>
WS_DEVICE const Row<W> &row_at(const real *first) {
  return *reinterpret_cast<const Row<W> *>(first);
}

// Starts to copy a row from global to shared memory.
template <int W>
WS_DEVICE void fetch_row(Row<W> &to, const real *from) {
  __pipeline_memcpy_async(&to, from, sizeof to);
}

WS_DEVICE const ws_weights &rounded(const Weights &weights) {
  return *reinterpret_cast<const ws_weights *>(weights.room);
}

// `value`, negated if `sign` is negative.
WS_DEVICE real with_sign_changed(real value, int sign) {
  const ws_word bits = ws_bits(value) ^ ws_word { unsigned(sign) & 0x80000000U } << (WS_BITS - 32);
  memcpy(&value, &bits, sizeof value);
  return value;
}

// Puts the row at wide[R], with more cells from the lanes to the left and right. Shuffles whose
// results go unused must not be written, since the compiler would keep them.
template <int R, int Left = R, int Right = R, int W>
WS_DEVICE void widen(const Row<W> &row, real (&wide)[W + 2 * R]) {
  WS_UNROLL for (int x = 0; x < W; x++) wide[R + x] = row[x];
  WS_UNROLL for (int k = 0; k < R; k++) {
    if (k < Left) wide[R - 1 - k] = __shfl_up_sync(kAllLanes, row[W - 1 - k % W], 1 + k / W);
    if (k < Right) wide[R + W + k] = __shfl_down_sync(kAllLanes, row[k % W], 1 + k / W);
  }
}

// The compiler shares the differences between neighbouring cells.
WS_DEVICE void differ(const real *line, int count, real *d) {
  WS_UNROLL for (int i = 0; i < count; i++) d[i] = line[i + 1] - line[i];
}

// The differences along x that the row's cells need: those of cell x start at d[x]. It is cheaper
// to pass them between lanes than to take them twice.
template <int R, int W>
WS_DEVICE void differ_across(const Row<W> &row, real (&d)[W + 2 * R]) {
  real wide[W + 2 * R];
  Row<W> own;
  widen<R, 0, 1>(row, wide);
  differ(wide + R, W, own.cell);
  widen<R, R, R - 1>(own, d);
}

}  // namespace
}  // namespace ws
