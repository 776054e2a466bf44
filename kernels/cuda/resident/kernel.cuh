// The resident kernel, for grids that fit on the chip. The state stays in registers and shared
// memory for hundreds or thousands of steps.
//
// Each thread block owns a tile, and each of its threads steps a patch or two. After a step, a
// thread writes the primary field to its slot in shared memory, where its neighbours read it. Every
// `period` steps the blocks exchange halos. With a period of one that is just the stencil's reach
// of the primary field. With a longer one, a block also steps a halo whose valid part shrinks. The
// host lists where each number goes, so the kernel has no code for edges.
//
// The seal covers only loads and stores. In between, the twin or superposition covers the state and
// the exchanges. For superposition, a block adds its own nodes to the sum between two stretches,
// which takes far less time than to end the launch. It records frames between two steps.
//
// A physics instantiates it with a class P that has:
// - `reach` and `transposed`, as in TileRules; `warps` and `unit`, as in ResidentKernel; and
//   `batch`, as in Exchanges;
// - damp(value, loss) and inject(layout, w, plane_index, value, force), which return the driven
//   field of a wall's node before a step, and of a source's node within one;
// - `Cells<PmlX, PmlY>`, a patch in registers. That has the rows `primary` and `driven`;
//   load_medium(layout, shot, patch); begin_step(w, side), the step up to the point where forces
//   are added, which reads the slots on that side and writes the PML's on the other; end_step();
//   and read_pml(side) and write_pml(side), for any of the PML's fields that stay in registers.
#pragma once

#include "kernels/cuda/claim.cuh"
#include "kernels/cuda/resident/stepper.cuh"
#include "kernels/cuda/resident/term.cuh"

namespace ws {
namespace {

template <class P, bool PmlX, bool PmlY, int Sets>
using Stepper = LegStepper<P, typename P::template Cells<PmlX, PmlY>, Sets>;

template <class P>
WS_DEVICE unsigned step_leg(const ws_layout &layout, const ResidentLaunch &launch) {
  const int kind = kind_of_warp();
  if (kind == 1) return Stepper<P, true, false, 1>(layout, launch).run();
  if (kind == 2) return Stepper<P, false, true, 1>(layout, launch).run();
  if (kind == 3) return Stepper<P, true, true, 1>(layout, launch).run();
  if (has_set(context.tile.sets, 1)) return Stepper<P, false, false, 2>(layout, launch).run();
  if (has_set(context.tile.sets, 0)) return Stepper<P, false, false, 1>(layout, launch).run();
  return Stepper<P, false, false, 0>(layout, launch).run();
}

// Whether the context's leg is the first that this block takes in its medium.
WS_DEVICE bool begins_medium(const ws_layout &layout, const ResidentLaunch &launch) {
  const int previous = context.shot - launch.groups;
  return context.first_step == launch.first_step &&
         (previous < launch.first_shot ||
          previous / layout.medium_shots != context.shot / layout.medium_shots);
}

// For the context's shot. A barrier must follow.
template <bool WithRing>
WS_DEVICE void load_damping(const ws_layout &layout, const ResidentTile &tile) {
  WS_ROLLED for (int a = 0; a < 2; a++) {
    if (!(tile.kind >> a & 1)) continue;
    const int patches =
        int(ws_divide_up(tile.stepped.end[a] - tile.stepped.begin[a], kPatch)) + 2 * WithRing;
    const real *first = static_cast<const real *>(layout.axis[a].damping) +
                        ws_damping_start(&layout, a, context.shot) + WS_MARGIN +
                        tile.stepped.begin[a] - 1 - WithRing * kPatch;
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
  load_routes(launch, context.tile);
  const OwnNodes<P::unit> own(layout, launch);
  for (bool is_loaded = false; uniform(context.shot) < launch.end_shot; end_leg(layout, launch)) {
    if (!is_loaded) {
      find_points(launch);
      if (begins_medium(layout, launch)) load_damping<P::transposed>(layout, context.tile);
      clear_slots();
      barrier();
      add_from_warp(&layout.counters->balance, own.load());
    }
    if (uniform(context.stretch) >= 0) add_term(layout, launch.terms, own);
    __syncwarp();
    const unsigned side = step_leg<P>(layout, launch);
    __syncwarp();
    // A leg starts from side 0, so after an odd number of steps the state goes through global
    // memory.
    is_loaded = uniform(side == 0 && context.end_step < launch.end_step);
    if (!is_loaded) add_from_warp(&layout.counters->balance, own.store(side));
  }
  add_from_warp(&layout.counters->tables_written, context.probes_seal[threadIdx.x]);
  if (threadIdx.x == 0) add_from_thread(&layout.counters->frames, context.frames_seal);
}

template <class P>
ResidentKernel describe_resident(double instructions, double pml_instructions,
                                 double corner_instructions) {
  return {step_resident<P>, P::warps, P::unit, instructions, pml_instructions, corner_instructions};
}

}  // namespace
}  // namespace ws
