// Obstacles as the smoothing meets them along a row or a column. Like a side, a rigid one mirrors
// what reaches it, and a free one also changes its sign. Nothing passes between two nodes that the
// stencil does not join.
#pragma once

#include "base/lattice.h"
#include "sim/model/patch.h"

enum {
  WS_WALL_HALO = WS_CUT_REACH + 2,
  WS_WALL_STEPS = 64,  // in a cell. Places are multiples of one, so mirroring them does not round
};

typedef struct {
  uint8_t obstacle;  // a ws_obstacle
  int8_t way;        // to it, in steps; negative from a node that lies inside it
} ws_wall;

// What lies between a node that has a pressure and the next one. It follows ws_sample_cells, and
// holds from WS_WALL_HALO nodes inside the patch's edges.
ws_wall ws_wall_beside(const ws_builder *builder, const ws_medium_patch *patch, int axis, int end,
                       int cell);

// Places count in cells from the first node of the lattice that was mapped.
typedef struct {
  ws_rect area;
  struct ws_node_walls *nodes;  // from malloc; NULL if the area has no obstacles
} ws_mirror_map;

// A rigid mirror keeps a uniform pressure uniform only if it lies on a node or halfway between two.
// Any other is a blend of two such, of which the second lies half a cell further out.
typedef struct {
  double place;  // infinite if it is out of reach
  double sign;
  double blend;  // the share of the second
} ws_mirror;

// The stretch of a row or a column around a node that no obstacle interrupts.
typedef struct {
  int node;
  int first, last;  // its nodes; none if `node` has no pressure
  ws_mirror end[2];
  ws_interval inside;  // the part of the node's cell that lies in it, in cells from the node
} ws_stretch;

// Maps all that the smoothing reaches from `nodes`, which count from the user's node (0, 0).
// `patch` is scratch space. Returns false if memory has run out.
bool ws_map_mirrors(const ws_builder *builder, ws_lattice nodes, ws_medium_patch *patch,
                    ws_mirror_map *map);

// Along `axis` through (x, y), for a smoothing of that `reach`. The map must have obstacles.
ws_stretch ws_stretch_at(const ws_mirror_map *map, int axis, int x, int y, int reach);

// What the node `target` of a stretch gets from the stretch's own node, directly and by the
// mirrors. Without them it would get shares[direction * (target - node)], or past `reach` nothing.
double ws_mirrored_share(const ws_stretch *stretch, int target, const double *shares, int direction,
                         int reach);
