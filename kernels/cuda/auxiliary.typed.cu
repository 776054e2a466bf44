// The kernels that fill a segment's tables, for one precision.
#include "kernels/cuda/kernels.cuh"
#include "kernels/engine/tables.h"
#include "kernels/engine/weights.h"

namespace ws {
namespace {

// The sum of part(i) over this thread's share of [0, count).
template <class Part>
__device__ auto sum_share(int64_t count, Part part) {
  decltype(part(0)) sum = 0;
  each_in_share(count, [&](int64_t i) { sum += part(i); });
  return sum;
}

__global__ void write_wavelets(const __grid_constant__ ws_layout layout) {
  const uint64_t wavelets = sum_share(layout.active_steps * layout.source_count,
                                      [&](int64_t i) { return ws_write_wavelet(&layout, i); });
  const uint64_t phasors = sum_share(layout.steps * layout.frequency_count,
                                     [&](int64_t i) { return ws_write_phasor(&layout, i); });
  add_from_warp(&layout.counters->tables_written, wavelets + phasors);
}

__global__ void write_forces(const __grid_constant__ ws_layout layout, const char *start) {
  each_in_share(layout.points[WS_SOURCES].count,
                [&](int64_t i) { ws_write_first_response(&layout, start, i); });
  add_from_warp(&layout.counters->tables_written,
                sum_share(layout.active_steps * layout.points[WS_SOURCES].count,
                          [&](int64_t i) { return ws_write_force(&layout, i); }));
}

__global__ void fill_traces(const __grid_constant__ ws_layout layout) {
  add_from_warp(&layout.counters->traces,
                sum_share(layout.samples * layout.receiver_taps.rows,
                          [&](int64_t i) { return ws_write_trace(&layout, i); }));
  double work = 0, gross = 0;
  each_in_share(layout.checked ? layout.active_steps * layout.points[WS_SOURCES].count : 0,
                [&](int64_t i) {
                  const double term = ws_force_work(&layout, i);
                  work += term;
                  gross += fabs(term);
                });
  add_from_warp(&layout.counters->work, work);
  add_from_warp(&layout.counters->gross_work, gross);
}

__global__ void compare_probes(const __grid_constant__ ws_layout layout, const char *state,
                               int64_t sample) {
  add_from_warp(&layout.counters->wrong_probes,
                sum_share(layout.points[WS_PROBES].count,
                          [&](int64_t i) { return ws_probe_mismatch(&layout, state, sample, i); }));
}

Weights round_weights(const ws_stencil &stencil) {
  const ws_weights rounded = ws_weights_of(&stencil);
  Weights weights = {};
  memcpy(weights.room, &rounded, sizeof rounded);
  return weights;
}

}  // namespace

template <>
AuxiliaryKernels auxiliary<WS_BITS>() {
  return {round_weights, write_wavelets, write_forces, fill_traces, compare_probes};
}

}  // namespace ws
