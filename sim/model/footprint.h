// The nodes that stand for a point, and their weights.
#pragma once

#include "sim/model/patch.h"

enum { WS_SINC_REACH = 4 };

typedef struct {
  bool is_near, is_owned;  // by the slab; all else is zero unless it is near
  int count;               // 0 where the point is on a free side or buried
  struct {
    ws_node node;  // in the whole grid with its layers; distinct
    double weight;
  } tap[4 * WS_SINC_REACH * WS_SINC_REACH];
  bool buried;     // in an obstacle
  double density;  // at the nearest node outside obstacles, in units of the largest
} ws_footprint;

// The weights that interpolate p at `point`, folded over the edges, if it is within `near` rows of
// the slab's own. `patch` is for working in. A point outside the grid is refused in the name of
// `origin`.
wavesim_status ws_footprint_of(const ws_builder *builder, ws_point point, ws_origin origin,
                               int near, ws_medium_patch *patch, ws_footprint *footprint,
                               wavesim_error *error);

// A weight that ties a node to a wavelet or a receiver.
typedef struct {
  ws_node node;
  int64_t owner;
  double weight;
} ws_link;

typedef struct {
  int64_t count, capacity;
  ws_link *at;
} ws_links;

wavesim_status ws_links_add(ws_links *links, ws_link link, wavesim_error *error);

// The links' distinct nodes, and a matrix with a row for each node or for each of `owners`.
wavesim_status ws_links_by_node(const ws_links *links, ws_nodes *nodes, ws_taps *taps,
                                wavesim_error *error);
wavesim_status ws_links_by_owner(const ws_links *links, int64_t owners, ws_nodes *nodes,
                                 ws_taps *taps, wavesim_error *error);
