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
// mirror images or idle stages. While the pipeline fills, its last warps only move rows.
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
#include <climits>

#include "kernels/cuda/claim.cuh"
#include "kernels/cuda/pipeline/events.cuh"
#include "kernels/cuda/pipeline/transfer.cuh"

namespace ws {
namespace {

// One warp's work on one piece. A helper only moves rows.
template <class Z, bool IsHelper>
class PieceStepper {
  using Stage = typename Z::Stage;
  using Cells = typename Z::Cells;
  static constexpr int R = Stage::reach, S = Z::stages;
  static constexpr bool kMoves = IsHelper || Z::first_mover == 0;

  // With a reach of one, a plane's row is handed on in registers, which is cheaper than to read it
  // again.
  static constexpr bool kHandsOnMedium = R == 1;

  // With a longer reach, registers are too short to hold a moving row during a step.
  static constexpr bool kMovesAtOnce = R > 1;

 public:
  WS_DEVICE explicit PieceStepper(const PieceView &view)
      : view_(view),
        transfer_(view),
        columns_(view.layout, view.left + int(threadIdx.x) * Stage::width),
        at_(first_cursors(std::make_integer_sequence<int, S>())) {}

  // Returns this thread's change to the balance.
  WS_DEVICE uint64_t run() {
    const bool has_idle_stage = (view_.warp + 1) * S > view_.launch.steps;
    const int end = uniform(view_.piece.end_run);
    int i = uniform(view_.piece.first_run), word = run_word(i);
    uint64_t balance = 0;
    if (kMoves) transfer_.start();
    WS_ROLLED for (int row = 0; i < end;) {
      const Run run = run_of(word);
      if (++i < end) word = run_word(i);
      if (kMoves) transfer_.begin(run);
      if (IsHelper || view_.warp >= run.warps) {
        only_move(run);
      } else if ((run.events & ~(kLayerEvent | kOddEvent)) != 0 || has_idle_stage) {
        WS_ROLLED for (int k = 0; k < run.iterations; k++) iterate<kGeneral>(run.events, row + k);
      } else if (run.events != 0) {
        WS_ROLLED for (int k = 0; k < run.iterations; k++) iterate<kWithLayer>(0, row + k);
      } else {
        WS_ROLLED for (int left = run.iterations; left > 0; left -= Z::unroll) {
          WS_UNROLL for (int u = 0; u < Z::unroll; u++) iterate<kSteady>(0, 0);
        }
      }
      if (kMoves) balance += transfer_.end(run);
      row += run.iterations;
    }
    await_copies<0>();
    return balance;
  }

 private:
  struct Cursors {
    Cursor<Z> arriving, leaving, input, stage[S];

    WS_DEVICE void advance() {
      arriving.advance(), leaving.advance(), input.advance();
      for (Cursor<Z> &cursor : stage) cursor.advance();
    }
  };

  // Each lane loads one word of a run, so that the next one can wait in a single register.
  static constexpr int kRunWords = sizeof(Run) / sizeof(int);
  WS_DEVICE int run_word(int i) const {
    return __ldg(reinterpret_cast<const int *>(view_.launch.runs + i) + threadIdx.x % kRunWords);
  }
  static WS_DEVICE Run run_of(int word) {
    int words[kRunWords];
    WS_UNROLL for (int k = 0; k < kRunWords; k++) words[k] =
        uniform(threadIdx.x == k ? word : INT_MIN);
    Run run;
    memcpy(&run, words, sizeof run);
    return run;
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

  // The two halves of moving an iteration's rows, with its barrier between them.
  template <bool AdmitsLate>
  WS_DEVICE void receive(int run_events) {
    if (kMoves) transfer_.await();
    if (kMoves && !AdmitsLate) transfer_.admit(at_.arriving, run_events & kFlipEvent);
  }
  template <bool AdmitsLate>
  WS_DEVICE void replace() {
    if (kMoves && AdmitsLate) transfer_.admit(at_.arriving, false);
    if (kMoves) transfer_.replace(at_.leaving);
  }

  template <bool AdmitsLate>
  WS_DEVICE void move_rows(int run_events) {
    receive<AdmitsLate>(run_events);
    barrier();
    replace<AdmitsLate>();
    at_.advance();
  }

  // The other warps wait for a helper in each iteration, so its usual loop is kept short.
  WS_DEVICE void only_move(const Run &run) {
    if (IsHelper && !Stage::at_edge && !(run.events & kFlipEvent)) {
      _Pragma("unroll 4") for (int k = 0; k < run.iterations; k++) move_rows<true>(0);
    } else {
      WS_ROLLED for (int k = 0; k < run.iterations; k++) move_rows<false>(run.events);
    }
  }

  template <Generality G>
  WS_DEVICE void iterate(int run_events, int row) {
    constexpr bool kAdmitsLate = kMovesAtOnce && G != kGeneral && !Stage::at_edge;
    constexpr bool kReplacesFirst = kMovesAtOnce && G == kSteady;
    receive<kAdmitsLate>(run_events);
    barrier();
    Cells cells[Stage::fields], medium[Stage::planes];
    cells[0] = cells_.read(at_.input, 0);
    if (kReplacesFirst) replace<kAdmitsLate>();
    WS_UNROLL for (int f = 1; f < Stage::fields; f++) cells[f] = cells_.read(at_.stage[0], f);
    WS_UNROLL for (int t = 0; t < S; t++) {
      WS_UNROLL for (int f = 1; t > 0 && f < Stage::fields; f++) {
        cells[f] = waiting_[t - 1].field[f].pass(cells[f]);
      }
      WS_UNROLL for (int i = 0; i < Stage::planes; i++) {
        medium[i] = kHandsOnMedium && t > 0 ? waiting_[t - 1].plane[i].pass(medium[i])
                                            : cells_.read(at_.stage[t], Stage::fields + i);
      }
      const RowEvents<Z, G> events(view_, run_events, view_.top + row_of(t, row),
                                   view_.warp * S + t);
      stages_[t].take(view_.launch, columns_, medium, cells, events);
      events.sample(cells[0]);
      if (t == 0 && !kReplacesFirst) replace<kAdmitsLate>();
    }
    WS_UNROLL for (int f = 0; f < Stage::fields; f++) cells_.write(at_.stage[S - 1], f, cells[f]);
    at_.advance();
  }

  // The rows between two stages.
  struct Waiting {
    Delay<Cells, R> field[Stage::fields], plane[Stage::planes];
  };

  const PieceView &view_;
  RowTransfer<Z> transfer_;
  const typename Stage::Columns columns_;
  const LaneCells<Z> cells_;
  Cursors at_;
  Stage stages_[S];
  Waiting waiting_[S];
};

// The rows before the first are zeros, so that all numbers in the ring are finite.
template <class Z>
WS_DEVICE uint64_t step_piece(const PieceView &view) {
  const int thread = int(threadIdx.y * kLanes + threadIdx.x);
  for (unsigned i = thread; i < Z::ring_bytes / 16; i += Z::all_warps * kLanes) {
    store_shared(shared_base() + 16 * i, uint4{});
  }
  await_previous_launch();
  uint64_t balance = Layer<Z>(view).load();
  barrier();
  if (Z::all_warps == Z::warps || view.warp < Z::warps) {
    balance += PieceStepper<Z, false>(view).run();
  } else {
    balance += PieceStepper<Z, true>(view).run();
  }
  barrier();
  return balance + Layer<Z>(view).store();
}

template <class Inner, class Edge>
__global__ void __launch_bounds__(Inner::all_warps *kLanes, 1)
    step_pipeline(const __grid_constant__ ws_layout layout,
                  const __grid_constant__ PipelineLaunch launch) {
#if __CUDA_ARCH__ >= 900  // no earlier card has the shared memory
  const int block =
      uniform(claim_tile(launch.placement, *reinterpret_cast<unsigned *>(dynamic_shared)));
  let_next_launch_start();
  // A block without pieces waits too. Otherwise a later block could start on its multiprocessor,
  // and claim another's position.
  if (unsigned(block) >= unsigned(launch.blocks)) return await_previous_launch();
  WS_ROLLED for (int i = launch.first_piece[block]; i < launch.first_piece[block + 1]; i++) {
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
                Inner::unroll == Edge::unroll);
  static_assert(Inner::width >= Edge::width);
  constexpr int shared_bytes = std::max(Layer<Inner>::shared_bytes, Layer<Edge>::shared_bytes);
  static_assert(shared_bytes <= kMostSharedBytes);
  return {step_pipeline<Inner, Edge>,
          Inner::all_warps,
          Inner::warps,
          Inner::steps,
          {Inner::width, Edge::width},
          {Inner::lead, Edge::lead},
          Inner::lag,
          Inner::unroll,
          shared_bytes,
          Layer<Inner>::slot_bytes,
          {inner_clocks, edge_clocks}};
}

}  // namespace
}  // namespace ws
