// The host's copy of what the layout says about the rows of a pipeline's tiles.
#pragma once

#include <vector>

#include "kernels/cuda/pipeline/launch.cuh"
#include "kernels/cuda/tile_points.cuh"

namespace ws {

struct TileRows : TilePoints {
  TileRows(Queue &queue, const ws_layout &layout);

  const ws_span &column(int tile) const { return spans[0][tile % spans[0].size()]; }
  const ws_span &rows(int tile) const { return spans[1][tile / spans[0].size()]; }
  int fold(ws_region region, int position) const { return folds[region][WS_MARGIN + position]; }

  // The first point of a kind in the tile that is not above `position`.
  int first_point(int kind, int tile, int position) const;

  // What a stage meets in one of the tile's rows, as in Run.
  int events(int tile, int position) const;

  std::vector<ws_span> spans[2];
  std::vector<int> folds[WS_REGION_USER], readers;  // along y; the readers are of the whole grid
};

}  // namespace ws
