// Moves a thread's cells between a copy of the state and its registers, and adds them to the seal's
// balance.
#pragma once

#include <type_traits>

#include "kernels/bits.h"
#include "kernels/cuda/tiles/context.cuh"

namespace ws {
namespace {

// A thread's W x H cells of some fields with the same regions. `List` has their `count`, `region_x`
// and `region_y`; `field(i)`, the index of each in the state; and `zero_past_void`, whether a step
// leaves them zero past a void edge.
//
// Cells that hold zero need no test: their fold, 0, addresses the zeros that precede each field and
// each row.
template <class List, int W, int H>
class Fields {
  static constexpr int kCount = List::count;
  static constexpr ws_region kRegionX = List::region_x, kRegionY = List::region_y;

 public:
  WS_DEVICE Row<W> (&operator[](int i))[H] { return cells_[i]; }

  // Whether cells can be loaded a Row at a time. A Row at a void edge may extend into the padding,
  // which holds what the last pass computed there.
  static WS_DEVICE bool has_whole_rows() {
    return List::zero_past_void ? context.plain[0] : context.inside[0];
  }

  template <bool WholeRows>
  WS_DEVICE void load(const ws_layout &layout, const char *state) {
    if constexpr (kRegionX == WS_REGION_GRID && WholeRows) {
      const int column = column_fold(0) == 0 ? -W : column_fold(0) - 1;
      each_row(layout, state,
               [&](int i, int y, auto cell) { cells_[i][y] = row_at<W>(cell(column)); });
    } else {
      each_row(layout, state, [&](int i, int y, auto cell) {
        WS_UNROLL for (int x = 0; x < W; x++) cells_[i][y][x] = *cell(abs(column_fold(x)) - 1);
      });
    }
  }

  // The same for a tile whose first rows have been prefetched.
  template <class Prefetch>
  WS_DEVICE void load_prefetched(const ws_layout &layout, const char *state) {
    each_row(layout, state, [&](int i, int y, auto cell) {
      if (y >= Prefetch::rows) cells_[i][y] = row_at<W>(cell(column_fold(0) - 1));
    });
    WS_UNROLL for (int y = 0; y < Prefetch::rows; y++) {
      WS_UNROLL for (int i = 0; i < kCount; i++) cells_[i][y] = Prefetch::at(i, y);
    }
  }

  // Subtracts the loaded cells from the balance, and then gives mirror images their signs. This is
  // separate from `load`, so that all loads are in flight before the first is waited for.
  WS_DEVICE void finish_load(const ws_layout &layout, uint64_t &balance) {
    if (layout.checked) {
      uint64_t sum[W] = {};
      each_cell([&](int, int x, real &cell) { sum[x] += ws_seal(ws_bits(cell)); });
      WS_UNROLL for (int x = 0; x < W; x++) balance -= sum[x];
    }
    if (context.plain[0] && context.plain[1]) return;
    each_cell([&](int y, int x, real &cell) {
      cell = with_sign_changed(cell, row_fold(y) ^ column_fold(x));
    });
  }

  // Stores the cells that the tile owns. A row's last store may extend into the padding, but not as
  // far as the zeros before the next row.
  WS_DEVICE void store(const ws_layout &layout, char *state) {
    each_cell([&](int, int, real &cell) { cell = ws_canonical(cell); });
    each_row(layout, state, [&](int i, int y, auto cell) {
      if constexpr (kRegionX == WS_REGION_GRID) {
        real *to = cell(column_fold(0) - 1);
        if ((row_readers(y) != 0) & (column_readers(0) != 0)) row_at<W>(to) = cells_[i][y];
      } else {
        WS_UNROLL for (int x = 0; x < W; x++) {
          real *to = cell(column_fold(x) - 1);
          if ((row_readers(y) != 0) & (column_readers(x) != 0)) *to = cells_[i][y][x];
        }
      }
    });
  }

  // Adds what `store` wrote to the balance.
  WS_DEVICE void add_seal(uint64_t &balance) {
    uint64_t sum[W] = {};
    each_cell([&](int y, int x, real &cell) { sum[x] += ws_seal(ws_bits(cell)) * row_readers(y); });
    WS_UNROLL for (int x = 0; x < W; x++) balance += sum[x] * column_readers(x);
  }

 private:
  static WS_DEVICE int column_fold(int x) {
    return context.index_map[0][kRegionX].fold[W * threadIdx.x + x];
  }
  static WS_DEVICE int row_fold(int y) {
    return context.index_map[1][kRegionY].fold[H * threadIdx.y + y];
  }
  static WS_DEVICE unsigned column_readers(int x) {
    return context.index_map[0][kRegionX].readers[W * threadIdx.x + x];
  }
  static WS_DEVICE unsigned row_readers(int y) {
    return context.index_map[1][kRegionY].readers[H * threadIdx.y + y];
  }

  template <class Visit>
  WS_DEVICE void each_cell(Visit visit) {
    WS_UNROLL for (int y = 0; y < H; y++) {
      WS_UNROLL for (int i = 0; i < kCount; i++) {
        WS_UNROLL for (int x = 0; x < W; x++) visit(y, x, cells_[i][y][x]);
      }
    }
  }

  // Calls visit(i, y, cell) for each field and row, where cell(column) is an address in that row.
  // Each address costs one instruction.
  template <class Byte, class Visit>
  static WS_DEVICE void each_row(const ws_layout &layout, Byte *state, Visit visit) {
    using Real = std::conditional_t<std::is_const_v<Byte>, const real, real>;
    const int row_bytes = int(layout.field[List::field(0)].pitch * sizeof(real));
    WS_UNROLL for (int y = 0; y < H; y++) {
      const int row = (std::is_const_v<Byte> ? abs(row_fold(y)) : row_fold(y)) - 1;
      WS_UNROLL for (int i = 0; i < kCount; i++) {
        visit(i, y, [&](int column) {
          auto *top =
              reinterpret_cast<Real *>(state + layout.field[List::field(i)].offset) + column;
          return rows_down(top, row, row_bytes);
        });
      }
    }
  }

  Row<W> cells_[WS_MAX(kCount, 1)][H];
};

}  // namespace
}  // namespace ws
