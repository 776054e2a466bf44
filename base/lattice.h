// Every `stride`-th node of a part of a grid, as a snapshot or a picture holds them.
#pragma once

// The nodes (x + i stride, y + j stride), for i < width and j < height.
typedef struct {
  int x, y, width, height, stride;
} ws_lattice;
