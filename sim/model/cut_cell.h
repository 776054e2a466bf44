// What a cell that an outline crosses holds, as seen from its node. Lengths are in cells.
//
// The node stands for its own part of the cell, as in parts.h, and leaves the others to its
// neighbours. It also leaves to them a medium that is much lighter than its own, since the pressure
// there follows the lighter nodes; its own medium then takes that one's place.
#pragma once

#include "sim/model/spec.h"

enum { WS_WHOLE_SIDE = (1 << 9) - 1 };  // the bits of all points along a side

static inline unsigned ws_corner_bit(int end) {
  return end ? 1U << 8 : 1U;
}

// Integrals over the fluid in the half of a cell between its node and one side. The link is the
// line from the node to the middle of that side.
typedef struct {
  double length, mass;                    // on the link
  double true_mass;                       // likewise, but with no medium replaced
  double area, area_mass, area_buoyancy;  // buoyancy is one over density
  // On the lines across the link: the mass, and what it would be with their mean buoyancies.
  double crosswise_mass, series_mass;
} ws_half_fluid;

typedef struct {
  ws_half_fluid fluid;
  double heaviest;                        // density on the link
  double free_from_node, free_from_side;  // along the link to a free obstacle; INFINITY for none
  double aperture;                        // the side's open share
  double left_area;                       // that is left to neighbours
  double left_from_corner[2];  // how much of the side is left to neighbours, from each of its ends
  double gift;                 // the area that the neighbour there stands for
  // Bits for points along the side: those in the node's part, those of them that it stands for, and
  // those that it leaves to its neighbours.
  unsigned open, kept, left;
} ws_half_cell;

typedef struct {
  int cell;              // of the patch
  ws_obstacle obstacle;  // what the node must be: rigid if it stands for nothing
  bool has_obstacle[WS_OBSTACLE_KINDS];
  bool has_thin_piece;             // as in ws_piece
  double property[WS_PROPERTIES];  // of the uniform medium that is as light, soft and lossy
  double volume, left;             // the shares that the node stands for, and leaves to neighbours
  ws_half_cell half[2][2];         // by axis and end
} ws_cut_cell;

// Rises from 0 to 1 with the ratio of two densities, as averaging across their outline gets worse
// than keeping each to its own nodes.
static inline double ws_contrast_share(double ratio) {
  const double weak = 4.0, strong = 12.0;
  return ratio <= weak ? 0.0 : ratio >= strong ? 1.0 : (ratio - weak) / (strong - weak);
}
