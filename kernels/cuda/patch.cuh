// A thread's patch of W x H cells, which stays in registers for a whole pass. Neighbours along x
// come from the lanes on either side, by shuffle; neighbours along y from the warps above and
// below, through shared memory. The tile's outermost threads get values that mean nothing, and
// those spoil one reach of the halo with each step.
#pragma once

#include "kernels/acoustic/acoustic.h"
#include "kernels/cuda/transfer.cuh"

namespace ws {
namespace {

// `ShelfBytes` is the shared memory set aside for the stiffness. What does not fit there stays in
// registers.
template <int Radius, bool Dense, bool Viscous, int ShelfBytes>
struct Physics {
  static constexpr int radius = Radius, shelf_bytes = ShelfBytes;
  static constexpr bool dense = Dense, viscous = Viscous;
  static constexpr int grid_fields = Viscous ? 2 + WS_MECHANISMS : 2;
};

// The same address, which the compiler can no longer work out. It would do that afresh at every
// step, from special registers that are slow to read.
template <class T>
WS_DEVICE T *pinned(T *shared) {
  const auto address = unsigned(__cvta_generic_to_shared(shared));
  return static_cast<T *>(__cvta_shared_to_generic(__shfl_xor_sync(kAllLanes, address, 0)));
}

// Members that the physics does not use cost nothing.
template <class P, int W, int H, bool LayerX, bool LayerY>
class Patch {
  static constexpr int R = P::radius;
  static_assert(H >= R);

  // The rows that a warp shows to its neighbours: its first R and its last R, of p and then of psi.
  static constexpr int kRims = 2 * R * (LayerY ? 2 : 1), kRowBytes = sizeof(Row<W>[kThreads]);

  // Shared memory is taken from the L1 cache, whose size limits the loads in flight. So the rims
  // get a second buffer, which saves a barrier, only at order 2, where steps are short.
  static constexpr int kSecondBuffer = R == 1 && !LayerY ? kRims * kRowBytes : 0;
  static constexpr int kShelved = WS_MIN(H, P::shelf_bytes / kRowBytes / (LayerY ? 2 : 1));

  // How many of the inner rows hide the exchange of rims.
  static constexpr int kLead = WS_MAX(H / 2 - R, 0);

 public:
  static constexpr int width = W, height = H;
  static constexpr bool layered = LayerX || LayerY;
  static constexpr int shared_bytes = (kShelved + kRims) * kRowBytes + kSecondBuffer;

  WS_DEVICE Patch(const ws_job &job, const ws_span &column, const ws_span &row) : job_(job) {
    // A patch that lies wholly past the loaded positions may use any coefficients.
    x_ = column.load_begin + int(threadIdx.x) * W, y_ = row.load_begin + int(threadIdx.y) * H;
    if (x_ >= column.load_end) x_ = column.load_begin;
    if (y_ >= row.load_end) y_ = row.load_begin;
    shelf_ = pinned(reinterpret_cast<Row<W> *>(dynamic_shared) + thread_index());
    WS_UNROLL for (int y = 0; y < H; y++) {
      if (is_shelved(y)) {
        fetch_row(shelved(y), in_plane(job.medium.plane[WS_STIFFNESS], y, 0));
      } else {
        stiffness_[y] = row_at<W>(in_plane(job.medium.plane[WS_STIFFNESS], y, 0));
      }
    }
    __pipeline_commit();
    if constexpr (P::viscous) load_plane(job.medium.plane[WS_RELAXATION], relaxation_);
    if constexpr (P::dense && R == 1) {
      load_plane(job.medium.plane[WS_COUPLING], east_);
      load_plane(job.medium.plane[ws_coupling(1, 0)], south_);
      WS_UNROLL for (int y = 0; y < H; y++) west_[y] =
          *in_plane(job.medium.plane[WS_COUPLING], y, -1);
      north_ = row_at<W>(in_plane(job.medium.plane[ws_coupling(1, 0)], -1, 0));
    }
    const int warp = int(threadIdx.y);
    mine_ = rims_of(warp), above_ = rims_of(max(warp - 1, 0));
    below_ = rims_of(min(warp + 1, kWarps - 1));
  }

  WS_DEVICE Row<W> &p(int y) { return grid_[WS_P][y]; }
  WS_DEVICE Row<W> &v(int y) { return grid_[WS_V][y]; }

  // One branch for all the groups, since the compiler waits for the loads where two paths join.
  WS_DEVICE void load(const char *state) {
    if (grid_.has_whole_rows()) {
      each_group([&](auto &fields) { fields.template load<true>(job_, state); });
    } else {
      each_group([&](auto &fields) { fields.template load<false>(job_, state); });
    }
  }

  template <class Tray>
  WS_DEVICE void load_with_tray(const char *state) {
    grid_.template load_with_tray<Tray>(job_, state);
  }

  WS_DEVICE void receive(uint64_t &balance) {
    each_group([&](auto &fields) { fields.receive(job_, balance); });
    __pipeline_wait_prior(0);
  }

  WS_DEVICE void store(char *state, uint64_t &balance) {
    each_group([&](auto &fields) { fields.store(job_, state); });
    if (job_.checked) each_group([&](auto &fields) { fields.vouch(balance); });
  }

  // v += stiffness L p. All the block's threads meet here.
  WS_DEVICE void accelerate(const ws_weights &w) {
    Row<W> tall_p[H + 2 * R], tall_psi[H + 2 * R];
    kSecondBuffer ? __syncwarp() : __syncthreads();
    show(0, grid_[WS_P], tall_p);
    if constexpr (LayerY) show(2 * R, along_y_[kPsi], tall_psi);
    WS_UNROLL for (int i = 0; i < H; i++) {
      if (i == kLead) {
        __syncthreads();
        heighten(0, tall_p);
        if constexpr (LayerY) heighten(2 * R, tall_psi);
      }
      accelerate_row(w, kLead > 0 ? (i + R) % H : i, tall_p, tall_psi);
    }
    buffer_ ^= kSecondBuffer;
  }

  WS_DEVICE void kick(const ws_weights &w, int y, int x, real force) {
    if constexpr (P::viscous) {
      with_memory(y, x, [&](real *memory) {
        v(y)[x] = ws_kick(&w, v(y)[x], stiffness(y)[x], force, relaxation_[y][x], memory);
      });
    } else {
      v(y)[x] = ws_kick(&w, v(y)[x], stiffness(y)[x], force, 0, nullptr);
    }
  }

  // p += v if `share` is 1, and nothing if it is 0, which spares the steps a branch.
  WS_DEVICE void move(real share) {
    WS_UNROLL for (int y = 0; y < H; y++) {
      WS_UNROLL for (int x = 0; x < W; x++) p(y)[x] = WS_FMA(share, v(y)[x], p(y)[x]);
    }
  }

 private:
  enum { kPsi, kZeta };  // in a layer's fields
  enum { kMemory = 2 };  // in the grid's

  template <class Visit>
  WS_DEVICE void each_group(Visit visit) {
    visit(grid_);
    if constexpr (LayerX) visit(along_x_);
    if constexpr (LayerY) visit(along_y_);
  }

  // The shelved rows are spread evenly, and so are the loads from them.
  static constexpr WS_DEVICE bool is_shelved(int y) {
    return (y + 1) * kShelved / H > y * kShelved / H;
  }
  WS_DEVICE Row<W> &shelved(int y) { return shelf_[y * kShelved / H * kThreads]; }
  WS_DEVICE Row<W> stiffness(int y) { return is_shelved(y) ? shelved(y) : stiffness_[y]; }

  WS_DEVICE void accelerate_row(const ws_weights &w, int y, const Row<W> *tall_p,
                                const Row<W> *tall_psi) {
    real wide_p[W + 2 * R], wide_d[W + 2 * R], wide_psi[W + 2 * R];
    if constexpr (R == 1 || P::dense) {
      widen<R>(p(y), wide_p);
      differ(wide_p, W + 2 * R - 1, wide_d);
    } else {
      differ_across<R>(p(y), wide_d);
    }
    if constexpr (LayerX) widen<R>(along_x_[kPsi][y], wide_psi);
    const Row<W> stiffnesses = stiffness(y);
    WS_UNROLL for (int x = 0; x < W; x++) {
      real column_p[2 * R + 1], column_d[2 * R], column_psi[2 * R + 1];
      WS_UNROLL for (int i = 0; i <= 2 * R; i++) {
        column_p[i] = tall_p[y + i][x];
        if constexpr (LayerY) column_psi[i] = tall_psi[y + i][x];
      }
      differ(column_p, 2 * R, column_d);
      real f = ws_laplacian(&w, term<0, LayerX>(w, y, x, wide_p + x, wide_d + x, wide_psi + x),
                            term<1, LayerY>(w, y, x, column_p, column_d, column_psi));
      if constexpr (P::viscous) {
        with_memory(y, x, [&](real *memory) { f = ws_relax(&w, f, relaxation_[y][x], memory); });
      }
      v(y)[x] = ws_accelerate(v(y)[x], stiffnesses[x], f);
    }
  }

  template <int Axis>
  WS_DEVICE auto &along() {
    if constexpr (Axis == 0)
      return along_x_;
    else
      return along_y_;
  }

  template <class Update>
  WS_DEVICE void with_memory(int y, int x, Update update) {
    real memory[WS_MECHANISMS];
    WS_UNROLL for (int m = 0; m < WS_MECHANISMS; m++) memory[m] = grid_[kMemory + m][y][x];
    update(memory);
    WS_UNROLL for (int m = 0; m < WS_MECHANISMS; m++) grid_[kMemory + m][y][x] = memory[m];
  }

  WS_DEVICE const real *in_plane(const void *plane, int y, int x) const {
    const real *first = static_cast<const real *>(plane) + ws_plane_index(job_.plane_pitch, x_, y_);
    return rows_down(first, y, int(job_.plane_pitch * sizeof(real))) + x;
  }

  WS_DEVICE void load_plane(const void *plane, Row<W> (&to)[H]) const {
    WS_UNROLL for (int y = 0; y < H; y++) to[y] = row_at<W>(in_plane(plane, y, 0));
  }

  // Between cell (y, x), which may lie before the patch, and the k-th next one along the axis.
  // Above order 2 there are too many to keep, and they come from the cache at each step.
  template <int Axis>
  WS_DEVICE real coupling(int k, int y, int x) const {
    if (R > 1) return *in_plane(job_.medium.plane[ws_coupling(Axis, k - 1)], y, x);
    if (Axis == 0) return x < 0 ? west_[y] : east_[y][x];
    return y < 0 ? north_[x] : south_[y][x];
  }

  template <int Axis>
  WS_DEVICE ws_layer layer(int y, int x) const {
    const ws_tiled_axis &axis = job_.axis[Axis];
    const int row_bytes = int(ws_plane_pitch(axis.size) * sizeof(real));
    const real *first = static_cast<const real *>(axis.damping) + WS_MARGIN + (Axis == 0 ? x_ : y_);
    const auto term = [&](int t) { return rows_down(first, t, row_bytes)[Axis == 0 ? x : y]; };
    return {term(0), term(1), term(2), term(3), term(4)};
  }

  // One axis's part of L p, from the 2 R + 1 values of p and psi centred on the cell, and from the
  // differences of that p.
  template <int Axis, bool Layered>
  WS_DEVICE real term(const ws_weights &w, int y, int x, const real *line, const real *d,
                      const real *psi) {
    real before[R], after[R], sum, buoyancy = 1;
    if constexpr (P::dense) {
      WS_UNROLL for (int k = 1; k <= R; k++) {
        before[k - 1] = coupling<Axis>(k, y - k * Axis, x - k * (1 - Axis));
        after[k - 1] = coupling<Axis>(k, y, x);
      }
      sum = ws_divergence(&w, R, line, before, after);
      buoyancy = after[0];
    } else {
      sum = ws_curvature(&w, R, d);
    }
    if constexpr (Layered) {
      const ws_layer damping = layer<Axis>(y, x);
      auto &fields = along<Axis>();
      sum = ws_absorb(&w, R, &damping, sum, buoyancy, d, psi, &fields[kPsi][y][x],
                      &fields[kZeta][y][x]);
    }
    return sum;
  }

  static WS_DEVICE char *rims_of(int warp) {
    return pinned(reinterpret_cast<char *>(dynamic_shared) + kShelved * kRowBytes +
                  (warp * kRims * kLanes + threadIdx.x) * sizeof(Row<W>));
  }

  WS_DEVICE Row<W> &rim(char *rims, int k) const {
    return reinterpret_cast<Row<W> *>(rims + buffer_)[k * kLanes];
  }

  // Shows the rims of `cells` from row `first` of the buffer on, and copies the cells into `tall`.
  WS_DEVICE void show(int first, const Row<W> (&cells)[H], Row<W> *tall) {
    WS_UNROLL for (int k = 0; k < R; k++) {
      rim(mine_, first + k) = cells[k];
      rim(mine_, first + R + k) = cells[H - R + k];
    }
    WS_UNROLL for (int y = 0; y < H; y++) tall[R + y] = cells[y];
  }

  // Adds the R rows above and the R below.
  WS_DEVICE void heighten(int first, Row<W> *tall) {
    WS_UNROLL for (int k = 0; k < R; k++) {
      tall[k] = rim(above_, first + R + k);
      tall[R + H + k] = rim(below_, first + k);
    }
  }

  const ws_job &job_;
  Fields<P::grid_fields, W, H, WS_COVER_GRID, WS_COVER_GRID> grid_;
  Fields<LayerX ? 2 : 0, W, H, WS_COVER_PML, WS_COVER_GRID> along_x_;
  Fields<LayerY ? 2 : 0, W, H, WS_COVER_GRID, WS_COVER_PML> along_y_;
  int x_, y_;  // the position of the first cell
  char *mine_, *above_, *below_;
  int buffer_ = 0;  // the offset of the one in use
  Row<W> *shelf_;
  Row<W> stiffness_[H], relaxation_[H];
  Row<W> east_[H], south_[H], north_;
  real west_[H];
};

}  // namespace
}  // namespace ws
