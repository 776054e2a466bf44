// One thread block's work on one tile: wait for the neighbours, load, step, store, and signal.
#pragma once

#include <climits>

#include "kernels/cuda/tiles/maps.cuh"
#include "kernels/cuda/tiles/points.cuh"
#include "kernels/cuda/tiles/prefetch.cuh"
#include "kernels/cuda/tiles/progress.cuh"

namespace ws {
namespace {

// The shot that `row` belongs to, in the copy of the state that a pass reads or writes.
WS_DEVICE const char *input_of(const ws_layout &layout, const Schedule &schedule, int pass,
                               const ws_span &row) {
  return (pass == 0 ? schedule.from : schedule.to[(pass - 1) & 1]) + row.shot * layout.shot_bytes;
}
WS_DEVICE char *output_of(const ws_layout &layout, const Schedule &schedule, int pass,
                          const ws_span &row) {
  return schedule.to[pass & 1] + row.shot * layout.shot_bytes;
}

// What the thread block found out about an item while it worked on the one before.
enum Readiness { kUnknown, kReady, kPrefetched };

// `Block` is a physics' register block. Besides the loads and stores of Fields, it has:
// - begin_step(w): the step up to the point where forces are added. Every thread must call it.
// - inject(w, y, force): adds forces to row y, and returns that row of the driven field.
// - end_step(share): the rest of the step if `share` is 1, and nothing if it is 0. This is a factor
//   and not a branch, which the inner loop cannot afford.
// - damp(y, loss): applies the walls' loss to row y, before a step.
// - primary(y): row y of the primary field.
template <class Block, class Prefetch>
class Tile {
  static constexpr int W = Block::width, H = Block::height, kCells = kThreads * W * H;

 public:
  WS_DEVICE Tile(const ws_layout &layout, const Schedule &schedule, const ws_span &column,
                 const ws_span &row)
      : layout_(layout), schedule_(schedule), block_(layout, column, row) {}

  // Runs the context's item, and returns whether the next is ready or prefetched. `own` is as for
  // may_start. If the next item is ready, the signal that this one has finished is put off until
  // the next waits for its loads.
  WS_DEVICE Readiness take(Readiness readiness, bool own, uint64_t &balance) {
    const Item item = context.item, next = add(layout_, item, schedule_.stride);
    const bool moves_on = schedule_.stride.pass == 0 && is_due(layout_, schedule_, next);
    ws_node corner = {};
    if (readiness == kUnknown) await_start(layout_, schedule_, item, own);
    __syncthreads();
    if (moves_on) {
      fetch_tile_info(layout_, next);
      corner = corner_of(layout_, next);
    }
    load(input_of(layout_, schedule_, item.pass, context.span[1]), readiness);
    if (readiness != kUnknown) signal_finished(schedule_);
    record_item(layout_, schedule_, item, step_of(item.pass + 1) - step_of(item.pass));
    const bool ready = moves_on && may_start(layout_, schedule_, next, false);
    block_.finish_load(balance);
    readiness = moves_on ? prepare(next, corner, ready) : kUnknown;

    advance(step_of(item.pass), step_of(item.pass + 1));

    if (!Block::has_pml) prefetch_.fill_rest(layout_);
    block_.store(output_of(layout_, schedule_, item.pass, context.span[1]), balance);
    const int first = step_of(item.pass), steps = step_of(item.pass + 1) - first;
    if (schedule_.history) {
      balance += accumulate_maps(layout_, history(), kLanes * W, kCells, layout_.first_step + first,
                                 steps, input_of(layout_, schedule_, item.pass, context.span[1]),
                                 output_of(layout_, schedule_, item.pass, context.span[1]));
    }
    __pipeline_wait_prior(0);
    __syncthreads();
    if (readiness == kUnknown) signal_finished(schedule_);
    return readiness;
  }

 private:
  WS_DEVICE void load(const char *state, Readiness readiness) {
    if constexpr (!Block::has_pml) {
      if (readiness == kPrefetched) return block_.template load_prefetched<Prefetch>(state);
    }
    block_.load(state);
  }

  // Starts to fetch what the next item needs. `ready` is this thread's result of may_start.
  WS_DEVICE Readiness prepare(Item next, ws_node corner, bool ready) {
    const bool all_ready = __syncthreads_and(ready);
    const bool prefetched =
        !Block::has_pml && all_ready && schedule_.prefetches && Prefetch::suits_next(layout_);
    if (prefetched) {
      prefetch_.start(layout_, input_of(layout_, schedule_, next.pass, context.next.span[1]),
                      corner);
    }
    fetch_index_maps(layout_, corner);
    return prefetched ? kPrefetched : all_ready ? kReady : kUnknown;
  }

  WS_DEVICE int step_of(int pass) const {
    return pass == 0 ? schedule_.first_step : schedule_.pass_origin + pass * layout_.pass_steps;
  }

  WS_DEVICE real *history() const {
    return static_cast<real *>(schedule_.history) + blockIdx.x * schedule_.history_pitch;
  }

  WS_DEVICE void advance(int first, int end) {
    const ws_weights &w = rounded(schedule_.weights);
    find_next_sample(first);
    const bool active = schedule_.active_from < end && schedule_.active_to > first;
    const bool has_points =
        Points<W, H>(WS_WALLS).any() || (active && Points<W, H>(WS_SOURCES).any());
    const bool stops_each_step = __any_sync(kAllLanes, has_points) || schedule_.history;
    // The inner loop has no branches. A warp leaves it only at steps with points or maps.
#pragma unroll 1
    for (int step = first; step < end;) {
      const int event = stops_each_step ? step : min(sample_step_, end - 1);
      if (stops_each_step) damp_walls();
#pragma unroll 1
      do {
        block_.begin_step(w);
        block_.end_step(stops_each_step ? 0 : 1);
        if (!Block::has_pml) prefetch_.fill_some(layout_);
      } while (step++ != event);
      if (stops_each_step) {
        inject(w, event);
        block_.end_step(1);
      }
      if (event == sample_step_) sample();
      if (schedule_.history) save_history(event - first);
    }
  }

  WS_DEVICE void damp_walls() {
    const auto *loss = static_cast<const real *>(layout_.loss);
    Points<W, H>(WS_WALLS).each_line([&](auto line) {
      const Row<W> losses = line.read(loss);
      at_row<0, H>(line.y, [&](int y) { block_.damp(y, losses); });
    });
  }

  WS_DEVICE void inject(const ws_weights &w, int step) {
    const Points<W, H> sources(WS_SOURCES);
    if (!sources.any() || !schedule_.has_forces(step)) return;
    const int count = layout_.points[WS_SOURCES].count;
    const int64_t row = int64_t{step - schedule_.active_from} * count;
    const real *forces = static_cast<const real *>(layout_.forces) + row;
    real *responses = static_cast<real *>(layout_.responses) + row;
    if (step + 1 < schedule_.active_to) prefetch(forces + count + sources.first());
    sources.each_line([&](auto line) {
      const Row<W> force = line.read(forces);
      Row<W> driven;
      at_row<0, H>(line.y, [&](int y) { driven = block_.inject(w, y, force); });
      line.each(responses, [&](int x, real *response) { *response = driven[x]; });
    });
  }

  WS_DEVICE void find_next_sample(int step) {
    sample_step_ = INT_MAX;
    if (!__any_sync(kAllLanes, Points<W, H>(WS_PROBES).any())) return;
    sample_ = schedule_.next_sample(step);
    sample_step_ = schedule_.step_of(sample_);
  }

  WS_DEVICE void sample() {
    real *row =
        static_cast<real *>(layout_.probes) + int64_t{sample_} * layout_.points[WS_PROBES].count;
    uint64_t seal = context.table_seal[thread_index()];
    Points<W, H>(WS_PROBES).each_line([&](auto line) {
      Row<W> values;
      at_row<0, H>(line.y, [&](int y) { values = block_.primary(y); });
      line.each(row, [&](int x, real *probe) {
        *probe = ws_canonical(values[x]);
        seal += ws_seal(ws_bits(ws_canonical(values[x])));
      });
    });
    context.table_seal[thread_index()] = seal;
    sample_++;
    sample_step_ += schedule_.sample_every;
  }

  WS_DEVICE void save_history(int step) {
    auto *rows = reinterpret_cast<Row<W> *>(history() + step * kCells);
    rows += threadIdx.y * H * kLanes + threadIdx.x;
    uint64_t seal = context.table_seal[thread_index()];
    WS_UNROLL for (int y = 0; y < H; y++) {
      const Row<W> values = block_.primary(y);
      rows[y * kLanes] = values;
      WS_UNROLL for (int x = 0; x < W; x++) seal += ws_seal(ws_bits(values[x]));
    }
    context.table_seal[thread_index()] = seal;
  }

  const ws_layout &layout_;
  const Schedule &schedule_;
  Block block_;
  Prefetch prefetch_;
  int sample_, sample_step_;  // the next sample, and the step that produces it
};

}  // namespace
}  // namespace ws
