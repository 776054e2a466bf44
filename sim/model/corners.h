// Finds the corners with which obstacles jut into the fluid, where the field's slope is infinite.
#pragma once

#include "sim/model/dispersion.h"

// The worst of some corners.
typedef struct {
  bool exist;
  double thickness;  // of the thinnest obstacle that has one
  double gap;        // the narrowest between one and another obstacle
  double wedge;      // the tangent of the sharpest angle, or 1 if that is less
} ws_corners;

typedef struct {
  ws_corners of[WS_OBSTACLE_KINDS][2];  // the second are of obstacles that shade a receiver
  bool has_light_corner;                // of a medium that is much lighter than the one around it
} ws_all_corners;

// Those that shapes have, and those where outlines meet. A medium of very different density counts
// as an obstacle.
ws_all_corners ws_find_corners(const ws_builder *builder, const ws_scene *scenes, int count);
