// The nodes and weights that interpolate the field at a point, or its gradient.
#pragma once

#include "sim/model/vicinity_derivative.h"

typedef struct {
  bool is_near, is_owned;  // relative to the slab; the members below are set only if it is near
  int count;               // 0 where the point is on a free side or in an obstacle
  struct {
    ws_node node;  // in the whole grid with its PML; distinct
    double weight;
  } tap[(WS_SPAN + 1) * (WS_SPAN + 1)];  // only a gradient has over WS_SPAN_NODES
  bool in_obstacle;
  double divisor;  // physics->source_divisor at the point, or without `subcell` at a node near it
} ws_footprint;

bool ws_is_on_grid(const ws_builder *builder, ws_point point);  // false for NaN

// Finds the footprint of a point that is within `near` rows of the slab's own. `patch` is scratch
// space. A point outside the grid is refused, citing `origin`.
wavesim_status ws_footprint_of(const ws_builder *builder, ws_point point, ws_origin origin,
                               int near, ws_medium_patch *patch, ws_footprint *footprint,
                               wavesim_error *error);

// Likewise for `direction` . grad p, so the weights are in 1/m times the direction's length. The
// particle acceleration along it is minus that over the density at the point, which is `divisor`
// times builder->density.high. There are no taps where a side makes it zero: across a rigid side,
// or along a free one.
wavesim_status ws_gradient_footprint_of(const ws_builder *builder, ws_point point,
                                        ws_point direction, ws_origin origin, int near,
                                        ws_medium_patch *patch, ws_footprint *footprint,
                                        wavesim_error *error);

// A footprint, and how it depends on the densities of a window of nodes around it.
typedef struct {
  ws_footprint footprint;
  int corner[2];  // the window's first node, in the whole grid
  // From the changes of those densities to the relative changes of the taps' weights. If it has no
  // steps, the weights do not change, and no other member is set.
  ws_tape tape;
  int first_tap;  // the first variable of those
} ws_linear_footprint;

// For a point in a medium with a map of density, `subcell` and no shapes. A source's weights are
// taken over the divisor, and its tape is never empty.
void ws_linearize_footprint(const ws_builder *builder, ws_point point, bool is_source,
                            ws_medium_patch *patch, ws_linear_footprint *linear);
