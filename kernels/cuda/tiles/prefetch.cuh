// A thread block has a multiprocessor to itself, so nothing computes while it waits for memory.
// Where shared memory allows, each thread therefore prefetches its cells of the next tile, a few
// rows at each step of the present tile.
#pragma once

#include "kernels/cuda/tiles/context.cuh"

namespace ws {
namespace {

// Holds the first rows of each thread's W x H cells of the fields in `List`, in dynamic shared
// memory from byte `Offset` on. Fetches `Pace` rows at a time.
template <class List, int W, int H, int Pace, int Offset>
class Prefetch {
  static constexpr int kCount = List::count;
  static constexpr int kRowBytes = sizeof(Row<W>[kCount][kThreads]);
  static constexpr int kRoom = kMostSharedBytes - int(sizeof(TileContext)) - Offset;

 public:
  static constexpr int rows = WS_MIN(H, kRoom / kRowBytes) / Pace * Pace;
  static constexpr int bytes = rows * kRowBytes;

  // Whether the next tile is of full size and clear of every edge and PML.
  static WS_DEVICE bool suits_next(const ws_layout &layout) {
    bool suits = true;
    WS_UNROLL for (int a = 0; a < 2; a++) {
      const ws_span &span = context.next.span[a];
      suits &= !span.has_pml & (span.load_begin >= 0) & (span.load_end <= layout.axis[a].size) &
               (span.load_end - span.load_begin == (a == 0 ? kLanes * W : kWarps * H));
    }
    return suits;
  }

  static WS_DEVICE const Row<W> &at(int field, int y) {
    return first()[(y * kCount + field) * kThreads];
  }

  // Until this is called there is nothing to fill.
  WS_DEVICE void start(const ws_layout &layout, const char *state, ws_node corner) {
    const int x = corner.x + W * int(threadIdx.x), y = corner.y + H * int(threadIdx.y);
    from_ = state + (y * layout.field[WS_PRIMARY].pitch + x) * sizeof(real);
    left_ = rows;
  }

  WS_DEVICE void fill_some(const ws_layout &layout) {
    if (left_ == 0) return;
    Row<W> *to = first() + (rows - left_) * kCount * kThreads;
    WS_UNROLL for (int y = 0; y < Pace; y++) {
      WS_UNROLL for (int i = 0; i < kCount; i++) {
        fetch_row(to[(y * kCount + i) * kThreads],
                  reinterpret_cast<const real *>(from_ + layout.field[List::field(i)].offset));
      }
      from_ += layout.field[WS_PRIMARY].pitch * sizeof(real);
    }
    left_ -= Pace;
  }

  WS_DEVICE void fill_rest(const ws_layout &layout) {
#pragma unroll 1
    while (left_ > 0) fill_some(layout);
    __pipeline_commit();
  }

 private:
  static WS_DEVICE Row<W> *first() {
    return reinterpret_cast<Row<W> *>(reinterpret_cast<char *>(dynamic_shared) + Offset) +
           thread_index();
  }

  const char *from_ = nullptr;
  int left_ = 0;
};

}  // namespace
}  // namespace ws
