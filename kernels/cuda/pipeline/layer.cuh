// The fields of the PML along y, while a piece is stepped. The ring has no room for them, and few
// rows have any. So they wait in global memory, in two copies between which the steps alternate.
#pragma once

#include "kernels/bits.h"
#include "kernels/cuda/pipeline/ring.cuh"

namespace ws {
namespace {

template <class Z>
class Layer {
  using Stage = typename Z::Stage;
  using Cells = typename Z::Cells;
  static constexpr int kFields = Stage::layer_fields, W = Stage::width;

 public:
  static constexpr int row_bytes = 2 * kFields * Z::row_bytes;

  WS_DEVICE explicit Layer(const PieceView &view) : view_(view) {}

  // As in the index map of WS_REGION_PML; 0 too where the piece loads nothing.
  WS_DEVICE int fold(int position) const {
    const int *pml = view_.launch.pml, high = view_.layout.axis[1].size - pml[1];
    if (position < max(view_.top, 0) || position >= min(view_.bottom, high + pml[1])) return 0;
    return position < pml[0] ? position + 1 : position >= high ? position - high + pml[0] + 1 : 0;
  }

  // This lane's cells of the `i`-th field after `steps` steps, in the row with this fold. Fold 0
  // stays zero.
  WS_DEVICE Cells read(int fold, int steps, int i) const {
    const real *first = row(fold, steps, i) + threadIdx.x * kWidestRow;
    Cells cells;
    WS_UNROLL for (int x = 0; x < W; x += kWidestRow) {
      row_at<kWidestRow>(&cells[x]) = row_at<kWidestRow>(first + x * kLanes);
    }
    return cells;
  }

  WS_DEVICE void write(int fold, int steps, int i, const Cells &cells) const {
    real *first = row(fold, steps, i) + threadIdx.x * kWidestRow;
    WS_UNROLL for (int x = 0; x < W; x += kWidestRow) {
      row_at<kWidestRow>(first + x * kLanes) = row_at<kWidestRow>(&cells[x]);
    }
  }

  // Each returns this thread's change to the balance.
  WS_DEVICE uint64_t load() const {
    if (!is_present()) return 0;
    uint64_t balance = 0;
    int folds[W];
    WS_UNROLL for (int x = 0; x < W; x++) folds[x] = view_.fold(WS_PRIMARY, column(x));
    each_row(view_.top, view_.bottom, [&](int position, int index) {
      const int loads = loads_of(view_.piece, view_.rows(), Z::steps * Stage::reach, position);
      Cells cells[kFields];
      WS_UNROLL for (int i = 0; i < kFields; i++) {
        const auto *from = reinterpret_cast<const real *>(view_.launch.from + view_.row_offset(Stage::layer_field(i), index));
        WS_UNROLL for (int x = 0; x < W; x++) cells[i][x] = __ldg(from + abs(folds[x]) - 1);
      }
      WS_UNROLL for (int i = 0; i < kFields; i++) {
        WS_UNROLL for (int x = 0; x < W; x++) {
          balance -= ws_seal(ws_bits(cells[i][x])) * loads;
          row(index + 1, 0, i)[place_of(column(x))] = with_sign_changed(cells[i][x], folds[x]);
        }
      }
    });
    return balance;
  }

  WS_DEVICE uint64_t store() const {
    if (!is_present()) return 0;
    uint64_t balance = 0;
    unsigned readers[W];
    WS_UNROLL for (int x = 0; x < W; x++) readers[x] = view_.readers(WS_PRIMARY, column(x));
    each_row(view_.piece.begin, view_.piece.end, [&](int, int index) {
      const uint64_t row_readers = view_.layout.axis[1].index_map[WS_REGION_PML].readers[index];
      Cells cells[kFields];
      WS_UNROLL for (int i = 0; i < kFields; i++) {
        WS_UNROLL for (int x = 0; x < W; x++) cells[i][x] = row(index + 1, view_.launch.steps, i)[place_of(column(x))];
      }
      WS_UNROLL for (int i = 0; i < kFields; i++) {
        auto *to = reinterpret_cast<real *>(view_.launch.to + view_.row_offset(Stage::layer_field(i), index));
        WS_UNROLL for (int x = 0; x < W; x++) {
          const real cell = ws_canonical(cells[i][x]);
          if (readers[x] != 0) to[view_.left + column(x)] = cell;
          balance += ws_seal(ws_bits(cell)) * readers[x] * row_readers;
        }
      }
    });
    return balance;
  }

 private:
  WS_DEVICE bool is_present() const {
    const int last = min(view_.bottom, view_.layout.axis[1].size) - 1;
    return fold(max(view_.top, 0)) != 0 || fold(last) != 0;
  }

  // Between the state and a copy, consecutive lanes move consecutive columns.
  static WS_DEVICE int column(int k) { return k * kLanes + int(threadIdx.x); }
  static WS_DEVICE int place_of(int column) {
    return column % W / kWidestRow * kLanes * kWidestRow + column / W * kWidestRow + column % kWidestRow;
  }

  // The lanes' cells are interleaved, so that their accesses are coalesced.
  WS_DEVICE real *row(int fold, int steps, int i) const {
    char *first = view_.launch.layers + blockIdx.x * view_.launch.layer_pitch;
    return reinterpret_cast<real *>(rows_down(first, fold, view_.launch.layer_row_bytes)) + (steps % 2 * kFields + i) * Z::width;
  }

  // Calls visit(position, index in the PML) for this warp's share of its rows in [begin, end).
  template <class Visit>
  WS_DEVICE void each_row(int begin, int end, Visit visit) const {
    const int *pml = view_.launch.pml, rows = pml[0] + pml[1];
    WS_ROLLED for (int index = view_.warp; index < rows; index += Z::warps) {
      const int position = index < pml[0] ? index : view_.layout.axis[1].size - rows + index;
      if (position >= begin && position < end) visit(position, index);
    }
  }

  const PieceView &view_;
};

}  // namespace
}  // namespace ws
