// The acoustic step for a resident kernel, on a thread's patch.
#pragma once

#include "kernels/acoustic/update.h"
#include "kernels/cuda/resident/slots.cuh"

namespace ws {
namespace {

template <int R, int Unit, bool Transposed, bool PmlX, bool PmlY>
class AcousticPatch {
  static_assert(R <= kPatch);

  // At order 2 there are registers for the psi and zeta of one axis. begin_step then writes only
  // the psi that the next patch reads.
  static constexpr bool kKeepsPml = R == 1 && PmlX != PmlY && !Transposed;

 public:
  PatchRow primary[kPatch], driven[kPatch];  // p and v

  // A cell that is not stepped has no stiffness.
  WS_DEVICE void load_medium(const ws_layout &layout, int shot, const Patch &patch) {
    const real *plane = static_cast<const real *>(layout.medium.plane[WS_STIFFNESS]) +
                        ws_plane_start(&layout, shot) +
                        ws_plane_index(layout.plane_pitch, patch.x, patch.y);
    const unsigned stepped = patch.stepped;
    WS_UNROLL for (int y = 0; y < kPatch; y++) {
      WS_UNROLL for (int x = 0; x < kPatch; x++) {
        stiffness_[y][x] =
            stepped >> (y * kPatch + x) & 1 ? __ldg(plane + y * layout.plane_pitch + x) : 0;
      }
    }
    WS_UNROLL for (int a = 0; a < 2; a++) {
      along_[a] = {{shared_base() + patch.neighbour[a][0], shared_base() + patch.neighbour[a][1]},
                   shared_base() + patch.memory[a],
                   shared_base() + patch.memory_before[a],
                   shared_base() + patch.memory_after[a],
                   shared_base() + patch.damping[a]};
    }
  }

  WS_DEVICE void read_pml(unsigned side) {
    WS_UNROLL for (int i = 0; kKeepsPml && i < kPatch; i++) read_pml<PmlY>(side, i);
  }
  WS_DEVICE void write_pml(unsigned side) const {
    WS_UNROLL for (int i = 0; kKeepsPml && i < kPatch; i++) write_pml<PmlY>(side, i);
  }

  // v += stiffness L p. An axis with a PML goes first, while more registers are free.
  WS_DEVICE void begin_step(const ws_weights &w, unsigned side) {
    real term[2][kPatch][kPatch];
    if constexpr (PmlX) find_terms<0, true>(w, side, term[0]);
    find_terms<1, PmlY>(w, side, term[1]);
    if constexpr (!PmlX) find_terms<0, false>(w, side, term[0]);
    WS_UNROLL for (int y = 0; y < kPatch; y++) {
      WS_UNROLL for (int x = 0; x < kPatch; x++) {
        const real f = ws_laplacian(&w, R, term[0][y][x], term[1][y][x]);
        driven[y][x] = ws_accelerate(driven[y][x], stiffness_[y][x], f);
      }
    }
  }

  WS_DEVICE void end_step() {
    WS_UNROLL for (int y = 0; y < kPatch; y++) {
      WS_UNROLL for (int x = 0; x < kPatch; x++) primary[y][x] += driven[y][x];
    }
  }

 private:
  // The cell that is the i-th along the axis, in the j-th line.
  template <int Axis, class Rows>
  static WS_DEVICE auto &cell(Rows &rows, int i, int j) {
    return Axis == 0 ? rows[j][i] : rows[i][j];
  }

  // One axis's part of L p.
  template <int Axis, bool HasPml>
  WS_DEVICE void find_terms(const ws_weights &w, unsigned side, real (&term)[kPatch][kPatch]) {
    PatchRow before[kPatch], after[kPatch];  // the compiler drops the loads of cells beyond reach
    WS_UNROLL for (int y = 0; y < kPatch; y++) {
      before[y] = read_slot<Unit>(along_[Axis].neighbour[0] + side, y);
      after[y] = read_slot<Unit>(along_[Axis].neighbour[1] + side, y);
    }
    real line[kPatch][kPatch + 2 * R], d[kPatch][kPatch + 2 * R - 1];
    WS_UNROLL for (int j = 0; j < kPatch; j++) {
      WS_UNROLL for (int i = -R; i < kPatch + R; i++) {
        line[j][R + i] = cell<Axis>(i < 0        ? before
                                    : i < kPatch ? primary
                                                 : after,
                                    (i + kPatch) % kPatch, j);
      }
      differ(line[j], kPatch + 2 * R - 1, d[j]);
      WS_UNROLL for (int i = 0; i < kPatch; i++) cell<Axis>(term, i, j) =
          ws_curvature(&w, R, d[j] + i);
    }
    if constexpr (HasPml && Transposed) {
      absorb_transposed<Axis>(w, side, line, term);
    } else if constexpr (HasPml) {
      absorb<Axis>(w, side, d, term);
    }
  }

  // The coefficients at the i-th position along the axis. That may be -1, or in a transposed
  // problem any position of the next or the previous patch.
  template <int Axis>
  WS_DEVICE ws_pml_node damping(int i) const {
    const int entry = i + 1 - (i < -1) + (i >= kPatch);
    const auto words =
        load_shared<Row<kDampingWords>>(along_[Axis].damping + entry * kDampingWords * 4);
    ws_pml_node node = {};
    WS_UNROLL for (int t = 0; t < WS_PML_TERMS; t++) node.term[t] = words[t];
    return node;
  }

  // Row i of a slot of psi or zeta has the i-th cell of each line.
  template <int Axis>
  WS_DEVICE void read_pml(unsigned side, int i) {
    psi_[i] = read_slot<Unit>(along_[Axis].memory + side, i);
    zeta_[i] = read_slot<Unit>(along_[Axis].memory + side + kPageBytes, i);
  }
  template <int Axis>
  WS_DEVICE void write_pml(unsigned side, int i) const {
    write_slot<Unit>(along_[Axis].memory + side, i, psi_[i]);
    write_slot<Unit>(along_[Axis].memory + side + kPageBytes, i, zeta_[i]);
  }

  template <int Axis>
  WS_DEVICE void absorb(const ws_weights &w, unsigned side,
                        const real (&d)[kPatch][kPatch + 2 * R - 1], real (&term)[kPatch][kPatch]) {
    const unsigned next = side ^ kSideBytes;
    ws_pml_node before = damping<Axis>(-1);
    PatchRow psi_before = read_slot<Unit>(along_[Axis].memory_before + side, kPatch - 1);
    WS_UNROLL for (int i = 0; i < kPatch; i++) {
      ws_pml_node here = damping<Axis>(i);
      if (!kKeepsPml) read_pml<Axis>(side, i);
      const PatchRow psi = psi_[i];
      WS_UNROLL for (int j = 0; j < kPatch; j++) {
        real &own = cell<Axis>(term, i, j);
        before.psi = psi_before[j], here.psi = psi[j], here.zeta = zeta_[i][j];
        own = ws_absorb(&w, R, before, &here, own, 1, d[j] + i, cell<Axis>(driven, i, j));
        psi_[i][j] = here.psi, zeta_[i][j] = here.zeta;
      }
      if (!kKeepsPml) write_pml<Axis>(next, i);
      before = here, psi_before = psi;
    }
    if (kKeepsPml) write_slot<Unit>(along_[Axis].memory + next, kPatch - 1, psi_[kPatch - 1]);
  }

  // Calls filter(j, &memory) for the i-th cell of each line, which may be a neighbour's. `field` is
  // 0 for psi and 1 for zeta. Only the patch's own memories are written back.
  template <int Axis, class Filter>
  WS_DEVICE void with_memories(unsigned side, int field, int i, Filter filter) const {
    const Along &along = along_[Axis];
    const unsigned slot = (i < 0        ? along.memory_before
                           : i < kPatch ? along.memory
                                        : along.memory_after) +
                          field * kPageBytes;
    PatchRow memory = read_slot<Unit>(slot + side, (i + kPatch) % kPatch);
    WS_UNROLL for (int j = 0; j < kPatch; j++) filter(j, &memory[j]);
    if (i >= 0 && i < kPatch) write_slot<Unit>(slot + (side ^ kSideBytes), i, memory);
  }

  // Replaces `term`. The neighbours' fluxes are computed again, since to share them would take a
  // second barrier in each step.
  template <int Axis>
  WS_DEVICE void absorb_transposed(const ws_weights &w, unsigned side,
                                   const real (&line)[kPatch][kPatch + 2 * R],
                                   real (&term)[kPatch][kPatch]) {
    real m[kPatch][kPatch + 2 * R], full[kPatch][kPatch + 2 * R - 1],
        plain[kPatch][kPatch + 2 * R - 1];
    ws_pml_node nodes[kPatch + 2 * R];
    WS_UNROLL for (int k = 0; k < kPatch + 2 * R; k++) {
      nodes[k] = damping<Axis>(k - R);
      with_memories<Axis>(side, 1, k - R, [&](int j, real *zeta) {
        m[j][k] = ws_filter(nodes[k].term + WS_NODE_FILTER, line[j][k], zeta);
      });
      if (k == 0) continue;
      const real *before = nodes[k - 1].term;
      with_memories<Axis>(side, 0, k - 1 - R, [&](int j, real *psi) {
        const real g = ws_filter(before + WS_FACE_FILTER, m[j][k] - m[j][k - 1], psi);
        const ws_face_flux flux = ws_split_flux(R, before[WS_FULL_ORDER], g);
        full[j][k - 1] = flux.full, plain[j][k - 1] = flux.plain;
      });
    }
    WS_UNROLL for (int i = 0; i < kPatch; i++) {
      WS_UNROLL for (int j = 0; j < kPatch; j++) {
        const real wall = ws_wall_term(R, plain[j][R + i - 1], plain[j][R + i],
                                       nodes[R + i].term[WS_ADMITTANCE], cell<Axis>(driven, i, j));
        cell<Axis>(term, i, j) = ws_transposed_curvature(&w, R, full[j] + i, wall);
      }
    }
  }

  // Addresses, as in Patch.
  struct Along {
    unsigned neighbour[2], memory, memory_before, memory_after, damping;
  };

  PatchRow stiffness_[kPatch], psi_[kPatch], zeta_[kPatch];
  Along along_[2];
};

}  // namespace
}  // namespace ws
