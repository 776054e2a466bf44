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

// Gives the thread blocks about the same time each, for the tiles of `part`. They run `wave` at a
// time, in as few waves as keep each to about `wave_clocks`.
Pieces cut_pieces(const ws_layout &layout, const TileRows &tiles, const PipelineKernel &kernel,
                  ws_part part, int wave, double wave_clocks);

}  // namespace ws
