// Divides the tiles of one pass between the strip kernel and the tile kernel.
#pragma once

#include <vector>

#include "kernels/cuda/plan.cuh"

namespace ws {

// The host's copy of what the layout says about its tiles.
struct Tiling {
  std::vector<ws_span> spans[2];
  std::vector<int> first_point[WS_POINT_KINDS];

  // Tiles of one kind run the same code: 0 is plain, and 3 a corner.
  int kind_of(int tile) const {
    const int columns = int(spans[0].size());
    return 2 * spans[0][tile % columns].has_pml + spans[1][tile / columns].has_pml;
  }
};
constexpr int kTileKinds = 4;

// One pass over the layout's interior.
struct WorkList {
  std::vector<Strip> strips;
  std::vector<int> tiles;  // those left over, by kind, so that blocks run the same code together
};

// One wave of strips, one for each warp of the device, has at most about `most_tiles`.
WorkList make_work_list(const ws_layout &layout, const Tiling &tiling, const Plan &plan,
                        int64_t most_tiles);

}  // namespace ws
