// The kernels around the passes, for one precision: plain loops over tables and over the state.
#include "kernels/cuda/kernels.cuh"
#include "kernels/engine/measure.h"
#include "kernels/engine/tables.h"

namespace ws {
namespace {

// The sum of part(i) over this thread's share of [0, count).
template <class Part>
__device__ auto sum_share(int64_t count, Part part) {
  decltype(part(0)) sum = 0;
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += int64_t{gridDim.x} * blockDim.x) {
    sum += part(i);
  }
  return sum;
}

__device__ void add_from_warp(double *total, double sum) {
  for (int d = kLanes / 2; d > 0; d /= 2) sum += __shfl_down_sync(kAllLanes, sum, d);
  if (threadIdx.x % kLanes == 0 && sum != 0) atomicAdd(total, sum);
}
using ws::add_from_warp;

__device__ void raise_from_warp(uint64_t *largest, uint64_t value) {
  auto key = static_cast<unsigned long long>(value);
  for (int d = kLanes / 2; d > 0; d /= 2) key = max(key, __shfl_down_sync(kAllLanes, key, d));
  if (threadIdx.x % kLanes == 0 && key != 0) {
    atomicMax(reinterpret_cast<unsigned long long *>(largest), key);
  }
}

__global__ void write_wavelets(const __grid_constant__ ws_layout layout) {
  const uint64_t wavelets = sum_share(layout.active_steps * layout.source_count,
                                      [&](int64_t i) { return ws_write_wavelet(&layout, i); });
  const uint64_t phasors = sum_share(layout.steps * layout.frequency_count,
                                     [&](int64_t i) { return ws_write_phasor(&layout, i); });
  add_from_warp(&layout.counters->tables_written, wavelets + phasors);
}

__global__ void write_forces(const __grid_constant__ ws_layout layout) {
  add_from_warp(&layout.counters->tables_written,
                sum_share(layout.active_steps * layout.points[WS_SOURCES].count,
                          [&](int64_t i) { return ws_write_force(&layout, i); }));
}

__global__ void fill_traces(const __grid_constant__ ws_layout layout, const char *base) {
  add_from_warp(&layout.counters->traces,
                sum_share(layout.samples * layout.receiver_taps.rows,
                          [&](int64_t i) { return ws_write_trace(&layout, i); }));
  add_from_warp(
      &layout.counters->work,
      sum_share(layout.checked ? layout.active_steps * layout.points[WS_SOURCES].count : 0,
                [&](int64_t i) { return ws_force_work(&layout, base, i); }));
}

// Calls visit(sheet, x, y) for this thread's share of a field's own cells. A block takes a few rows
// of a stretch at a time, so that the stencil finds its neighbours in the cache.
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

template <int Radius>
__device__ double energy_share(const ws_layout &layout, const char *state, Share share) {
  const ws_weights weights = ws_weights_of(&layout.stencil);
  double sum = 0;
  each_cell(layout, layout.field[WS_P], share, [&](int shot, int x, int y) {
    sum += ws_node_energy(&layout, &weights, Radius, state + shot * layout.shot_bytes, x, y);
  });
  return sum;
}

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
  if (!energy) return;
  add_from_warp(&sums->energy, layout.radius == 1   ? energy_share<1>(layout, state, share)
                               : layout.radius == 2 ? energy_share<2>(layout, state, share)
                               : layout.radius == 3 ? energy_share<3>(layout, state, share)
                                                    : energy_share<4>(layout, state, share));
}

void round_weights(const ws_stencil *stencil, void *to) {
  const ws_weights weights = ws_weights_of(stencil);
  memcpy(to, &weights, sizeof weights);
}

}  // namespace

template <>
AuxiliaryKernels auxiliary<WS_BITS>() {
  return {round_weights, write_wavelets, write_forces, fill_traces, measure};
}

}  // namespace ws
