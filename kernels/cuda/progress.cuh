// How blocks pass tiles on to each other. Each tile has a flag that counts its finished passes. An
// item may start once the flags of its tile and of the neighbours have reached its pass: they have
// then written all that it will load, and loaded all that it will overwrite.
#pragma once

#include <cuda/atomic>

#include "kernels/cuda/context.cuh"

namespace ws {
namespace {

using Flag = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;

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

// The span `offset` from `span`, around the ends of a periodic axis and else stopping at them.
// There it may be on the next sheet, which does no harm.
WS_DEVICE int neighbour(const ws_tiled_axis &axis, int span, int offset) {
  if (axis.edge[0] != WS_EDGE_PERIODIC) return min(max(span + offset, 0), axis.span_count - 1);
  const int count = axis.shot_spans, to = span % count + offset;
  return span + offset + (to < 0 ? count : to >= count ? -count : 0);
}

// Whether this thread's share of the flags lets the item start. `own` says that this block took
// the tile's pass before, and need not ask itself.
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
      const Flag flag(schedule.finished[int64_t{tile} * kFlagStride]);
      may &= flag.load(cuda::memory_order_acquire) >= unsigned(item.pass);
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

// The thread that keeps the block's books and raises its flags.
WS_DEVICE bool is_leader() {
  return thread_index() == kThreads - 1;
}

// A block asks for the seat that has its multiprocessor's number. Nothing promises that those run
// from 0 without gaps, so it takes the next free one.
WS_DEVICE int claim_position(const Schedule &schedule) {
  if (!schedule.claims) return int(blockIdx.x);
  __shared__ unsigned position;
  if (is_leader()) {
    asm volatile("mov.u32 %0, %%smid;" : "=r"(position));
    for (unsigned tries = 0; tries < gridDim.x; tries++, position++) {
      position %= gridDim.x;
      if (atomicExch(&schedule.claims[position], schedule.launch) != schedule.launch) break;
    }
  }
  __syncthreads();
  return int(position % gridDim.x);
}

// Enters the item in the books, and the one that follows it.
WS_DEVICE void note(const ws_layout &layout, const Schedule &schedule, Item item, int steps) {
  if (!is_leader()) return;
  context.item = add(layout, item, schedule.stride);
  context.flag = tile_of(layout, item) * kFlagStride;
  context.passes = item.pass + 1;
  context.tile_steps += steps;
}

// Raises the flag of the item last noted, after the barrier that follows its stores. This waits for
// them to land.
WS_DEVICE void signal_finished(const Schedule &schedule) {
  if (!is_leader() || !schedule.finished) return;
  Flag(schedule.finished[context.flag]).store(context.passes, cuda::memory_order_release);
}

}  // namespace
}  // namespace ws
