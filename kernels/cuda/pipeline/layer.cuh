// The fields of the PML along y, while a piece is stepped. Few rows have any, so they are not in
// the ring. They wait in the rest of the shared memory if that has room, and otherwise in global
// memory.
#pragma once

#include "kernels/bits.h"
#include "kernels/cuda/pipeline/ring.cuh"

namespace ws {
namespace {

// Each row has a slot, with its coefficients and then its fields. The next row reads the first
// field as it was before the step, so the steps alternate between that and a second copy. A slot of
// zeros precedes each end's rows.
template <class Z>
class Layer {
  using Stage = typename Z::Stage;
  using Cells = typename Z::Cells;
  static constexpr int kFields = Stage::layer_fields, W = Stage::width;

 public:
  using Damping = Row<(WS_PML_TERMS + kWidestRow - 1) / kWidestRow * kWidestRow>;
  static constexpr int kDampingRoom = kLanes;  // reals
  static constexpr int slot_bytes = kDampingRoom * sizeof(real) + (kFields + 1) * Z::row_bytes;
  static_assert(2 * sizeof(Damping) <= kDampingRoom * sizeof(real));

  // Shared memory has slots for one PML of the default width if they fit, and otherwise none.
  static constexpr int kUsualSlots = 1 + Stage::reach + 32;
  static constexpr int shared_slots =
      Z::shared_bytes + kUsualSlots * slot_bytes <= kMostSharedBytes ? kUsualSlots : 0;
  static constexpr int shared_bytes = Z::shared_bytes + shared_slots * slot_bytes;

  // One row, in one step.
  class Memory {
   public:
    WS_DEVICE Memory(real *slot, int step) : slot_(slot), step_(step) {}

    // The coefficients of this row, or with `dy` of -1 of the one before.
    WS_DEVICE Damping damping(int dy) const {
      return reinterpret_cast<const Damping *>(slot_)[1 + dy];
    }

    // This lane's cells of the `i`-th field before the step, likewise; and after it.
    WS_DEVICE Cells read(int i, int dy) const {
      const real *first = own_cells(step_, i) + dy * kSlotReals;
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
      return field_in(slot_, step, i) + threadIdx.x * kWidestRow;
    }

    real *slot_;
    int step_;
  };

  WS_DEVICE explicit Layer(const PieceView &view) : view_(view) {
    const int *pml = view.launch.pml, height = view.layout.axis[1].size;
    begin_[0] = max(view.top, 0), begin_[1] = max(view.top, height - pml[1]);
    rows_[0] = max(min(view.bottom, pml[0]) - begin_[0], 0);
    rows_[1] = max(min(view.bottom, height) - begin_[1], 0);
  }

  WS_DEVICE bool has(int position) const { return is_in(0, position) | is_in(1, position); }

  WS_DEVICE Memory at(int position, int step) const { return {slot_of(position), step}; }

  // Each returns this thread's change to the balance.
  WS_DEVICE uint64_t load() const {
    if (rows_[0] + rows_[1] == 0) return 0;
    uint64_t balance = 0;
    int folds[W];
    WS_UNROLL for (int x = 0; x < W; x++) folds[x] = view_.fold(WS_PRIMARY, column(x));
    each_row(view_.top, view_.bottom, [&](int, int index) { prefetch_row(index); });
    each_row(view_.top, view_.bottom, [&](int position, int index) {
      const real term = damping_term(position);
      Cells cells[kFields];
      WS_UNROLL for (int i = 0; i < kFields; i++) {
        const real *from = old_row(i, index);
        WS_UNROLL for (int x = 0; x < W; x++) cells[i][x] = __ldcg(from + abs(folds[x]) - 1);
      }
      real *slot = slot_of(position);
      uint64_t seal = 0;
      WS_UNROLL for (int i = 0; i < kFields; i++) {
        WS_UNROLL for (int x = 0; x < W; x++) {
          seal += ws_seal(ws_bits(cells[i][x]));
          field_in(slot, 0, i)[place_of(column(x))] = with_sign_changed(cells[i][x], folds[x]);
        }
      }
      slot[threadIdx.x] = term;
      if (!has(position - 1)) clear(slot - kSlotReals);
      balance -= seal * loads_of(view_.piece, view_.rows(), Z::steps * Stage::reach, position);
    });
    return balance;
  }

  WS_DEVICE uint64_t store() const {
    if (rows_[0] + rows_[1] == 0) return 0;
    uint64_t balance = 0;
    unsigned readers[W];
    WS_UNROLL for (int x = 0; x < W; x++) readers[x] = view_.readers(WS_PRIMARY, column(x));
    each_row(view_.piece.begin, view_.piece.end, [&](int position, int index) {
      const uint64_t row_readers = view_.layout.axis[1].index_map[WS_REGION_PML].readers[index];
      Cells cells[kFields];
      WS_UNROLL for (int i = 0; i < kFields; i++) {
        const real *from = field_in(slot_of(position), view_.launch.steps, i);
        WS_UNROLL for (int x = 0; x < W; x++) cells[i][x] = from[place_of(column(x))];
      }
      uint64_t seal = 0;
      WS_UNROLL for (int i = 0; i < kFields; i++) {
        auto *to = reinterpret_cast<real *>(view_.launch.to +
                                            view_.row_offset(Stage::layer_field(i), index));
        WS_UNROLL for (int x = 0; x < W; x++) {
          const real cell = ws_canonical(cells[i][x]);
          if (readers[x] != 0) to[view_.left + column(x)] = cell;
          seal += ws_seal(ws_bits(cell)) * readers[x];
        }
      }
      balance += seal * row_readers;
    });
    return balance;
  }

 private:
  static constexpr int kSlotReals = slot_bytes / sizeof(real);

  WS_DEVICE bool is_in(int end, int position) const {
    return unsigned(position - begin_[end]) < unsigned(rows_[end]);
  }

  WS_DEVICE real *slot_of(int position) const {
    const int upper_slots = rows_[0] + (rows_[0] > 0);
    const int slot =
        1 + (position < begin_[1] ? position - begin_[0] : upper_slots + position - begin_[1]);
    const bool is_shared =
        shared_slots > 0 && upper_slots + rows_[1] + (rows_[1] > 0) <= shared_slots;
    char *first = is_shared ? reinterpret_cast<char *>(dynamic_shared) + Z::shared_bytes
                            : view_.launch.layers + blockIdx.x * view_.launch.layer_bytes;
    if (shared_slots == 0) __builtin_assume(__isGlobal(first));
    return reinterpret_cast<real *>(first + unsigned(slot * slot_bytes));
  }

  // Within a field's row the lanes' cells are interleaved, so that their accesses are coalesced.
  static WS_DEVICE real *field_in(real *slot, int steps, int i) {
    return slot + kDampingRoom + (i == 0 ? steps & 1 : 1 + i) * Z::width;
  }

  static WS_DEVICE void clear(real *slot) {
    WS_ROLLED for (int i = int(threadIdx.x); i < kSlotReals; i += kLanes) slot[i] = 0;
  }

  // The `i`-th field's row that has this index in the PML, before the pass.
  WS_DEVICE const real *old_row(int i, int index) const {
    return reinterpret_cast<const real *>(view_.launch.from +
                                          view_.row_offset(Stage::layer_field(i), index));
  }

  // So that a warp waits for its rows only once. Each lane asks for one cache line of each field.
  WS_DEVICE void prefetch_row(int index) const {
    const int x = int(threadIdx.x) * 128 / int(sizeof(real));
    const int node = min(max(view_.left + x, 0), view_.layout.axis[0].size - 1);
    WS_UNROLL for (int i = 0; i < kFields; i++) {
      if (x <= Z::width) prefetch(old_row(i, index) + node);
    }
  }

  // Between the state and a slot, consecutive lanes move consecutive columns.
  static WS_DEVICE int column(int k) { return k * kLanes + int(threadIdx.x); }
  static WS_DEVICE int place_of(int column) {
    return column % W / kWidestRow * kLanes * kWidestRow + column / W * kWidestRow +
           column % kWidestRow;
  }

  // This lane's number among a slot's coefficients.
  WS_DEVICE real damping_term(int position) const {
    const ws_tiled_axis &axis = view_.layout.axis[1];
    constexpr int kWords = sizeof(Damping) / sizeof(real);
    const int term = int(threadIdx.x) % kWords, dy = int(threadIdx.x) / kWords - 1;
    const real *terms = static_cast<const real *>(axis.damping) + WS_MARGIN + position + dy;
    return term < WS_PML_TERMS && dy <= 0 ? __ldg(terms + term * ws_plane_pitch(axis.size)) : 0;
  }

  // Calls visit(position, index in the PML) for this warp's share of its rows in [begin, end).
  template <class Visit>
  WS_DEVICE void each_row(int begin, int end, Visit visit) const {
    const int *pml = view_.launch.pml, rows = pml[0] + pml[1];
    WS_ROLLED for (int index = view_.warp; index < rows; index += Z::all_warps) {
      const int position = index < pml[0] ? index : view_.layout.axis[1].size - rows + index;
      if (position >= begin && position < end) visit(position, index);
    }
  }

  const PieceView &view_;
  int begin_[2], rows_[2];  // [end]: the rows of its PML that the piece loads
};

}  // namespace
}  // namespace ws
