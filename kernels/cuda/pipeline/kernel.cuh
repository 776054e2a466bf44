// The pipeline kernel, for grids that are far larger than the chip.
//
// A tile is a few hundred columns of the grid, and a thread block moves down a piece of it. In each
// iteration one row arrives in a ring buffer in shared memory, and one is stored. In between, the
// warps follow each other at a distance of a few rows, and each steps the rows in place. So loads,
// steps and stores overlap, and a pass has several times as many steps as one warp's registers
// hold.
//
// Most iterations are steady, and run in an unrolled loop without branches. A second loop takes
// those that meet the PML along y or are left over from the first, and a third those with points,
// mirror images or idle stages.
//
// A physics instantiates it with two Pipelines, for tiles without and with an edge or a PML along
// x. Their Stage takes one step of the rows that pass through it, and has:
// - `width`, the cells of a row in each lane; `reach`; and `at_edge`, which of the two it is;
// - the numbers `fields`, `planes` and `layer_fields`, and `field(i)`, `plane(i)` and
//   `layer_field(i)`, their indices. The primary field is the first. See layer.cuh for the last;
// - `Columns`, what the stages need to know about a lane's columns;
// - take(launch, columns, medium, cells, events). `cells` has a row of the primary field, and the
//   row `reach` above it of the others, as has `medium`. It returns that row after the step.
#pragma once

#include <algorithm>

#include "kernels/cuda/pipeline/events.cuh"
#include "kernels/cuda/pipeline/transfer.cuh"

namespace ws {
namespace {

// One warp's work on one piece.
template <class Z>
class PieceStepper {
  using Stage = typename Z::Stage;
  using Cells = typename Z::Cells;
  static constexpr int R = Stage::reach, S = Z::stages;

  // With a reach of one, a plane's row is handed on in registers, which is cheaper than to read it
  // again.
  static constexpr bool kHandsOnMedium = R == 1;

 public:
  WS_DEVICE explicit PieceStepper(const PieceView &view)
      : view_(view),
        transfer_(view),
        columns_(view.layout, view.left + int(threadIdx.x) * Stage::width),
        cells_(opaque(shared_base() + threadIdx.x * sizeof(Cells))),
        at_(first_cursors(std::make_integer_sequence<int, S>())) {}

  // Returns this thread's change to the balance.
  WS_DEVICE uint64_t run() {
    const bool has_idle_stage = (view_.warp + 1) * S > view_.launch.steps;
    const int end = uniform(view_.piece.end_run);
    uint64_t balance = 0;
    transfer_.start();
    WS_ROLLED for (int i = uniform(view_.piece.first_run), row = 0; i < end; i++) {
      const Run run = uniform_copy(view_.launch.runs[i]);
      if (i + 1 < end) prefetch(&view_.launch.runs[i + 1]);
      transfer_.begin(run);
      if ((run.events & ~(kLayerEvent | kOddEvent)) != 0 || has_idle_stage) {
        WS_ROLLED for (int k = 0; k < run.iterations; k++) iterate<kGeneral>(run.events, row + k);
      } else if (run.events != 0) {
        WS_ROLLED for (int k = 0; k < run.iterations; k++) iterate<kWithLayer>(0, row + k);
      } else {
        WS_ROLLED for (int left = run.iterations; left > 0; left -= Z::unroll) {
          WS_UNROLL for (int u = 0; u < Z::unroll; u++) iterate<kSteady>(0, 0);
        }
      }
      balance += transfer_.end(run);
      row += run.iterations;
    }
    await_copies<0>();
    return balance;
  }

 private:
  struct Cursors {
    Cursor<Z> arriving, leaving, input, stage[S];
  };

  static WS_DEVICE Run uniform_copy(Run run) {
    return {uniform(run.iterations), uniform(run.events),         uniform(run.fetched),
            uniform(run.fetch_step), uniform(run.fetches_planes), uniform(run.loads),
            uniform(run.stored),     uniform(run.readers)};
  }

  // The row that stage t of this warp steps in the iteration in which `row` arrives.
  WS_DEVICE int row_of(int t, int row) const {
    return row - view_.warp * Z::warp_lag - (t + 1) * R;
  }

  template <int... T>
  WS_DEVICE Cursors first_cursors(std::integer_sequence<int, T...>) const {
    return {
        Cursor<Z>(0), Cursor<Z>(-Z::lag), Cursor<Z>(row_of(-1, 0)), {Cursor<Z>(row_of(T, 0))...}};
  }

  WS_DEVICE Cells read(const Cursor<Z> &at, int array) const {
    return load_shared<Cells>(cells_ + at.offset(array));
  }

  template <Generality G>
  WS_DEVICE void iterate(int run_events, int row) {
    transfer_.receive(at_.arriving, run_events & kFlipEvent);
    barrier();
    Cells cells[Stage::fields], medium[Stage::planes];
    WS_UNROLL for (int f = 0; f < Stage::fields; f++) cells[f] =
        read(f ? at_.stage[0] : at_.input, f);
    WS_UNROLL for (int t = 0; t < S; t++) {
      WS_UNROLL for (int f = 1; t > 0 && f < Stage::fields; f++) {
        cells[f] = waiting_[t - 1].field[f].pass(cells[f]);
      }
      WS_UNROLL for (int i = 0; i < Stage::planes; i++) {
        medium[i] = kHandsOnMedium && t > 0 ? waiting_[t - 1].plane[i].pass(medium[i])
                                            : read(at_.stage[t], Stage::fields + i);
      }
      const RowEvents<Z, G> events(view_, run_events, view_.top + row_of(t, row),
                                   view_.warp * S + t);
      stages_[t].take(view_.launch, columns_, medium, cells, events);
      events.sample(cells[0]);
      if (t == 0) transfer_.replace(at_.leaving);
    }
    WS_UNROLL for (int f = 0; f < Stage::fields; f++) {
      store_shared(cells_ + at_.stage[S - 1].offset(f), cells[f]);
    }
    at_.arriving.advance(), at_.leaving.advance(), at_.input.advance();
    for (Cursor<Z> &cursor : at_.stage) cursor.advance();
  }

  // The rows between two stages.
  struct Waiting {
    Delay<Cells, R> field[Stage::fields], plane[Stage::planes];
  };

  const PieceView &view_;
  RowTransfer<Z> transfer_;
  const typename Stage::Columns columns_;
  const unsigned cells_;  // this lane's, in the ring's first row
  Cursors at_;
  Stage stages_[S];
  Waiting waiting_[S];
};

// The rows before the first are zeros, so that all numbers in the ring are finite.
template <class Z>
WS_DEVICE uint64_t step_piece(const PieceView &view) {
  const int thread = int(threadIdx.y * kLanes + threadIdx.x);
  for (unsigned i = thread; i < Z::ring_bytes / 16; i += Z::warps * kLanes) {
    store_shared(shared_base() + 16 * i, uint4{});
  }
  uint64_t balance = Layer<Z>(view).load();
  barrier();
  balance += PieceStepper<Z>(view).run();
  barrier();
  return balance + Layer<Z>(view).store();
}

template <class Inner, class Edge>
__global__ void __launch_bounds__(Inner::warps *kLanes, 1)
    step_pipeline(const __grid_constant__ ws_layout layout,
                  const __grid_constant__ PipelineLaunch launch) {
#if __CUDA_ARCH__ >= 900  // no earlier card has the shared memory
  WS_ROLLED for (int i = launch.first_piece[blockIdx.x]; i < launch.first_piece[blockIdx.x + 1];
                 i++) {
    const PieceView view(layout, launch, launch.pieces[i]);
    barrier();
    const uint64_t balance =
        uniform(view.column().has_pml) ? step_piece<Edge>(view) : step_piece<Inner>(view);
    add_from_warp(&layout.counters->balance, balance);
    if (view.piece.ends_tile && threadIdx.x == 0 && threadIdx.y == 0) {
      add_from_thread(&layout.counters->tile_steps, launch.steps);
    }
  }
#endif
}

template <class Inner, class Edge>
PipelineKernel describe_pipeline(IterationClocks inner_clocks, IterationClocks edge_clocks) {
  static_assert(Inner::steps == Edge::steps && Inner::lag == Edge::lag &&
                Inner::lead == Edge::lead && Inner::unroll == Edge::unroll);
  static_assert(Inner::width >= Edge::width);
  constexpr int shared_bytes = std::max(Inner::shared_bytes, Edge::shared_bytes);
  static_assert(shared_bytes <= kMostSharedBytes);
  return {step_pipeline<Inner, Edge>,
          Inner::warps,
          Inner::steps,
          {Inner::width, Edge::width},
          Inner::lead,
          Inner::lag,
          Inner::unroll,
          shared_bytes,
          Layer<Inner>::row_bytes,
          {inner_clocks, edge_clocks}};
}

}  // namespace
}  // namespace ws
