// What a thread block of a resident kernel knows about its tile and its present leg: the steps of
// one shot up to the end of a stretch or of the launch. It is kept in shared memory because the
// cells need nearly every register.
#pragma once

#include "kernels/cuda/resident/launch.cuh"
#include "kernels/cuda/row.cuh"

namespace ws {
namespace {

constexpr int kMostResidentWarps = 12;

struct ResidentContext {
  ResidentTile tile;
  int index, group, shot;
  int first_step, end_step;
  int stretch;  // that the leg starts, if its state is to be added to the sum; otherwise -1
  unsigned first_exchange;
  int first_point[kMostResidentWarps * WS_POINT_KINDS + 1];  // as in the launch, for this shot
  uint64_t probes_seal[kMostResidentWarps * kLanes];         // each thread's share
  uint64_t frames_seal;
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

// For one thread.
WS_DEVICE void begin_leg(const ResidentLaunch &launch, int step) {
  const Terms &terms = launch.terms;
  const int since = step - terms.first_step, passed = since < 0 ? -1 : since / terms.every;
  context.first_step = step;
  context.end_step = min(terms.first_step + (passed + 1) * terms.every, launch.end_step);
  context.stretch = since >= 0 && since % terms.every == 0 ? terms.first_stretch + passed : -1;
}

WS_DEVICE void begin_context(const ResidentLaunch &launch, int block) {
  context.probes_seal[threadIdx.x] = 0;
  if (threadIdx.x == 0) {
    context.index = block % launch.tile_count, context.group = block / launch.tile_count;
    context.tile = launch.tiles[context.index];
    context.shot = launch.first_shot + context.group;
    context.first_exchange = launch.first_exchange;
    context.frames_seal = 0;
    begin_leg(launch, launch.first_step);
  }
  barrier();
}

// Counts the leg's steps, and moves on to the shot's next leg or the group's next shot.
WS_DEVICE void end_leg(const ws_layout &layout, const ResidentLaunch &launch) {
  barrier();
  if (threadIdx.x == 0) {
    const int steps = context.end_step - context.first_step;
    const bool ends_shot = context.end_step == launch.end_step;
    if (context.index == 0) add_from_thread(&layout.counters->tile_steps, steps);
    context.first_exchange += (steps + launch.period - 1) / launch.period;
    if (ends_shot) context.shot += launch.groups;
    begin_leg(launch, ends_shot ? launch.first_step : context.end_step);
  }
  barrier();
}

}  // namespace
}  // namespace ws
