// One step of a strip, taken a row at a time. All of it lives in registers.
#pragma once

#include "kernels/acoustic/update.h"
#include "kernels/cuda/row.cuh"

namespace ws {
namespace {

using Cells = Row<kWidestRow>;

// Returns each row R calls later.
template <int R>
class Delay {
 public:
  WS_DEVICE const Cells &operator[](int k) const { return rows_[k]; }  // the oldest first

  WS_DEVICE Cells pass(const Cells &row) {
    const Cells oldest = rows_[0];
    WS_UNROLL for (int k = 0; k + 1 < R; k++) rows_[k] = rows_[k + 1];
    rows_[R - 1] = row;
    return oldest;
  }

 private:
  Cells rows_[R] = {};
};

// A stage keeps the last R rows of p, and the differences along y from R rows above those on. With
// `Recompute` it keeps only the first R differences, and computes the others again for each row.
template <int R, bool Recompute>
class Stage {
  static constexpr int kKept = Recompute ? R : 2 * R - 1;

 public:
  // Takes a row of p, and v and the stiffness of the row R above it. Returns that row's next p and
  // v in place.
  WS_DEVICE void take(const ws_weights &w, const float *ones, const Cells &stiffness, Cells &p,
                      Cells &v) {
    real across[kWidestRow + 2 * R];
    differ_across<R>(p_[0], across);
    Cells last_kept;
    WS_UNROLL for (int x = 0; x < kWidestRow; x++) {
      real down[2 * R];
      WS_UNROLL for (int k = 0; k < kKept; k++) down[k] = d_[k][x];
      WS_UNROLL for (int k = kKept - R; k < R; k++) {
        const real lower = k + 1 < R ? p_[k + 1][x] : p[x];
        // Each `ones[k]` is 1, but the compiler cannot know, and so does not keep the difference.
        down[R + k] = Recompute ? WS_FMA(real(ones[k]), lower, -p_[k][x]) : lower - p_[k][x];
      }
      last_kept[x] = down[kKept];
      const real f =
          ws_laplacian(&w, R, ws_curvature(&w, R, across + x), ws_curvature(&w, R, down));
      v[x] = ws_accelerate(v[x], stiffness[x], f);
    }
    d_.pass(last_kept);
    p = p_.pass(p);
    WS_UNROLL for (int x = 0; x < kWidestRow; x++) p[x] += v[x];
  }

 private:
  Delay<R> p_;
  Delay<kKept> d_;
};

}  // namespace
}  // namespace ws
