// The host's copy of the layout's walls, sources and probes.
#pragma once

#include <vector>

#include "kernels/cuda/queue.cuh"
#include "kernels/engine/layout.h"

namespace ws {

struct TilePoints {
  TilePoints(Queue &queue, const ws_layout &layout) {
    for (int kind = 0; kind < WS_POINT_KINDS; kind++) {
      first[kind] = queue.download(layout.points[kind].first, ws_tile_count(&layout) + 1);
      points[kind] = queue.download(layout.points[kind].points, layout.points[kind].count);
    }
  }

  std::vector<int> first[WS_POINT_KINDS];
  std::vector<ws_tile_point> points[WS_POINT_KINDS];
};

}  // namespace ws
