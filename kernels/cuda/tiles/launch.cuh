// A tile kernel as the host sees it, and its arguments. kernel.cuh describes the method.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace ws {

// A thread block of a tile kernel, which has a multiprocessor to itself. Few threads with many
// registers each have the fewest edge rows to exchange.
constexpr int kWarps = 8, kThreads = kWarps * kLanes;

// The sides of tiles. Along an axis on which it has PML nodes, every tile is small.
constexpr int kSmallTile = 64, kLargeTile = 128;

// Each tile's count of finished passes has a cache line to itself.
constexpr int kFlagStride = 32;

// One pass over one tile. Items are ordered by pass, then by row, then by column.
struct Item {
  int pass, row, column;
};

// One launch of a tile kernel. Steps are counted from the start of the segment.
struct Schedule : Timetable {
  Item first, end;
  Item stride;       // from a block's item to its next; one whole pass if it keeps its tile
  const char *from;  // as in ws_passes
  char *to[2];
  int first_step, pass_origin;  // pass k > 0 starts from step pass_origin + k * pass_steps
  unsigned *finished;           // [tile * kFlagStride]; zeros at first
  void *history;  // reals: [block][step of the pass][cell of the tile]; NULL without maps
  int64_t history_pitch;
  Weights weights;
  bool prefetches;
  Placement placement;
};

struct TileKernel {
  void (*function)(ws_layout, Schedule);  // NULL if there is none
  int width, height;                      // of a tile without PML nodes
  int shared_bytes;                       // of dynamic shared memory
  int prefetch_bytes;                     // more, if it is to prefetch
  double instructions, arrays;  // for the cost model: a cell's, in a step and in a load and store
};

enum Size { kLarge, kSmall, kSizes };

}  // namespace ws
