// Where to seat the tiles when each has a multiprocessor to itself.
#pragma once

#include "kernels/cuda/queue.cuh"
#include "kernels/cuda/work_list.cuh"

namespace ws {

// The tile in each seat, or -1 for none. If there is a seat for every multiprocessor, it is the one
// with that number.
std::vector<int> place_tiles(Queue &queue, const Tiling &tiling, const Plan &plan);

}  // namespace ws
