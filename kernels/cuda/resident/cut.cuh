// Cuts a grid into the tiles of a resident kernel, and chooses its period.
#pragma once

#include <vector>

#include "kernels/cuda/resident/tile.cuh"

namespace ws {

// The tiles lie in bands, one below the other.
struct Cut {
  TileRules rules;
  std::vector<Box> tiles;  // their own nodes; empty if the grid does not fit
  int groups;              // the shots that are stepped side by side
  double shot_clocks;      // of one step of one shot, by the cost model
  double clocks;           // of all shots
};

struct CutLimits {
  int blocks;
  int shots;
  int least_period, most_period;
};

// The fastest cut within the limits. The period in `rules` is ignored.
Cut cut_grid(const TileRules &rules, const CutLimits &limits);

}  // namespace ws
