// The tile kernel, which can take any tile of any problem.
//
// One launch takes many passes. Its thread blocks take the (pass, tile) items in order, and each
// item waits only for its neighbours in the pass before. So there is no barrier across the grid,
// and the last, partial wave of one pass overlaps the next pass. If there is a thread block for
// each tile, it keeps its tile and loads the medium once.
//
// A physics instantiates it with a class P that has:
// - `Block<W, H, PmlX, PmlY>`, a thread's W x H cells in registers; see Tile for its members;
// - `GridFields`, the list of its fields that cover the whole grid; see Fields;
// - `radius`.
#pragma once

#include <algorithm>

#include "kernels/cuda/claim.cuh"
#include "kernels/cuda/tiles/tile.cuh"

namespace ws {
namespace {

// The register blocks of one kernel. A PML doubles the registers and the time that a cell costs, so
// a tile is only kSmallTile along each axis on which it has PML nodes.
template <class P, int W, int H>
struct Blocks {
  static constexpr int narrow = kSmallTile / kLanes, low = kSmallTile / kWarps;
  using Plain = typename P::template Block<W, H, false, false>;
  using Corner = typename P::template Block<narrow, low, true, true>;
  using Side = typename P::template Block<narrow, H, true, false>;
  using Top = typename P::template Block<W, low, false, true>;
  static constexpr bool has_side = H > low, has_top = W > narrow;  // else the corner serves
  static constexpr int shared_bytes =
      std::max({Plain::shared_bytes, Corner::shared_bytes, Side::shared_bytes, Top::shared_bytes});
  using PlainPrefetch = Prefetch<typename P::GridFields, W, H, P::radius, shared_bytes>;
};

template <class P, int W, int H>
__global__ void __launch_bounds__(kThreads, 1)
    step_tiles(const __grid_constant__ ws_layout layout,
               const __grid_constant__ Schedule schedule) {
  using Kinds = Blocks<P, W, H>;
  const int columns = layout.axis[0].span_count;
  const int block = claim_tile(schedule.placement);
  const Item item = add(layout, schedule.first, {0, block / columns, block % columns});
  if (block < 0 || !is_due(layout, schedule, item)) return;
  uint64_t balance = 0;
  context.table_seal[thread_index()] = 0;
  if (is_leader()) context.item = item, context.tile_steps = 0;
  fetch_tile_info(layout, item);
  fetch_index_maps(layout, corner_of(layout, item));
  __pipeline_wait_prior(0);
  __syncthreads();

  for (Readiness readiness = kUnknown; is_due(layout, schedule, context.item);) {
    const ws_span column = context.next.span[0], row = context.next.span[1];
    const int cells = (column.has_pml ? Kinds::narrow : W) * (row.has_pml ? Kinds::low : H);
    set_context(layout);
    find_points(layout, cells);
    const auto work = [&](auto *kind) {
      Tile<std::remove_pointer_t<decltype(kind)>, typename Kinds::PlainPrefetch> tile(
          layout, schedule, column, row);
      bool own = false;
      do {
        readiness = tile.take(readiness, own, balance);
        own = true;
      } while (schedule.stride.pass == 1 && context.item.pass < schedule.end.pass);
    };
    if (!column.has_pml && !row.has_pml) {
      work(static_cast<typename Kinds::Plain *>(nullptr));
    } else if (Kinds::has_side && !row.has_pml) {
      if constexpr (Kinds::has_side) work(static_cast<typename Kinds::Side *>(nullptr));
    } else if (Kinds::has_top && !column.has_pml) {
      if constexpr (Kinds::has_top) work(static_cast<typename Kinds::Top *>(nullptr));
    } else {
      work(static_cast<typename Kinds::Corner *>(nullptr));
    }
  }
  add_from_warp(&layout.counters->balance, balance);
  add_from_warp(&layout.counters->tables_written, context.table_seal[thread_index()]);
  if (is_leader()) add_from_thread(&layout.counters->tile_steps, context.tile_steps);
}

template <class P, int Width, int Height>
TileKernel describe_tile_kernel() {
  constexpr int W = Width / kLanes, H = Height / kWarps;
  using Kinds = Blocks<P, W, H>;
  return {step_tiles<P, W, H>, Width, Height, Kinds::shared_bytes, Kinds::PlainPrefetch::bytes};
}

}  // namespace
}  // namespace ws
