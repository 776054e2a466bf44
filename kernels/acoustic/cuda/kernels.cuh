// The acoustic CUDA kernels. Each specialisation is defined in an object file of its own.
#pragma once

#include "kernels/cuda/kernels.cuh"

namespace ws::acoustic {

template <int Bits, int Radius>
TileKernel tile_kernel(Size size, bool has_density, bool attenuates);

// For constant density without attenuation.
template <int Bits>
StripKernel strip_kernel(int radius);

template <int Bits>
MeasureKernel measure_kernel();

}  // namespace ws::acoustic
