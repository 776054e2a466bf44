// One tile in one pass. Columns i and rows j count from its first loaded position.
#pragma once

#include "kernels/cpu/vector.h"

typedef struct {
  int begin, end;
} ws_interval;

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

typedef struct {
  const ws_layout *layout;
  const ws_sweep *sweep;
  ws_weights weights;
  const char *from;
  char *to;
  ws_span span[2];
  ws_interval open[2];     // whole vectors of columns, and rows, that need no layer's terms
  ws_interval stepped[2];  // likewise, those that the first step advances

  // The ring. A field's row j after s steps of the pass is at row[j] + plane[field][s % 2]. Only
  // the fields that a node reads from its neighbours have two planes; 0 means none.
  real *row[WS_MOST_ROWS];
  int plane[WS_PEAK][2];

  // Rows of main memory that will soon be needed, or NULL. Each row of each step prefetches one as
  // it goes: asked for all at once, they would leave the core waiting.
  const char *prefetch_row[WS_MAX_HALO][WS_TALL_BLOCK];
  int prefetch_pace;  // the bytes to prefetch for each column

  ws_column_runs runs[WS_REGION_USER];  // for each cover that has a halo
  uint64_t balance;
} ws_tile;

WS_INLINE real *ws_ring_row(const ws_tile *tile, int field, int steps, int j) {
  return tile->row[j] + tile->plane[field][steps & 1];
}

// The place in a medium's plane of row j's first column.
WS_INLINE int64_t ws_medium_row(const ws_tile *tile, int j) {
  return ws_plane_index(tile->layout->plane_pitch, tile->span[0].load_begin,
                        tile->span[1].load_begin + j);
}

// The signed index (see ws_index_map) of row j in the fields with `cover`.
WS_INLINE int ws_row_fold(const ws_tile *tile, ws_region region, int j) {
  return tile->layout->axis[1].index_map[region].fold[tile->span[1].load_begin + j + WS_MARGIN];
}

// Where index (x, y) of a field lies in a copy of the state.
WS_INLINE int64_t ws_state_offset(const ws_layout *layout, int field, int x, int y) {
  const ws_field_layout *place = &layout->field[field];
  return place->offset + (y * place->pitch + x) * place->size;
}

// The nodes between an axis's layers.
WS_INLINE ws_interval ws_user_nodes(const ws_tiled_axis *axis) {
  const int *fold = axis->index_map[WS_REGION_USER].fold + WS_MARGIN;
  ws_interval user = {0, axis->size};
  while (fold[user.begin] == 0) user.begin++;
  while (fold[user.end - 1] == 0) user.end--;
  return user;
}

WS_INLINE ws_interval ws_overlap(ws_interval a, ws_interval b) {
  return (ws_interval){WS_MAX(a.begin, b.begin), WS_MIN(a.end, b.end)};
}

// transfer.simd.c: between the state and the ring. Loads and stores keep the tile's balance.
#define ws_find_runs WS_SIMD(ws_find_runs)
#define ws_load_rows WS_SIMD(ws_load_rows)
#define ws_store_rows WS_SIMD(ws_store_rows)
void ws_find_runs(ws_tile *tile);
void ws_load_rows(ws_tile *tile, ws_interval rows);
void ws_store_rows(ws_tile *tile, int steps, ws_interval rows);

// step.simd.c: takes a rectangle one step on from `steps`, without walls or sources. Its columns
// are whole vectors.
#define ws_step_rows WS_SIMD(ws_step_rows)
void ws_step_rows(const ws_tile *tile, int steps, ws_interval rows, ws_interval columns);

// maps.simd.c: the gathered maps stay in the state. `begin` copies the tile's share of some rows
// to the pass's output, `gather` adds p after `steps` to it there, and `end` seals it.
#define ws_begin_maps WS_SIMD(ws_begin_maps)
#define ws_accumulate_maps WS_SIMD(ws_accumulate_maps)
#define ws_end_maps WS_SIMD(ws_end_maps)
void ws_begin_maps(ws_tile *tile, ws_interval rows, ws_interval columns);
void ws_accumulate_maps(const ws_tile *tile, int steps, ws_interval rows, ws_interval columns,
                        const double *phasors);
void ws_end_maps(ws_tile *tile, ws_interval rows, ws_interval columns);
