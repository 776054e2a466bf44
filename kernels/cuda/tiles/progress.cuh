// How the thread blocks of a persistent launch wait for each other. Each tile has a flag that
// counts its finished passes. An item may start once the flags of its tile and of the neighbours
// have reached its pass: they have then written all that it will load, and loaded all that it will
// overwrite.
#pragma once

#include "kernels/cuda/tiles/context.cuh"

namespace ws {
namespace {

// In assembly, since <cuda/atomic> would add seconds to the compilation of every tile kernel.
WS_DEVICE unsigned load_acquire(const unsigned *flag) {
  unsigned value;
  asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  return value;
}

WS_DEVICE void store_release(unsigned *flag, unsigned value) {
  asm volatile("st.release.gpu.b32 [%0], %1;" ::"l"(flag), "r"(value) : "memory");
}

WS_DEVICE Item add(const ws_layout &layout, Item a, Item b) {
  Item sum = {a.pass + b.pass, a.row + b.row, a.column + b.column};
  if (sum.column >= layout.axis[0].span_count) sum.column -= layout.axis[0].span_count, sum.row++;
  if (sum.row >= layout.axis[1].span_count) sum.row -= layout.axis[1].span_count, sum.pass++;
  return sum;
}

WS_DEVICE bool is_due(const ws_layout &layout, const Schedule &schedule, Item item) {
  return item.pass < schedule.end.pass ||
         (item.pass == schedule.end.pass && tile_of(layout, item) < tile_of(layout, schedule.end));
}

// The span `offset` from `span`. It wraps around a periodic axis. On any other it may belong to the
// next shot, which only adds a needless wait.
WS_DEVICE int neighbour(const ws_tiled_axis &axis, int span, int offset) {
  if (axis.edge[0] != WS_EDGE_PERIODIC) return min(max(span + offset, 0), axis.span_count - 1);
  const int count = axis.shot_spans, to = span % count + offset;
  return span + offset + (to < 0 ? count : to >= count ? -count : 0);
}

// Whether this thread's share of the flags lets the item start. `own` says that this thread block
// took the tile's previous pass, so the tile's own flag need not be read.
WS_DEVICE bool may_start(const ws_layout &layout, const Schedule &schedule, Item item, bool own) {
  if (item.pass == 0) return true;
  const ws_tiled_axis &x = layout.axis[0], &y = layout.axis[1];
  bool may = true;
#pragma unroll 1
  for (int j = int(threadIdx.y) - y.neighbours; j <= y.neighbours; j += kWarps) {
#pragma unroll 1
    for (int i = int(threadIdx.x) - x.neighbours; i <= x.neighbours; i += kLanes) {
      const int tile = neighbour(y, item.row, j) * x.span_count + neighbour(x, item.column, i);
      if (own && tile == tile_of(layout, item)) continue;
      may &= load_acquire(schedule.finished + int64_t{tile} * kFlagStride) >= unsigned(item.pass);
    }
  }
  return may;
}

// Every block of the launch is resident and takes its items in order, so the wait is short. If it
// lasts for seconds, a flag has been corrupted.
WS_DEVICE void await_start(const ws_layout &layout, const Schedule &schedule, Item item, bool own) {
  for (int polls = 0; !may_start(layout, schedule, item, own); polls++) {
    if (polls == 1 << 25) __trap();
  }
}

// The thread that updates the block's counters and flags.
WS_DEVICE bool is_leader() {
  return thread_index() == kThreads - 1;
}

// Counts the item's steps, and sets the item that follows it.
WS_DEVICE void record_item(const ws_layout &layout, const Schedule &schedule, Item item,
                           int steps) {
  if (!is_leader()) return;
  context.item = add(layout, item, schedule.stride);
  context.flag = tile_of(layout, item) * kFlagStride;
  context.passes = item.pass + 1;
  context.tile_steps += steps;
}

// Sets the flag of the item last recorded. Call it after the barrier that follows the item's
// stores; it waits until they are visible.
WS_DEVICE void signal_finished(const Schedule &schedule) {
  if (is_leader()) store_release(schedule.finished + context.flag, context.passes);
}

}  // namespace
}  // namespace ws
