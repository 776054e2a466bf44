// Copies a resident tile's own nodes of the driven field to a frame.
#pragma once

#include "kernels/bits.h"
#include "kernels/cuda/resident/context.cuh"

namespace ws {
namespace {

// For the whole thread block, which finds the field on `side`. Consecutive threads take consecutive
// columns of a row of patches, so that their stores are coalesced. Each cell is read once for the
// frame and once for the seal.
template <int Unit>
WS_DEVICE void record_frame(const ws_layout &layout, const Frames &frames, int step,
                            unsigned side) {
  const Box &own = context.tile.own, &stepped = context.tile.stepped;
  const int width = layout.axis[0].size, columns = own.end[0] - own.begin[0];
  const int first_row = (own.begin[1] - stepped.begin[1]) / kPatch;
  const int rows = (own.end[1] - stepped.begin[1] + kPatch - 1) / kPatch - first_row;
  char *frame = frames.first + (step - frames.first_step) / frames.every * frames.bytes;
  real *shot =
      reinterpret_cast<real *>(frame) + int64_t{context.shot} * width * layout.axis[1].size;
  uint64_t seal = 0;
  WS_ROLLED for (int i = int(threadIdx.x); i < rows * columns; i += int(blockDim.x)) {
    const int row = first_row + i / columns, top = stepped.begin[1] + row * kPatch;
    const int x = own.begin[0] + i % columns;
    const unsigned across = x - stepped.begin[0];
    const unsigned slot =
        slot_address(Unit, slot_of_patch(context.tile.pitch, across / kPatch, row));
    const unsigned column =
        shared_base() + slot + side + cell_offset(Unit, false, across % kPatch, 0);
    WS_UNROLL for (int y = 0; y < kPatch; y++) {
      const unsigned cell = column + cell_offset(Unit, false, 0, y);
      const real value = ws_canonical(load_shared<real>(cell));
      const real again = ws_canonical(load_shared<real>(cell + layout.zero));
      if (top + y < own.begin[1] || top + y >= own.end[1]) continue;
      __stcs(shot + (top + y) * width + x, value);
      seal += ws_seal(ws_bits(again));
    }
  }
  add_from_warp(&context.frames_seal, seal);
}

}  // namespace
}  // namespace ws
