// Lists where each number of an exchange comes from, and where it goes.
#pragma once

#include "kernels/cuda/resident/patches.cuh"

namespace ws {

struct Routes {
  std::vector<std::vector<Route>> out, in;  // [tile], as in ResidentTile
  unsigned mailboxes;
};

Routes find_routes(const TileRules &rules, const std::vector<TilePatches> &tiles);

}  // namespace ws
