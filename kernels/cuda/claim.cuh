// How a thread block finds its tile in a Placement.
#pragma once

#include "kernels/cuda/instructions.cuh"

namespace ws {
namespace {

// A thread block claims the position with its multiprocessor's number. Those numbers may have gaps,
// so if that position is taken it tries the next. `position` is in shared memory.
WS_DEVICE int claim_tile(const Placement &placement, unsigned &position) {
  if (!placement.tile_at) return int(blockIdx.x);
  if (!placement.claims) return placement.tile_at[blockIdx.x];
  if (threadIdx.x == 0 && threadIdx.y == 0) {
    position = multiprocessor();
    for (unsigned tries = 0; tries < gridDim.x; tries++, position++) {
      position %= gridDim.x;
      if (atomicExch(&placement.claims[position], placement.launch) != placement.launch) break;
    }
  }
  __syncthreads();
  return placement.tile_at[position % gridDim.x];
}

WS_DEVICE int claim_tile(const Placement &placement) {
  __shared__ unsigned position;
  return claim_tile(placement, position);
}

}  // namespace
}  // namespace ws
