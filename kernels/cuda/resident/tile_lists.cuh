// The lists of a resident launch that do not depend on its points.
#pragma once

#include "kernels/cuda/resident/cut.cuh"
#include "kernels/cuda/resident/patches.cuh"

namespace ws {

// As in ResidentLaunch.
struct TileLists {
  std::vector<ResidentTile> tiles;
  std::vector<Patch> patches;
  std::vector<Route> routes;
  int mailboxes;
  int shared_bytes;  // that the largest tile needs
};

// The results refer to the cut's rules.
std::vector<TilePatches> deal_patches(const Cut &cut);

TileLists list_tiles(const Cut &cut);

}  // namespace ws
