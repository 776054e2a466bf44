// The pass kernels for one precision and one radius, WS_RADIUS.
//
// One launch takes many passes. Its blocks deal the (pass, tile) items out among themselves in
// order, and each item waits only for its neighbours in the pass before, so no barrier stops the
// whole grid and a last, thin wave of one pass overlaps the next. With a block for each tile, a
// block keeps its tile and loads the medium once.
#include "kernels/cuda/tile.cuh"

namespace ws {
namespace {

// The patches of one kernel. A layer doubles what a cell costs, in registers and in time, so a tile
// is only kSmallTile across each layer that it holds.
template <class P, int W, int H>
struct Patches {
  static constexpr int narrow = kSmallTile / kLanes, low = kSmallTile / kWarps;
  using Plain = Patch<P, W, H, false, false>;
  using Corner = Patch<P, narrow, low, true, true>;
  using Side = Patch<P, narrow, H, true, false>;
  using Top = Patch<P, W, low, false, true>;
  static constexpr bool has_side = H > low, has_top = W > narrow;  // else the corner serves
};

WS_DEVICE bool is_before(Item a, Item b) {
  return a.pass < b.pass || (a.pass == b.pass && a.tile < b.tile);
}

template <class P, int W, int H>
__global__ void __launch_bounds__(kThreads, 1)
    take_passes(const __grid_constant__ ws_job job, const __grid_constant__ Schedule schedule) {
  using Kinds = Patches<P, W, H>;
  const int tiles = ws_tile_count(&job);
  const bool resident = int(gridDim.x) == tiles;
  uint64_t balance = 0;
  desk.probe_seal[thread_index()] = 0;
  if (thread_index() == kThreads - 1) desk.tile_steps = 0;

  Item item = schedule.first;
  for (item.tile += blockIdx.x;; item.tile += gridDim.x) {
    if (item.tile >= tiles) item.tile -= tiles, item.pass++;
    if (!is_before(item, schedule.end)) break;
    const ws_span column = job.axis[0].spans[item.tile % job.axis[0].span_count];
    const ws_span row = job.axis[1].spans[item.tile / job.axis[0].span_count];
    const SlotRange ranges[] = {{job.slots[0], item.tile}, {job.slots[1], item.tile}, {job.slots[2], item.tile}};
    set_desk(job, column, row);
    const int cells = (column.layered ? Kinds::narrow : W) * (row.layered ? Kinds::low : H);
    WS_UNROLL for (int kind = 0; kind < WS_SLOT_KINDS; kind++) mark_cells(job, kind, ranges[kind], cells);

    const auto work = [&](auto *patch) {
      Tile<std::remove_pointer_t<decltype(patch)>> tile(job, schedule, column, row);
      for (bool own = false;; own = true, item.pass++) {
        tile.take_pass(item, own, balance);
        if (!resident || item.pass + 1 == schedule.end.pass) break;
      }
    };
    if (!column.layered && !row.layered) {
      work(static_cast<typename Kinds::Plain *>(nullptr));
    } else if (Kinds::has_side && !row.layered) {
      if constexpr (Kinds::has_side) work(static_cast<typename Kinds::Side *>(nullptr));
    } else if (Kinds::has_top && !column.layered) {
      if constexpr (Kinds::has_top) work(static_cast<typename Kinds::Top *>(nullptr));
    } else {
      work(static_cast<typename Kinds::Corner *>(nullptr));
    }
  }
  add_from_warp(&job.ledger->balance, balance);
  add_from_warp(&job.ledger->tables_written, desk.probe_seal[thread_index()]);
  add_from_warp(&job.ledger->tile_steps, thread_index() == kThreads - 1 ? desk.tile_steps : 0);
}

#ifndef WS_SHELF
#define WS_SHELF 2
#endif
// Above order 2 a large tile needs the stiffness's registers for the stencil.
template <bool Dense, bool Viscous, int Width, int Height>
PassKernel describe() {
#ifdef WS_ONLY
  if constexpr (!(WS_ONLY)) return {}; else {
#endif
  constexpr int medium_bytes = Width == kLargeTile && WS_RADIUS >= WS_SHELF ? sizeof(real[Height][Width]) : 0;
  using P = Physics<WS_RADIUS, Dense, Viscous, medium_bytes>;
  constexpr int W = Width / kLanes, H = Height / kWarps;
  return {take_passes<P, W, H>, Width, Height, medium_bytes, Patches<P, W, H>::Top::buffer_bytes};
#ifdef WS_ONLY
  }
#endif
}

// A large tile is as large as the registers allow.
template <bool Dense, bool Viscous>
PassKernel kernel_of(Size size) {
  if (size == kSmall) return describe<Dense, Viscous, kSmallTile, kSmallTile>();
  if constexpr (!Dense && !Viscous) {
    return describe<Dense, Viscous, kLargeTile, WS_BITS == 32 ? kLargeTile : kSmallTile>();
  } else if constexpr (!Viscous && WS_BITS == 32 && WS_RADIUS == 1) {
    return describe<Dense, Viscous, kLargeTile, kSmallTile>();
  } else {
    return {};
  }
}

}  // namespace

template <>
PassKernel pass_kernel<WS_BITS, WS_RADIUS>(Size size, bool dense, bool viscous) {
  if (dense) return viscous ? kernel_of<true, true>(size) : kernel_of<true, false>(size);
  return viscous ? kernel_of<false, true>(size) : kernel_of<false, false>(size);
}

}  // namespace ws
