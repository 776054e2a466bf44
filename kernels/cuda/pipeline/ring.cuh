// The sizes of a pipeline, and its ring buffer of rows in shared memory.
#pragma once

#include "kernels/cuda/pipeline/launch.cuh"
#include "kernels/cuda/row.cuh"

namespace ws {
namespace {

// `Warps` warps each take `Stages` steps. `Lead` rows are on their way from global memory. The
// steady loop is unrolled over `Unroll` rows, so that most of a stage's rows need not be moved from
// register to register. `Helpers` more warps take no steps, and only move rows.
template <class StageType, int Warps, int Stages, int Lead, int Unroll, int Helpers>
struct Pipeline {
  using Stage = StageType;
  using Cells = Row<Stage::width>;
  static constexpr int warps = Warps, stages = Stages, lead = Lead, unroll = Unroll;
  static constexpr int width = kLanes * Stage::width, steps = Warps * Stages;

  // The warps from `first_mover` on move the rows: the helpers alone, if each field can have one.
  static constexpr int all_warps = Warps + Helpers,
                       first_mover = Helpers >= Stage::fields ? Warps : 0;

  // How many rows a warp is behind the one before it, and the store behind the arrival.
  static constexpr int warp_lag = Stages * Stage::reach + 1, lag = Warps * warp_lag;

  // A record has one row of each field, and then of each plane. After the ring's records, each warp
  // that steps has a spare row.
  static constexpr unsigned row_bytes = width * sizeof(real);
  static constexpr unsigned record_bytes = (Stage::fields + Stage::planes) * row_bytes;
  static constexpr int records = lag + Lead;
  static constexpr unsigned ring_bytes = records * record_bytes;
  static constexpr int shared_bytes = ring_bytes + Warps * row_bytes;

  // If a lane has 32 bytes of a row, every other four lanes swap their halves in the ring. They
  // would otherwise meet in the same banks.
  static constexpr bool swaps_halves = sizeof(Cells) == 32 && !Stage::at_edge;
  static WS_DEVICE unsigned place_in_row(unsigned byte) {
    return swaps_halves ? byte ^ (byte >> 3 & 16) : byte;
  }
};

// A place in the ring of pipeline Z, which moves down with the rows.
template <class Z>
class Cursor {
 public:
  // At the piece's `row`-th row, which is no more than a ring before the first.
  WS_DEVICE explicit Cursor(int row) : offset_((row + Z::records) % Z::records * Z::record_bytes) {}

  // In bytes from the start of the ring. Fields come first among the arrays.
  WS_DEVICE unsigned offset(int array) const { return offset_ + array * Z::row_bytes; }

  WS_DEVICE void advance() {
    offset_ = min(offset_ + Z::record_bytes, offset_ + Z::record_bytes - Z::ring_bytes);
  }

 private:
  unsigned offset_;
};

// A lane's cells in the ring's rows.
template <class Z>
class LaneCells {
  using Cells = typename Z::Cells;
  using Part = Row<Z::swaps_halves ? kWidestRow : Z::Stage::width>;
  static constexpr int kParts = sizeof(Cells) / sizeof(Part);

 public:
  WS_DEVICE LaneCells() {
    WS_UNROLL for (int i = 0; i < kParts; i++) {
      first_[i] =
          opaque(shared_base() + Z::place_in_row(threadIdx.x * sizeof(Cells) + i * sizeof(Part)));
    }
  }

  WS_DEVICE Cells read(const Cursor<Z> &at, int array) const {
    Cells cells;
    WS_UNROLL for (int i = 0; i < kParts; i++) {
      reinterpret_cast<Part *>(&cells)[i] = load_shared<Part>(first_[i] + at.offset(array));
    }
    return cells;
  }

  WS_DEVICE void write(const Cursor<Z> &at, int array, const Cells &cells) const {
    WS_UNROLL for (int i = 0; i < kParts; i++) {
      store_shared(first_[i] + at.offset(array), reinterpret_cast<const Part *>(&cells)[i]);
    }
  }

 private:
  unsigned first_[kParts];  // addresses in the ring's first row
};

// A piece, as one warp of its thread block sees it.
struct PieceView {
  WS_DEVICE PieceView(const ws_layout &layout, const PipelineLaunch &launch, const Piece &piece)
      : layout(layout), launch(launch), piece(piece), warp(uniform(int(threadIdx.y))) {
    const int columns = layout.axis[0].span_count;
    const ws_span &column = layout.axis[0].spans[piece.tile % columns];
    left = uniform(column.load_begin);
    top = uniform(piece.top);
    shot = uniform(layout.axis[1].spans[piece.tile / columns].shot);
    bottom = uniform(piece.bottom);
  }

  WS_DEVICE const ws_span &rows() const {
    return layout.axis[1].spans[piece.tile / layout.axis[0].span_count];
  }
  WS_DEVICE const ws_span &column() const {
    return layout.axis[0].spans[piece.tile % layout.axis[0].span_count];
  }

  // For the tile's `x`-th column of a field: its fold, which is 0 past the last that is loaded; and
  // its readers, which are 0 unless the tile owns it.
  WS_DEVICE int fold(int field, int x) const {
    const int position = left + x, last = column().load_end - 1;
    const int found =
        __ldg(ws_index_map_of(&layout, field, 0)->fold + WS_MARGIN + min(position, last));
    return position <= last ? found : 0;
  }
  WS_DEVICE unsigned readers(int field, int x) const {
    const int position = left + x, index = fold(field, x) - 1;
    const bool is_own = (position >= column().begin) & (position < column().end) & (index >= 0);
    return is_own ? __ldg(ws_index_map_of(&layout, field, 0)->readers + index) : 0;
  }

  // The offset in a copy of the state of the row of `field` that has this index.
  WS_DEVICE int64_t row_offset(int field, int index) const {
    const ws_field_layout &place = layout.field[field];
    return shot * layout.shot_bytes + place.offset + index * place.pitch * int64_t{sizeof(real)};
  }

  const ws_layout &layout;
  const PipelineLaunch &launch;
  const Piece &piece;
  int warp;
  int left, top, bottom;  // of the positions that it loads
  int shot;
};

// Returns each row N calls later.
template <class Cells, int N>
class Delay {
 public:
  WS_DEVICE const Cells &operator[](int k) const { return rows_[k]; }  // the oldest first

  WS_DEVICE Cells pass(const Cells &row) {
    const Cells oldest = rows_[0];
    WS_UNROLL for (int k = 0; k + 1 < N; k++) rows_[k] = rows_[k + 1];
    rows_[N - 1] = row;
    return oldest;
  }

 private:
  Cells rows_[N] = {};
};

}  // namespace
}  // namespace ws
