// Divides the rows of a pass among the thread blocks of a pipeline kernel.
#pragma once

#include "kernels/cuda/pipeline/tile_rows.cuh"

namespace ws {

struct Pieces {
  std::vector<int> first_piece;  // as in PipelineLaunch
  std::vector<Piece> pieces;
  std::vector<Run> runs;
  std::vector<RowPoints> points;
};

// What it costs to begin and end a piece; and more for each PML along y that it has.
constexpr double kPieceClocks = 15000, kLayerClocks = 20000;

// Gives at most `blocks` thread blocks about the same time each, for the tiles of `part`.
Pieces cut_pieces(const ws_layout &layout, const TileRows &tiles, const PipelineKernel &kernel,
                  ws_part part, int blocks);

}  // namespace ws
