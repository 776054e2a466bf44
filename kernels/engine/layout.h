// A problem laid out for kernels. Its tables are in the backend's memory, so a layout can be passed
// to a GPU kernel as it is.
//
// The grid is cut into tiles, each the product of a span of x and a span of y. In one pass a tile
// loads its own nodes and a halo from one copy of the state, takes several steps alone, and stores
// its own nodes in another copy. A halo that lies past an edge is loaded from the nodes that it
// mirrors or repeats, so a step needs no code for edges. Such a copy of a node is an image, and
// nodes and images are together called positions.
//
// The seal: a pass subtracts from the counters' balance every number that it loads, and adds every
// number that it stores, times the number of loads that the next pass will make of it. It
// computes a map's sums twice, stores one result and adds the other.
//
// Each shot repeats the spans of y, and all share the index maps. Shot s of a copy of the state
// starts at s * shot_bytes. No tile loads from another shot.
//
// In a slab, the spans of y cover the own rows and the ghost rows that receivers read. Each pass is
// run in two parts, and between passes the engine copies ghost rows in and accounts for them in the
// seal. So kernels treat a cut as interior.
#pragma once

#include "kernels/engine/stencil.h"
#include "kernels/state.h"

// A tile's extent along one axis.
typedef struct {
  int begin, end;            // its own nodes
  int load_begin, load_end;  // the positions that it loads, whatever the number of steps
  int has_pml;               // whether those include PML nodes
  int shot;                  // 0 along x
} ws_span;

// How the positions along one axis map to the indices of the fields with one ws_region. In
// WS_REGION_USER only the owner loads a node, and WS_REGION_PML has no images.
typedef struct {
  const int *fold;     // [position + WS_MARGIN]: sign * (index + 1), or 0 for a value of zero
  const int *readers;  // [index]: how many tiles of a shot load it, images included
} ws_index_map;

typedef struct {
  int size;
  ws_edge edge[2];
  int undamped[2];  // the first node that no PML damps, and the end of those
  int span_count;   // of all shots, one shot after another
  int shot_spans;   // of one
  // The greatest distance, in spans, between one that loads a node and the one that owns it. It is
  // counted around the ends of a periodic axis.
  int neighbours;
  const ws_span *spans;
  ws_index_map index_map[WS_REGIONS];
  // Reals: [medium][term of ws_damping_at][position + WS_MARGIN], in rows of ws_plane_pitch(size).
  const void *damping;
} ws_tiled_axis;

// A position in a tile where a wall, a source or a receiver acts.
typedef struct {
  int tile;   // x span + x spans * y span
  int place;  // block * cells in a block + cell, both counted by rows (see ws_shape)
  int x, y;   // from the tile's first loaded position
  int node;   // in the problem's list
  int sign;   // of the image
  int owned;  // whether the tile stores this position; false for a source on a ghost row
} ws_tile_point;

typedef enum {
  WS_WALLS,    // every image of every node of an absorbing wall
  WS_SOURCES,  // every image of every node that a source acts on
  WS_PROBES,   // every node that a receiver reads, in the tile that owns it
  WS_POINT_KINDS,
} ws_point_kind;

typedef struct {
  int count;
  const int *first;             // [tile], and `count` after the last
  const ws_tile_point *points;  // sorted by tile, then by place
} ws_point_list;

// Where a field lies in one shot of the state. Rows start on multiples of 64 bytes. Row -1, and
// columns -4 to -1 of every row, are zeros that nothing writes. Every row of an absent field is row
// -1 of the primary field.
typedef struct {
  int64_t offset;  // in bytes
  int64_t pitch;   // in numbers
  int width, height;
  int own_begin, own_end;  // the rows that are measured: all but the ghosts
  // In checksums, cell (x, y) of shot s has index first_index + s * shot_cells + y * width + x.
  int64_t first_index, shot_cells;
  uint8_t size;  // of a number
  uint8_t region[2];
} ws_field_layout;

// What measuring a state adds up; see measure.h.
typedef struct {
  uint64_t checksum[WS_FIELDS];
  uint64_t seal;  // every number, times its readers
  uint64_t bad_key, peak_key;
  double energy;
} ws_state_sums;

// Zeroed before each window.
typedef struct {
  uint64_t tile_steps;
  uint64_t balance;
  uint64_t tables_written, tables_found;          // seals of wavelets, forces, phasors and probes
  uint64_t traces, snapshots, frames, constants;  // seals
  uint64_t wrong_probes;
  double work, gross_work;
  ws_state_sums head, base;
} ws_counters;

// The numbers that injected faults make the kernels miscompute. All zero for none.
typedef struct {
  const void *entry;              // of one of the segment's tables
  int64_t map_step, map_offset;   // the sum at that byte of a copy of the state, in that step
  uint64_t entry_bits, map_bits;  // those that come out wrong
  bool strikes_chip;              // WS_FAULT_RESIDENT, with this step and seed
  int64_t chip_step;
  uint64_t chip_seed;
} ws_wrong_numbers;

typedef struct {
  const ws_physics *physics;  // a host pointer
  ws_precision precision;
  int radius, reach;  // see ws_reach
  int driven;         // as in the physics
  int pass_steps;
  ws_stencil stencil;
  double dt;
  ws_tiled_axis axis[2];
  int64_t plane_pitch, plane_numbers;  // in a row, and in one medium's plane
  ws_medium medium;
  int medium_shots;  // that share a medium
  bool transposed;   // as in the problem
  ws_field_layout field[WS_FIELDS];
  int shots;
  int64_t shot_bytes;
  int boundary[2];  // how many spans of y, at each end of a slab, store rows that a neighbour needs
  ws_point_list points[WS_POINT_KINDS];
  const void *loss;  // reals: [wall point]

  int64_t source_count;
  const ws_wavelet *wavelets;
  const double *wavelet_samples;
  ws_taps source_taps;    // rows by node
  ws_taps receiver_taps;  // indices are of probe points
  int64_t sample_every;
  int64_t maps_from;    // INT64_MAX without maps
  int64_t map_from[2];  // of the peaks, and of the other maps; neither is before `maps_from`
  int frequency_count;
  double frequency[WS_MAX_FREQUENCIES];

  // The present window.
  bool checked;              // if false, nothing reads the counters
  int64_t stretch;           // see kernels/superposition.h; 0 without
  int64_t summed_stretches;  // whose wavelets drive the steps that check it; otherwise 0

  // Its present segment. `fill_forces` writes the wavelets, forces and phasors; the passes write
  // the responses and probes; `fill_traces` writes the traces.
  int64_t first_step, steps;
  int64_t active_step, active_steps;  // outside these, all forces are zero and have no rows
  int64_t first_sample, samples;
  double *wavelet_values;  // [step - active_step][source]
  void *forces;            // reals: [step - active_step][source point], with the image's sign
  void *responses;         // the same shape: the driven field after the step; row -1 is before it
  double *phasors;         // [step - first_step][2 frequency_count], for the step's result
  void *probes;            // reals: [sample - first_sample][probe point], canonical
  void *traces;            // reals: [sample - first_sample][shot][receiver]
  ws_counters *counters;

  int zero;  // added to the indices of a second computation, so that no compiler can merge the two
  ws_wrong_numbers wrong;
} ws_layout;

// Which tiles a pass takes. A slab's boundary is the spans that `boundary` counts. A part other
// than the whole comes as a single pass, with at least one tile.
typedef enum { WS_PART_WHOLE, WS_PART_BOUNDARY, WS_PART_INTERIOR } ws_part;

// A run of passes. Pass k writes to[k % 2] and reads what the one before wrote, or `from`.
typedef struct {
  int64_t first_step, steps;
  const char *from;
  char *to[2];
  ws_part part;
  // Unless NULL, the backend adds to this each state that starts a stretch, other than the passes'
  // first and last.
  const struct ws_window_sum *sum;
  // Unless NULL, the backend records each frame that is due after the first step and before the
  // last, and adds the seals to the counters. Such frames hold the driven field alone.
  const struct ws_frames *frames;
} ws_passes;

// Where the medium of `shot` begins in each plane, and in the damping of an axis, in numbers.
WS_INLINE int64_t ws_plane_start(const ws_layout *layout, int shot) {
  return shot / layout->medium_shots * layout->plane_numbers;
}
WS_INLINE int64_t ws_damping_start(const ws_layout *layout, int axis, int shot) {
  return shot / layout->medium_shots * (WS_PML_TERMS * ws_plane_pitch(layout->axis[axis].size));
}

WS_INLINE int ws_tile_count(const ws_layout *layout) {
  return layout->axis[0].span_count * layout->axis[1].span_count;
}

// The number of spans of y in a part, and the index of its i-th span.
WS_INLINE int ws_part_spans(const ws_layout *layout, ws_part part) {
  const int all = layout->axis[1].span_count, boundary = layout->boundary[0] + layout->boundary[1];
  return part == WS_PART_WHOLE ? all : part == WS_PART_BOUNDARY ? boundary : all - boundary;
}
WS_INLINE int ws_part_span(const ws_layout *layout, ws_part part, int i) {
  if (part == WS_PART_INTERIOR) return layout->boundary[0] + i;
  return part == WS_PART_BOUNDARY && i >= layout->boundary[0]
             ? i + ws_part_spans(layout, WS_PART_INTERIOR)
             : i;
}

// The same for tiles.
WS_INLINE int ws_part_tiles(const ws_layout *layout, ws_part part) {
  return layout->axis[0].span_count * ws_part_spans(layout, part);
}
WS_INLINE int ws_part_tile(const ws_layout *layout, ws_part part, int i) {
  const int columns = layout->axis[0].span_count;
  return ws_part_span(layout, part, i / columns) * columns + i % columns;
}

WS_INLINE int64_t ws_pass_count(const ws_layout *layout, const ws_passes *passes) {
  return ws_divide_up(passes->steps, layout->pass_steps);
}

// The step that pass k of `count` starts from; for k = count, where they end. Only the first pass
// may be short, so that the last, which the reference checks, is a typical one.
WS_INLINE int64_t ws_pass_step(const ws_layout *layout, const ws_passes *passes, int64_t count,
                               int64_t k) {
  return passes->first_step + (k == 0 ? 0 : passes->steps - (count - k) * layout->pass_steps);
}

WS_INLINE const char *ws_pass_input(const ws_passes *passes, int64_t k) {
  return k == 0 ? passes->from : passes->to[(k - 1) & 1];
}

// The sign of a window's j-th stretch. This is the Rudin-Shapiro sequence, whose spectrum is flat,
// so no periodic field adds up coherently.
WS_INLINE int ws_stretch_sign(int64_t j) {
  int sign = 1;
  for (int64_t pairs = j & j >> 1; pairs != 0; pairs &= pairs - 1) sign = -sign;
  return sign;
}

WS_INLINE int ws_fold_index(int fold) {
  return (fold < 0 ? -fold : fold) - 1;
}

// The index map of `field` along `axis`.
WS_INLINE const ws_index_map *ws_index_map_of(const ws_layout *layout, int field, int axis) {
  return &layout->axis[axis].index_map[layout->field[field].region[axis]];
}

// A physics' energy on own row `y` of one shot of `state`, which is a whole copy.
typedef double ws_row_energy(const ws_layout *layout, const char *state, int shot, int y);

// The weight of a node in the energy: half of a node on a rigid edge lies outside the grid.
WS_INLINE double ws_node_share(const ws_layout *layout, int x, int y) {
  const int at[2] = {x, y};
  double share = 1;
  for (int a = 0; a < 2; a++) {
    const ws_tiled_axis *axis = &layout->axis[a];
    const bool last = at[a] == axis->size - 1;
    if ((at[a] == 0 || last) && axis->edge[last] == WS_EDGE_EVEN) share /= 2;
  }
  return share;
}
