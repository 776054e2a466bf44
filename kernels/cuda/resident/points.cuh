// The few cells of a warp's patches where walls, sources or receivers act. The lanes share them,
// whichever patch they lie in, and find their values on one side of the primary field's slots.
#pragma once

#include "kernels/bits.h"
#include "kernels/cuda/resident/context.cuh"

namespace ws {
namespace {

// For the context's shot. A barrier must follow.
WS_DEVICE void find_points(const ResidentLaunch &launch) {
  const unsigned lists = blockDim.x / kLanes * WS_POINT_KINDS;
  const int64_t tile = int64_t{context.shot} * launch.tile_count + context.index;
  if (threadIdx.x <= lists)
    context.first_point[threadIdx.x] = launch.first_point[tile * lists + threadIdx.x];
}

WS_DEVICE const int *range_of(ws_point_kind kind) {
  return &context.first_point[threadIdx.x / kLanes * WS_POINT_KINDS + kind];
}

WS_DEVICE bool has_points(ws_point_kind kind) {
  return uniform(range_of(kind)[1] - range_of(kind)[0]) > 0;
}

// Calls visit(point, the address of its cell) for this lane's share.
template <class Visit>
WS_DEVICE void each_point(const ResidentLaunch &launch, ws_point_kind kind, unsigned side,
                          Visit visit) {
  const int end = range_of(kind)[1];
  __syncwarp();
  WS_ROLLED for (int i = range_of(kind)[0] + lane_index(); i < end; i += kLanes) {
    const uint4 words = __ldg(reinterpret_cast<const uint4 *>(launch.points + i));
    PatchPoint point;
    memcpy(&point, &words, sizeof point);
    visit(point, shared_base() + point.address + side);
  }
  __syncwarp();
}

// These two change the driven field.
template <class P>
WS_DEVICE void damp_walls(const ws_layout &layout, const ResidentLaunch &launch, unsigned side) {
  each_point(launch, WS_WALLS, side, [&](const PatchPoint &wall, unsigned cell) {
    const real loss = __ldg(static_cast<const real *>(layout.loss) + wall.point);
    store_shared(cell, P::damp(load_shared<real>(cell), loss));
  });
}

template <class P>
WS_DEVICE void inject_forces(const ws_layout &layout, const ResidentLaunch &launch, int step,
                             unsigned side) {
  const int count = layout.points[WS_SOURCES].count;
  each_point(launch, WS_SOURCES, side, [&](const PatchPoint &source, unsigned cell) {
    const int entry = (step - launch.active_from) * count + source.point;
    const real *force = static_cast<const real *>(layout.forces) + entry;
    const real driven = P::inject(layout, rounded(launch.weights), source.plane_index,
                                  load_shared<real>(cell), __ldg(force));
    store_shared(cell, driven);
    if (source.owned) static_cast<real *>(layout.responses)[entry] = driven;
    if (step + 1 < launch.active_to) prefetch(force + count);
  });
}

WS_DEVICE void record_probes(const ws_layout &layout, const ResidentLaunch &launch, int sample,
                             unsigned side) {
  each_point(launch, WS_PROBES, side, [&](const PatchPoint &probe, unsigned cell) {
    const real value = ws_canonical(load_shared<real>(cell));
    static_cast<real *>(layout.probes)[sample * layout.points[WS_PROBES].count + probe.point] =
        value;
    context.probes_seal[threadIdx.x] += ws_seal(ws_bits(value));
  });
}

}  // namespace
}  // namespace ws
