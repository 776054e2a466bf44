// Moves a thread's cells between a copy of the state and its registers, keeping the seal.
#pragma once

#include <type_traits>

#include "kernels/bits.h"
#include "kernels/cuda/context.cuh"

namespace ws {
namespace {

// The table's entry for the i-th of the fields that cover the whole grid.
constexpr WS_DEVICE int grid_field(int i) {
  return i <= WS_V ? i : WS_MEMORY + i - 2;
}

// `value`, negated if `sign` is negative.
WS_DEVICE real with_sign_changed(real value, int sign) {
  const ws_word bits = ws_bits(value) ^ ws_word { unsigned(sign) & 0x80000000U } << (WS_BITS - 32);
  memcpy(&value, &bits, sizeof value);
  return value;
}

// A thread's W x H cells of `Count` fields with the same covers, and their way to and from memory.
// Cells that hold zero need no test: their fold, 0, leads to the zeros that lie before each field
// and each row.
template <int Count, int W, int H, ws_region CoverX, ws_region CoverY>
class Fields {
 public:
  WS_DEVICE Row<W> (&operator[](int i))[H] { return cells_[i]; }

  // Whether whole rows can be loaded. What spills into the padding past a void edge is zero, but
  // for the memory variables.
  static WS_DEVICE bool has_whole_rows() {
    return Count > 2 ? context.inside[0] : context.plain[0];
  }

  template <bool WholeRows>
  WS_DEVICE void load(const ws_layout &layout, const char *state) {
    if constexpr (CoverX == WS_REGION_GRID && WholeRows) {
      const int column = column_fold(0) == 0 ? -W : column_fold(0) - 1;
      each_row(layout, state,
               [&](int i, int y, auto cell) { cells_[i][y] = row_at<W>(cell(column)); });
    } else {
      each_row(layout, state, [&](int i, int y, auto cell) {
        WS_UNROLL for (int x = 0; x < W; x++) cells_[i][y][x] = *cell(abs(column_fold(x)) - 1);
      });
    }
  }

  // The same for a tile that has been copied to a tray, as far as that had room.
  template <class Prefetch>
  WS_DEVICE void load_prefetched(const ws_layout &layout, const char *state) {
    each_row(layout, state, [&](int i, int y, auto cell) {
      if (y >= Prefetch::rows) cells_[i][y] = row_at<W>(cell(column_fold(0) - 1));
    });
    WS_UNROLL for (int y = 0; y < Prefetch::rows; y++) {
      WS_UNROLL for (int i = 0; i < Count; i++) cells_[i][y] = Prefetch::at(i, y);
    }
  }

  // Seals what `load` gave, and then gives mirror images their signs. Kept apart from `load`, so
  // that all loads are in flight before the first is waited for.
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

  // Stores the cells that the tile owns. A row's last store may spill into the padding, but not as
  // far as the zeros before the next row.
  WS_DEVICE void store(const ws_layout &layout, char *state) {
    each_cell([&](int, int, real &cell) { cell = ws_canonical(cell); });
    each_row(layout, state, [&](int i, int y, auto cell) {
      if constexpr (CoverX == WS_REGION_GRID) {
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

  // Seals what `store` wrote.
  WS_DEVICE void add_seal(uint64_t &balance) {
    uint64_t sum[W] = {};
    each_cell([&](int y, int x, real &cell) { sum[x] += ws_seal(ws_bits(cell)) * row_readers(y); });
    WS_UNROLL for (int x = 0; x < W; x++) balance += sum[x] * column_readers(x);
  }

 private:
  // The table's entry for the i-th of these fields.
  static constexpr WS_DEVICE int field(int i) {
    if (CoverX == WS_REGION_PML) return i == 0 ? WS_PSI : WS_ZETA;
    if (CoverY == WS_REGION_PML) return i == 0 ? WS_PSI + 1 : WS_ZETA + 1;
    return grid_field(i);
  }

  static WS_DEVICE int column_fold(int x) {
    return context.index_map[0][CoverX].fold[W * threadIdx.x + x];
  }
  static WS_DEVICE int row_fold(int y) {
    return context.index_map[1][CoverY].fold[H * threadIdx.y + y];
  }
  static WS_DEVICE unsigned column_readers(int x) {
    return context.index_map[0][CoverX].readers[W * threadIdx.x + x];
  }
  static WS_DEVICE unsigned row_readers(int y) {
    return context.index_map[1][CoverY].readers[H * threadIdx.y + y];
  }

  template <class Visit>
  WS_DEVICE void each_cell(Visit visit) {
    WS_UNROLL for (int y = 0; y < H; y++) {
      WS_UNROLL for (int i = 0; i < Count; i++) {
        WS_UNROLL for (int x = 0; x < W; x++) visit(y, x, cells_[i][y][x]);
      }
    }
  }

  // Calls visit(i, y, cell) for each field and row, where cell(column) is an address in that row.
  // Each address costs one instruction.
  template <class Byte, class Visit>
  static WS_DEVICE void each_row(const ws_layout &layout, Byte *state, Visit visit) {
    using Real = std::conditional_t<std::is_const_v<Byte>, const real, real>;
    const int row_bytes = int(layout.field[field(0)].pitch * sizeof(real));
    WS_UNROLL for (int y = 0; y < H; y++) {
      const int row = (std::is_const_v<Byte> ? abs(row_fold(y)) : row_fold(y)) - 1;
      WS_UNROLL for (int i = 0; i < Count; i++) {
        visit(i, y, [&](int column) {
          auto *top = reinterpret_cast<Real *>(state + layout.field[field(i)].offset) + column;
          return rows_down(top, row, row_bytes);
        });
      }
    }
  }

  Row<W> cells_[WS_MAX(Count, 1)][H];
};

}  // namespace
}  // namespace ws
