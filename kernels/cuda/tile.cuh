// One block's work on one tile: wait for the neighbours, load, step, store, tell the neighbours.
#pragma once

#include <climits>

#include "kernels/cuda/marks.cuh"
#include "kernels/cuda/patch.cuh"
#include "kernels/cuda/relay.cuh"
#include "kernels/cuda/tray.cuh"
#include "kernels/gather.h"

namespace ws {
namespace {

// Adds the pass's p, which the block kept in `history` step by step, to the maps of its own nodes.
// Returns this thread's change to the balance.
__device__ __noinline__ uint64_t gather_maps(const ws_job &job, const real *history, int tile_width,
                                             int tile_cells, int64_t first_step, int steps,
                                             const char *from, char *to) {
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

// The sheet that `row` lies on, in the copy of the state that a pass reads or writes.
WS_DEVICE const char *input_of(const ws_job &job, const Schedule &schedule, int pass,
                               const ws_span &row) {
  return (pass == 0 ? schedule.from : schedule.to[(pass - 1) & 1]) + row.shot * job.shot_bytes;
}
WS_DEVICE char *output_of(const ws_job &job, const Schedule &schedule, int pass,
                          const ws_span &row) {
  return schedule.to[pass & 1] + row.shot * job.shot_bytes;
}

// How far an item got while the block worked on the one before.
enum Lead { kUnasked, kCleared, kOnTray };

template <class Patch, class Tray>
class Tile {
  static constexpr int W = Patch::width, H = Patch::height, kCells = kThreads * W * H;

 public:
  WS_DEVICE Tile(const ws_job &job, const Schedule &schedule, const ws_span &column,
                 const ws_span &row)
      : job_(job), schedule_(schedule), patch_(job, column, row) {}

  // Takes the desk's item, and returns the lead of the next. `own` is as for may_start.
  // Where the next is cleared to start, this one's announcement is left for it to make while it
  // waits for its loads.
  WS_DEVICE Lead take(Lead lead, bool own, uint64_t &balance) {
    const Item item = desk.item, next = add(job_, item, schedule_.stride);
    const bool moves_on = schedule_.stride.pass == 0 && is_due(job_, schedule_, next);
    ws_node corner = {};
    if (lead == kUnasked) await_start(job_, schedule_, item, own);
    __syncthreads();
    if (moves_on) {
      fetch_outline(job_, next);
      corner = corner_of(job_, next);
    }
    load(input_of(job_, schedule_, item.pass, desk.span[1]), lead);
    if (lead != kUnasked) announce(schedule_);
    note(job_, schedule_, item, step_of(item.pass + 1) - step_of(item.pass));
    const bool clear = moves_on && may_start(job_, schedule_, next, false);
    patch_.receive(balance);
    lead = moves_on ? prepare(next, corner, clear) : kUnasked;

    advance(step_of(item.pass), step_of(item.pass + 1));

    if (!Patch::layered) tray_.fill_rest(job_);
    patch_.store(output_of(job_, schedule_, item.pass, desk.span[1]), balance);
    const int first = step_of(item.pass), steps = step_of(item.pass + 1) - first;
    if (schedule_.history) {
      balance += gather_maps(job_, history(), kLanes * W, kCells, job_.first_step + first, steps,
                             input_of(job_, schedule_, item.pass, desk.span[1]),
                             output_of(job_, schedule_, item.pass, desk.span[1]));
    }
    __pipeline_wait_prior(0);
    __syncthreads();
    if (lead == kUnasked) announce(schedule_);
    return lead;
  }

 private:
  WS_DEVICE void load(const char *state, Lead lead) {
    if constexpr (!Patch::layered) {
      if (lead == kOnTray) return patch_.template load_with_tray<Tray>(state);
    }
    patch_.load(state);
  }

  // Sends for what the next item will need. `clear` is this thread's part of whether it may start.
  WS_DEVICE Lead prepare(Item next, ws_node corner, bool clear) {
    const bool cleared = __syncthreads_and(clear);
    const bool on_tray = !Patch::layered && cleared && schedule_.has_tray && Tray::suits_next(job_);
    if (on_tray) tray_.order(job_, input_of(job_, schedule_, next.pass, desk.next.span[1]), corner);
    fetch_rulers(job_, corner);
    return on_tray ? kOnTray : cleared ? kCleared : kUnasked;
  }

  WS_DEVICE int step_of(int pass) const {
    return pass == 0 ? schedule_.first_step : schedule_.pass_origin + pass * job_.pass_steps;
  }

  WS_DEVICE real *history() const {
    return static_cast<real *>(schedule_.history) + blockIdx.x * schedule_.history_pitch;
  }

  WS_DEVICE void advance(int first, int end) {
    const ws_weights &w = *reinterpret_cast<const ws_weights *>(schedule_.weights);
    find_next_sample(first);
    const bool loud = schedule_.loud_from < end && schedule_.loud_to > first;
    const bool marked = Marks<W, H>(WS_WALLS).any() || (loud && Marks<W, H>(WS_SOURCES).any());
    const bool busy = __any_sync(kAllLanes, marked) || schedule_.history;
    // The inner loop has no branch but its own. A warp leaves it at steps where more is to be done.
#pragma unroll 1
    for (int step = first; step < end;) {
      const int event = busy ? step : min(sample_step_, end - 1);
      if (busy) rub();
#pragma unroll 1
      do {
        patch_.accelerate(w);
        patch_.move(busy ? 0 : 1);
        if (!Patch::layered) tray_.fill_some(job_);
      } while (step++ != event);
      if (busy) {
        kick(w, event);
        patch_.move(1);
      }
      if (event == sample_step_) sample();
      if (schedule_.history) remember(event - first);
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
    sample_step_ = INT_MAX;
    if (!__any_sync(kAllLanes, Marks<W, H>(WS_PROBES).any())) return;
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
  Tray tray_;
  int sample_, sample_step_;  // the next sample, and the step that produces it
};

}  // namespace
}  // namespace ws
