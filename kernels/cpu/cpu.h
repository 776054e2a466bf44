// The CPU backend. A thread takes one tile at a time, and sweeps down it once for all the steps of
// a pass: each step follows a few rows behind the one before. Only the rows between the first step
// and the last are kept, in a ring that stays in the core's cache, so a tile can be as tall as the
// grid and main memory is read and written once a pass.
#pragma once

#include "kernels/acoustic/fields.h"
#include "kernels/host/host.h"

enum {
  WS_CACHE_LINE = 64,
  WS_MOST_ROWS = 1024,     // that a tile loads
  WS_MOST_COLUMNS = 1024,  // likewise
  WS_RING_PLANES = 12,     // the stepped fields, with p and psi twice
};

// The rows that each step advances before the next has its turn. At order 2 the next step finds a
// short turn's rows still in the first cache. Wider stencils gain more from a tall one, whose rows
// share more of their differences.
enum { WS_SHORT_BLOCK = 4, WS_TALL_BLOCK = 8 };

// How a tile is swept.
typedef struct {
  int block_rows;
  int ring_rows;      // enough for all steps of a pass
  size_t ring_bytes;  // for each thread
  bool prefetch;      // whether the state is too large to be found in the core's cache
} ws_sweep;

// Whether the positions past an edge need no steps. Past a void edge they stay zero. Past a free
// side, order 2 shows them only to the side's own nodes, which have no stiffness; with attenuation
// those would remember what they saw.
WS_INLINE bool ws_steps_stop_at(ws_edge edge, int radius, const ws_medium *medium) {
  return edge == WS_EDGE_VOID ||
         (edge == WS_EDGE_ODD && radius == 1 && !medium->plane[WS_RELAXATION]);
}

typedef struct {
  ws_host host;
  const struct ws_instruction_set *set;
  ws_sweep sweep;
  char *rings;
} ws_cpu;

// Chooses the tiles and their sweep for vectors of `lanes` numbers. Lowers `*threads` to as many
// as the grid can keep busy.
void ws_cpu_choose_shape(const ws_problem *problem, const ws_engine_options *options, int lanes,
                         int *threads, ws_shape *shape, ws_sweep *sweep);

// What is compiled for each instruction set and precision.
typedef void ws_cpu_advance(const ws_cpu *cpu, const ws_layout *layout, const ws_passes *passes);
typedef void ws_cpu_measure(const ws_layout *layout, const char *state, bool energy,
                            ws_state_sums *sums, int threads);

ws_cpu_advance ws_advance_avx512_f32, ws_advance_avx2_f32, ws_advance_portable_f32;
ws_cpu_advance ws_advance_avx512_f64, ws_advance_avx2_f64, ws_advance_portable_f64;
ws_cpu_measure ws_measure_avx512_f32, ws_measure_avx2_f32, ws_measure_portable_f32;
ws_cpu_measure ws_measure_avx512_f64, ws_measure_avx2_f64, ws_measure_portable_f64;
