// Moves a thread's cells between a copy of the state and its registers, keeping the seal.
#pragma once

#include <type_traits>

#include "kernels/arithmetic.h"
#include "kernels/bits.h"
#include "kernels/cuda/kernels.cuh"

#define WS_UNROLL _Pragma("unroll")
#define WS_DEVICE __device__ __forceinline__

namespace ws {
namespace {

// Neighbouring cells of a row, aligned so that they move in one instruction or two.
template <int W>
struct alignas(WS_MIN(W * sizeof(real), 16)) Row {
  real cell[W];
  WS_DEVICE real &operator[](int x) { return cell[x]; }
  WS_DEVICE const real &operator[](int x) const { return cell[x]; }
};

template <int W>
WS_DEVICE Row<W> &row_at(real *first) {
  return *reinterpret_cast<Row<W> *>(first);
}
template <int W>
WS_DEVICE const Row<W> &row_at(const real *first) {
  return *reinterpret_cast<const Row<W> *>(first);
}

// Spelt out, since the compiler would rather regroup the sum and spend four instructions on it.
template <class T>
WS_DEVICE T *rows_down(T *from, int rows, int row_bytes) {
  T *to;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(to) : "r"(rows), "r"(row_bytes), "l"(from));
  __builtin_assume(__isGlobal(to));
  return to;
}

// `value`, negated if `sign` is negative.
WS_DEVICE real with_sign_changed(real value, int sign) {
  const ws_word bits = ws_bits(value) ^ ws_word{unsigned(sign) & 0x80000000U} << (WS_BITS - 32);
  memcpy(&value, &bits, sizeof value);
  return value;
}

// Where a thread works. Lanes lie side by side across the tile, and warps one below the other.
struct Place {
  int tile;
  ws_span column, row;
  int x, y;  // the position of its first cell
};

// A thread's W x H cells of `Count` fields with the same covers, and their way to and from memory.
// Every lane needs all of the warp's rows, so lane j keeps the numbers of row j. Cells that hold
// zero need no test: their fold, 0, leads to the zeros that lie before each field and each row.
template <int Count, int W, int H, ws_cover CoverX, ws_cover CoverY>
class Fields {
 public:
  WS_DEVICE Fields(const ws_job &job, const Place &at) {
    if constexpr (Count > 0) {
      WS_UNROLL for (int x = 0; x < W; x++) {
        look_up(job.axis[0].ruler[CoverX], at.column, at.x + x, fold_[x], readers_[x]);
      }
      look_up(job.axis[1].ruler[CoverY], at.row, at.y + int(threadIdx.x) % H, row_fold_,
              row_readers_);
    }
  }

  WS_DEVICE Row<W> (&operator[](int i))[H] { return cells_[i]; }

  WS_DEVICE void load(const ws_job &job, const Place &at, const char *state) {
    const int row = abs(row_fold_);
    if (CoverX == WS_COVER_GRID && is_inside(at.column, job.axis[0])) {
      const int column = fold_[0] == 0 ? -W : fold_[0] - 1;
      each_row(job, state, row, [&](int i, int y, auto cell) {
        cells_[i][y] = row_at<W>(cell(column));
      });
    } else {
      each_row(job, state, row, [&](int i, int y, auto cell) {
        WS_UNROLL for (int x = 0; x < W; x++) cells_[i][y][x] = *cell(abs(fold_[x]) - 1);
      });
    }
  }

  // Seals what `load` gave, and then gives mirror images their signs. Kept apart from `load`, so
  // that all loads are in flight before the first is waited for.
  WS_DEVICE void receive(const ws_job &job, const Place &at, uint64_t &balance) {
    if (job.checked) {
      uint64_t sum[W] = {};
      WS_UNROLL for (int y = 0; y < H; y++) {
        each_cell(y, [&](int x, real &cell) { sum[x] += ws_seal(ws_bits(cell)); });
      }
      WS_UNROLL for (int x = 0; x < W; x++) balance -= sum[x];
    }
    if (is_inside(at.column, job.axis[0]) && is_inside(at.row, job.axis[1])) return;
    WS_UNROLL for (int y = 0; y < H; y++) {
      const int fold = __shfl_sync(kAllLanes, row_fold_, y);
      each_cell(y, [&](int x, real &cell) { cell = with_sign_changed(cell, fold ^ fold_[x]); });
    }
  }

  // Stores the cells that the tile owns. A row's last store may spill into the padding, but not as
  // far as the zeros before the next row.
  WS_DEVICE void store(const ws_job &job, char *state, uint64_t &balance) {
    WS_UNROLL for (int y = 0; y < H; y++) {
      each_cell(y, [&](int, real &cell) { cell = ws_canonical(cell); });
    }
    const unsigned owned_rows = __ballot_sync(kAllLanes, row_readers_ != 0);
    each_row(job, state, row_fold_, [&](int i, int y, auto cell) {
      const bool owned = owned_rows >> y & 1;
      if constexpr (CoverX == WS_COVER_GRID) {
        real *to = cell(fold_[0] - 1);
        if (owned && readers_[0] != 0) row_at<W>(to) = cells_[i][y];
      } else {
        WS_UNROLL for (int x = 0; x < W; x++) {
          real *to = cell(fold_[x] - 1);
          if (owned && readers_[x] != 0) *to = cells_[i][y][x];
        }
      }
    });
    if (!job.checked) return;
    uint64_t sum[W] = {};
    WS_UNROLL for (int y = 0; y < H; y++) {
      const unsigned readers = __shfl_sync(kAllLanes, row_readers_, y);
      each_cell(y, [&](int x, real &cell) { sum[x] += ws_seal(ws_bits(cell)) * readers; });
    }
    WS_UNROLL for (int x = 0; x < W; x++) balance += sum[x] * readers_[x];
  }

 private:
  // The table's entry for the i-th of these fields.
  static constexpr WS_DEVICE int field(int i) {
    if (CoverX == WS_COVER_LAYERS) return i == 0 ? WS_PSI : WS_ZETA;
    if (CoverY == WS_COVER_LAYERS) return i == 0 ? WS_PSI + 1 : WS_ZETA + 1;
    return i <= WS_V ? i : WS_MEMORY + i - 2;
  }

  template <class Visit>
  WS_DEVICE void each_cell(int y, Visit visit) {
    WS_UNROLL for (int i = 0; i < Count; i++) {
      WS_UNROLL for (int x = 0; x < W; x++) visit(x, cells_[i][y][x]);
    }
  }

  // Calls visit(i, y, cell) for each field and row, where cell(column) is an address in the row
  // whose fold lane y holds. Each address costs one instruction.
  template <class Byte, class Visit>
  static WS_DEVICE void each_row(const ws_job &job, Byte *state, int lanes_fold, Visit visit) {
    using Real = std::conditional_t<std::is_const_v<Byte>, const real, real>;
    const int row_bytes = int(job.field[field(0)].pitch * sizeof(real));
    WS_UNROLL for (int y = 0; y < H; y++) {
      const int row = __shfl_sync(kAllLanes, lanes_fold - 1, y);
      WS_UNROLL for (int i = 0; i < Count; i++) {
        visit(i, y, [&](int column) {
          auto *top = reinterpret_cast<Real *>(state + job.field[field(i)].offset) + column;
          return rows_down(top, row, row_bytes);
        });
      }
    }
  }

  static WS_DEVICE bool is_inside(const ws_span &span, const ws_tiled_axis &axis) {
    return span.load_begin >= 0 && span.load_end <= axis.size;
  }

  static WS_DEVICE void look_up(const ws_ruler &ruler, const ws_span &span, int position, int &fold,
                                unsigned &readers) {
    fold = position < span.load_end ? __ldg(ruler.fold + WS_MARGIN + position) : 0;
    const bool owned = fold != 0 && position >= span.begin && position < span.end;
    readers = owned ? __ldg(ruler.readers + fold - 1) : 0;
  }

  Row<W> cells_[WS_MAX(Count, 1)][H];
  int fold_[W], row_fold_;             // as in ws_ruler
  unsigned readers_[W], row_readers_;  // 0 where the tile is not the owner
};

}  // namespace
}  // namespace ws
