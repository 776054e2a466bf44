// Which acoustic CUDA kernels serve a problem, and what they cost.
#include <initializer_list>

#include "kernels/acoustic/cuda/kernels.cuh"
#include "kernels/acoustic/fields.h"
#include "kernels/cuda/kernels.cuh"

namespace ws::acoustic {
namespace {

template <int Bits, int Radius, bool Transposed>
KernelSet kernel_set(bool has_density, bool attenuates) {
  KernelSet set = {};
  for (const Size size : {kLarge, kSmall}) {
    TileKernel &kernel = set.tiles[size] =
        tile_kernel<Bits, Radius, Transposed>(size == kLarge, has_density, attenuates);
    kernel.instructions = 3 + (has_density ? 9 : 5.5) * Radius + (attenuates ? 10 : 0);
    kernel.arrays = 3 + (has_density ? 2 : 0) + (attenuates ? 6 : 0);
    if (!attenuates && !Transposed)
      set.pipelines[size] = pipeline_kernel<Bits, Radius>(size == kLarge, has_density);
  }
  if (!attenuates && !has_density) set.resident = resident_kernel<Bits, Radius, Transposed>();
  set.measure = measure_kernel<Bits>();
  return set;
}

template <int Bits, int Radius>
KernelSet kernels_of(const ws_problem &problem) {
  const auto find =
      problem.transposed ? kernel_set<Bits, Radius, true> : kernel_set<Bits, Radius, false>;
  return find(ws_has_density(&problem.medium), ws_attenuates(&problem.medium));
}

template <int Bits>
constexpr KernelSet (*kByRadius[WS_MAX_RADIUS])(const ws_problem &) = {
    kernels_of<Bits, 1>, kernels_of<Bits, 2>, kernels_of<Bits, 3>, kernels_of<Bits, 4>};

KernelSet kernels_for(const ws_problem &problem) {
  return (problem.precision == WS_FLOAT32 ? kByRadius<32>
                                          : kByRadius<64>)[problem.radius - 1](problem);
}

}  // namespace
}  // namespace ws::acoustic

extern "C" const ws_cuda_physics ws_acoustic_cuda = {ws::acoustic::kernels_for};
