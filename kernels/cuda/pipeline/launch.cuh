// A pipeline kernel as the host sees it, and its arguments. kernel.cuh describes the method.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace ws {

// What the stages may meet: a bit for each ws_point_kind, and these.
constexpr int kLayerEvent = 1 << WS_POINT_KINDS;  // the PML along y
constexpr int kFlipEvent = 2 * kLayerEvent;       // the arriving rows are negated images
constexpr int kOddEvent = 2 * kFlipEvent;  // nothing, but the run is not whole unrolled loops

// Consecutive iterations that are alike. A run without events is steady.
struct Run {
  int iterations, events;
  int warps;  // that take steps; the others have no row yet that affects the piece's own
  int fetched,
      fetch_step;  // the first row of the state that is fetched, -1 for zeros; and its change
  int fetches_planes;
  int loads;            // how often the arriving rows count in the seal
  int stored, readers;  // the first row that leaves, and how often each counts; 0 if none is stored
};

// A row's points end where the next row's begin.
struct alignas(16) RowPoints {
  int first[WS_POINT_KINDS], padding;
};

// Consecutive rows of one tile, with their halo.
struct Piece {
  int tile;
  int begin, end;   // its own rows
  int top, bottom;  // the positions that it loads
  int first_run, end_run;
  int first_points;  // those of row `top`, if it has any points; they go on for `lag` more rows
                     // each way
  int ends_tile;     // so it counts the tile's steps
};

// The seal expects one load of each of a tile's positions. Beside a cut between two pieces there
// are two, which both must count: the neighbour's counts -1 times, and the owner's once more.
WS_INLINE int loads_of(const Piece &piece, const ws_span &tile, int halo, int position) {
  const bool cut_above = piece.begin > tile.begin, cut_below = piece.end < tile.end;
  if (position >= piece.bottom) return 0;
  if ((cut_above && position < piece.begin) || (cut_below && position >= piece.end)) return -1;
  return 1 + (cut_above && position < piece.begin + halo) +
         (cut_below && position >= piece.end - halo);
}

// One pass. Steps are counted from the start of the segment.
struct PipelineLaunch : Timetable {
  Placement placement;     // of the blocks
  int blocks;              // any after these have no pieces
  const int *first_piece;  // [block], and the end of the last block's
  const Piece *pieces;
  const Run *runs;
  const RowPoints *points;
  int pml[2];  // along y, as in ws_axis
  const char *from;
  char *to;
  int first_step, steps;
  char *layers;        // [block]: room for the PML along y; see layer.cuh
  size_t layer_bytes;  // of one block
  Weights weights;
  float ones[WS_MAX_RADIUS] = {1, 1, 1, 1};  // ones that the compiler cannot fold
};

// For the cost model: an iteration that is steady, that has points, and that has the PML along y.
struct IterationClocks {
  double steady, points, layer;
};

struct PipelineKernel {
  void (*function)(ws_layout, PipelineLaunch);  // NULL if there is none
  int all_warps;                                // with the helpers
  int warps, steps;                             // the steps are those of a full pass
  int width[2];                                 // [whether the tile has an edge or a PML along x]
  int lead[2];  // likewise: the rows that are fetched ahead of the one that arrives
  int lag;      // and that are stored behind it
  int unroll;
  int shared_bytes;
  int layer_slot_bytes;
  IterationClocks clocks[2];  // indexed like `width`
};

}  // namespace ws
