// Chooses among a physics' tile kernels, and the steps in a pass, for the problem and the device.
#pragma once

#include "kernels/cuda/launcher.cuh"

namespace ws {

struct TilePlan {
  TileKernel kernel;
  ws_shape shape;
  int tiles;
  int shared_bytes;  // of a launch
  bool leaves_room_for_twin;
  double step_clocks;
};

// Leaves `kernel.function` NULL if no kernel fits the card.
TilePlan plan_tiles(const Request &request);

}  // namespace ws
