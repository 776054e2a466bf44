// What the three kernels that take steps have in common.
#pragma once

#include <cuda_runtime.h>

#include "kernels/engine/backend.h"

#define WS_UNROLL _Pragma("unroll")
#define WS_ROLLED _Pragma("unroll 1")
#define WS_DEVICE __device__ __forceinline__

namespace ws {

constexpr int kLanes = 32;
constexpr unsigned kAllLanes = 0xffffffffU;
constexpr int kSchedulers = 4;  // of a multiprocessor; its warps are dealt to them in turn

// The most shared memory that any card gives a block.
constexpr int kMostSharedBytes = 227 << 10;

// When the sources and receivers act. Steps are counted from the start of the segment.
struct Timetable {
  int active_from, active_to;
  int first_sampling, sample_every;  // the steps that produce samples

  WS_DEVICE bool has_forces(int step) const { return step >= active_from && step < active_to; }

  // The first sample that is produced by `step` or a later one.
  WS_DEVICE int next_sample(int step) const {
    return step <= first_sampling ? 0 : (step - first_sampling - 1) / sample_every + 1;
  }
  WS_DEVICE int step_of(int sample) const { return first_sampling + sample * sample_every; }
};

// Room for the ws_weights of either precision.
struct Weights {
  double room[sizeof(ws_stencil) / sizeof(double)];
};

// Which tile each thread block keeps; see placement.cuh.
struct Placement {
  const int *tile_at;  // [position]: a tile, or -1. If NULL, a block's tile is its index.
  // Unless NULL, a block's position is the number of its multiprocessor, not its index. [position]
  // is the last launch in which that position was claimed.
  unsigned *claims, launch;
};

// Calls visit(i) for this thread's share of [0, count).
template <class Visit>
__device__ void each_in_share(int64_t count, Visit visit) {
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += int64_t{gridDim.x} * blockDim.x) {
    visit(i);
  }
}

__device__ inline void add_from_thread(uint64_t *total, uint64_t value) {
  atomicAdd(reinterpret_cast<unsigned long long *>(total), value);
}

// Adds a value from every lane of a warp to `total`.
__device__ inline void add_from_warp(uint64_t *total, uint64_t value) {
  if (__all_sync(kAllLanes, value == 0)) return;
  for (int d = kLanes / 2; d > 0; d /= 2) value += __shfl_down_sync(kAllLanes, value, d);
  if (threadIdx.x % kLanes == 0) add_from_thread(total, value);
}

__device__ inline void add_from_warp(double *total, double sum) {
  for (int d = kLanes / 2; d > 0; d /= 2) sum += __shfl_down_sync(kAllLanes, sum, d);
  if (threadIdx.x % kLanes == 0 && sum != 0) atomicAdd(total, sum);
}

}  // namespace ws
