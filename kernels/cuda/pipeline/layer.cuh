// The fields of the PML along y, while a piece is stepped. The ring has no room for them, and few
// rows have any. So they wait in global memory, in two copies between which the steps alternate.
#pragma once

#include "kernels/bits.h"
#include "kernels/cuda/pipeline/ring.cuh"

namespace ws {
namespace {

// Each row has its coefficients and then both copies of each field. A row of zeros precedes each
// end's rows.
template <class Z>
class Layer {
  using Stage = typename Z::Stage;
  using Cells = typename Z::Cells;
  static constexpr int kFields = Stage::layer_fields, W = Stage::width;

 public:
  using Damping = Row<(WS_PML_TERMS + kWidestRow - 1) / kWidestRow * kWidestRow>;
  static constexpr int kDampingRoom = kLanes;  // reals
  static constexpr int row_bytes = kDampingRoom * sizeof(real) + 2 * kFields * Z::row_bytes;
  static_assert(2 * sizeof(Damping) <= kDampingRoom * sizeof(real));

  // One row, in one step.
  class Memory {
   public:
    WS_DEVICE Memory(real *row, int row_bytes, int step)
        : row_(row), row_bytes_(row_bytes), step_(step) {}

    // The coefficients of this row, or with `dy` of -1 of the one before.
    WS_DEVICE Damping damping(int dy) const {
      return reinterpret_cast<const Damping *>(row_)[1 + dy];
    }

    // This lane's cells of the `i`-th field before the step, likewise; and after it.
    WS_DEVICE Cells read(int i, int dy) const {
      const real *first = rows_down(own_cells(step_, i), dy, row_bytes_);
      Cells cells;
      WS_UNROLL for (int x = 0; x < W; x += kWidestRow) {
        row_at<kWidestRow>(&cells[x]) = row_at<kWidestRow>(first + x * kLanes);
      }
      return cells;
    }
    WS_DEVICE void write(int i, const Cells &cells) const {
      WS_UNROLL for (int x = 0; x < W; x += kWidestRow) {
        row_at<kWidestRow>(own_cells(step_ + 1, i) + x * kLanes) = row_at<kWidestRow>(&cells[x]);
      }
    }

   private:
    WS_DEVICE real *own_cells(int step, int i) const {
      return field_in(row_, step, i) + threadIdx.x * kWidestRow;
    }

    real *row_;
    int row_bytes_, step_;
  };

  WS_DEVICE explicit Layer(const PieceView &view) : view_(view) {}

  WS_DEVICE bool has(int position) const {
    const int *pml = view_.launch.pml;
    return (unsigned(position) < unsigned(pml[0])) |
           (unsigned(view_.layout.axis[1].size - 1 - position) < unsigned(pml[1]));
  }

  WS_DEVICE Memory at(int position, int step) const {
    return {row(position), view_.launch.layer_row_bytes, step};
  }

  // Each returns this thread's change to the balance.
  WS_DEVICE uint64_t load() const {
    if (!is_present()) return 0;
    uint64_t balance = 0;
    int folds[W];
    WS_UNROLL for (int x = 0; x < W; x++) folds[x] = view_.fold(WS_PRIMARY, column(x));
    each_row(view_.top, view_.bottom, [&](int position, int index) {
      const int loads = loads_of(view_.piece, view_.rows(), Z::steps * Stage::reach, position);
      load_damping(position);
      Cells cells[kFields];
      WS_UNROLL for (int i = 0; i < kFields; i++) {
        const auto *from = reinterpret_cast<const real *>(
            view_.launch.from + view_.row_offset(Stage::layer_field(i), index));
        WS_UNROLL for (int x = 0; x < W; x++) cells[i][x] = __ldg(from + abs(folds[x]) - 1);
      }
      WS_UNROLL for (int i = 0; i < kFields; i++) {
        WS_UNROLL for (int x = 0; x < W; x++) {
          balance -= ws_seal(ws_bits(cells[i][x])) * loads;
          field_in(row(position), 0, i)[place_of(column(x))] =
              with_sign_changed(cells[i][x], folds[x]);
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
    each_row(view_.piece.begin, view_.piece.end, [&](int position, int index) {
      const uint64_t row_readers = view_.layout.axis[1].index_map[WS_REGION_PML].readers[index];
      Cells cells[kFields];
      WS_UNROLL for (int i = 0; i < kFields; i++) {
        WS_UNROLL for (int x = 0; x < W; x++) cells[i][x] =
            field_in(row(position), view_.launch.steps, i)[place_of(column(x))];
      }
      WS_UNROLL for (int i = 0; i < kFields; i++) {
        auto *to = reinterpret_cast<real *>(view_.launch.to +
                                            view_.row_offset(Stage::layer_field(i), index));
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
    return has(max(view_.top, 0)) || has(min(view_.bottom, view_.layout.axis[1].size) - 1);
  }

  // Between the state and a copy, consecutive lanes move consecutive columns.
  static WS_DEVICE int column(int k) { return k * kLanes + int(threadIdx.x); }
  static WS_DEVICE int place_of(int column) {
    return column % W / kWidestRow * kLanes * kWidestRow + column / W * kWidestRow +
           column % kWidestRow;
  }

  WS_DEVICE real *row(int position) const {
    const PipelineLaunch &launch = view_.launch;
    const int rows = launch.pml[0] + launch.pml[1] + 2;
    const int index =
        position < launch.pml[0] ? 1 + position : rows - view_.layout.axis[1].size + position;
    return rows_down(reinterpret_cast<real *>(launch.layers), int(blockIdx.x) * rows + index,
                     launch.layer_row_bytes);
  }

  // Within it the lanes' cells are interleaved, so that their accesses are coalesced.
  static WS_DEVICE real *field_in(real *row, int steps, int i) {
    return row + kDampingRoom + ((steps & 1) * kFields + i) * Z::width;
  }

  WS_DEVICE void load_damping(int position) const {
    const ws_tiled_axis &axis = view_.layout.axis[1];
    constexpr int kWords = sizeof(Damping) / sizeof(real);
    const int term = int(threadIdx.x) % kWords, dy = int(threadIdx.x) / kWords - 1;
    if (term >= WS_PML_TERMS || dy > 0) return;
    row(position)[threadIdx.x] = static_cast<const real *>(
        axis.damping)[term * ws_plane_pitch(axis.size) + WS_MARGIN + position + dy];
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
