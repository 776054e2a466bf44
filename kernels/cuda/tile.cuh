// One block's work on one tile: wait for the neighbours, load, step, store, tell the neighbours.
#pragma once

#include <cuda/atomic>

#include "kernels/cuda/marks.cuh"
#include "kernels/cuda/patch.cuh"
#include "kernels/gather.h"

namespace ws {
namespace {

// A thread's share of the ledger, added to it when the launch ends.
struct Account {
  uint64_t balance = 0, probes = 0;
};

using Flag = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;

// The span `offset` from `span`, around the ends of a periodic axis and else stopping at them.
WS_DEVICE int neighbour(const ws_tiled_axis &axis, int span, int offset) {
  const int count = axis.span_count, to = span + offset;
  if (axis.edge[0] != WS_EDGE_PERIODIC) return min(max(to, 0), count - 1);
  return to < 0 ? to + count : to >= count ? to - count : to;
}

// Returns once the tile and its neighbours have finished `passes` passes. They have then written
// all that it will load, and loaded all that it will overwrite. Every block of the launch is
// resident and takes its items in order, so the wait is short; if it lasts for seconds, a flag has
// been corrupted.
WS_DEVICE void await_neighbours(const ws_job &job, const Schedule &schedule, int column, int row,
                                unsigned passes) {
  const ws_tiled_axis &x = job.axis[0], &y = job.axis[1];
  for (int j = int(threadIdx.y) - y.neighbours; j <= y.neighbours; j += blockDim.y) {
    for (int i = int(threadIdx.x) - x.neighbours; i <= x.neighbours; i += kLanes) {
      const int tile = neighbour(y, row, j) * x.span_count + neighbour(x, column, i);
      const Flag flag(schedule.finished[int64_t{tile} * kFlagStride]);
      for (int polls = 0; flag.load(cuda::memory_order_acquire) < passes; polls++) {
        if (polls == 1 << 25) __trap();
      }
    }
  }
  __syncthreads();
}

WS_DEVICE void announce(const Schedule &schedule, int tile, unsigned passes) {
  __syncthreads();
  if (threadIdx.x == 0 && threadIdx.y == 0) {
    Flag(schedule.finished[int64_t{tile} * kFlagStride]).store(passes, cuda::memory_order_release);
  }
}

// Adds the pass's p, which the block kept in `history` step by step, to the maps of its own nodes.
// Returns this thread's change to the balance.
__device__ __noinline__ uint64_t gather_maps(const ws_job &job, ws_span column, ws_span row,
                                             const real *history, int tile_width, int tile_cells,
                                             int64_t first_step, int steps, const char *from,
                                             char *to) {
  const int width = column.end - column.begin, cells = width * (row.end - row.begin);
  const int early = int(min(max(job.maps_from - 1 - first_step, int64_t{0}), int64_t{steps}));
  const int stride = 2 * job.frequency_count;
  const double *phasors = job.phasors + (first_step - job.first_step) * stride;
  uint64_t balance = 0;
  __syncthreads();
  for (int cell = threadIdx.y * kLanes + threadIdx.x; cell < cells; cell += blockDim.y * kLanes) {
    const int x = column.begin + cell % width, y = row.begin + cell / width;
    const int i = job.axis[0].ruler[WS_COVER_USER].fold[WS_MARGIN + x] - 1;
    const int j = job.axis[1].ruler[WS_COVER_USER].fold[WS_MARGIN + y] - 1;
    if (i < 0 || j < 0) continue;
    const real *p = history + (y - row.load_begin) * tile_width + x - column.load_begin;
    for (int field = WS_PEAK; field < WS_PHASOR + stride; field++) {
      const ws_placement &place = job.field[field];
      if (place.width == 0) continue;
      const int64_t at = place.offset + (j * place.pitch + i) * int64_t{sizeof(double)};
      double sum = *reinterpret_cast<const double *>(from + at);
      balance -= ws_seal(ws_double_bits(sum));
      for (int s = early; s < steps; s++) {
        sum = ws_gather(field, sum, p[s * tile_cells], phasors + s * stride);
      }
      balance += ws_seal(ws_double_bits(sum));
      *reinterpret_cast<double *>(to + at) = sum;
    }
  }
  return balance;
}

template <class Patch>
class Tile {
  static constexpr int W = Patch::width, H = Patch::height;

 public:
  WS_DEVICE Tile(const ws_job &job, const Schedule &schedule, const Place &at, Account &account)
      : job_(job),
        schedule_(schedule),
        account_(account),
        patch_(job, at),
        walls_(job.slots[WS_WALLS], at.tile),
        sources_(job.slots[WS_SOURCES], at.tile),
        probes_(job.slots[WS_PROBES], at.tile) {}

  WS_DEVICE void load(const char *state) { patch_.load(state, account_.balance); }
  WS_DEVICE void store(char *state) { patch_.store(state, account_.balance); }

  // Takes the steps from `first` to `end`, counted from the start of the window.
  WS_DEVICE void advance(int first, int end) {
    extern __shared__ float4 shared[];
    const ws_weights &w = *reinterpret_cast<const ws_weights *>(schedule_.weights);
    find_next_sample(first);
    // A branch costs a fifth of a small step, so a thread with nothing to do meets only this one.
    const int64_t loud_from = job_.loud_step - job_.first_step;
    const bool always = walls_.any() || schedule_.history || schedule_.second_buffer == 0 ||
                        (sources_.any() && loud_from < end && loud_from + job_.loud_steps > first);
    int next_event = always ? first : sample_step_;
    if (walls_.any()) rub();
    int buffer = 0;
    _Pragma("unroll 1") for (int step = first; step < end; step++) {
      char *rims = reinterpret_cast<char *>(shared) + buffer;
      buffer ^= schedule_.second_buffer;
      patch_.show_rims(rims);
      __syncthreads();
      patch_.accelerate(w, rims);
      if (__builtin_expect(step != next_event, true)) {
        patch_.move();
        continue;
      }
      if (schedule_.second_buffer == 0) __syncthreads();
      if (sources_.any()) kick(w, step);
      patch_.move();
      if (step == sample_step_) sample();
      if (schedule_.history) remember(step - first);
      if (walls_.any() && step + 1 < end) rub();
      next_event = always ? step + 1 : sample_step_;
    }
  }

  WS_DEVICE real *history() const {
    return static_cast<real *>(schedule_.history) + blockIdx.x * schedule_.history_pitch;
  }
  static WS_DEVICE int cells() { return int(blockDim.y) * kLanes * W * H; }

 private:
  WS_DEVICE void rub() {
    const auto *loss = static_cast<const real *>(job_.loss);
    walls_.each_line([&](auto line) {
      const Row<W> losses = line.read(loss);
      at_row<0, H>(line.y, [&](int y) {
        WS_UNROLL for (int x = 0; x < W; x++) patch_.v(y)[x] = ws_rub(patch_.v(y)[x], losses[x]);
      });
    });
  }

  WS_DEVICE void kick(const ws_weights &w, int step) {
    const int64_t row = job_.first_step + step - job_.loud_step;
    if (row < 0 || row >= job_.loud_steps) return;
    const int count = job_.slots[WS_SOURCES].count;
    const real *forces = static_cast<const real *>(job_.forces) + row * count;
    real *responses = static_cast<real *>(job_.responses) + row * count;
    if (row + 1 < job_.loud_steps) {
      asm volatile("prefetch.global.L1 [%0];" ::"l"(forces + count + sources_.first()));
    }
    sources_.each_line([&](auto line) {
      const Row<W> force = line.read(forces);
      Row<W> v;
      at_row<0, H>(line.y, [&](int y) {
        WS_UNROLL for (int x = 0; x < W; x++) patch_.kick(w, y, x, force[x]);
        v = patch_.v(y);
      });
      line.each(responses, [&](int x, real *response) { *response = v[x]; });
    });
  }

  // No window is as long as this, so an int can hold any step at which a sample is due.
  WS_DEVICE int sample_every() const { return int(min(job_.sample_every, int64_t{1} << 30)); }

  WS_DEVICE void find_next_sample(int step) {
    sample_step_ = -1;
    if (!probes_.any()) return;
    const int first =
        int(min(job_.first_sample * job_.sample_every - job_.first_step, int64_t{1} << 30));
    sample_ = step < first ? 0 : (step - first) / sample_every() + 1;
    sample_step_ = first - 1 + sample_ * sample_every();
  }

  WS_DEVICE void sample() {
    real *row = static_cast<real *>(job_.probes) + int64_t{sample_} * job_.slots[WS_PROBES].count;
    probes_.each_line([&](auto line) {
      Row<W> p;
      at_row<0, H>(line.y, [&](int y) { p = patch_.p(y); });
      line.each(row, [&](int x, real *probe) {
        *probe = ws_canonical(p[x]);
        account_.probes += ws_seal(ws_bits(ws_canonical(p[x])));
      });
    });
    sample_++;
    sample_step_ += sample_every();
  }

  WS_DEVICE void remember(int step) {
    auto *rows = reinterpret_cast<Row<W> *>(history() + step * cells());
    rows += threadIdx.y * H * kLanes + threadIdx.x;
    WS_UNROLL for (int y = 0; y < H; y++) rows[y * kLanes] = patch_.p(y);
  }

  const ws_job &job_;
  const Schedule &schedule_;
  Account &account_;
  Patch patch_;
  const Marks<W, H> walls_, sources_, probes_;
  int sample_, sample_step_;  // the next sample, and the step that produces it
};

// Takes one tile through the passes from `first` up to `end`.
template <class Patch>
WS_DEVICE void work_on_tile(const ws_job &job, const Schedule &schedule, int column, int row,
                            Place at, int first, int end, Account &account) {
  at.x = at.column.load_begin + int(threadIdx.x) * Patch::width;
  at.y = at.row.load_begin + int(threadIdx.y) * Patch::height;
  Tile<Patch> tile(job, schedule, at, account);
  const ws_passes &passes = schedule.passes;
  for (int pass = first; pass < end; pass++) {
    const int64_t step = ws_pass_step(&job, &passes, schedule.pass_count, pass);
    const int steps = int(ws_pass_step(&job, &passes, schedule.pass_count, pass + 1) - step);
    await_neighbours(job, schedule, column, row, pass);
    tile.load(ws_pass_input(&passes, pass));
    tile.advance(int(step - job.first_step), int(step - job.first_step) + steps);
    tile.store(passes.to[pass & 1]);
    if (schedule.history) {
      account.balance +=
          gather_maps(job, at.column, at.row, tile.history(), kLanes * Patch::width, tile.cells(),
                      step, steps, ws_pass_input(&passes, pass), passes.to[pass & 1]);
    }
    announce(schedule, at.tile, pass + 1);
    if (threadIdx.x == 0 && threadIdx.y == blockDim.y - 1) {
      atomicAdd(reinterpret_cast<unsigned long long *>(&job.ledger->tile_steps), steps);
    }
  }
}

}  // namespace
}  // namespace ws
