// The interface between the CUDA backend and the kernels: what a physics provides, and the
// arguments that each kernel is launched with.
#pragma once

#include <cuda_runtime.h>

#include "kernels/engine/backend.h"

namespace ws {

constexpr int kLanes = 32;
constexpr unsigned kAllLanes = 0xffffffffU;

// A thread block of a tile or strip kernel, which has a multiprocessor to itself. Few threads with
// many registers each have the fewest edge rows to exchange.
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
struct Schedule {
  Item first, end;
  Item stride;       // from a block's item to its next; one whole pass if it keeps its tile
  const char *from;  // as in ws_passes
  char *to[2];
  int first_step, pass_origin;  // pass k > 0 starts from step pass_origin + k * pass_steps
  int active_from, active_to;
  int first_sampling, sample_every;  // the steps that produce samples
  unsigned *finished;                // [tile * kFlagStride]; zeros at first, and NULL beside strips
  void *history;  // reals: [block][step of the pass][cell of the tile]; NULL without maps
  int64_t history_pitch;
  double weights[sizeof(ws_stencil) / sizeof(double)];  // room for the ws_weights
  bool prefetches;
  const int *tile_of_block;  // unless NULL, [position] is a block's tile, or -1
  // Unless NULL, a block's position is the number of its multiprocessor, not its index. [position]
  // is the last launch in which that position was claimed.
  unsigned *claims, launch;
};

struct TileKernel {
  void (*function)(ws_layout, Schedule);  // NULL if there is none
  int width, height;                      // of a tile without PML nodes
  int shared_bytes;                       // of dynamic shared memory
  int prefetch_bytes;                     // more, if it is to prefetch
  double instructions, arrays;  // for the cost model: a cell's, in a step and in a load and store
};

enum Size { kLarge, kSmall, kSizes };

// Tiles one below the other that have no PML, edge, point or map. All but the last are of full
// height.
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
  float ones[WS_MAX_RADIUS] = {1, 1, 1, 1};             // ones that the compiler cannot fold
};

// A strip kernel reads fewer rows than this past its last tile.
constexpr int kStripOvershoot = 8;

struct StripKernel {
  void (*function[2])(ws_layout,
                      StripLaunch);  // [whether the window is checked]; NULL if there is none
  int steps;                         // in a pass
  int shared_bytes;                  // for each warp
};

// The kernels that fill a segment's tables, defined for each precision by auxiliary.typed.cu. They
// and the MeasureKernel take any number of blocks of kAuxiliaryThreads.
constexpr int kAuxiliaryThreads = 256;
struct Share {
  int launch, launches;  // the work is divided among several launches
};
struct AuxiliaryKernels {
  void (*round_weights)(const ws_stencil *, void *weights);  // on the host
  void (*write_wavelets)(ws_layout);                         // and the phasors
  void (*write_forces)(ws_layout, const char *start);
  void (*fill_traces)(ws_layout);
  void (*compare_probes)(ws_layout, const char *state, int64_t sample);
};
template <int Bits>
AuxiliaryKernels auxiliary();

// Those of superposition, which sketch.typed.cu defines likewise. `add_term` needs a block for each
// piece of each band, in which this many threads share a column.
constexpr int kBandParts = 2;
struct SketchKernels {
  void (*add_term)(ws_layout, ws_sketches, ws_term, int first_band);
  void (*sketch_traces)(ws_layout, ws_sketches);
  void (*fill_residuals)(ws_layout, ws_sketches);
};
template <int Bits>
SketchKernels sketch_kernels();

using MeasureKernel = void (*)(ws_layout, const char *state, bool energy, Share, ws_state_sums *);

// The kernels that a physics has for one problem. The small tile kernel and `measure` must exist.
struct KernelSet {
  TileKernel tiles[kSizes];  // see tile_kernel.cuh
  StripKernel strips;
  MeasureKernel measure;  // see measure.cuh
};

// Calls visit(i) for this thread's share of [0, count).
template <class Visit>
__device__ void each_in_share(int64_t count, Visit visit) {
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += int64_t{gridDim.x} * blockDim.x) {
    visit(i);
  }
}

__device__ inline void add_from_thread(uint64_t *total, uint64_t value) {
  atomicAdd(reinterpret_cast<unsigned long long *>(total), value);
}

// Adds a value from every lane of a warp to `total`.
__device__ inline void add_from_warp(uint64_t *total, uint64_t value) {
  if (__all_sync(kAllLanes, value == 0)) return;
  for (int d = kLanes / 2; d > 0; d /= 2) value += __shfl_down_sync(kAllLanes, value, d);
  if (threadIdx.x % kLanes == 0) add_from_thread(total, value);
}

__device__ inline void add_from_warp(double *total, double sum) {
  for (int d = kLanes / 2; d > 0; d /= 2) sum += __shfl_down_sync(kAllLanes, sum, d);
  if (threadIdx.x % kLanes == 0 && sum != 0) atomicAdd(total, sum);
}

}  // namespace ws

struct ws_cuda_physics {
  ws::KernelSet (*kernels_for)(const ws_problem &problem);
};
