// What a thread block of a resident kernel knows about its tile and its present shot. It is kept in
// shared memory because the cells need nearly every register.
#pragma once

#include "kernels/cuda/resident/launch.cuh"
#include "kernels/cuda/row.cuh"

namespace ws {
namespace {

constexpr int kMostResidentWarps = 12;

struct ResidentContext {
  ResidentTile tile;
  int index, group, shot;
  unsigned first_exchange;
  int first_point[kMostResidentWarps * WS_POINT_KINDS + 1];  // as in the launch, for this shot
  uint64_t probes_seal[kMostResidentWarps * kLanes];         // each thread's share
};
__shared__ ResidentContext context;

WS_DEVICE int lane_index() {
  return int(threadIdx.x % kLanes);
}
WS_DEVICE int warp_index() {
  return uniform(int(threadIdx.x / kLanes));
}

// This warp's `n`-th set.
WS_DEVICE int set_index(int n) {
  return warp_index() + n * int(blockDim.x / kLanes);
}

// Whether `sets` has a bit for it.
WS_DEVICE bool has_set(unsigned sets, int n) {
  return uniform(int(sets)) >> set_index(n) & 1;
}

// The axes whose PML this warp's code applies, as in ResidentTile.
WS_DEVICE int kind_of_warp() {
  return uniform(warp_index() < context.tile.pml_sets ? context.tile.kind : 0);
}

WS_DEVICE const Patch &patch_of(const ResidentLaunch &launch, int n, int lane) {
  return launch.patches[context.index * kMostSets * blockDim.x + set_index(n) * kLanes + lane];
}

WS_DEVICE void begin_context(const ResidentLaunch &launch, int block) {
  context.probes_seal[threadIdx.x] = 0;
  if (threadIdx.x == 0) {
    context.index = block % launch.tile_count, context.group = block / launch.tile_count;
    context.tile = launch.tiles[context.index];
    context.shot = launch.first_shot + context.group;
    context.first_exchange = launch.first_exchange;
  }
  barrier();
}

// Counts the shot's steps, and moves on to the group's next shot.
WS_DEVICE void end_shot(const ws_layout &layout, const ResidentLaunch &launch) {
  barrier();
  if (threadIdx.x == 0) {
    if (context.index == 0)
      add_from_thread(&layout.counters->tile_steps, launch.end_step - launch.first_step);
    context.shot += launch.groups;
    context.first_exchange += exchanges_of_shot(launch);
  }
  barrier();
}

}  // namespace
}  // namespace ws
