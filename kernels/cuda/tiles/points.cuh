// The few cells of a register block where walls, sources and receivers act. The loops over them are
// not unrolled, which keeps the kernels small; only the choice of a row of registers is.
#pragma once

#include "kernels/cuda/tiles/transfer.cuh"

namespace ws {
namespace {

// Calls visit(y) with `y` as a constant, since registers cannot be indexed.
template <int First, int Count, class Visit>
WS_DEVICE void at_row(int y, Visit visit) {
  if constexpr (Count == 1) {
    visit(First);
    asm volatile("// row %0" ::"n"(First));  // or the optimiser merges the cases and indexes
  } else if (y < First + Count / 2) {
    at_row<First, Count / 2>(y, visit);
  } else {
    at_row<First + Count / 2, Count - Count / 2>(y, visit);
  }
}

// Records in the context which of this thread's `cells` have points of one kind: a bit for each,
// and the index of the first point.
WS_DEVICE void find_points(const ws_layout &layout, int kind, PointRange range, int cells) {
  const ws_tile_point *points = layout.points[kind].points;
  const int place = thread_index() * cells;
  for (int above = range.end; range.first < above;) {
    const int middle = range.first + (above - range.first) / 2;
    if (__ldg(&points[middle].place) < place) {
      range.first = middle + 1;
    } else {
      above = middle;
    }
  }
  Mask mask = 0;
  for (int point = range.first; point < range.end; point++) {
    const int cell = __ldg(&points[point].place) - place;
    if (cell >= cells) break;
    mask |= Mask{1} << cell;
  }
  context.mask[kind][thread_index()] = mask;
  context.first_point[kind][thread_index()] = range.first;
}

// The same for all kinds. Most tiles have no points, and skip the search.
WS_DEVICE void find_points(const ws_layout &layout, int cells) {
  int points = 0;
  WS_UNROLL for (int kind = 0; kind < WS_POINT_KINDS; kind++) {
    points += context.next.points[kind].end - context.next.points[kind].first;
    context.mask[kind][thread_index()] = 0;
  }
#pragma unroll 1
  for (int kind = 0; points > 0 && kind < WS_POINT_KINDS; kind++) {
    find_points(layout, kind, context.next.points[kind], cells);
  }
}

// The cells that find_points found in a register block of W x H.
template <int W, int H>
class Points {
 public:
  WS_DEVICE explicit Points(ws_point_kind kind)
      : mask_(Bits(context.mask[kind][thread_index()])),
        first_(context.first_point[kind][thread_index()]) {}

  WS_DEVICE bool any() const { return mask_ != 0; }
  WS_DEVICE int first() const { return first_; }

  // Those of one row, whose points are consecutive.
  struct Line {
    int y;
    unsigned bits;
    int point;

    // Their entries in a table indexed by point, with zeros for the other cells.
    WS_DEVICE Row<W> read(const real *table) const {
      Row<W> row = {};
      each(table, [&](int x, const real *entry) { row[x] = __ldg(entry); });
      return row;
    }

    template <class Entry, class Visit>
    WS_DEVICE void each(Entry *table, Visit visit) const {
      table += point;
      WS_UNROLL for (int x = 0; x < W; x++) {
        if (bits >> x & 1) visit(x, table++);
      }
    }
  };

  template <class Visit>
  WS_DEVICE void each_line(Visit visit) const {
    int point = first_;
#pragma unroll 1
    for (Bits left = mask_; left != 0;) {
      const int y = ((W * H > 32 ? __ffsll(left) : __ffs(left)) - 1) / W;
      const unsigned bits = left >> y * W & ((1 << W) - 1);
      visit(Line{y, bits, point});
      point += __popc(bits);
      left ^= Bits{bits} << y * W;
    }
  }

 private:
  using Bits = std::conditional_t<(W * H > 32), uint64_t, uint32_t>;
  Bits mask_;
  int first_;
};

}  // namespace
}  // namespace ws
