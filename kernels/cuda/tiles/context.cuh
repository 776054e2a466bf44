// What a thread block knows about its present tile. It is kept in shared memory because the cells
// need nearly every register. With a dozen more values live across the steps, the compiler runs
// short of temporaries and serialises the arithmetic, which halves the speed.
#pragma once

#include <type_traits>

#include "kernels/cuda/row.cuh"
#include "kernels/cuda/tiles/launch.cuh"

namespace ws {
namespace {

// A ws_index_map's entries for the tile's positions along one axis. Both are 0 past the last
// position, and `readers` is 0 wherever the tile is not the owner.
struct alignas(16) IndexMap {
  int fold[kLargeTile];
  unsigned readers[kLargeTile];
};

// Lanes lie side by side across the tile, and warps one below the other.
WS_DEVICE int thread_index() {
  return int(threadIdx.y * kLanes + threadIdx.x);
}

// A bit for each cell of a register block.
using Mask = std::conditional_t<WS_BITS == 32, uint64_t, uint32_t>;

// The points of one kind in a tile.
struct PointRange {
  int first, end;
};

// Where a tile lies, and what happens in it.
struct TileInfo {
  ws_span span[2];
  PointRange points[WS_POINT_KINDS];
};

struct TileContext {
  Item item;  // the next one to take; `next` describes its tile
  TileInfo next;
  IndexMap next_index_map[2];  // [axis], of WS_REGION_GRID, before the span's limits are applied
  ws_span span[2];
  bool inside[2];                         // whether the span loads nothing past an edge
  bool plain[2];                          // whether it loads nothing but zeros there
  IndexMap index_map[2][WS_REGION_USER];  // [axis][region]
  Mask mask[WS_POINT_KINDS][kThreads];    // see points.cuh
  int first_point[WS_POINT_KINDS][kThreads];
  uint64_t table_seal[kThreads];  // the probes, and the history as stored less as loaded
  // The leader's alone: the steps taken, and the flag and the count that it has yet to signal.
  uint64_t tile_steps;
  unsigned flag, passes;
};
__shared__ TileContext context;

WS_DEVICE int tile_of(const ws_layout &layout, Item item) {
  return item.row * layout.axis[0].span_count + item.column;
}

// Starts to copy the item's TileInfo to `context.next`, a word for each thread.
WS_DEVICE void fetch_tile_info(const ws_layout &layout, Item item) {
  constexpr int span_words = sizeof(ws_span) / sizeof(int);
  const int word = thread_index(), point_word = word - 2 * span_words;
  if (word >= int(sizeof(TileInfo) / sizeof(int))) return;
  const int *from;
  if (point_word >= 0) {
    from = layout.points[point_word / 2].first + tile_of(layout, item) + point_word % 2;
  } else if (word >= span_words) {
    from = &layout.axis[1].spans[item.row].begin + word - span_words;
  } else {
    from = &layout.axis[0].spans[item.column].begin + word;
  }
  __pipeline_memcpy_async(reinterpret_cast<int *>(&context.next) + word, from, sizeof(int));
  __pipeline_commit();
}

// Starts to fill in `context.next_index_map` for the tile that loads from `corner` on.
WS_DEVICE void fetch_index_maps(const ws_layout &layout, ws_node corner) {
  static_assert(kThreads == 2 * kLargeTile);
  const int a = thread_index() / kLargeTile, i = thread_index() % kLargeTile;
  const ws_index_map &index_map = layout.axis[a].index_map[WS_REGION_GRID];
  const int position = (a == 0 ? corner.x : corner.y) + i, last = layout.axis[a].size - 1;
  __pipeline_memcpy_async(&context.next_index_map[a].fold[i],
                          index_map.fold + WS_MARGIN + min(position, last + WS_MARGIN),
                          sizeof(int));
  __pipeline_memcpy_async(&context.next_index_map[a].readers[i],
                          index_map.readers + min(max(position, 0), last), sizeof(int));
  __pipeline_commit();
}

WS_DEVICE ws_node corner_of(const ws_layout &layout, Item item) {
  return {__ldg(&layout.axis[0].spans[item.column].load_begin),
          __ldg(&layout.axis[1].spans[item.row].load_begin)};
}

// Makes the next tile's spans and index maps the present ones, for use after the next barrier.
WS_DEVICE void set_context(const ws_layout &layout) {
  const int a = thread_index() / kLargeTile, i = thread_index() % kLargeTile;
  const ws_span span = context.next.span[a];
  const ws_tiled_axis &axis = layout.axis[a];
  const int position = span.load_begin + i;
  const bool loaded = position < span.load_end;
  const bool owned = position >= span.begin && position < span.end;

  context.index_map[a][WS_REGION_GRID].fold[i] = loaded ? context.next_index_map[a].fold[i] : 0;
  context.index_map[a][WS_REGION_GRID].readers[i] =
      owned ? context.next_index_map[a].readers[i] : 0;
  if (context.next.span[0].has_pml || context.next.span[1].has_pml) {
    const ws_index_map &pml = axis.index_map[WS_REGION_PML];
    const int fold = loaded ? __ldg(pml.fold + WS_MARGIN + position) : 0;
    context.index_map[a][WS_REGION_PML].fold[i] = fold;
    context.index_map[a][WS_REGION_PML].readers[i] =
        owned && fold ? __ldg(pml.readers + fold - 1) : 0;
  }
  if (i > 0) return;
  const bool low = span.load_begin >= 0, high = span.load_end <= axis.size;
  context.span[a] = span;
  context.inside[a] = low && high;
  context.plain[a] =
      (low || axis.edge[0] == WS_EDGE_VOID) && (high || axis.edge[1] == WS_EDGE_VOID);
}

}  // namespace
}  // namespace ws
