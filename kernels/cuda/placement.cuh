// Assigns tiles to multiprocessors, when there are enough for each tile to have its own.
#pragma once

#include <vector>

#include "kernels/cuda/queue.cuh"

namespace ws {

// Tiles of one kind run the same code. A kind has a bit for each axis with PML nodes in the tile.
constexpr int kTileKinds = 4;

// The tile of each thread block, or -1 for none, from the kind of each tile. Unless it leaves room
// for a twin, there is a block for every multiprocessor, and the index is that one's number.
std::vector<int> place_tiles(Queue &queue, const std::vector<int> &kinds,
                             bool leaves_room_for_twin);

}  // namespace ws
