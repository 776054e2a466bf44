// The acoustic resident kernel for one precision and one radius, WS_RADIUS. Float64 has none.
#pragma once

#include "kernels/acoustic/cuda/kernels.cuh"
#include "kernels/cuda/resident/launch.cuh"

#if WS_BITS == 32 && CUDART_VERSION >= 12030
#include "kernels/acoustic/cuda/patch.cuh"
#include "kernels/cuda/resident/kernel.cuh"

namespace ws {
namespace {

// At order 2 a patch needs only single cells of its neighbours, and fewer registers.
template <bool Transposed>
struct Variant {
  static constexpr bool transposed = Transposed;
  static constexpr int reach = WS_RADIUS;
  static constexpr int unit = WS_RADIUS == 1 ? 1 : kPatch, warps = WS_RADIUS <= 2 ? 12 : 8,
                       batch = 3;

  template <bool PmlX, bool PmlY>
  using Cells = AcousticPatch<WS_RADIUS, unit, Transposed, PmlX, PmlY>;

  static WS_DEVICE real damp(real v, real loss) { return ws_damp(v, loss); }

  static WS_DEVICE real inject(const ws_layout &layout, const ws_weights &w, int plane_index,
                               real v, real force) {
    const real stiffness =
        __ldg(static_cast<const real *>(layout.medium.plane[WS_STIFFNESS]) + plane_index);
    return ws_inject(&w, v, stiffness, force, 0, nullptr);
  }
};

template <bool Transposed>
ResidentKernel describe() {
  constexpr double kPml = WS_RADIUS == 1 ? 320 : 210 + 38 * WS_RADIUS;
  return describe_resident<Variant<Transposed>>(
      70 + 90 * WS_RADIUS, WS_RADIUS == 1 && !Transposed ? 170 : kPml, 2 * kPml);
}

}  // namespace
}  // namespace ws
#else
template <bool Transposed>
static ws::ResidentKernel describe() {
  return {};
}
#endif
