// One block's work on one tile: wait for the neighbours, load, step, store, tell the neighbours.
#pragma once

#include <cuda/atomic>

#include "kernels/cuda/marks.cuh"
#include "kernels/cuda/patch.cuh"
#include "kernels/gather.h"

namespace ws {
namespace {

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
WS_DEVICE void await_neighbours(const ws_job &job, const Schedule &schedule, Item item, bool own) {
  const ws_tiled_axis &x = job.axis[0], &y = job.axis[1];
  const int column = item.tile % x.span_count, row = item.tile / x.span_count;
  for (int j = int(threadIdx.y) - y.neighbours; j <= y.neighbours; j += kWarps) {
    for (int i = int(threadIdx.x) - x.neighbours; i <= x.neighbours; i += kLanes) {
      const int tile = neighbour(y, row, j) * x.span_count + neighbour(x, column, i);
      if (own && tile == item.tile) continue;
      const Flag flag(schedule.finished[int64_t{tile} * kFlagStride]);
      for (int polls = 0; flag.load(cuda::memory_order_acquire) < unsigned(item.pass); polls++) {
        if (polls == 1 << 25) __trap();
      }
    }
  }
  __syncthreads();
}

WS_DEVICE void announce(const Schedule &schedule, Item item, int steps) {
  __syncthreads();
  if (thread_index() != kThreads - 1) return;
  const Flag flag(schedule.finished[int64_t{item.tile} * kFlagStride]);
  flag.store(item.pass + 1, cuda::memory_order_release);
  desk.tile_steps += steps;
}

// Adds the pass's p, which the block kept in `history` step by step, to the maps of its own nodes.
// Returns this thread's change to the balance.
__device__ __noinline__ uint64_t gather_maps(const ws_job &job, const real *history, int tile_width, int tile_cells,
                                             int64_t first_step, int steps, const char *from,
                                             char *to) {
  const ws_span column = desk.span[0], row = desk.span[1];
  const int width = column.end - column.begin, cells = width * (row.end - row.begin);
  const int early = int(min(max(job.maps_from - 1 - first_step, int64_t{0}), int64_t{steps}));
  const int stride = 2 * job.frequency_count;
  const double *phasors = job.phasors + (first_step - job.first_step) * stride;
  uint64_t balance = 0;
  __syncthreads();
  for (int cell = thread_index(); cell < cells; cell += kThreads) {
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

WS_DEVICE void prefetch_next(const ws_job &job, const Schedule &schedule, Item item, int height) {
  item.tile += gridDim.x;
  if (item.tile >= ws_tile_count(&job)) item.tile -= ws_tile_count(&job), item.pass++;
  const int x = max(__ldg(&job.axis[0].spans[item.tile % job.axis[0].span_count].load_begin), 0);
  const int y = __ldg(&job.axis[1].spans[item.tile / job.axis[0].span_count].load_begin) + thread_index() / 2;
  if (y < 0 || y >= job.axis[1].size || thread_index() / 2 >= height) return;
  const char *state = item.pass == 0 ? schedule.from : schedule.to[~item.pass & 1];
  const int64_t at = (y * job.field[WS_P].pitch + x) * sizeof(real);
  const char *from[3] = {state + job.field[WS_P].offset + at, state + job.field[WS_V].offset + at,
    static_cast<const char *>(job.medium.stiffness) + ws_plane_index(job.plane_pitch, x, y) * sizeof(real)};
#if __CUDA_ARCH__ >= 900
  if (x + 128 > job.axis[0].size) return;
  WS_UNROLL for (int f = 0; f < 3; f++) {
    WS_UNROLL for (int i = 0; i < int(sizeof(real)) / 2; i++)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(from[f] + (2 * i + threadIdx.x % 2) * 128));
  }
#endif
}

template <class Patch>
class Tile {
  static constexpr int W = Patch::width, H = Patch::height, kCells = kThreads * W * H;

 public:
  WS_DEVICE Tile(const ws_job &job, const Schedule &schedule, const ws_span &column,
                 const ws_span &row)
      : job_(job), schedule_(schedule), patch_(job, column, row) {}

  // `own` says that this block also took the tile's pass before.
  WS_DEVICE void take_pass(Item item, bool own, uint64_t &balance) {
    await_neighbours(job_, schedule_, item, own);
    patch_.load(input(item.pass), balance);
    if (W == 4 && (schedule_.tune & 1)) prefetch_next(job_, schedule_, item, H * kWarps);
    advance(step_of(item.pass), step_of(item.pass + 1));
    patch_.store(schedule_.to[item.pass & 1], balance);
    const int first = step_of(item.pass), steps = step_of(item.pass + 1) - first;
    if (schedule_.history) {
      balance += gather_maps(job_, history(), kLanes * W, kCells, job_.first_step + first, steps,
                             input(item.pass), schedule_.to[item.pass & 1]);
    }
    announce(schedule_, item, steps);
  }

 private:
  WS_DEVICE int step_of(int pass) const {
    return pass == 0 ? schedule_.first_step : schedule_.pass_origin + pass * job_.pass_steps;
  }

  WS_DEVICE const char *input(int pass) const {
    return pass == 0 ? schedule_.from : schedule_.to[(pass - 1) & 1];
  }

  WS_DEVICE real *history() const {
    return static_cast<real *>(schedule_.history) + blockIdx.x * schedule_.history_pitch;
  }

  WS_DEVICE void advance(int first, int end) {
    const ws_weights &w = *reinterpret_cast<const ws_weights *>(schedule_.weights);
    find_next_sample(first);
    // A branch costs a fifth of a small step, so a thread with nothing to do meets only this one.
    const bool loud = schedule_.loud_from < end && schedule_.loud_to > first;
    const bool always = Marks<W, H>(WS_WALLS).any() || (loud && Marks<W, H>(WS_SOURCES).any()) ||
                        schedule_.history || schedule_.second_buffer == 0;
    int next_event = always ? first : sample_step_;
    rub();
    int buffer = 0;
    _Pragma("unroll 1") for (int step = first; step < end; step++) {
      patch_.accelerate(w, buffer);
      buffer ^= schedule_.second_buffer;
      if (__builtin_expect(step != next_event, true)) {
        patch_.move();
        continue;
      }
      if (schedule_.second_buffer == 0) __syncthreads();
      kick(w, step);
      patch_.move();
      if (step == sample_step_) sample();
      if (schedule_.history) remember(step - first);
      if (step + 1 < end) rub();
      next_event = always ? step + 1 : sample_step_;
    }
  }

  WS_DEVICE void rub() {
    const auto *loss = static_cast<const real *>(job_.loss);
    Marks<W, H>(WS_WALLS).each_line([&](auto line) {
      const Row<W> losses = line.read(loss);
      at_row<0, H>(line.y, [&](int y) {
        WS_UNROLL for (int x = 0; x < W; x++) patch_.v(y)[x] = ws_rub(patch_.v(y)[x], losses[x]);
      });
    });
  }

  WS_DEVICE void kick(const ws_weights &w, int step) {
    const Marks<W, H> sources(WS_SOURCES);
    if (!sources.any() || step < schedule_.loud_from || step >= schedule_.loud_to) return;
    const int count = job_.slots[WS_SOURCES].count;
    const int64_t row = int64_t{step - schedule_.loud_from} * count;
    const real *forces = static_cast<const real *>(job_.forces) + row;
    real *responses = static_cast<real *>(job_.responses) + row;
    if (step + 1 < schedule_.loud_to) {
      asm volatile("prefetch.global.L1 [%0];" ::"l"(forces + count + sources.first()));
    }
    sources.each_line([&](auto line) {
      const Row<W> force = line.read(forces);
      Row<W> v;
      at_row<0, H>(line.y, [&](int y) {
        WS_UNROLL for (int x = 0; x < W; x++) patch_.kick(w, y, x, force[x]);
        v = patch_.v(y);
      });
      line.each(responses, [&](int x, real *response) { *response = v[x]; });
    });
  }

  WS_DEVICE void find_next_sample(int step) {
    sample_step_ = -1;
    if (!Marks<W, H>(WS_PROBES).any()) return;
    const int since = step - schedule_.first_sampling;
    sample_ = since <= 0 ? 0 : (since - 1) / schedule_.sample_every + 1;
    sample_step_ = schedule_.first_sampling + sample_ * schedule_.sample_every;
  }

  WS_DEVICE void sample() {
    real *row = static_cast<real *>(job_.probes) + int64_t{sample_} * job_.slots[WS_PROBES].count;
    uint64_t seal = desk.probe_seal[thread_index()];
    Marks<W, H>(WS_PROBES).each_line([&](auto line) {
      Row<W> p;
      at_row<0, H>(line.y, [&](int y) { p = patch_.p(y); });
      line.each(row, [&](int x, real *probe) {
        *probe = ws_canonical(p[x]);
        seal += ws_seal(ws_bits(ws_canonical(p[x])));
      });
    });
    desk.probe_seal[thread_index()] = seal;
    sample_++;
    sample_step_ += schedule_.sample_every;
  }

  WS_DEVICE void remember(int step) {
    auto *rows = reinterpret_cast<Row<W> *>(history() + step * kCells);
    rows += threadIdx.y * H * kLanes + threadIdx.x;
    WS_UNROLL for (int y = 0; y < H; y++) rows[y * kLanes] = patch_.p(y);
  }

  const ws_job &job_;
  const Schedule &schedule_;
  Patch patch_;
  int sample_, sample_step_;  // the next sample, and the step that produces it
};

}  // namespace
}  // namespace ws
