// Any outline but a mask's as a polygon, for estimates and pictures.
#pragma once

#include "sim/model/outline.h"

enum { WS_CIRCLE_CORNERS = 128 };

typedef struct {
  ws_points corners;
  double turning;  // 1 if the inside is on the left of each edge, else -1
  ws_point made[WS_CIRCLE_CORNERS];
} ws_polygon;

void ws_make_polygon(const ws_builder *builder, const ws_outline *outline, ws_polygon *shape);
