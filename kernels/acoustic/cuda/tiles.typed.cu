// The pass kernels for one precision and one radius, WS_RADIUS.
//
// One launch takes many passes. Its blocks deal the (pass, tile) items out among themselves in
// order, and each item waits only for its neighbours in the pass before, so no barrier stops the
// whole grid and a last, thin wave of one pass overlaps the next. With a block for each tile, a
// block keeps its tile and loads the medium once.
#include <algorithm>

#include "kernels/cuda/tile.cuh"

namespace ws {
namespace {

// The patches of one kernel. A layer doubles what a cell costs, in registers and in time, so a tile
// is only kSmallTile across each layer that it holds.
template <class P, int W, int H>
struct Blocks {
  static constexpr int narrow = kSmallTile / kLanes, low = kSmallTile / kWarps;
  using Plain = Block<P, W, H, false, false>;
  using Corner = Block<P, narrow, low, true, true>;
  using Side = Block<P, narrow, H, true, false>;
  using Top = Block<P, W, low, false, true>;
  static constexpr bool has_side = H > low, has_top = W > narrow;  // else the corner serves
  static constexpr int shared_bytes =
      std::max({Plain::shared_bytes, Corner::shared_bytes, Side::shared_bytes, Top::shared_bytes});
  using PlainPrefetch = Prefetch<P::grid_fields, W, H, P::radius, shared_bytes>;
};

template <class P, int W, int H>
__global__ void __launch_bounds__(kThreads, 1)
    step_tiles(const __grid_constant__ ws_layout layout,
               const __grid_constant__ Schedule schedule) {
  using Kinds = Blocks<P, W, H>;
  const int columns = layout.axis[0].span_count;
  const int block =
      schedule.tile_of_block ? schedule.tile_of_block[claim_position(schedule)] : int(blockIdx.x);
  const Item item = add(layout, schedule.first, {0, block / columns, block % columns});
  if (block < 0 || !is_due(layout, schedule, item)) return;
  uint64_t balance = 0;
  context.probe_seal[thread_index()] = 0;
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
    const auto work = [&](auto *block) {
      Tile<std::remove_pointer_t<decltype(block)>, typename Kinds::PlainPrefetch> tile(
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
  add_from_warp(&layout.counters->tables_written, context.probe_seal[thread_index()]);
  if (is_leader()) add_from_thread(&layout.counters->tile_steps, context.tile_steps);
}

template <bool HasDensity, bool Attenuates, int Width, int Height>
TileKernel describe() {
  constexpr int cache_bytes = Width * Height > kSmallTile * kSmallTile ? 64 << 10 : 0;
  constexpr int W = Width / kLanes, H = Height / kWarps;
  using P = Physics<WS_RADIUS, HasDensity, Attenuates, cache_bytes>;
  using Kinds = Blocks<P, W, H>;
  return {step_tiles<P, W, H>, Width, Height, Kinds::shared_bytes, Kinds::PlainPrefetch::bytes};
}

// A large tile is as large as the registers allow.
template <bool HasDensity, bool Attenuates>
TileKernel kernel_of(Size size) {
  constexpr int widest = kLanes * kWidestRow;
  if (size == kSmall) return describe<HasDensity, Attenuates, kSmallTile, kSmallTile>();
  if constexpr (!HasDensity && !Attenuates && (WS_BITS == 32 || WS_RADIUS <= 2)) {
    return describe<HasDensity, Attenuates, widest, kLargeTile>();
  } else if constexpr (!Attenuates && WS_BITS == 32 && WS_RADIUS == 1) {
    return describe<HasDensity, Attenuates, widest, kSmallTile>();
  } else {
    return {};
  }
}

}  // namespace

template <>
TileKernel tile_kernel<WS_BITS, WS_RADIUS>(Size size, bool has_density, bool attenuates) {
  if (has_density) return attenuates ? kernel_of<true, true>(size) : kernel_of<true, false>(size);
  return attenuates ? kernel_of<false, true>(size) : kernel_of<false, false>(size);
}

}  // namespace ws
