// The steps and exchanges of a resident kernel, for the physics P; see kernel.cuh.
#pragma once

#include <climits>

#include "kernels/cuda/resident/exchange.cuh"
#include "kernels/cuda/resident/frame.cuh"
#include "kernels/cuda/resident/points.cuh"
#include "kernels/cuda/resident/slots.cuh"

namespace ws {
namespace {

// One warp's steps of one leg, for `Sets` sets of patches. A warp without any only helps with the
// exchanges.
template <class P, class Cells, int Sets>
class LegStepper {
 public:
  WS_DEVICE LegStepper(const ws_layout &layout, const ResidentLaunch &launch)
      : layout_(layout),
        launch_(launch),
        exchanges_(launch),
        has_walls_(has_points(WS_WALLS)),
        has_sources_(has_points(WS_SOURCES)),
        end_step_(uniform(context.end_step)),
        frame_step_(launch.frames.next(uniform(context.first_step))),
        sample_(launch.next_sample(uniform(context.first_step))),
        sampling_step_(has_points(WS_PROBES) ? launch.step_of(sample_) : INT_MAX - 1) {
    WS_UNROLL for (int n = 0; n < Sets; n++) {
      const Patch &patch = patch_of(launch, n, lane_index());
      sets_[n].cells.load_medium(layout, uniform(context.shot), patch);
      sets_[n].slot = shared_base() + patch.slot;
      sets_[n].is_on_rim = has_set(context.tile.rim_sets, n);
    }
  }

  // Starts from side 0, and returns the side on which it ends.
  WS_DEVICE unsigned run() {
    each_set([&](Set &set) { read_primary(set), read_others(set); });
    WS_ROLLED for (int step = uniform(context.first_step); step < end_step_;) {
      const int period = launch_.period, last_quiet = next_event(step) - period;
      if (period == 1) {
        WS_ROLLED for (; step <= last_quiet; step++) take_period<false, false>(step, 1);
      } else {
        WS_ROLLED for (; step <= last_quiet; step += period) take_period<false, true>(step, period);
      }
      const int steps = min(period, end_step_ - step);
      if (steps == 0) break;
      if (step == frame_step_) {
        // Between two periods a frame needs none of the code for events, which is seldom cached.
        barrier();
        take_frame(step);
      } else {
        take_period<true, true>(step, steps);
        step += steps;
      }
    }
    barrier();
    sample_if_due(end_step_);
    each_set([&](Set &set) { write_others(set); });
    return side_;
  }

 private:
  // This lane's patch of a set.
  struct Set {
    Cells cells;
    unsigned slot;
    bool is_on_rim;
  };

  template <class Visit>
  WS_DEVICE void each_set(Visit visit) {
    WS_UNROLL for (int n = 0; n < Sets; n++) visit(sets_[n]);
  }

  static WS_DEVICE void read(unsigned slot, PatchRow (&rows)[kPatch]) {
    WS_UNROLL for (int y = 0; y < kPatch; y++) rows[y] = read_slot<P::unit>(slot, y);
  }
  static WS_DEVICE void write(unsigned slot, const PatchRow (&rows)[kPatch]) {
    WS_UNROLL for (int y = 0; y < kPatch; y++) write_slot<P::unit>(slot, y, rows[y]);
  }

  // Writes either the middle of a patch, which no neighbour reads, or the rest.
  static WS_DEVICE void write_part(unsigned slot, const PatchRow (&rows)[kPatch], bool middle) {
    WS_UNROLL for (int cell = 0; cell < kPatchCells; cell++) {
      const int x = cell % kPatch, y = cell / kPatch;
      const bool is_middle = min(x, y) >= P::reach && max(x, y) < kPatch - P::reach;
      if (is_middle == middle) store_shared(slot + cell_offset(P::unit, false, x, y), rows[y][x]);
    }
  }

  WS_DEVICE unsigned other_side() const { return kSideBytes - side_; }
  WS_DEVICE void read_primary(Set &set) const { read(set.slot + side_, set.cells.primary); }
  WS_DEVICE void read_driven(Set &set) const { read(set.slot + other_side(), set.cells.driven); }
  WS_DEVICE void write_driven(const Set &set) const {
    write(set.slot + other_side(), set.cells.driven);
  }

  // All fields but the primary one.
  WS_DEVICE void read_others(Set &set) const { read_driven(set), set.cells.read_pml(side_); }
  WS_DEVICE void write_others(const Set &set) const {
    write_driven(set), set.cells.write_pml(side_);
  }

  // The first step from `step` on that needs this warp's code for events. With a period of one the
  // usual code takes sources and receivers too: they can act in every step, and two kinds of code
  // for each kind of patch overflow the instruction cache.
  WS_DEVICE int next_event(int step) const {
    int event = min(end_step_, frame_step_);
    if (launch_.wrong.step >= step) event = min(event, launch_.wrong.step);
    if (launch_.period > 1) {
      event = min(event, sampling_step_ + 1);
      if (has_sources_ && step < launch_.active_to) event = min(event, launch_.active_from);
    }
    return has_walls_ ? step : event;
  }

  // An exchange and the steps after it. Every warp has the same barriers, with or without events.
  template <bool HasEvents, bool MayStepHalo>
  WS_DEVICE void take_period(int step, int steps) {
    constexpr bool kHasPoints = HasEvents || !MayStepHalo;
    constexpr bool kSkipsMiddle = !HasEvents && MayStepHalo && P::unit == 1;
    const bool steps_halo = MayStepHalo && (!HasEvents || launch_.period > 1);
    const bool is_faulty =
        HasEvents && launch_.wrong.step >= step && launch_.wrong.step < step + steps;
    exchanges_.send(side_);
    if (kHasPoints) sample_if_due(step);
    exchanges_.receive(side_);
    if (is_faulty) inject_fault();
    each_set([&](Set &set) {
      if (set.is_on_rim || is_faulty) read_primary(set);
      if (set.is_on_rim && steps_halo) read_others(set);
    });
    WS_ROLLED for (const int end = step + steps;;) {
      take_step<HasEvents, kHasPoints, kSkipsMiddle>(step);
      side_ = other_side();
      if (!steps_halo) {
        // The next exchange may send any cell of the PML, and its barrier is enough.
        return each_set([&](Set &set) { set.cells.write_pml(side_); });
      }
      barrier();
      if (++step == end) break;
    }
    each_set([&](Set &set) {
      if (kSkipsMiddle) write_part(set.slot + side_, set.cells.primary, true);
      if (set.is_on_rim) write_others(set);
    });
  }

  template <bool HasEvents, bool HasPoints, bool SkipsMiddle>
  WS_DEVICE void take_step(int step) {
    if (HasEvents && __builtin_expect(step == frame_step_, false)) take_frame(step);
    if (HasEvents && (has_walls_ | (sampling_step_ < step))) {
      sample_if_due(step);
      if (has_walls_) change_driven([&] { damp_walls<P>(layout_, launch_, other_side()); });
    }
    each_set([&](Set &set) { set.cells.begin_step(rounded(launch_.weights), side_); });
    if (Sets > 0 && HasPoints && has_sources_ && launch_.has_forces(step)) {
      change_driven([&] { inject_forces<P>(layout_, launch_, step, other_side()); });
    }
    each_set([&](Set &set) {
      set.cells.end_step();
      const unsigned slot = set.slot + other_side();
      SkipsMiddle ? write_part(slot, set.cells.primary, false) : write(slot, set.cells.primary);
    });
  }

  // Registers cannot be indexed, so the field is changed on the side that no one reads in this
  // step.
  template <class Change>
  WS_DEVICE void change_driven(Change change) {
    each_set([&](Set &set) { write_driven(set); });
    change();
    each_set([&](Set &set) { read_driven(set); });
  }

  // All warps do this in the same step. The field returns from shared memory to the registers, so
  // that a copy which went wrong on its way there also spoils the state, which is checked.
  WS_DEVICE void take_frame(int step) {
    frame_step_ = launch_.frames.next(step + 1);
    change_driven([&] {
      barrier();
      record_frame<P::unit>(layout_, launch_.frames, step, other_side());
      barrier();
    });
  }

  // Records the probes, if the step before `step` has produced a sample.
  WS_DEVICE void sample_if_due(int step) {
    if (Sets == 0 || sampling_step_ >= step) return;
    record_probes(layout_, launch_, sample_++, side_);
    sampling_step_ += launch_.sample_every;
  }

  WS_DEVICE void inject_fault() const {
    const auto &wrong = launch_.wrong;
    if (threadIdx.x == 0 && context.shot == wrong.shot && context.index == wrong.tile) {
      const unsigned address = shared_base() + wrong.address[side_ != 0];
      store_shared(address, load_shared<unsigned>(address) ^ wrong.bits);
    }
    barrier();
  }

  const ws_layout &layout_;
  const ResidentLaunch &launch_;
  Exchanges<P::warps * kLanes, P::batch> exchanges_;
  Set sets_[WS_MAX(Sets, 1)];
  const bool has_walls_, has_sources_;
  const int end_step_;
  int frame_step_;              // the next that starts from a frame's state
  int sample_, sampling_step_;  // the next sample, and the step that produces it
  unsigned side_ = 0;
};

}  // namespace
}  // namespace ws
