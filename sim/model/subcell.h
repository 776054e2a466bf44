// Shapes that cover parts of cells: what each node of a patch then stands for, and how it is joined
// to its neighbours. The work is confined to the cells that an outline crosses.
#pragma once

#include "sim/model/outline.h"
#include "sim/model/patch.h"

// Looks for outlines in a patch that has been placed, and returns whether it may have cut cells.
bool ws_find_outlines(const ws_builder *builder, ws_medium_patch *patch);

// Follows that call and ws_patch_sample. Gives each node whose cell is cut the cell's mean
// properties, and makes it an obstacle only if it is to have no pressure. The results hold from
// WS_CUT_REACH nodes inside the patch's edges. `shape_is_used` is as for ws_patch_sample.
void ws_average_cut_cells(const ws_builder *builder, ws_medium_patch *patch, bool *shape_is_used);

// All three steps, for `area`. If it has cut cells within `halo` nodes, or `needs_halo`, the patch
// is placed with that halo and this returns true. Otherwise it is placed without one.
bool ws_sample_cells(const ws_builder *builder, ws_medium_patch *patch, ws_rect area, int halo,
                     bool needs_halo);

// The points on one side of a cell that the neighbour there stands for, as in ws_half_cell.
unsigned ws_kept_beyond(const ws_medium_patch *patch, int axis, int end, int cell);

// The area that a node stands for, in cells.
double ws_volume_of(const ws_medium_patch *patch, int cell);

// Between a node and the next along an axis.
typedef struct {
  double aperture;     // the width through which fluid passes, in cells
  double density;      // in effect; if one node is held at zero, times the way to the free outline
  bool link_is_fluid;  // no obstacle touches the line between the two nodes
} ws_face;

ws_face ws_face_after(const ws_builder *builder, const ws_medium_patch *patch, int axis, int cell);

// The way from a node to a free obstacle, towards one end of an axis, in cells. It is INFINITY
// if there is none within `links`, which is at most 2.
double ws_way_to_free(const ws_medium_patch *patch, int axis, int end, int cell, int links);

// The measurements of a cell; NULL unless it is cut.
static inline const ws_cut_cell *ws_cut_of(const ws_medium_patch *patch, int cell) {
  return patch->cut_count && patch->cut_number[cell] ? &patch->cut[patch->cut_number[cell] - 1]
                                                     : NULL;
}
