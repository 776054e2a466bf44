// The acoustic step for a pipeline kernel, taken a row at a time. A lane has W cells of each row,
// and gets its neighbours along x by shuffle.
#pragma once

#include "kernels/acoustic/update.h"
#include "kernels/cuda/pipeline/ring.cuh"

namespace ws {
namespace {

// A stage keeps the last R rows of p, and differences along y from R rows above those on. Where
// registers are short, it computes the last differences again for each row.
template <int R, int W, bool HasDensity, bool AtEdge>
class AcousticStage {
  static constexpr int kKept = HasDensity || R == 2 ? R : 2 * R - 1;
  enum { kP, kV, kPsi, kZeta };  // among the fields
  using Cells = Row<W>;

 public:
  static constexpr int width = W, reach = R;
  static constexpr bool at_edge = AtEdge;
  static constexpr int fields = AtEdge ? 4 : 2, planes = HasDensity ? 1 + 2 * R : 1,
                       layer_fields = 2;

  static WS_DEVICE int field(int i) { return i <= kV ? i : i == kPsi ? WS_PSI : WS_ZETA; }
  static WS_DEVICE int plane(int i) {
    return i == 0 ? WS_STIFFNESS : ws_coupling((i - 1) / R, (i - 1) % R);
  }
  static WS_DEVICE int layer_field(int i) { return (i == 0 ? WS_PSI : WS_ZETA) + 1; }

  // The PML's coefficients along x, from the position before the lane's first one on.
  struct Columns {
    ws_pml_node pml[W + 1];

    WS_DEVICE Columns(const ws_layout &layout, int first) {
      const ws_tiled_axis &axis = layout.axis[0];
      const real *terms =
          static_cast<const real *>(axis.damping) + WS_MARGIN + min(first, axis.size) - 1;
      WS_UNROLL for (int t = 0; AtEdge && t < WS_PML_TERMS; t++) {
        WS_UNROLL for (int x = 0; x <= W; x++) pml[x].term[t] =
            terms[t * ws_plane_pitch(axis.size) + x];
      }
    }
  };

  template <class Events>
  WS_DEVICE void take(const PipelineLaunch &launch, const Columns &columns,
                      const Cells (&medium)[planes], Cells (&cells)[fields], const Events &events) {
    const ws_weights &w = rounded(launch.weights);
    Cells &p = cells[kP], &v = cells[kV];
    if (events.is_idle()) return void(p = p_.pass(p));
    events.on_walls([&](const Cells &loss) {
      WS_UNROLL for (int x = 0; x < W; x++) v[x] = ws_damp(v[x], loss[x]);
    });
    const Cells along_y = terms_along_y(launch, medium, p, v, events);
    const Cells along_x = terms_along_x(w, columns, medium, cells);
    WS_UNROLL for (int x = 0; x < W; x++) {
      v[x] = ws_accelerate(v[x], medium[0][x], ws_laplacian(&w, R, along_x[x], along_y[x]));
    }
    events.on_sources([&](const Cells &force) {
      WS_UNROLL for (int x = 0; x < W; x++) v[x] =
          ws_inject(&w, v[x], medium[0][x], force[x], 0, nullptr);
      return v;
    });
    p = p_.pass(p);
    WS_UNROLL for (int x = 0; x < W; x++) p[x] += v[x];
  }

 private:
  static WS_DEVICE const Cells &coupling(const Cells (&medium)[planes], int axis, int k) {
    return medium[HasDensity ? axis * R + k : 0];
  }

  // p in the k-th row below the one that is stepped; `arrived` is the R-th.
  WS_DEVICE real p_below(int k, int x, const Cells &arrived) const {
    return k < R ? p_[k][x] : arrived[x];
  }

  // The 2 R differences down column x. Each `ones[k]` is 1, but the compiler cannot know, and so
  // does not keep a difference that is meant to be computed again.
  WS_DEVICE void differ_down(const float *ones, int x, const Cells &arrived,
                             real (&d)[2 * R]) const {
    WS_UNROLL for (int k = 0; k < kKept; k++) d[k] = d_[k][x];
    WS_UNROLL for (int k = kKept - R; k < R; k++) {
      const real lower = p_below(k + 1, x, arrived);
      d[R + k] = k + 1 < R ? WS_FMA(real(ones[k]), lower, -p_[k][x]) : lower - p_[k][x];
    }
  }

  template <class Events>
  WS_DEVICE Cells terms_along_y(const PipelineLaunch &launch, const Cells (&medium)[planes],
                                const Cells &arrived, const Cells &v, const Events &events) {
    const ws_weights &w = rounded(launch.weights);
    real d[W][2 * R];
    Cells term, last_kept;
    WS_UNROLL for (int x = 0; x < W; x++) {
      differ_down(launch.ones, x, arrived, d[x]);
      last_kept[x] = d[x][kKept];
      term[x] = HasDensity ? divergence_down(w, medium, x, arrived) : ws_curvature(&w, R, d[x]);
    }
    events.in_layer([&](const auto &memory) { absorb_along_y(w, medium, d, v, memory, term); });
    d_.pass(last_kept);
    return term;
  }

  // Each flow is computed once, and kept until the row at its link's other end is stepped.
  WS_DEVICE real divergence_down(const ws_weights &w, const Cells (&medium)[planes], int x,
                                 const Cells &arrived) {
    real outflow[R];
    WS_UNROLL for (int k = 1; k <= R; k++) {
      real(&kept)[R] = flows_[x][k - 1];
      const real flow = ws_flow(coupling(medium, 1, k)[x], p_[0][x], p_below(k, x, arrived));
      outflow[k - 1] = flow - kept[0];
      WS_UNROLL for (int i = 0; i < k; i++) kept[i] = i + 1 < k ? kept[i + 1] : flow;
    }
    return ws_sum_outflows(&w, R, outflow);
  }

  template <class Memory>
  static WS_DEVICE void absorb_along_y(const ws_weights &w, const Cells (&medium)[planes],
                                       const real (&d)[W][2 * R], const Cells &v,
                                       const Memory &memory, Cells &term) {
    const auto damping_before = memory.damping(-1), damping = memory.damping(0);
    ws_pml_node before, here;
    WS_UNROLL for (int t = 0; t < WS_PML_TERMS; t++) before.term[t] = damping_before[t],
                                                     here.term[t] = damping[t];
    const Cells psi_before = memory.read(0, -1);
    Cells psi = memory.read(0, 0), zeta = memory.read(1, 0);
    WS_UNROLL for (int x = 0; x < W; x++) {
      before.psi = psi_before[x], here.psi = psi[x], here.zeta = zeta[x];
      const real buoyancy = HasDensity ? coupling(medium, 1, 1)[x] : 1;
      term[x] = ws_absorb(&w, R, before, &here, term[x], buoyancy, d[x], v[x]);
      psi[x] = here.psi, zeta[x] = here.zeta;
    }
    memory.write(0, psi);
    memory.write(1, zeta);
  }

  WS_DEVICE Cells terms_along_x(const ws_weights &w, const Columns &columns,
                                const Cells (&medium)[planes], Cells (&cells)[fields]) const {
    real d[W + 2 * R];
    if constexpr (AtEdge || !HasDensity) differ_across<R>(p_[0], d);
    Cells term;
    if constexpr (HasDensity) {
      term = divergence_across(w, medium, std::make_integer_sequence<int, R>());
    } else {
      WS_UNROLL for (int x = 0; x < W; x++) term[x] = ws_curvature(&w, R, d + x);
    }
    if constexpr (AtEdge) {
      real psi[W + 2];
      widen<1, 1, 0>(cells[kPsi], psi);
      WS_UNROLL for (int x = 0; x < W; x++) {
        ws_pml_node before = columns.pml[x], here = columns.pml[x + 1];
        before.psi = psi[x], here.psi = psi[x + 1], here.zeta = cells[kZeta][x];
        const real buoyancy = HasDensity ? coupling(medium, 0, 1)[x] : 1;
        term[x] = ws_absorb(&w, R, before, &here, term[x], buoyancy, d + x, cells[kV][x]);
        cells[kPsi][x] = here.psi, cells[kZeta][x] = here.zeta;
      }
    }
    return term;
  }

  // K + 1 is the length of a link.
  template <int... K>
  WS_DEVICE Cells divergence_across(const ws_weights &w, const Cells (&medium)[planes],
                                    std::integer_sequence<int, K...>) const {
    real p[W + 2 * R], outflow[W][R];
    widen<R, 0, R>(p_[0], p);
    (outflows_across<K + 1>(coupling(medium, 0, K + 1), p + R, outflow), ...);
    Cells term;
    WS_UNROLL for (int x = 0; x < W; x++) term[x] = ws_sum_outflows(&w, R, outflow[x]);
    return term;
  }

  template <int K>
  static WS_DEVICE void outflows_across(const Cells &coupling, const real *p,
                                        real (&outflow)[W][R]) {
    Cells own;
    real flow[W + 2 * K];
    WS_UNROLL for (int x = 0; x < W; x++) own[x] = ws_flow(coupling[x], p[x], p[x + K]);
    widen<K, K, 0>(own, flow);
    WS_UNROLL for (int x = 0; x < W; x++) outflow[x][K - 1] = own[x] - flow[x];
  }

  Delay<Cells, R> p_;
  Delay<Cells, kKept> d_;
  real flows_[W][R][R] = {};  // [x][k - 1]: the last k along links of length k, the oldest first
};

}  // namespace
}  // namespace ws
