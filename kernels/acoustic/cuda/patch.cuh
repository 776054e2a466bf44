// The acoustic step for a resident kernel, on a thread's patch.
#pragma once

#include "kernels/acoustic/update.h"
#include "kernels/cuda/resident/slots.cuh"

namespace ws {
namespace {

template <int R, int Unit, bool PmlX, bool PmlY>
class AcousticPatch {
  static_assert(R <= kPatch);

  // At order 2 there are registers for the psi and zeta of one axis. begin_step then writes only
  // the psi that the next patch reads.
  static constexpr bool kKeepsPml = R == 1 && PmlX != PmlY;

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
    real d[kPatch][kPatch + 2 * R - 1];
    WS_UNROLL for (int j = 0; j < kPatch; j++) {
      real line[kPatch + 2 * R];
      WS_UNROLL for (int i = -R; i < kPatch + R; i++) {
        line[R + i] = cell<Axis>(i < 0        ? before
                                 : i < kPatch ? primary
                                              : after,
                                 (i + kPatch) % kPatch, j);
      }
      differ(line, kPatch + 2 * R - 1, d[j]);
      WS_UNROLL for (int i = 0; i < kPatch; i++) cell<Axis>(term, i, j) =
          ws_curvature(&w, R, d[j] + i);
    }
    if constexpr (HasPml) absorb<Axis>(w, side, d, term);
  }

  // The coefficients at the i-th position along the axis, which may be -1.
  template <int Axis>
  WS_DEVICE ws_pml_node damping(int i) const {
    const auto words =
        load_shared<Row<kDampingWords>>(along_[Axis].damping + (i + 1) * kDampingWords * 4);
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

  // Addresses, as in Patch.
  struct Along {
    unsigned neighbour[2], memory, memory_before, damping;
  };

  PatchRow stiffness_[kPatch], psi_[kPatch], zeta_[kPatch];
  Along along_[2];
};

}  // namespace
}  // namespace ws
