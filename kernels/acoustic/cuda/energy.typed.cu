// The kernel that measures an acoustic state, for one precision.
#include "kernels/acoustic/cuda/kernels.cuh"
#include "kernels/acoustic/energy.h"
#include "kernels/cuda/measure.cuh"

namespace ws {
namespace {

template <int Radius>
__device__ double energy_share(const ws_layout &layout, const char *state, Share share) {
  const ws_weights weights = ws_weights_of(&layout.stencil);
  double sum = 0;
  each_cell(layout, layout.field[WS_P], share, [&](int shot, int x, int y) {
    sum += ws_node_energy(&layout, &weights, Radius, state, shot, x, y);
  });
  return sum;
}

struct AcousticEnergy {
  static __device__ double share(const ws_layout &layout, const char *state, Share share) {
    return layout.radius == 1   ? energy_share<1>(layout, state, share)
           : layout.radius == 2 ? energy_share<2>(layout, state, share)
           : layout.radius == 3 ? energy_share<3>(layout, state, share)
                                : energy_share<4>(layout, state, share);
  }
};

}  // namespace

template <>
MeasureKernel acoustic::measure_kernel<WS_BITS>() {
  return {measure<AcousticEnergy>};
}

}  // namespace ws
