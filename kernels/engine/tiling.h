// Cuts a problem's grid into the tiles that a backend asks for. layout.h defines the terms.
#pragma once

#include "kernels/engine/layout.h"
#include "kernels/options.h"

#ifdef __cplusplus
extern "C" {
#endif

// The tiles that a backend asks for. Arrays are indexed [axis][whether the span has PML nodes].
typedef struct {
  int steps;  // in a pass; at most ws_max_pass_steps, and few enough to leave tiles some nodes
  int align;  // spans of x begin, and load from and to, multiples of this; it divides 16
  int extent[2][2];  // the most positions that a tile may load
  // A tile's points are ordered by blocks of this size, so that the thread that holds a block finds
  // its points side by side. A block as wide as the tile gives plain order by rows.
  int block[2][2];
  size_t table_bytes;  // the memory that a segment's tables may take
  int boundary_rows;   // if not 0, the most rows that a span at a slab's cut owns
  int edge_columns;    // this many at each end of x count as PML nodes, whatever lies there
} ws_shape;

// The most steps that one pass may take on this problem; below 1 if a slab has too few ghost rows.
int ws_max_pass_steps(const ws_problem *problem, const ws_engine_options *options);

// How many ghost rows at a cut are loaded by passes of `steps`; 0 without a cut.
int ws_halo_rows(const ws_problem *problem, int steps);

// How many spans `shape` cuts an axis into, for all shots.
int ws_span_count(const ws_problem *problem, const ws_shape *shape, int axis);

// A position at which a span of the first shot loads a node.
typedef struct {
  int span, position, sign;
} ws_image;

typedef struct {
  int span_count, shot_spans;  // of all shots, and of one
  ws_span *spans;
  int *first_image;  // a node's images are those from first_image[node] up to first_image[node + 1]
  ws_image *images;
} ws_axis_tiling;

// In host memory.
typedef struct {
  const ws_shape *shape;
  ws_axis_tiling axis[2];
} ws_tiling;

// Returns false if memory runs out. Release the tiling either way.
bool ws_tiling_make(const ws_problem *problem, const ws_shape *shape, ws_tiling *tiling);
void ws_tiling_release(ws_tiling *tiling);

#ifdef __cplusplus
}
#endif
