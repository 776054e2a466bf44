// The resident kernel, for grids that fit on the chip. The state stays in registers and shared
// memory for a whole launch, which may be thousands of steps.
//
// Each thread block owns a tile, and each of its threads steps a patch or two. After a step, a
// thread writes the primary field to its slot in shared memory, where its neighbours read it. Every
// `period` steps the blocks exchange halos. With a period of one that is just the stencil's reach
// of the primary field. With a longer one, a block also steps a halo whose valid part shrinks. The
// host lists where each number goes, so the kernel has no code for edges.
//
// The seal covers only the loads and stores at the ends of a launch. In between, the twin or
// superposition covers the state and the exchanges.
//
// A physics instantiates it with a class P that has:
// - `reach`; `warps` and `unit`, as in ResidentKernel, and `batch`, as in Exchanges;
// - damp(value, loss) and inject(layout, w, plane_index, value, force), which return the driven
//   field of a wall's node before a step, and of a source's node within one;
// - `Cells<PmlX, PmlY>`, a patch in registers. That has the rows `primary` and `driven`;
//   load_medium(layout, patch); begin_step(w, side), the step up to the point where forces are
//   added, which reads the slots on that side and writes the PML's on the other; and end_step().
#pragma once

#include <climits>

#include "kernels/cuda/claim.cuh"
#include "kernels/cuda/resident/exchange.cuh"
#include "kernels/cuda/resident/points.cuh"
#include "kernels/cuda/resident/slots.cuh"

namespace ws {
namespace {

// One warp's steps of one shot, for `Sets` sets of patches. A warp without any only helps with the
// exchanges.
template <class P, class Cells, int Sets>
class ShotStepper {
 public:
  WS_DEVICE ShotStepper(const ws_layout &layout, const ResidentLaunch &launch)
      : layout_(layout),
        launch_(launch),
        exchanges_(launch),
        stepping_threads_(uniform(warps_with_sets() * kLanes)),
        has_walls_(has_points(WS_WALLS)),
        has_sources_(has_points(WS_SOURCES)),
        sample_(launch.next_sample(launch.first_step)),
        sampling_step_(has_points(WS_PROBES) ? launch.step_of(sample_) : INT_MAX - 1) {
    WS_UNROLL for (int n = 0; n < Sets; n++) {
      const Patch &patch = patch_of(launch, n, lane_index());
      sets_[n].cells.load_medium(layout, patch);
      sets_[n].slot = shared_base() + patch.slot;
      sets_[n].is_on_rim = has_set(context.tile.rim_sets, n);
    }
  }

  // Starts from side 0, and returns the side on which it ends.
  WS_DEVICE unsigned run() {
    each_set([&](Set &set) { read_primary(set), read_driven(set); });
    WS_ROLLED for (int step = launch_.first_step; step < launch_.end_step;) {
      const int period = launch_.period, last_quiet = next_event(step) - period;
      if (period == 1) {
        WS_ROLLED for (; step <= last_quiet; step++) take_period<false, false>(step, 1);
      } else {
        WS_ROLLED for (; step <= last_quiet; step += period) take_period<false, true>(step, period);
      }
      const int steps = min(period, launch_.end_step - step);
      if (steps > 0) take_period<true, true>(step, steps);
      step += steps;
    }
    barrier();
    sample_if_due(launch_.end_step);
    each_set([&](Set &set) { write_driven(set); });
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

  template <class Chosen>
  static WS_DEVICE void write_cells(unsigned slot, const PatchRow (&rows)[kPatch], Chosen chosen) {
    WS_UNROLL for (int cell = 0; cell < kPatchCells; cell++) {
      const int x = cell % kPatch, y = cell / kPatch;
      if (chosen(x, y)) store_shared(slot + cell_offset(P::unit, false, x, y), rows[y][x]);
    }
  }
  static WS_DEVICE bool is_middle(int x, int y) {
    return min(x, y) >= P::reach && max(x, y) < kPatch - P::reach;
  }

  WS_DEVICE unsigned other_side() const { return kSideBytes - side_; }
  WS_DEVICE void read_primary(Set &set) const { read(set.slot + side_, set.cells.primary); }
  WS_DEVICE void read_driven(Set &set) const { read(set.slot + other_side(), set.cells.driven); }
  WS_DEVICE void write_driven(const Set &set) const {
    write(set.slot + other_side(), set.cells.driven);
  }

  // The first step from `step` on for which this warp has more to do than the stencil.
  WS_DEVICE int next_event(int step) const {
    int event = min(launch_.end_step, sampling_step_ + 1);
    if (has_sources_ && step < launch_.active_to) event = min(event, launch_.active_from);
    if (launch_.wrong.step >= step) event = min(event, launch_.wrong.step);
    return has_walls_ ? step : event;
  }

  // An exchange and the steps after it. Every warp has the same barriers, with or without events.
  template <bool HasEvents, bool MayStepHalo>
  WS_DEVICE void take_period(int step, int steps) {
    const bool steps_halo = MayStepHalo && (!HasEvents || launch_.period > 1);
    const bool is_faulty =
        HasEvents && launch_.wrong.step >= step && launch_.wrong.step < step + steps;
    exchanges_.send(side_);
    if (HasEvents) sample_if_due(step);
    exchanges_.receive(side_);
    if (is_faulty) inject_fault();
    each_set([&](Set &set) {
      if (set.is_on_rim || is_faulty) read_primary(set);
      if (set.is_on_rim && steps_halo) read_driven(set);
    });
    if constexpr (Sets == 0) {
      if (steps % 2) side_ = other_side();
    } else {
      WS_ROLLED do {
        take_step<HasEvents, MayStepHalo && !HasEvents>(step++);
        side_ = other_side();
        if (!steps_halo) return;  // the next exchange's barrier is enough
        barrier_for(stepping_threads_);
      }
      while (--steps > 0)
        ;
    }
    each_set([&](Set &set) {
      if (!HasEvents && P::unit == 1)
        write_cells(set.slot + side_, set.cells.primary,
                    [](int x, int y) { return is_middle(x, y); });
      if (set.is_on_rim) write_driven(set);
    });
  }

  // With `OnlySides` it writes only the cells that the neighbours read.
  template <bool HasPoints, bool OnlySides>
  WS_DEVICE void take_step(int step) {
    if (HasPoints && (has_walls_ | (sampling_step_ < step))) {
      sample_if_due(step);
      if (has_walls_) change_driven([&] { damp_walls<P>(layout_, launch_, other_side()); });
    }
    each_set([&](Set &set) { set.cells.begin_step(rounded(launch_.weights), side_); });
    if (HasPoints && has_sources_ && launch_.has_forces(step)) {
      change_driven([&] { inject_forces<P>(layout_, launch_, step, other_side()); });
    }
    each_set([&](Set &set) {
      set.cells.end_step();
      if (!OnlySides || P::unit > 1) return write(set.slot + other_side(), set.cells.primary);
      write_cells(set.slot + other_side(), set.cells.primary,
                  [](int x, int y) { return !is_middle(x, y); });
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
  const unsigned stepping_threads_;
  const bool has_walls_, has_sources_;
  int sample_, sampling_step_;  // the next sample, and the step that produces it
  unsigned side_ = 0;
};

template <class P, bool PmlX, bool PmlY, int Sets>
using Stepper = ShotStepper<P, typename P::template Cells<PmlX, PmlY>, Sets>;

template <class P>
WS_DEVICE unsigned step_shot(const ws_layout &layout, const ResidentLaunch &launch) {
  const int kind = kind_of_warp();
  if (kind == 1) return Stepper<P, true, false, 1>(layout, launch).run();
  if (kind == 2) return Stepper<P, false, true, 1>(layout, launch).run();
  if (kind == 3) return Stepper<P, true, true, 1>(layout, launch).run();
  if (has_set(context.tile.sets, 1)) return Stepper<P, false, false, 2>(layout, launch).run();
  if (has_set(context.tile.sets, 0)) return Stepper<P, false, false, 1>(layout, launch).run();
  return Stepper<P, false, false, 0>(layout, launch).run();
}

WS_DEVICE void load_damping(const ws_layout &layout, const ResidentTile &tile) {
  WS_ROLLED for (int a = 0; a < 2; a++) {
    if (!(tile.kind >> a & 1)) continue;
    const int patches = int(ws_divide_up(tile.stepped.end[a] - tile.stepped.begin[a], kPatch));
    const real *first =
        static_cast<const real *>(layout.axis[a].damping) + WS_MARGIN + tile.stepped.begin[a] - 1;
    for (int i = int(threadIdx.x); i < patches * kPatchDampingBytes / 4; i += int(blockDim.x)) {
      const int entry = i / kDampingWords, term = i % kDampingWords,
                position = entry - entry / (1 + kPatch);
      const real value =
          term < WS_PML_TERMS ? first[term * ws_plane_pitch(layout.axis[a].size) + position] : 0;
      store_shared(shared_base() + tile.damping[a] + 4 * i, value);
    }
  }
}

// Cells that are neither stepped nor received stay zero.
WS_DEVICE void clear_slots() {
  for (unsigned at = 16 * threadIdx.x; at < context.tile.damping[0]; at += 16 * blockDim.x) {
    store_shared(shared_base() + at, uint4{});
  }
}

template <class P>
__global__ void __launch_bounds__(P::warps *kLanes, 1)
    step_resident(const __grid_constant__ ws_layout layout,
                  const __grid_constant__ ResidentLaunch launch) {
  static_assert(P::warps <= kMostResidentWarps);
  const int block = uniform(claim_tile(launch.placement));
  if (block < 0) return;
  begin_context(launch, block);
  load_damping(layout, context.tile);
  load_routes(launch, context.tile);
  const OwnNodes<P::unit> own(layout, launch);
  while (uniform(context.shot) < launch.end_shot) {
    find_points(launch);
    clear_slots();
    barrier();
    add_from_warp(&layout.counters->balance, own.load());
    __syncwarp();
    const unsigned side = step_shot<P>(layout, launch);
    __syncwarp();
    add_from_warp(&layout.counters->balance, own.store(side));
    end_shot(layout, launch);
  }
  add_from_warp(&layout.counters->tables_written, context.probes_seal[threadIdx.x]);
}

template <class P>
ResidentKernel describe_resident(double instructions, double pml_instructions) {
  return {step_resident<P>, P::warps, P::unit, instructions, pml_instructions};
}

}  // namespace
}  // namespace ws
