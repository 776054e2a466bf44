// What the backend knows of the kernels: how to find one, and what to launch it with.
#pragma once

#include <cuda_runtime.h>

#include "kernels/engine/backend.h"

namespace ws {

constexpr int kLanes = 32;
constexpr unsigned kAllLanes = 0xffffffffU;

// A block of a pass kernel, alone on its multiprocessor. Few threads with many registers each have
// the fewest rims to exchange.
constexpr int kWarps = 8, kThreads = kWarps * kLanes;

// The sides of tiles. Across an absorbing layer every tile is small.
constexpr int kSmallTile = 64, kLargeTile = 128;

// Each tile's count of finished passes has a cache line to itself.
constexpr int kFlagStride = 32;

// One pass over one tile. Items are ordered by pass, then by row, then by column.
struct Item {
  int pass, row, column;
};

// One launch of a pass kernel. Steps are counted from the start of the window.
struct Schedule {
  Item first, end;
  Item stride;       // from a block's item to its next; one whole pass if it keeps its tile
  const char *from;  // as in ws_passes
  char *to[2];
  int first_step, pass_origin;  // pass k > 0 starts from step pass_origin + k * pass_steps
  int active_from, active_to;
  int first_sampling, sample_every;  // the steps that produce samples
  unsigned *finished;  // [tile * kFlagStride]; zeros before a relay, and NULL in a sweep
  void *history;       // reals: [block][step of the pass][cell of the tile]; NULL without maps
  int64_t history_pitch;
  double weights[sizeof(ws_stencil) / sizeof(double)];  // room for the ws_weights
  bool prefetches;
  const int *tile_of_block;  // unless NULL, [seat] is the tile of the block that sits there, or -1
  // Unless NULL, blocks sit by their multiprocessors, and not by their indices. [seat] is the last
  // launch in which it was taken.
  unsigned *claims, launch;
};

struct TileKernel {
  void (*function)(ws_layout, Schedule);  // NULL where the physics does not fit the shape
  int width, height;                      // of a tile without layers
  int shared_bytes;                       // beside those that it declares
  int prefetch_bytes;                     // more, if it is to have a tray
};

enum Size { kLarge, kSmall };

// Defined for each precision and radius by passes.typed.cu.
template <int Bits, int Radius>
TileKernel tile_kernel(Size size, bool has_density, bool attenuates);

// Tiles one below the other, in which nothing happens but the plain step. All but the last are of
// full height.
struct Strip {
  int column, row, tiles;
};

// One launch of a strip kernel: one whole pass, and a warp for each strip.
struct StripLaunch {
  const Strip *strips;
  int count;
  const char *from;
  char *to;
  double weights[sizeof(ws_stencil) / sizeof(double)];  // room for the ws_weights
  float ones[WS_MAX_RADIUS] = {1, 1, 1, 1};             // see Stage
};

// A strip kernel reads fewer rows than this past its last tile.
constexpr int kStripOvershoot = 8;

struct StripKernel {
  void (*function[2])(ws_layout,
                      StripLaunch);  // [whether the job is checked]; NULL if there is none
  int steps;                         // in a pass
  int shared_bytes;                  // for each warp
};

// For constant density without loss. Defined for each precision by strips.typed.cu.
template <int Bits>
StripKernel strip_kernel(int radius);

// The kernels around the passes, defined for each precision by chores.typed.cu. Any number of
// blocks of kChoreThreads will do.
constexpr int kAuxiliaryThreads = 256;
struct Share {
  int launch, launches;  // that do one job between them
};
struct AuxiliaryKernels {
  void (*round_weights)(const ws_stencil *, void *weights);  // on the host
  void (*write_wavelets)(ws_layout);                         // and the phasors
  void (*write_forces)(ws_layout);
  void (*fill_traces)(ws_layout, const char *base);
  void (*measure)(ws_layout, const char *state, bool energy, Share, ws_state_sums *);
};
template <int Bits>
AuxiliaryKernels auxiliary();

__device__ inline void add_from_thread(uint64_t *total, uint64_t value) {
  atomicAdd(reinterpret_cast<unsigned long long *>(total), value);
}

// Adds a value from every lane of a warp to `total`.
__device__ inline void add_from_warp(uint64_t *total, uint64_t value) {
  if (__all_sync(kAllLanes, value == 0)) return;
  for (int d = kLanes / 2; d > 0; d /= 2) value += __shfl_down_sync(kAllLanes, value, d);
  if (threadIdx.x % kLanes == 0) add_from_thread(total, value);
}

}  // namespace ws
