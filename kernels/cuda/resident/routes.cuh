// Lists where each number of an exchange comes from, and where it goes.
#pragma once

#include "kernels/cuda/resident/patches.cuh"

namespace ws {

struct Routes {
  std::vector<std::vector<Route>> out, in;  // [tile], as in ResidentTile
  unsigned mailboxes;
};

Routes find_routes(const TileRules &rules, const std::vector<TilePatches> &tiles);

// Those routes are for an exchange that finds the primary field on side 0.
Route on_other_side(Route route);

}  // namespace ws
