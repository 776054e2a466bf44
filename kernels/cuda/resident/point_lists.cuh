// Sorts the layout's walls, sources and probes by the warps of a resident kernel that step them.
#pragma once

#include "kernels/cuda/resident/patches.cuh"
#include "kernels/cuda/tile_points.cuh"

namespace ws {

// The layout has one tile for each shot.
struct ShotPoints : TilePoints {
  ShotPoints(Queue &queue, const ws_layout &layout, TilePoints points);

  int origin[2];  // the position from which they are counted
};

// As in ResidentLaunch.
struct PatchPointLists {
  std::vector<int> first_point;
  std::vector<PatchPoint> points;
};

PatchPointLists list_points(const ws_layout &layout, const ShotPoints &from,
                            const std::vector<TilePatches> &tiles, int warps);

int most_points_of_a_warp(const PatchPointLists &lists);

}  // namespace ws
