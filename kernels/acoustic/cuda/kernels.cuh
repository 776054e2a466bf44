// The acoustic CUDA kernels. Each specialisation is defined in an object file of its own, which is
// slow to compile and so includes only what its kernel needs.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace ws {

struct TileKernel;
struct PipelineKernel;
struct ResidentKernel;
struct MeasureKernel;

namespace acoustic {

template <int Bits, int Radius, bool Transposed>
TileKernel tile_kernel(bool is_large, bool has_density, bool attenuates);

// These two are for media without attenuation, and the second for constant density.
template <int Bits, int Radius>
PipelineKernel pipeline_kernel(bool is_large, bool has_density);

template <int Bits, int Radius, bool Transposed>
ResidentKernel resident_kernel();

template <int Bits>
MeasureKernel measure_kernel();

}  // namespace acoustic
}  // namespace ws
