// The parts into which rigid obstacles divide a cell.
//
// Two samples are in one part if an unbroken path along the lines joins them, so no part reaches
// through a wall. Arrays over quadrants are indexed [end of x][end of y], where end 0 is the lower.
#pragma once

#include "sim/model/quadrant.h"

enum { WS_LATTICE = 2 * WS_WORDS + 1 };  // lines in each direction, over the whole cell

typedef struct {
  // The node stands for the part that it lies in. From inside an obstacle it stands for the cell's
  // only part, or for none if there are several.
  ws_samples own[2][2];
  bool is_divided;  // there are other parts
  // By axis and end of the cell.
  struct {
    unsigned own, other;  // which lines meet that side in the node's part, and in another
    double shadow;  // the share of the lines that an obstacle within the node's part keeps from it
  } side[2][2];
} ws_parts;

// `rigid` has the four quadrants in the order of `own`.
void ws_find_parts(const ws_samples *rigid, ws_parts *parts);
