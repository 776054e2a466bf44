// The host's copy of the layout's walls, sources and probes.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/cuda/queue.cuh"
#include "kernels/engine/layout.h"

namespace ws {

struct TilePoints {
  TilePoints(Queue &queue, const ws_layout &layout) {
    for (int kind = 0; kind < WS_POINT_KINDS; kind++) {
      const ws_point_list &list = layout.points[kind];
      const int tiles = ws_tile_count(&layout);
      first[kind] =
          list.count > 0 ? queue.download(list.first, tiles + 1) : std::vector<int>(tiles + 1);
      points[kind] = queue.download(list.points, list.count);
    }
  }

  // Each point names its tile, so `first` follows from them.
  bool operator==(const TilePoints &other) const {
    return std::equal(points, points + WS_POINT_KINDS, other.points, [](auto &a, auto &b) {
      return a.size() == b.size() &&
             (a.empty() || memcmp(&a[0], &b[0], a.size() * sizeof a[0]) == 0);
    });
  }

  std::vector<int> first[WS_POINT_KINDS];
  std::vector<ws_tile_point> points[WS_POINT_KINDS];
};

}  // namespace ws
