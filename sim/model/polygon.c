#include "sim/model/polygon.h"

#include "sim/model/paths.h"

// A circle of a few cells is as rough to the grid as a square.
void ws_make_polygon(const ws_builder *builder, const ws_outline *outline, ws_polygon *shape) {
  shape->corners = outline->shape->points;
  shape->turning = 1.0;
  if (outline->kind == WS_SHAPE_POLYGON) {
    shape->turning = copysign(1.0, ws_signed_area(shape->corners));
    return;
  }
  const bool is_round = outline->kind == WS_SHAPE_CIRCLE;
  const bool is_smooth = is_round && outline->shape->radius > 3.0 * builder->spacing[0];
  shape->corners = (ws_points){.count = is_smooth ? WS_CIRCLE_CORNERS : 4, .at = shape->made};
  const ws_interval x = outline->bounds.along[0], y = outline->bounds.along[1];
  const double far = ws_extent(builder, 0) + ws_extent(builder, 1);  // a layer is endless
  for (int c = 0; c < shape->corners.count; c++) {
    ws_point unit;
    ws_turn((double)c / (double)shape->corners.count, &unit.x, &unit.y);
    shape->made[c] = is_round ? ws_point_along(outline->shape->center, unit, outline->shape->radius)
                              : (ws_point){c % 3 ? WS_MIN(x.high, far) : WS_MAX(x.low, -far),
                                           c / 2 ? WS_MIN(y.high, far) : WS_MAX(y.low, -far)};
  }
}
