// What a block knows about its present tile. It lies in shared memory because the cells need nearly
// every register: with a dozen more values alive across the steps, the compiler runs short of
// temporaries and strings the arithmetic into one chain, which halves the speed.
#pragma once

#include <type_traits>

#include "kernels/cuda/row.cuh"

namespace ws {
namespace {

// A ws_ruler's entries for the tile's positions along one axis. Both are 0 past the last position,
// and `readers` is 0 wherever the tile is not the owner.
struct alignas(16) Ruler {
  int fold[kLargeTile];
  unsigned readers[kLargeTile];
};

// Lanes lie side by side across the tile, and warps one below the other.
WS_DEVICE int thread_index() {
  return int(threadIdx.y * kLanes + threadIdx.x);
}

// A bit for each cell of a patch.
using Mask = std::conditional_t<WS_BITS == 32, uint64_t, uint32_t>;

// The slots of one kind in a tile.
struct SlotRange {
  int first, end;
};

// Where a tile lies, and what happens in it.
struct Outline {
  ws_span span[2];
  SlotRange slots[WS_SLOT_KINDS];
};

struct Desk {
  Item item;  // the next one to take, and its outline
  Outline next;
  Ruler next_ruler[2];  // [axis], of WS_COVER_GRID, before the span's limits are applied
  ws_span span[2];
  bool inside[2];                       // whether the span loads nothing past an edge
  bool plain[2];                        // whether it loads nothing but zeros there
  Ruler ruler[2][WS_COVER_USER];        // [axis][cover]
  Mask marks[WS_SLOT_KINDS][kThreads];  // see marks.cuh
  int first_slot[WS_SLOT_KINDS][kThreads];
  uint64_t probe_seal[kThreads];
  // The last thread's own: the steps taken, and the pass that is yet to be announced.
  uint64_t tile_steps;
  unsigned flag, passes;
};
__shared__ Desk desk;
extern __shared__ float4 dynamic_shared[];

WS_DEVICE int tile_of(const ws_job &job, Item item) {
  return item.row * job.axis[0].span_count + item.column;
}

// Starts to copy the item's outline to `desk.next`, a word for each thread.
WS_DEVICE void fetch_outline(const ws_job &job, Item item) {
  constexpr int span_words = sizeof(ws_span) / sizeof(int);
  const int word = thread_index(), slot_word = word - 2 * span_words;
  if (word >= int(sizeof(Outline) / sizeof(int))) return;
  const int *from;
  if (slot_word >= 0) {
    from = job.slots[slot_word / 2].first + tile_of(job, item) + slot_word % 2;
  } else if (word >= span_words) {
    from = &job.axis[1].spans[item.row].begin + word - span_words;
  } else {
    from = &job.axis[0].spans[item.column].begin + word;
  }
  __pipeline_memcpy_async(reinterpret_cast<int *>(&desk.next) + word, from, sizeof(int));
  __pipeline_commit();
}

// Starts to fill in `desk.next_ruler` for the tile that loads from `corner` on.
WS_DEVICE void fetch_rulers(const ws_job &job, ws_node corner) {
  static_assert(kThreads == 2 * kLargeTile);
  const int a = thread_index() / kLargeTile, i = thread_index() % kLargeTile;
  const ws_ruler &ruler = job.axis[a].ruler[WS_COVER_GRID];
  const int position = (a == 0 ? corner.x : corner.y) + i, last = job.axis[a].size - 1;
  __pipeline_memcpy_async(&desk.next_ruler[a].fold[i],
                          ruler.fold + WS_MARGIN + min(position, last + WS_MARGIN), sizeof(int));
  __pipeline_memcpy_async(&desk.next_ruler[a].readers[i],
                          ruler.readers + min(max(position, 0), last), sizeof(int));
  __pipeline_commit();
}

WS_DEVICE ws_node corner_of(const ws_job &job, Item item) {
  return {__ldg(&job.axis[0].spans[item.column].load_begin),
          __ldg(&job.axis[1].spans[item.row].load_begin)};
}

// Makes the next tile's spans and rulers the present ones, for use after the next barrier.
WS_DEVICE void set_desk(const ws_job &job) {
  const int a = thread_index() / kLargeTile, i = thread_index() % kLargeTile;
  const ws_span span = desk.next.span[a];
  const ws_tiled_axis &axis = job.axis[a];
  const int position = span.load_begin + i;
  const bool loaded = position < span.load_end;
  const bool owned = position >= span.begin && position < span.end;

  desk.ruler[a][WS_COVER_GRID].fold[i] = loaded ? desk.next_ruler[a].fold[i] : 0;
  desk.ruler[a][WS_COVER_GRID].readers[i] = owned ? desk.next_ruler[a].readers[i] : 0;
  if (desk.next.span[0].layered || desk.next.span[1].layered) {
    const ws_ruler &layers = axis.ruler[WS_COVER_PML];
    const int fold = loaded ? __ldg(layers.fold + WS_MARGIN + position) : 0;
    desk.ruler[a][WS_COVER_PML].fold[i] = fold;
    desk.ruler[a][WS_COVER_PML].readers[i] = owned && fold ? __ldg(layers.readers + fold - 1) : 0;
  }
  if (i > 0) return;
  const bool low = span.load_begin >= 0, high = span.load_end <= axis.size;
  desk.span[a] = span;
  desk.inside[a] = low && high;
  desk.plain[a] = (low || axis.edge[0] == WS_EDGE_VOID) && (high || axis.edge[1] == WS_EDGE_VOID);
}

}  // namespace
}  // namespace ws
