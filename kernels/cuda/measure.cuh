// The kernel that measures a state. A physics instantiates it with its energy.
#pragma once

#include "kernels/cuda/kernels.cuh"
#include "kernels/engine/measure.h"

namespace ws {
namespace {

__device__ void raise_from_warp(uint64_t *largest, uint64_t value) {
  auto key = static_cast<unsigned long long>(value);
  for (int d = kLanes / 2; d > 0; d /= 2) key = max(key, __shfl_down_sync(kAllLanes, key, d));
  if (threadIdx.x % kLanes == 0 && key != 0) {
    atomicMax(reinterpret_cast<unsigned long long *>(largest), key);
  }
}

// Calls visit(shot, x, y) for this thread's share of a field's own cells. A thread block takes a
// few rows at a time, so that a stencil finds its neighbours in the cache.
template <class Visit>
__device__ void each_cell(const ws_layout &layout, const ws_field_layout &field, Share share,
                          Visit visit) {
  constexpr int kRows = 8;
  const int across = int(ws_divide_up(field.width, kAuxiliaryThreads));
  const int down = int(ws_divide_up(field.own_end - field.own_begin, kRows));
  const int first = share.launch * gridDim.x + blockIdx.x, stride = share.launches * gridDim.x;
  for (int piece = first; piece < across * down * layout.shots; piece += stride) {
    const int x = piece % across * kAuxiliaryThreads + threadIdx.x, shot = piece / across / down;
    const int top = field.own_begin + piece / across % down * kRows;
    if (x >= field.width) continue;
#pragma unroll 4
    for (int y = top; y < min(top + kRows, field.own_end); y++) visit(shot, x, y);
  }
}

// Energy::share returns the energy of this thread's share of the cells.
template <class Energy>
__global__ void __launch_bounds__(kAuxiliaryThreads, 4)
    measure(const __grid_constant__ ws_layout layout, const char *state, bool energy, Share share,
            ws_state_sums *sums) {
  ws_field_sums found = {};
  for (int field = 0; field < WS_FIELDS; field++) {
    if (layout.field[field].width == 0) continue;
    found.checksum = 0;
    each_cell(layout, layout.field[field], share, [&](int shot, int x, int y) {
      ws_measure_cell(&layout, state, field, shot, x, y, &found);
    });
    add_from_warp(&sums->checksum[field], found.checksum);
  }
  add_from_warp(&sums->seal, found.seal);
  raise_from_warp(&sums->bad_key, found.bad_key);
  raise_from_warp(&sums->peak_key, found.peak_key);
  if (energy) add_from_warp(&sums->energy, Energy::share(layout, state, share));
}

}  // namespace
}  // namespace ws
