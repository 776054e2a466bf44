// One tile in one pass. Columns i and rows j count from its first loaded position.
#pragma once

#include "kernels/cpu/vector.h"

#define WS_MAKES_STRIPS (WS_VECTOR_BYTES == WS_STRIP_VECTOR_BYTES)
#define WS_IS_IN_STRIPS(tile) (WS_MAKES_STRIPS && (tile)->strip > 0)

typedef struct {
  int begin, end;
} ws_index_range;

// Columns that are loaded from consecutive indices of a field.
typedef struct {
  int column, length;
  int index;      // of the first
  int direction;  // -1 in a mirror image
  int sign;       // 0 for zeros
} ws_column_run;

typedef struct {
  int count;
  ws_column_run run[WS_MOST_COLUMNS];
} ws_column_runs;

typedef struct ws_tile {
  const ws_layout *layout;
  const ws_sweep *sweep;
  ws_weights weights;
  const char *from;
  char *to;
  ws_span span[2];
  int64_t plane_origin;           // where its first position lies in the planes
  const real *damping[2];         // and in the first row of each axis's damping
  ws_index_range outside_pml[2];  // columns (whole vectors) and rows that need no PML terms
  ws_index_range stepped[2];      // columns and rows that the first step advances

  // The ring. A field's row j after s steps of the pass is at row[j] + plane[field][s % 2]. Only
  // fields with a stencil have two planes; 0 means that the tile does not need the field.
  real *row[WS_MOST_ROWS];
  int plane[WS_EVOLVED_FIELDS][2];

  // If `strip` is not 0, the stepped columns of the ring are cut into LANES
  // strips of that length, and vector i holds column i of each strip. A node's neighbours along x
  // are then in the same lane of other vectors. Every step advances all those columns, and the ring
  // also holds the medium's planes, in the same order.
  int strip;
  int medium_plane[WS_MAX_PLANES];

  // Rows of main memory that will soon be needed, or NULL. Each row of each step prefetches one as
  // it goes, since prefetching all at once would stall the core.
  const char *prefetch_row[WS_MAX_HALO][WS_TALL_BLOCK];
  int prefetch_pace;  // the bytes to prefetch for each column

  ws_column_runs runs[WS_REGION_USER];  // for each region that has a halo
  uint64_t balance;
} ws_tile;

// One step of a block of a tile's rows, which a physics takes in the ring.
typedef struct ws_block_step {
  ws_index_range rows, columns;   // the columns are whole vectors
  ws_index_range walls, sources;  // the layout's points on those rows, which act in this step
  int index;                      // in the pass
  const real *forces;             // [source point]
  real *responses;  // [source point]; gets the driven field after the step, at owned points
} ws_block_step;

WS_INLINE real *ws_ring_row(const ws_tile *tile, int field, int steps, int j) {
  return tile->row[j] + tile->plane[field][steps & 1];
}

// Where column i lies in a row of the ring.
WS_INLINE int ws_ring_column(const ws_tile *tile, int i) {
  if (!WS_IS_IN_STRIPS(tile)) return i;
  const int first = tile->stepped[0].begin;
  if (i < first || i >= tile->stepped[0].end) return i;
  return first + (i - first) % tile->strip * LANES + (i - first) / tile->strip;
}

WS_INLINE real *ws_ring_cell(const ws_tile *tile, int field, int steps,
                             const ws_tile_point *point) {
  return ws_ring_row(tile, field, steps, point->y) + ws_ring_column(tile, point->x);
}

// The place in a medium's plane of row j's first column.
WS_INLINE int64_t ws_medium_row(const ws_tile *tile, int j) {
  return tile->plane_origin + j * tile->layout->plane_pitch;
}

// The signed index (see ws_index_map) of row j in the fields with `region`.
WS_INLINE int ws_row_fold(const ws_tile *tile, ws_region region, int j) {
  return tile->layout->axis[1].index_map[region].fold[tile->span[1].load_begin + j + WS_MARGIN];
}

// Where index (x, y) of a field lies in a copy of the state.
WS_INLINE int64_t ws_state_offset(const ws_layout *layout, int field, int x, int y) {
  const ws_field_layout *place = &layout->field[field];
  return place->offset + (y * place->pitch + x) * place->size;
}

// The nodes between an axis's PMLs.
WS_INLINE ws_index_range ws_user_nodes(const ws_tiled_axis *axis) {
  const int *fold = axis->index_map[WS_REGION_USER].fold + WS_MARGIN;
  ws_index_range user = {0, axis->size};
  while (fold[user.begin] == 0) user.begin++;
  while (fold[user.end - 1] == 0) user.end--;
  return user;
}

WS_INLINE ws_index_range ws_overlap(ws_index_range a, ws_index_range b) {
  return (ws_index_range){WS_MAX(a.begin, b.begin), WS_MIN(a.end, b.end)};
}
