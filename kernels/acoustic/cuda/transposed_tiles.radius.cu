// The acoustic tile kernels of a transposed problem.
#include "kernels/acoustic/cuda/tiles.cuh"

template <>
ws::TileKernel ws::acoustic::tile_kernel<WS_BITS, WS_RADIUS, true>(bool is_large, bool has_density,
                                                                   bool attenuates) {
  return choose_tile_kernel<true>(is_large, has_density, attenuates);
}
