// The resident kernel, for grids that fit on the chip. The state stays in registers and shared
// memory for a whole launch, which may be thousands of steps.
//
// Each thread block owns a tile, and each of its threads steps one patch. After a step, a thread
// writes the primary field to its slot in shared memory, where its neighbours read it. Every
// `period` steps the blocks exchange halos. With a period of one that is just the stencil's reach of
// the primary field. With a longer one, a block also steps a halo whose valid part shrinks. The host
// lists where each number goes, so the kernel has no code for edges.
//
// The seal covers only the loads and stores at the ends of a launch. In between, the twin or
// superposition covers the state and the exchanges.
//
// A physics instantiates it with a class P that has:
// - `unit` and `most_warps`, as in ResidentKernel;
// - damp(value, loss) and inject(layout, w, plane_index, value, force), which return the driven
//   field of a wall's node before a step, and of a source's node within one;
// - `Cells<PmlX, PmlY>`, a patch in registers. That has the rows `primary` and `driven`;
//   begin_step(w, side), the step up to the point where forces are added, which reads the slots on
//   that side and writes the PML's on the other; and end_step().
#pragma once

#include <climits>

#include "kernels/cuda/claim.cuh"
#include "kernels/cuda/resident/exchange.cuh"
#include "kernels/cuda/resident/points.cuh"
#include "kernels/cuda/resident/slots.cuh"

namespace ws {
namespace {

// The patch of a warp that has none, and only helps with the exchanges.
struct NoCells {
  WS_DEVICE NoCells(const ws_layout &, const Patch &) {}
};

// One warp's steps of one shot.
template <class P, class Cells>
class ShotStepper {
  static constexpr bool kSteps = !std::is_same_v<Cells, NoCells>;

 public:
  WS_DEVICE ShotStepper(const ws_layout &layout, const ResidentLaunch &launch)
      : layout_(layout), launch_(launch), exchanges_(launch), cells_(layout, patch_of(launch, lane_index())),
        slot_(shared_base() + patch_of(launch, lane_index()).slot),
        has_walls_(has_points(WS_WALLS)), has_sources_(has_points(WS_SOURCES)),
        sample_(launch.next_sample(launch.first_step)),
        sampling_step_(has_points(WS_PROBES) ? launch.step_of(sample_) : INT_MAX) {}

  // Starts from side 0, and returns the side on which it ends.
  WS_DEVICE unsigned run() {
    const bool steps_halo = launch_.period > 1;
    if constexpr (kSteps) read(cells_.driven, kSideBytes);
    WS_ROLLED for (int step = launch_.first_step; step < launch_.end_step;) {
      const int end = min(step + launch_.period, launch_.end_step);
      exchanges_.send(side_);
      const unsigned sent_at = clock();
      sample_if_due(step);
      if (launch_.pause) while (uniform(unsigned(clock()) - sent_at) < launch_.pause) {}
      exchanges_.receive(side_);
      if (launch_.wrong.step >= step && launch_.wrong.step < end) inject_fault();
      if constexpr (kSteps) {
        read(cells_.primary, side_);
        if (steps_halo) read(cells_.driven, side_ ^ kSideBytes);
      }
      WS_ROLLED for (;;) {
        if constexpr (kSteps) take_step(step);
        side_ ^= kSideBytes;
        if (steps_halo) barrier();
        if (++step == end) break;
      }
      if constexpr (kSteps) {
        if (steps_halo) write(cells_.driven, side_ ^ kSideBytes);
      }
    }
    barrier();
    sample_if_due(launch_.end_step);
    if constexpr (kSteps) write(cells_.driven, side_ ^ kSideBytes);
    return side_;
  }

 private:
  WS_DEVICE void read(PatchRow (&rows)[kPatch], unsigned side) const {
    WS_UNROLL for (int y = 0; y < kPatch; y++) rows[y] = read_slot<P::unit>(slot_ + side, y);
  }
  WS_DEVICE void write(const PatchRow (&rows)[kPatch], unsigned side) const {
    WS_UNROLL for (int y = 0; y < kPatch; y++) write_slot<P::unit>(slot_ + side, y, rows[y]);
  }

  WS_DEVICE void take_step(int step) {
    const unsigned next_side = side_ ^ kSideBytes;
    if (has_walls_ | (sampling_step_ < step)) {
      sample_if_due(step);
      if (has_walls_) change_driven([&] { damp_walls<P>(layout_, launch_, next_side); });
    }
    cells_.begin_step(rounded(launch_.weights), side_);
    if (has_sources_ && launch_.has_forces(step)) {
      change_driven([&] { inject_forces<P>(layout_, launch_, step, next_side); });
    }
    cells_.end_step();
    write(cells_.primary, next_side);
  }

  // Registers cannot be indexed, so the field is changed on the side that no one reads in this step.
  template <class Change>
  WS_DEVICE void change_driven(Change change) {
    write(cells_.driven, side_ ^ kSideBytes);
    change();
    read(cells_.driven, side_ ^ kSideBytes);
  }

  // Records the probes, if the step before `step` has produced a sample.
  WS_DEVICE void sample_if_due(int step) {
    if (!kSteps || sampling_step_ >= step) return;
    record_probes(layout_, launch_, sample_++, side_);
    sampling_step_ += launch_.sample_every;
  }

  WS_DEVICE void inject_fault() const {
    const auto &wrong = launch_.wrong;
    if (threadIdx.x == 0 && context.shot == wrong.shot && context.index == wrong.tile) {
      const unsigned address = shared_base() + (wrong.address ^ side_);
      store_shared(address, load_shared<unsigned>(address) ^ wrong.bits);
    }
    barrier();
  }

  const ws_layout &layout_;
  const ResidentLaunch &launch_;
  Exchanges exchanges_;
  Cells cells_;
  const unsigned slot_;
  const bool has_walls_, has_sources_;
  int sample_, sampling_step_;  // the next sample, and the step that produces it
  unsigned side_ = 0;
};

template <class P>
WS_DEVICE unsigned step_shot(const ws_layout &layout, const ResidentLaunch &launch) {
  const auto run = [&](auto *cells) {
    return ShotStepper<P, std::remove_pointer_t<decltype(cells)>>(layout, launch).run();
  };
  switch (uniform(warp_has_patches() ? kind_of_warp() : -1)) {
  case 0:
    return run(static_cast<typename P::template Cells<false, false> *>(nullptr));
  case 1:
    return run(static_cast<typename P::template Cells<true, false> *>(nullptr));
  case 2:
    return run(static_cast<typename P::template Cells<false, true> *>(nullptr));
  case 3:
    return run(static_cast<typename P::template Cells<true, true> *>(nullptr));
  default:
    return run(static_cast<NoCells *>(nullptr));
  }
}

// Those of the tile's patches, and of the position before them.
WS_DEVICE void load_damping(const ws_layout &layout, const ResidentTile &tile) {
  WS_ROLLED for (int a = 0; a < 2; a++) {
    if (!(tile.kind >> a & 1)) continue;
    const int positions = 1 + int(ws_round_up(tile.stepped.end[a] - tile.stepped.begin[a], kPatch));
    const real *first = static_cast<const real *>(layout.axis[a].damping) + WS_MARGIN + tile.stepped.begin[a] - 1;
    for (int i = int(threadIdx.x); i < positions * WS_PML_TERMS; i += int(blockDim.x)) {
      const int position = i / WS_PML_TERMS, term = i % WS_PML_TERMS;
      store_shared(shared_base() + tile.damping[a] + (position * kDampingWords + term) * 4,
                   first[term * ws_plane_pitch(layout.axis[a].size) + position]);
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
__global__ void __launch_bounds__(P::most_warps *kLanes, 1)
    step_resident(const __grid_constant__ ws_layout layout,
                  const __grid_constant__ ResidentLaunch launch) {
  static_assert(P::most_warps <= kMostResidentWarps);
  const int block = uniform(claim_tile(launch.placement));
  if (block < 0) return;
  begin_context(launch, block);
  load_damping(layout, context.tile);
  const OwnNodes<P::unit> own(layout, launch);
  while (uniform(context.shot) < launch.end_shot) {
    find_points(launch);
    clear_slots();
    barrier();
    if (warp_has_patches()) add_from_warp(&layout.counters->balance, own.load());
    __syncwarp();
    const unsigned side = step_shot<P>(layout, launch);
    __syncwarp();
    if (warp_has_patches()) add_from_warp(&layout.counters->balance, own.store(side));
    end_shot(layout, launch);
  }
  add_from_warp(&layout.counters->tables_written, context.probes_seal[threadIdx.x]);
}

template <class P>
ResidentKernel describe_resident(double instructions, double pml_instructions) {
  return {step_resident<P>, P::most_warps, P::unit, instructions, pml_instructions};
}

}  // namespace
}  // namespace ws
