// The acoustic step on a thread's block of W x H cells, which stays in registers for a whole pass.
// Neighbours along x come from the lanes on either side, by shuffle. Neighbours along y come from
// the warps above and below, through shared memory. The tile's outermost threads receive arbitrary
// values, so each step invalidates one more reach of the halo.
#pragma once

#include "kernels/acoustic/update.h"
#include "kernels/cuda/tiles/transfer.cuh"

namespace ws {
namespace {

// Lists for Fields: p, v and any memory variables; and psi and zeta of one axis.
template <bool Attenuates>
struct GridList {
  static constexpr int count = Attenuates ? 2 + WS_MECHANISMS : 2;
  static constexpr ws_region region_x = WS_REGION_GRID, region_y = WS_REGION_GRID;
  static constexpr bool zero_past_void = !Attenuates;
  static constexpr WS_DEVICE int field(int i) { return i <= WS_V ? i : WS_MEMORY + i - 2; }
};

template <int Axis, bool Present>
struct PmlList {
  static constexpr int count = Present ? 2 : 0;
  static constexpr ws_region region_x = Axis == 0 ? WS_REGION_PML : WS_REGION_GRID;
  static constexpr ws_region region_y = Axis == 1 ? WS_REGION_PML : WS_REGION_GRID;
  static constexpr bool zero_past_void = true;
  static constexpr WS_DEVICE int field(int i) { return (i == 0 ? WS_PSI : WS_ZETA) + Axis; }
};

template <class P, int W, int H, bool PmlX, bool PmlY>
class AcousticBlock;

// The argument of one tile kernel. `CacheBytes` of shared memory hold the stiffness, and what does
// not fit there stays in registers.
template <int Radius, bool HasDensity, bool Attenuates, bool Transposed, int CacheBytes>
struct Variant {
  static constexpr int radius = Radius, cache_bytes = CacheBytes;
  static constexpr bool has_density = HasDensity, attenuates = Attenuates, transposed = Transposed;
  using GridFields = GridList<Attenuates>;
  template <int W, int H, bool PmlX, bool PmlY>
  using Block = AcousticBlock<Variant, W, H, PmlX, PmlY>;
};

template <class T>
WS_DEVICE T *opaque_address(T *shared) {
  const auto address = unsigned(__cvta_generic_to_shared(shared));
  return static_cast<T *>(__cvta_shared_to_generic(opaque(address)));
}

// Members that a variant does not use cost nothing.
template <class P, int W, int H, bool PmlX, bool PmlY>
class AcousticBlock {
  static constexpr int R = P::radius;
  static_assert(H >= R);

  // The edge rows, which a warp shares with its neighbours: its first R and its last R of p, and
  // then its last of psi. A transposed PML has other rows in place of that; see find_fluxes_down.
  static constexpr bool kTransposesX = P::transposed && PmlX, kTransposesY = P::transposed && PmlY;
  static constexpr int kEdgeRows = 2 * R + (kTransposesY ? 2 * R + 1 : PmlY),
                       kRowBytes = sizeof(Row<W>[kThreads]);

  // Shared memory is taken from the L1 cache, whose size limits the loads in flight. So the edge
  // rows get a second buffer, which saves a barrier, only at order 2, where steps are short.
  static constexpr int kSecondBuffer = R == 1 && !PmlY ? kEdgeRows * kRowBytes : 0;
  static constexpr int kCachedRows = WS_MIN(H, P::cache_bytes / kRowBytes / (PmlY ? 2 : 1));

  // How many inner rows are stepped while the edge rows are exchanged.
  static constexpr int kOverlap = WS_MAX(H / 2 - R, 0);

 public:
  static constexpr int width = W, height = H;
  static constexpr bool has_pml = PmlX || PmlY;
  static constexpr int shared_bytes = (kCachedRows + kEdgeRows) * kRowBytes + kSecondBuffer;

  WS_DEVICE AcousticBlock(const ws_layout &layout, const ws_span &column, const ws_span &row)
      : layout_(layout) {
    // A block that lies wholly past the loaded positions may use any coefficients.
    int left = column.load_begin + int(threadIdx.x) * W,
        top = row.load_begin + int(threadIdx.y) * H;
    if (left >= column.load_end) left = column.load_begin;
    if (top >= row.load_end) top = row.load_begin;
    plane_index_ =
        ws_plane_start(&layout, row.shot) + ws_plane_index(layout.plane_pitch, left, top);
    WS_UNROLL for (int a = 0; a < 2; a++) {
      damping_index_[a] =
          int(ws_damping_start(&layout, a, row.shot)) + WS_MARGIN + (a == 0 ? left : top);
    }
    cache_ = opaque_address(reinterpret_cast<Row<W> *>(dynamic_shared) + thread_index());
    WS_UNROLL for (int y = 0; y < H; y++) {
      if (is_cached(y)) {
        fetch_row(cached(y), in_plane(layout.medium.plane[WS_STIFFNESS], y, 0));
      } else {
        stiffness_[y] = row_at<W>(in_plane(layout.medium.plane[WS_STIFFNESS], y, 0));
      }
    }
    __pipeline_commit();
    if constexpr (P::attenuates) load_plane(layout.medium.plane[WS_RELAXATION], relaxation_);
    if constexpr (P::has_density && R == 1) {
      load_plane(layout.medium.plane[WS_COUPLING], east_);
      load_plane(layout.medium.plane[ws_coupling(1, 0)], south_);
      WS_UNROLL for (int y = 0; y < H; y++) west_[y] =
          *in_plane(layout.medium.plane[WS_COUPLING], y, -1);
      north_ = row_at<W>(in_plane(layout.medium.plane[ws_coupling(1, 0)], -1, 0));
    }
    const int warp = int(threadIdx.y);
    mine_ = edge_rows_of(warp), above_ = edge_rows_of(max(warp - 1, 0));
    below_ = edge_rows_of(min(warp + 1, kWarps - 1));
  }

  WS_DEVICE Row<W> &primary(int y) { return p(y); }

  // One branch for all the groups, since the compiler waits for the loads where two paths join.
  WS_DEVICE void load(const char *state) {
    if (grid_.has_whole_rows()) {
      each_group([&](auto &fields) { fields.template load<true>(layout_, state); });
    } else {
      each_group([&](auto &fields) { fields.template load<false>(layout_, state); });
    }
  }

  template <class Prefetch>
  WS_DEVICE void load_prefetched(const char *state) {
    grid_.template load_prefetched<Prefetch>(layout_, state);
  }

  WS_DEVICE void finish_load(uint64_t &balance) {
    each_group([&](auto &fields) { fields.finish_load(layout_, balance); });
    __pipeline_wait_prior(0);
  }

  WS_DEVICE void store(char *state, uint64_t &balance) {
    each_group([&](auto &fields) { fields.store(layout_, state); });
    if (layout_.checked) each_group([&](auto &fields) { fields.add_seal(balance); });
  }

  // v += stiffness L p.
  WS_DEVICE void begin_step(const ws_weights &w) {
    Columns tall;
    if constexpr (kTransposesY) {
      find_fluxes_down(tall);
    } else {
      kSecondBuffer ? __syncwarp() : __syncthreads();
    }
    publish(tall);
    WS_UNROLL for (int i = 0; i < H; i++) {
      if (i == kOverlap) {
        __syncthreads();
        read_neighbours(tall);
      }
      accelerate_row(w, kOverlap > 0 ? (i + R) % H : i, tall);
    }
    buffer_ ^= kSecondBuffer;
  }

  WS_DEVICE void damp(int y, const Row<W> &loss) {
    WS_UNROLL for (int x = 0; x < W; x++) v(y)[x] = ws_damp(v(y)[x], loss[x]);
  }

  WS_DEVICE Row<W> inject(const ws_weights &w, int y, const Row<W> &force) {
    WS_UNROLL for (int x = 0; x < W; x++) {
      if constexpr (P::attenuates) {
        with_memory(y, x, [&](real *memory) {
          v(y)[x] = ws_inject(&w, v(y)[x], stiffness(y)[x], force[x], relaxation_[y][x], memory);
        });
      } else {
        v(y)[x] = ws_inject(&w, v(y)[x], stiffness(y)[x], force[x], 0, nullptr);
      }
    }
    return v(y);
  }

  // p += share v.
  WS_DEVICE void end_step(real share) {
    WS_UNROLL for (int y = 0; y < H; y++) {
      WS_UNROLL for (int x = 0; x < W; x++) p(y)[x] = WS_FMA(share, v(y)[x], p(y)[x]);
    }
  }

 private:
  enum { kPsi, kZeta };  // in a PmlList
  enum { kMemory = 2 };  // in the GridList

  // Among the edge rows of a transposed PML: the first of m, the last of the plain fluxes, and the
  // last R and the first R - 1 of the full ones.
  enum { kFirstM = 2 * R, kLastPlain, kLastFull, kFirstFull = kLastFull + R };

  // What the terms along y are computed from. Each array starts with what its first row reads.
  struct Columns {
    Row<W> p[H + 2 * R], psi_above[H];
    Row<W> full[H + 2 * R - 1], plain[H + 1];  // the fluxes of a transposed PML
  };

  WS_DEVICE Row<W> &p(int y) { return grid_[WS_P][y]; }
  WS_DEVICE Row<W> &v(int y) { return grid_[WS_V][y]; }

  template <class Visit>
  WS_DEVICE void each_group(Visit visit) {
    visit(grid_);
    if constexpr (PmlX) visit(along_x_);
    if constexpr (PmlY) visit(along_y_);
  }

  // The rows that are cached in shared memory are spread evenly, and so are the loads from them.
  static constexpr WS_DEVICE bool is_cached(int y) {
    return (y + 1) * kCachedRows / H > y * kCachedRows / H;
  }
  WS_DEVICE Row<W> &cached(int y) { return cache_[y * kCachedRows / H * kThreads]; }
  WS_DEVICE Row<W> stiffness(int y) { return is_cached(y) ? cached(y) : stiffness_[y]; }

  WS_DEVICE void accelerate_row(const ws_weights &w, int y, const Columns &tall) {
    real wide_p[W + 2 * R], wide_d[W + 2 * R], psi_left[W + 2] = {}, wide_plain[W + 2] = {};
    if constexpr (P::has_density || (R == 1 && !kTransposesX)) {
      widen<R>(p(y), wide_p);
      differ(wide_p, W + 2 * R - 1, wide_d);
    } else if constexpr (!kTransposesX) {
      differ_across<R>(p(y), wide_d);
    }
    if constexpr (kTransposesX) {
      find_fluxes_across(y, wide_d, wide_plain);
    } else if constexpr (PmlX) {
      widen<1, 1, 0>(along_x_[kPsi][y], psi_left);
    }
    const Row<W> stiffnesses = stiffness(y);
    WS_UNROLL for (int x = 0; x < W; x++) {
      const real along_x = kTransposesX
                               ? transposed_term<0>(w, y, x, wide_p + x, wide_d + x, wide_plain + x)
                               : term<0, PmlX>(w, y, x, wide_p + x, wide_d + x, psi_left[x]);
      real f = ws_laplacian(&w, R, along_x, term_down(w, y, x, tall));
      if constexpr (P::attenuates) {
        with_memory(y, x, [&](real *memory) { f = ws_relax(&w, f, relaxation_[y][x], memory); });
      }
      v(y)[x] = ws_accelerate(v(y)[x], stiffnesses[x], f);
    }
  }

  template <int Axis>
  WS_DEVICE auto &along() {
    if constexpr (Axis == 0) {
      return along_x_;
    } else {
      return along_y_;
    }
  }

  template <class Update>
  WS_DEVICE void with_memory(int y, int x, Update update) {
    real memory[WS_MECHANISMS];
    WS_UNROLL for (int m = 0; m < WS_MECHANISMS; m++) memory[m] = grid_[kMemory + m][y][x];
    update(memory);
    WS_UNROLL for (int m = 0; m < WS_MECHANISMS; m++) grid_[kMemory + m][y][x] = memory[m];
  }

  WS_DEVICE const real *in_plane(const void *plane, int y, int x) const {
    const real *first = static_cast<const real *>(plane) + plane_index_;
    return rows_down(first, y, int(layout_.plane_pitch * sizeof(real))) + x;
  }

  WS_DEVICE void load_plane(const void *plane, Row<W> (&to)[H]) const {
    WS_UNROLL for (int y = 0; y < H; y++) to[y] = row_at<W>(in_plane(plane, y, 0));
  }

  // The coupling between cell (y, x), which may lie before the block, and the k-th next one along
  // the axis. Above order 2 there are too many to keep in registers, so each step loads them.
  template <int Axis>
  WS_DEVICE real coupling(int k, int y, int x) const {
    if (R > 1) return *in_plane(layout_.medium.plane[ws_coupling(Axis, k - 1)], y, x);
    if (Axis == 0) return x < 0 ? west_[y] : east_[y][x];
    return y < 0 ? north_[x] : south_[y][x];
  }

  // The PML's coefficients at the block's `index`-th position along the axis, which may be -1.
  template <int Axis>
  WS_DEVICE ws_pml_node pml(int index, real psi, real zeta) const {
    const ws_tiled_axis &axis = layout_.axis[Axis];
    const int row_bytes = int(ws_plane_pitch(axis.size) * sizeof(real));
    const real *first = static_cast<const real *>(axis.damping) + damping_index_[Axis];
    ws_pml_node node = {{}, psi, zeta};
    WS_UNROLL for (int t = 0; t < WS_PML_TERMS; t++) node.term[t] =
        rows_down(first, t, row_bytes)[index];
    return node;
  }

  template <int Axis>
  WS_DEVICE void find_couplings(int y, int x, real (&before)[R], real (&after)[R]) const {
    WS_UNROLL for (int k = 1; k <= R; k++) {
      before[k - 1] = coupling<Axis>(k, y - k * Axis, x - k * (1 - Axis));
      after[k - 1] = coupling<Axis>(k, y, x);
    }
  }

  // One axis's part of L p, from the 2 R + 1 values of p centred on the cell, their differences,
  // and the previous cell's psi.
  template <int Axis, bool HasPml>
  WS_DEVICE real term(const ws_weights &w, int y, int x, const real *line, const real *d,
                      real psi_before) {
    real before[R], after[R], sum, buoyancy = 1;
    if constexpr (P::has_density) {
      find_couplings<Axis>(y, x, before, after);
      sum = ws_divergence(&w, R, line, before, after);
      buoyancy = after[0];
    } else {
      sum = ws_curvature(&w, R, d);
    }
    if constexpr (HasPml) {
      const int index = Axis == 0 ? x : y;
      real &psi = along<Axis>()[kPsi][y][x], &zeta = along<Axis>()[kZeta][y][x];
      ws_pml_node here = pml<Axis>(index, psi, zeta);
      sum = ws_absorb(&w, R, pml<Axis>(index - 1, psi_before, 0), &here, sum, buoyancy, d, v(y)[x]);
      psi = here.psi, zeta = here.zeta;
    }
    return sum;
  }

  // The same in a transposed PML, from the full fluxes through the 2 R nearest faces and the plain
  // ones through the nearest two.
  template <int Axis>
  WS_DEVICE real transposed_term(const ws_weights &w, int y, int x, const real *line,
                                 const real *full, const real *plain) {
    const ws_pml_node here = pml<Axis>(Axis == 0 ? x : y, 0, 0);
    const real wall = ws_wall_term(R, plain[0], plain[1], here.term[WS_ADMITTANCE], v(y)[x]);
    if constexpr (P::has_density) {
      real before[R], after[R];
      find_couplings<Axis>(y, x, before, after);
      return ws_transposed_divergence(&w, R, full, wall, before, after, here.term[WS_REPLACES],
                                      ws_divergence(&w, R, line, before, after));
    } else {
      return ws_transposed_curvature(&w, R, full, wall);
    }
  }

  WS_DEVICE real term_down(const ws_weights &w, int y, int x, const Columns &tall) {
    real line[2 * R + 1], d[2 * R];
    WS_UNROLL for (int i = 0; i <= 2 * R; i++) line[i] = tall.p[y + i][x];
    if constexpr (kTransposesY) {
      const real plain[] = {tall.plain[y][x], tall.plain[y + 1][x]};
      WS_UNROLL for (int i = 0; i < 2 * R; i++) d[i] = tall.full[y + i][x];
      return transposed_term<1>(w, y, x, line, d, plain);
    } else {
      differ(line, 2 * R, d);
      return term<1, PmlY>(w, y, x, line, d, PmlY ? tall.psi_above[y][x] : 0);
    }
  }

  // The two filters of a transposed PML, as in update.h. Each advances the cell's memory.
  template <int Axis>
  WS_DEVICE real filter_node(int y, int x) {
    const ws_pml_node here = pml<Axis>(Axis == 0 ? x : y, 0, 0);
    return ws_filter(here.term + WS_NODE_FILTER, p(y)[x], &along<Axis>()[kZeta][y][x]);
  }
  template <int Axis>
  WS_DEVICE void filter_face(int y, int x, real difference, real &full, real &plain) {
    const ws_pml_node here = pml<Axis>(Axis == 0 ? x : y, 0, 0);
    const real g = ws_filter(here.term + WS_FACE_FILTER, difference, &along<Axis>()[kPsi][y][x]);
    const ws_face_flux flux = ws_split_flux(R, here.term[WS_FULL_ORDER], g);
    full = flux.full, plain = flux.plain;
  }

  // The fluxes of a transposed PML that row y needs. Those of cell x start at index x.
  WS_DEVICE void find_fluxes_across(int y, real (&full)[W + 2 * R], real (&plain)[W + 2]) {
    Row<W> m, own_full, own_plain;
    real wide_m[W + 2];
    WS_UNROLL for (int x = 0; x < W; x++) m[x] = filter_node<0>(y, x);
    widen<1, 0, 1>(m, wide_m);
    WS_UNROLL for (int x = 0; x < W; x++) {
      filter_face<0>(y, x, wide_m[x + 2] - wide_m[x + 1], own_full[x], own_plain[x]);
    }
    widen<R, R, R - 1>(own_full, full);
    widen<1, (R > 1), 0>(own_plain, plain);
  }

  // Finds the fluxes through the faces below the block's own rows. Its barrier also frees the other
  // edge rows for `publish`.
  WS_DEVICE void find_fluxes_down(Columns &tall) {
    Row<W> m[H + 1];
    WS_UNROLL for (int y = 0; y < H; y++) {
      WS_UNROLL for (int x = 0; x < W; x++) m[y][x] = filter_node<1>(y, x);
    }
    edge_row(mine_, kFirstM) = m[0];
    __syncthreads();
    m[H] = edge_row(below_, kFirstM);
    WS_UNROLL for (int y = 0; y < H; y++) {
      WS_UNROLL for (int x = 0; x < W; x++) {
        filter_face<1>(y, x, m[y + 1][x] - m[y][x], tall.full[R + y][x], tall.plain[1 + y][x]);
      }
    }
  }

  static WS_DEVICE char *edge_rows_of(int warp) {
    return opaque_address(reinterpret_cast<char *>(dynamic_shared) + kCachedRows * kRowBytes +
                          (warp * kEdgeRows * kLanes + threadIdx.x) * sizeof(Row<W>));
  }

  WS_DEVICE Row<W> &edge_row(char *rows, int k) const {
    return reinterpret_cast<Row<W> *>(rows + buffer_)[k * kLanes];
  }

  // Writes the edge rows to the buffer, and copies the block's own rows to their places in `tall`.
  WS_DEVICE void publish(Columns &tall) {
    WS_UNROLL for (int k = 0; k < R; k++) {
      edge_row(mine_, k) = p(k);
      edge_row(mine_, R + k) = p(H - R + k);
    }
    WS_UNROLL for (int y = 0; y < H; y++) tall.p[R + y] = p(y);
    if constexpr (kTransposesY) {
      edge_row(mine_, kLastPlain) = tall.plain[H];
      WS_UNROLL for (int k = 0; k < R; k++) edge_row(mine_, kLastFull + k) = tall.full[H + k];
      WS_UNROLL for (int k = 1; k < R; k++) edge_row(mine_, kFirstFull + k - 1) =
          tall.full[R + k - 1];
    } else if constexpr (PmlY) {
      edge_row(mine_, 2 * R) = along_y_[kPsi][H - 1];
      WS_UNROLL for (int y = 1; y < H; y++) tall.psi_above[y] = along_y_[kPsi][y - 1];
    }
  }

  // Adds the neighbours' rows.
  WS_DEVICE void read_neighbours(Columns &tall) {
    WS_UNROLL for (int k = 0; k < R; k++) {
      tall.p[k] = edge_row(above_, R + k);
      tall.p[R + H + k] = edge_row(below_, k);
    }
    if constexpr (kTransposesY) {
      tall.plain[0] = edge_row(above_, kLastPlain);
      WS_UNROLL for (int k = 0; k < R; k++) tall.full[k] = edge_row(above_, kLastFull + k);
      WS_UNROLL for (int k = 1; k < R; k++) tall.full[R + H + k - 1] =
          edge_row(below_, kFirstFull + k - 1);
    } else if constexpr (PmlY) {
      tall.psi_above[0] = edge_row(above_, 2 * R);
    }
  }

  const ws_layout &layout_;
  Fields<typename P::GridFields, W, H> grid_;
  Fields<PmlList<0, PmlX>, W, H> along_x_;
  Fields<PmlList<1, PmlY>, W, H> along_y_;
  int64_t plane_index_;   // of the first cell, in its shot's medium
  int damping_index_[2];  // [axis], likewise
  char *mine_, *above_, *below_;
  int buffer_ = 0;  // the offset of the one in use
  Row<W> *cache_;
  Row<W> stiffness_[H], relaxation_[H];
  Row<W> east_[H], south_[H], north_;
  real west_[H];
};

}  // namespace
}  // namespace ws
