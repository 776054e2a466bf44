// Which acoustic CUDA kernels serve a problem, and what they cost.
#include <initializer_list>

#include "kernels/acoustic/cuda/kernels.cuh"
#include "kernels/acoustic/fields.h"

namespace ws::acoustic {
namespace {

template <int Bits>
KernelSet kernels_of(int radius, bool has_density, bool attenuates) {
  constexpr TileKernel (*by_radius[WS_MAX_RADIUS])(Size, bool, bool) = {
      tile_kernel<Bits, 1>, tile_kernel<Bits, 2>, tile_kernel<Bits, 3>, tile_kernel<Bits, 4>};
  KernelSet set = {};
  for (const Size size : {kLarge, kSmall}) {
    TileKernel &kernel = set.tiles[size] = by_radius[radius - 1](size, has_density, attenuates);
    kernel.instructions = 3 + (has_density ? 9 : 5.5) * radius + (attenuates ? 10 : 0);
    kernel.arrays = 3 + (has_density ? 2 : 0) + (attenuates ? 6 : 0);
  }
  if (!has_density && !attenuates) set.strips = strip_kernel<Bits>(radius);
  set.measure = measure_kernel<Bits>();
  return set;
}

KernelSet kernels_for(const ws_problem &problem) {
  const auto find = problem.precision == WS_FLOAT32 ? kernels_of<32> : kernels_of<64>;
  return find(problem.radius, ws_has_density(&problem.medium), ws_attenuates(&problem.medium));
}

}  // namespace
}  // namespace ws::acoustic

extern "C" const ws_cuda_physics ws_acoustic_cuda = {ws::acoustic::kernels_for};
