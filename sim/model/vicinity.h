// The medium around a source or receiver, as far as it bears on interpolation there.
#pragma once

#include "sim/model/choices.h"
#include "sim/model/patch.h"

// The nodes around a point form a square, with x fastest. The last node that is not past the point
// is in slot WS_SPAN_BEFORE of each axis.
enum {
  WS_SPAN = 2 * WS_SINC_REACH,
  WS_SPAN_BEFORE = WS_SINC_REACH - 1,
  WS_SPAN_NODES = WS_SPAN * WS_SPAN,
  WS_VICINITY_HALO = WS_CUT_REACH + 2,  // further nodes that are looked at
};

// The pressure's slope is proportional to density, so a way through another medium than the point's
// counts as longer or shorter than it is. These are in cells.
typedef struct {
  double shift[2];  // of the node at its end, to where the point's own medium would have its value
  double size;      // the sum of the magnitudes of all that adds to the shift
} ws_distortion;

// A link between two nodes along which the way to the second was taken, wholly or in part.
typedef struct {
  int from, to;
  ws_sloped share;     // of this way, against the one that the node had
  ws_distortion gain;  // this way's distortion less that one's, unless the share is 1
} ws_way_link;

typedef struct {
  double fraction[2];  // of a cell, by which the point is past that node
  bool in_obstacle;    // if so, nothing below is set
  double divisor;      // physics->source_divisor at the point itself
  double density;      // there
  int nearest;         // the node
  // Along each axis through the point, the share of that node's cell that lies before the point, by
  // compliance. The flux changes in proportion to it.
  double compliance_before[2];
  // With `max_speed` and no shapes, all that is found here is a smooth function of the densities.
  bool is_smooth;

  // The size is INFINITY for a node that has no pressure, or that lies behind an obstacle.
  ws_distortion distortion[WS_SPAN_NODES];
  // The size of any jump in density near each node, along each axis, over the point's density.
  // It is INFINITY if an obstacle is in the way to the next node.
  double jump[WS_SPAN_NODES][2];

  int link_count;
  ws_way_link link[2 * WS_SPAN_NODES];  // in the order in which they were taken

  int zero_count;
  double zero[4 * WS_SPAN_NODES][2];  // places on free outlines, in cells from the point
} ws_vicinity;

// `before` is that node in the whole grid, and `fraction` must be set. `patch` is scratch space.
void ws_survey_vicinity(const ws_builder *builder, const int before[2], ws_medium_patch *patch,
                        ws_vicinity *vicinity);

// A node's offset from the point along an axis, in cells.
static inline double ws_offset_of(const ws_vicinity *vicinity, int node, int axis) {
  const int slot = axis == 0 ? node % WS_SPAN : node / WS_SPAN;
  return slot - WS_SPAN_BEFORE - vicinity->fraction[axis];
}
