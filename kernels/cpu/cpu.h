// The CPU backend. A thread takes one tile at a time, and sweeps down it once for all the steps of
// a pass: each step follows a few rows behind the one before. Only the rows between the first step
// and the last are kept, in a ring buffer that stays in the core's cache. So a tile can be as tall
// as the grid, and main memory is read and written once a pass.
#pragma once

#include "kernels/host/host.h"

enum {
  WS_CACHE_LINE = 64,
  WS_MOST_ROWS = 1024,      // that a tile loads
  WS_MOST_COLUMNS = 1536,   // likewise
  WS_INSTRUCTION_SETS = 3,  // portable, AVX2, AVX-512
};

// A block is the rows that one step advances before the next step runs. At order 2, a short block
// is still in the L1 cache for the next step. Wider stencils gain more from a tall block, whose
// rows share more differences and more rows of the medium.
enum { WS_SHORT_BLOCK = 4, WS_TALL_BLOCK = 8 };

// Tiles are cut into strips (see tile.h) only for vectors of this size. AVX2 needs two slow
// instructions to shift a vector along a row, where AVX-512 needs one.
#define WS_STRIP_VECTOR_BYTES 32

// How a physics' step behaves on one problem.
typedef struct {
  int block_rows;             // WS_SHORT_BLOCK or WS_TALL_BLOCK
  int live_arrays;            // that a step reads or writes outside the PML
  int prefetched_fields;      // the sweep prefetches this many of the first fields
  bool prefetches_per_block;  // the step takes one row to prefetch for each block, not for each row
  bool skips_free_halo;       // no result depends on stepping the positions past a free side
  bool steps_strips;          // the step takes tiles in strips (tile.h) that have no PML
  double effort;              // the time of a step, relative to the plainest at the same order
} ws_cpu_profile;

struct ws_tile;
struct ws_block_step;

// What a physics compiles for each instruction set and precision.
typedef void ws_cpu_step(const struct ws_tile *tile,
                         const struct ws_block_step *step);  // see tile.h
typedef struct {
  ws_cpu_step *step;
  ws_row_energy *row_energy;
} ws_cpu_kernels;

typedef struct ws_cpu_physics {
  ws_cpu_profile (*profile)(const ws_problem *problem);
  ws_cpu_kernels kernels[WS_INSTRUCTION_SETS][2];  // float32, float64
} ws_cpu_physics;

// How a tile is swept.
typedef struct {
  ws_cpu_profile profile;
  int ring_rows;      // enough for all steps of a pass
  size_t ring_bytes;  // for each thread
  bool prefetch;      // whether the state is too large to be found in the core's cache
} ws_sweep;

// Whether the positions past an edge need no steps. Past a void edge they stay zero.
WS_INLINE bool ws_steps_stop_at(ws_edge edge, const ws_cpu_profile *profile) {
  return edge == WS_EDGE_VOID || (edge == WS_EDGE_ODD && profile->skips_free_halo);
}

typedef struct {
  ws_host host;
  const struct ws_instruction_set *set;
  ws_cpu_kernels kernels;
  ws_sweep sweep;
  char *rings;
} ws_cpu;

// The names that WS_SIMD (simd.h) gives to `name`, for a declaration.
#define WS_EACH_SIMD(name)                                                                       \
  name##_portable_f32, name##_portable_f64, name##_avx2_f32, name##_avx2_f64, name##_avx512_f32, \
      name##_avx512_f64

typedef void ws_cpu_advance(const ws_cpu *cpu, const ws_layout *layout, const ws_passes *passes);
typedef void ws_cpu_measure(const ws_cpu *cpu, const ws_layout *layout, const char *state,
                            bool energy, ws_state_sums *sums);
