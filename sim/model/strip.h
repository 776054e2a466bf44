// A strip is a curve that is several points thick, as the nodes of a mask may be.
#pragma once

#include "sim/model/point_tree.h"

enum { WS_LEAST_WINDOW = 24, WS_LARGEST_WINDOW = 8 * WS_LEAST_WINDOW };  // points

typedef struct {
  ws_point middle;   // on its centre line
  ws_point along;    // a unit vector in that line
  double pitch;      // its length for each point
  double thickness;  // between its outermost points
  double radius;     // of the window that was fitted; 0 if the points are no strip here
} ws_strip;

// The strip that passes through a point. There is none near an end or a corner.
ws_strip ws_fit_strip(ws_point_tree tree, ws_point at);
