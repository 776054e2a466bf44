// Assigns tiles to multiprocessors, when there are enough for each tile to have its own.
#pragma once

#include "kernels/cuda/queue.cuh"
#include "kernels/cuda/work_list.cuh"

namespace ws {

// The tile of each thread block, or -1 for none. If there is a block for every multiprocessor, the
// index is the multiprocessor's number.
std::vector<int> place_tiles(Queue &queue, const Tiling &tiling, const Plan &plan);

}  // namespace ws
