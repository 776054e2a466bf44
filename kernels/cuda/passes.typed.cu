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
  static constexpr int narrow = kSmallTile / kLanes, low = kSmallTile / P::warps;
  using Plain = Patch<P, W, H, false, false>;
  using Corner = Patch<P, narrow, low, true, true>;
  using Side = Patch<P, narrow, H, true, false>;
  using Top = Patch<P, W, low, false, true>;
  static constexpr bool has_side = H > low, has_top = W > narrow;  // else the corner serves
};

template <class P, int W, int H, int Blocks>
__global__ void __launch_bounds__(P::warps *kLanes, Blocks)
    take_passes(const __grid_constant__ ws_job job, const __grid_constant__ Schedule schedule) {
  using Kinds = Patches<P, W, H>;
  const int tiles = ws_tile_count(&job);
  const bool resident = int(gridDim.x) == tiles;
  const int end_pass = int(schedule.end_item / tiles), end_tile = int(schedule.end_item % tiles);
  int pass = int((schedule.first_item + blockIdx.x) / tiles);
  int tile = int((schedule.first_item + blockIdx.x) % tiles);
  const auto is_due = [&] { return pass < end_pass || (pass == end_pass && tile < end_tile); };
  Account account;
  while (is_due()) {
    const int column = tile % job.axis[0].span_count, row = tile / job.axis[0].span_count;
    const Place at = {tile, job.axis[0].spans[column], job.axis[1].spans[row], 0, 0};
    const int first = pass, end = resident ? end_pass : pass + 1;
    tile += gridDim.x;
    if (tile >= tiles) tile -= tiles, pass = end;
    const auto work = [&](auto *patch) {
      work_on_tile<std::remove_pointer_t<decltype(patch)>>(job, schedule, column, row, at, first,
                                                           end, account);
    };
    if (!at.column.layered && !at.row.layered) {
      work(static_cast<typename Kinds::Plain *>(nullptr));
    } else if (Kinds::has_side && !at.row.layered) {
      if constexpr (Kinds::has_side) work(static_cast<typename Kinds::Side *>(nullptr));
    } else if (Kinds::has_top && !at.column.layered) {
      if constexpr (Kinds::has_top) work(static_cast<typename Kinds::Top *>(nullptr));
    } else {
      work(static_cast<typename Kinds::Corner *>(nullptr));
    }
  }
  add_from_warp(&job.ledger->balance, account.balance);
  add_from_warp(&job.ledger->tables_written, account.probes);
}

#ifndef WS_WARPS
#define WS_WARPS 8
#endif
#ifndef WS_SMALL_WARPS
#define WS_SMALL_WARPS 8
#endif
#ifndef WS_SMALL_BLOCKS
#define WS_SMALL_BLOCKS 1
#endif

template <bool Dense, bool Viscous, int Width, int Height>
PassKernel describe() {
  constexpr int warps = Width == kSmallTile ? WS_SMALL_WARPS : WS_WARPS;
  using P = Physics<WS_RADIUS, Dense, Viscous, warps>;
  constexpr int W = Width / kLanes, H = Height / warps;
  return {take_passes<P, W, H, Width == kSmallTile ? WS_SMALL_BLOCKS : 1>, warps * kLanes, Width, Height, W,
          Patches<P, W, H>::Top::shared_bytes};
}

// A large tile is as large as the registers allow.
template <bool Dense, bool Viscous>
PassKernel kernel_of(Size size) {
  if (size == kSmall) return describe<Dense, Viscous, kSmallTile, kSmallTile>();
  if constexpr (!Dense && !Viscous) {
    return describe<Dense, Viscous, 128, WS_BITS == 32 ? 128 : 64>();
  } else if constexpr (!Viscous && WS_BITS == 32 && WS_RADIUS == 1) {
    return describe<Dense, Viscous, 128, 64>();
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
