// Chooses among a physics' kernels, and the steps in a pass, for the problem and the device.
#pragma once

#include "kernels/cuda/kernels.cuh"

namespace ws {

struct Plan {
  TileKernel kernel;
  ws_shape shape;
  int tiles;
  int shared_bytes;  // of a launch
  bool prefetch_fits;
  int capacity;  // the most blocks in a launch: one for each multiprocessor
  StripKernel strip_kernel;
  bool has_strips, forces_strips;
  bool leaves_room_for_twin;
  double cost;  // modelled time of a step, in arbitrary units
};

// For the current device. Leaves `kernel.function` NULL if no kernel fits it.
cudaError_t make_plan(const ws_problem &problem, const KernelSet &kernels,
                      const ws_engine_options &options, Plan &best);

}  // namespace ws
