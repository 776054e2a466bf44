// The acoustic tile kernels for one precision and one radius, WS_RADIUS.
#include "kernels/acoustic/cuda/block.cuh"
#include "kernels/acoustic/cuda/kernels.cuh"
#include "kernels/cuda/tiles/kernel.cuh"

namespace ws {
namespace {

template <bool HasDensity, bool Attenuates, int Width, int Height>
TileKernel describe() {
  constexpr int cache_bytes = Width * Height > kSmallTile * kSmallTile ? 64 << 10 : 0;
  return describe_tile_kernel<Variant<WS_RADIUS, HasDensity, Attenuates, cache_bytes>, Width,
                              Height>();
}

// A large tile is as large as the registers allow.
template <bool HasDensity, bool Attenuates>
TileKernel kernel_of(bool is_large) {
  constexpr int widest = kLanes * kWidestRow;
  if (!is_large) return describe<HasDensity, Attenuates, kSmallTile, kSmallTile>();
  if constexpr (!HasDensity && !Attenuates && (WS_BITS == 32 || WS_RADIUS <= 2)) {
    return describe<HasDensity, Attenuates, widest, kLargeTile>();
  } else if constexpr (!Attenuates && WS_BITS == 32 && WS_RADIUS == 1) {
    return describe<HasDensity, Attenuates, widest, kSmallTile>();
  } else {
    return {};
  }
}

}  // namespace

template <>
TileKernel acoustic::tile_kernel<WS_BITS, WS_RADIUS>(bool is_large, bool has_density,
                                                     bool attenuates) {
  if (has_density)
    return attenuates ? kernel_of<true, true>(is_large) : kernel_of<true, false>(is_large);
  return attenuates ? kernel_of<false, true>(is_large) : kernel_of<false, false>(is_large);
}

}  // namespace ws
