#include "sim/model/inside.h"

#include "sim/model/shapes.h"

ws_box ws_widened_bounds(const ws_builder *builder, const ws_outline *outline) {
  return ws_widened(outline->bounds, 2.0 * ws_outline_slack(builder));
}

typedef struct {
  ws_point point;
  bool is_inside;
} parity;

static void count_edge(ws_point from, ws_point to, void *context) {
  parity *test = context;
  if ((from.y > test->point.y) == (to.y > test->point.y)) return;
  test->is_inside ^= test->point.x < ws_crossing(from, to, 0, test->point.y);
}

bool ws_outline_holds(const ws_builder *builder, const ws_outline *outline, ws_point point) {
  const ws_box bounds = ws_widened_bounds(builder, outline);
  const ws_box window = {{{point.x, point.x}, {point.y, point.y}}};
  if (!ws_boxes_overlap(&bounds, &window)) return false;
  if (outline->kind == WS_SHAPE_RECTANGLE || outline->kind == WS_SHAPE_MASK) return true;
  if (outline->kind == WS_SHAPE_CIRCLE)
    return ws_distance(point, outline->shape->center) < outline->shape->radius;
  parity test = {point, false};
  ws_each_edge(outline, &window, count_edge, &test);
  return test.is_inside;
}
