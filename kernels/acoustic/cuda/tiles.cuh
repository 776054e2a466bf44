// The acoustic tile kernels for one precision and one radius, WS_RADIUS.
#pragma once

#include "kernels/acoustic/cuda/block.cuh"
#include "kernels/acoustic/cuda/kernels.cuh"
#include "kernels/cuda/tiles/kernel.cuh"

namespace ws {
namespace {

template <bool HasDensity, bool Attenuates, bool Transposed, int Width, int Height>
TileKernel describe() {
  constexpr int cache_bytes = Width * Height > kSmallTile * kSmallTile ? 64 << 10 : 0;
  using Kernel = Variant<WS_RADIUS, HasDensity, Attenuates, Transposed, cache_bytes>;
  return describe_tile_kernel<Kernel, Width, Height>();
}

// A large tile is as large as the registers allow. Those kernels are the slowest to compile, so
// transposed problems have only the one that is used most.
template <bool HasDensity, bool Attenuates, bool Transposed>
TileKernel kernel_of(bool is_large) {
  constexpr int widest = kLanes * kWidestRow;
  if (!is_large) return describe<HasDensity, Attenuates, Transposed, kSmallTile, kSmallTile>();
  if constexpr (!HasDensity && !Attenuates && (WS_BITS == 32 || (WS_RADIUS <= 2 && !Transposed))) {
    return describe<HasDensity, Attenuates, Transposed, widest, kLargeTile>();
  } else if constexpr (!Attenuates && !Transposed && WS_BITS == 32 && WS_RADIUS == 1) {
    return describe<HasDensity, Attenuates, Transposed, widest, kSmallTile>();
  } else {
    return {};
  }
}

template <bool Transposed>
TileKernel choose_tile_kernel(bool is_large, bool has_density, bool attenuates) {
  if (has_density) {
    return attenuates ? kernel_of<true, true, Transposed>(is_large)
                      : kernel_of<true, false, Transposed>(is_large);
  }
  return attenuates ? kernel_of<false, true, Transposed>(is_large)
                    : kernel_of<false, false, Transposed>(is_large);
}

}  // namespace
}  // namespace ws
