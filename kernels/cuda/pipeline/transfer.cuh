// Moves rows between global memory and a pipeline's ring, and adds them to the seal's balance.
#pragma once

#include "kernels/bits.h"
#include "kernels/cuda/pipeline/ring.cuh"

namespace ws {
namespace {

// The movers share this work, so that they run the same code and every access is coalesced. Each
// has a part of the row of at most one field, and parts of the rows of some planes.
//
// A lane moves a field 16 bytes at a time. At an edge it moves a number at a time, since each
// column may come from anywhere.
template <class Z>
class RowTransfer {
  using Stage = typename Z::Stage;
  static constexpr bool kAtEdge = Stage::at_edge;
  static constexpr int kPartBytes = kLanes * 16, kParts = Z::row_bytes / kPartBytes;
  static constexpr int kMovers = Z::all_warps - Z::first_mover;
  static constexpr int kFieldParts = kAtEdge ? kMovers / Stage::fields : kParts,
                       kPlaneParts = Stage::planes * kParts;
  static constexpr int kUnitCells = kAtEdge ? 1 : kWidestRow,
                       kUnits = Stage::width / kUnitCells / kFieldParts;
  static constexpr int kPlaneShare = (kPlaneParts + kMovers - 1) / kMovers;
  static_assert(Stage::fields * kFieldParts <= kMovers);
  using Unit = Row<kUnitCells>;

 public:
  WS_DEVICE explicit RowTransfer(const PieceView &view) : view_(view) {
    const ws_layout &layout = view.layout;
    const int array = mover() / kFieldParts % Stage::fields, lane = int(threadIdx.x);
    const int field = Stage::field(array),
              first = (mover() % kFieldParts * kUnits * kLanes + lane) * kUnitCells;
    place_ = opaque(shared_base() + array * Z::row_bytes + Z::place_in_row(first * sizeof(real)));
    row_bytes_ = uniform(int(layout.field[field].pitch * sizeof(real)));
    origin_ = view.row_offset(field, 0) - sizeof(Unit);
    WS_UNROLL for (int u = 0; u < kUnits; u++) {
      fold_[u] = has_field() ? view.fold(field, first + u * kLanes) : 0;
      readers_[u] = has_field() ? view.readers(field, first + u * kLanes) : 0;
      column_[u] = opaque((fold_[u] == 0 ? 0 : abs(fold_[u]) - 1 + kUnitCells) * sizeof(real));
    }
    WS_UNROLL for (int j = 0; j < kPlaneShare; j++) {
      const int part = plane_part(j), x = view.left + (part % kParts * kLanes + lane) * kWidestRow;
      plane_place_[j] = opaque(shared_base() + Stage::fields * Z::row_bytes + part * kPartBytes +
                               Z::place_in_row(lane * 16));
      plane_[j] = static_cast<const real *>(
                      layout.medium.plane[Stage::plane(part / kParts % Stage::planes)]) +
                  ws_plane_index(layout.plane_pitch, x, view.top);
      is_loaded_[j] = x < view.column().load_end;
    }
  }

  // Starts to fetch the first rows.
  WS_DEVICE void start() {
    const int *fold = view_.layout.axis[1].index_map[WS_REGION_GRID].fold + WS_MARGIN + view_.top;
    WS_UNROLL for (int row = 0; row < Z::lead; row++) {
      fetches_planes_ = view_.top + row < view_.bottom;
      from_ = view_.launch.from + row_offset(fetches_planes_ ? abs(fold[row]) - 1 : -1);
      fetch(Cursor<Z>(row));
    }
  }

  WS_DEVICE void begin(const Run &run) {
    from_ = view_.launch.from + row_offset(run.fetched);
    to_ = view_.launch.to + row_offset(run.stored);
    from_step_ = run.fetch_step * row_bytes_;
    fetches_planes_ = run.fetches_planes;
    stores_ = run.readers != 0;
    loaded_ = 0;
    WS_UNROLL for (int u = 0; u < kUnits; u++) stored_[u] = 0;
  }

  // Returns this thread's change to the balance in the run.
  WS_DEVICE uint64_t end(const Run &run) const {
    uint64_t stored = 0;
    WS_UNROLL for (int u = 0; u < kUnits; u++) stored += stored_[u] * readers_[u];
    return stored * run.readers - loaded_ * run.loads;
  }

  // Waits for this thread's part of the next row.
  WS_DEVICE void await() const { await_copies<Z::lead - 1>(); }

  // Reads that part for the seal, and gives mirror images their signs. If the row can have any,
  // this must precede the barrier.
  WS_DEVICE void admit(const Cursor<Z> &at, bool flips_row) {
    WS_UNROLL for (int u = 0; u < kUnits; u++) {
      if (has_field()) arrived_[u] = load_shared<Unit>(address(at, u));
    }
    WS_UNROLL for (int u = 0; u < kUnits; u++) {
      Unit unit = arrived_[u];
      for (real &cell : unit.cell)
        cell = with_sign_changed(cell, -flips_row ^ (kAtEdge ? fold_[u] : 0));
      if ((kAtEdge || flips_row) && has_field()) store_shared(address(at, u), unit);
    }
  }

  // Stores the row that the last warp has finished, and starts to fetch another in its place.
  WS_DEVICE void replace(const Cursor<Z> &at) {
    WS_UNROLL for (int u = 0; u < kUnits; u++) {
      Unit unit = {};
      if (has_field()) unit = load_shared<Unit>(address(at, u));
      for (real &cell : unit.cell) cell = ws_canonical(cell);
      if (stores_ && readers_[u] != 0) *reinterpret_cast<Unit *>(to_ + column_[u]) = unit;
      stored_[u] += seal_of(unit);
      loaded_ += seal_of(arrived_[u]);
    }
    to_ += row_bytes_;
    fetch(at);
    from_ += from_step_;
  }

 private:
  // The other warps also make a RowTransfer, which they never use.
  WS_DEVICE int mover() const {
    return Z::first_mover ? max(view_.warp - Z::first_mover, 0) : view_.warp;
  }
  WS_DEVICE bool has_field() const {
    return Stage::fields * kFieldParts == kMovers || mover() < Stage::fields * kFieldParts;
  }
  WS_DEVICE int64_t row_offset(int row) const { return origin_ + int64_t{row} * row_bytes_; }
  WS_DEVICE unsigned address(const Cursor<Z> &at, int u) const {
    return place_ + at.offset(0) + u * kLanes * unsigned{sizeof(Unit)};
  }

  // The planes' parts are dealt from the last mover on, since the first ones have the fields.
  WS_DEVICE int plane_part(int j) const { return kMovers * (j + 1) - 1 - mover(); }

  static WS_DEVICE uint64_t seal_of(const Unit &unit) {
    uint64_t sum = 0;
    for (const real cell : unit.cell) sum += ws_seal(ws_bits(cell));
    return sum;
  }

  // What the piece does not load is filled with zeros. For a field, those come from row -1 or from
  // before column 0.
  WS_DEVICE void fetch(const Cursor<Z> &at) {
    WS_UNROLL for (int u = 0; u < kUnits; u++) {
      if (has_field()) start_copy<sizeof(Unit)>(address(at, u), from_ + column_[u], true);
    }
    WS_UNROLL for (int j = 0; j < kPlaneShare; j++) {
      if (plane_part(j) < kPlaneParts) {
        start_copy<16>(plane_place_[j] + at.offset(0), plane_[j], fetches_planes_ && is_loaded_[j]);
      }
      plane_[j] += view_.layout.plane_pitch;
    }
    end_copy_group();
  }

  const PieceView &view_;
  unsigned place_, plane_place_[kPlaneShare];  // in the ring's first record
  int64_t origin_;  // in a copy of the state: one unit before the field's row 0
  int row_bytes_;
  int fold_[kUnits];
  unsigned column_[kUnits];  // in bytes, from one unit before a row
  unsigned readers_[kUnits];
  const real *plane_[kPlaneShare];
  bool is_loaded_[kPlaneShare];
  Unit arrived_[kUnits] = {};

  // Of the present run.
  const char *from_;
  char *to_;
  int from_step_;
  bool fetches_planes_, stores_;
  uint64_t loaded_, stored_[kUnits];
};

}  // namespace
}  // namespace ws
