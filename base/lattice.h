// Every `stride`-th node of a part of a grid, as a snapshot or a picture holds them.
#pragma once

#include "base/basics.h"

// The nodes (x + i stride, y + j stride), for i < width and j < height.
typedef struct {
  int x, y, width, height, stride;
} ws_lattice;

// How many of its rows lie above row `y` of the grid.
static inline int ws_lattice_rows_above(ws_lattice nodes, int y) {
  return (int)WS_MIN(ws_divide_up(WS_MAX(y - nodes.y, 0), nodes.stride), nodes.height);
}
