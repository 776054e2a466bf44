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
struct Patches {
  static constexpr int narrow = kSmallTile / kLanes, low = kSmallTile / kWarps;
  using Plain = Patch<P, W, H, false, false>;
  using Corner = Patch<P, narrow, low, true, true>;
  using Side = Patch<P, narrow, H, true, false>;
  using Top = Patch<P, W, low, false, true>;
  static constexpr bool has_side = H > low, has_top = W > narrow;  // else the corner serves
  static constexpr int shared_bytes =
      std::max({Plain::shared_bytes, Corner::shared_bytes, Side::shared_bytes, Top::shared_bytes});
  using PlainTray = Tray<P::grid_fields, W, H, P::radius, shared_bytes>;
};

template <class P, int W, int H>
__global__ void __launch_bounds__(kThreads, 1)
    take_passes(const __grid_constant__ ws_job job, const __grid_constant__ Schedule schedule) {
  using Kinds = Patches<P, W, H>;
  const int columns = job.axis[0].span_count;
  const int block = schedule.seats ? schedule.seats[find_seat(schedule)] : int(blockIdx.x);
  const Item item = add(job, schedule.first, {0, block / columns, block % columns});
  if (block < 0 || !is_due(job, schedule, item)) return;
  uint64_t balance = 0;
  desk.probe_seal[thread_index()] = 0;
  if (is_clerk()) desk.item = item, desk.tile_steps = 0;
  fetch_outline(job, item);
  fetch_rulers(job, corner_of(job, item));
  __pipeline_wait_prior(0);
  __syncthreads();

  for (Lead lead = kUnasked; is_due(job, schedule, desk.item);) {
    const ws_span column = desk.next.span[0], row = desk.next.span[1];
    const int cells = (column.layered ? Kinds::narrow : W) * (row.layered ? Kinds::low : H);
    set_desk(job);
    mark_cells(job, cells);
    const auto work = [&](auto *patch) {
      Tile<std::remove_pointer_t<decltype(patch)>, typename Kinds::PlainTray> tile(job, schedule,
                                                                                   column, row);
      bool own = false;
      do {
        lead = tile.take(lead, own, balance);
        own = true;
      } while (schedule.stride.pass == 1 && desk.item.pass < schedule.end.pass);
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
  if (is_clerk()) add_from_thread(&job.ledger->tile_steps, desk.tile_steps);
}

template <bool Dense, bool Viscous, int Width, int Height>
PassKernel describe() {
  constexpr int shelf_bytes = Width * Height > kSmallTile * kSmallTile ? 64 << 10 : 0;
  constexpr int W = Width / kLanes, H = Height / kWarps;
  using P = Physics<WS_RADIUS, Dense, Viscous, shelf_bytes>;
  using Kinds = Patches<P, W, H>;
  return {take_passes<P, W, H>, Width, Height, Kinds::shared_bytes, Kinds::PlainTray::bytes};
}

// A large tile is as large as the registers allow.
template <bool Dense, bool Viscous>
PassKernel kernel_of(Size size) {
  constexpr int widest = kLanes * kWidestRow;
  if (size == kSmall) return describe<Dense, Viscous, kSmallTile, kSmallTile>();
  if constexpr (!Dense && !Viscous && (WS_BITS == 32 || WS_RADIUS <= 2)) {
    return describe<Dense, Viscous, widest, kLargeTile>();
  } else if constexpr (!Viscous && WS_BITS == 32 && WS_RADIUS == 1) {
    return describe<Dense, Viscous, widest, kSmallTile>();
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
