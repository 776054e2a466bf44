#include "sim/model/outline.h"

#include <string.h>

#include "sim/model/absorption.h"

static const ws_interval everywhere = {-INFINITY, INFINITY};

static ws_point corner(const ws_outline *outline, int64_t index) {
  const ws_points corners = outline->shape->points;
  return corners.at[index == corners.count ? 0 : index];
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the number of corners
static ws_box bound_chain(ws_outline *outline, int64_t first, int64_t last) {
  if (last - first == 1) {
    const ws_point from = corner(outline, first), to = corner(outline, last);
    return (ws_box){{ws_between(from.x, to.x), ws_between(from.y, to.y)}};
  }
  const int64_t middle = (first + last) / 2;
  ws_box box = bound_chain(outline, first, middle);
  const ws_box rest = bound_chain(outline, middle, last);
  for (int axis = 0; axis < 2; axis++) ws_widen(&box.along[axis], rest.along[axis]);
  return outline->chains[middle] = box;
}

static ws_box bounds_of(ws_outline *outline) {
  const ws_spec_shape *shape = outline->shape;
  const ws_point center = shape->center;
  const double radius = shape->radius;
  switch (shape->kind) {
  case WS_SHAPE_LAYER:
    return (ws_box){{everywhere, {shape->top, shape->bottom}}};
  case WS_SHAPE_RECTANGLE:
    return (ws_box){{{shape->from.x, shape->to.x}, {shape->from.y, shape->to.y}}};
  case WS_SHAPE_CIRCLE:
    return (ws_box){
        {{center.x - radius, center.x + radius}, {center.y - radius, center.y + radius}}};
  case WS_SHAPE_POLYGON:
    return bound_chain(outline, 0, shape->points.count);
  default:
    return (ws_box){{everywhere, everywhere}};
  }
}

// A free obstacle acts only where it meets a row or a column of nodes, yet scatters strongly
// however small it is. One that meets none becomes a point on the nearest node.
static void move_to_node_if_between(const ws_builder *builder, ws_outline *outline) {
  ws_box node;
  for (int axis = 0; axis < 2; axis++) {
    const double spacing = builder->spacing[axis];
    const double low = outline->bounds.along[axis].low / spacing;
    const double high = outline->bounds.along[axis].high / spacing;
    if (ceil(low - WS_SNAP) <= high + WS_SNAP) return;
    node.along[axis].low = node.along[axis].high = rint(0.5 * (low + high)) * spacing;
  }
  outline->kind = WS_SHAPE_RECTANGLE;
  outline->bounds = node;
}

static bool wraps(const ws_builder *builder, const ws_outline *outline, int axis) {
  if (builder->axis[axis].edge[0] != WS_EDGE_PERIODIC) return false;
  const double low = outline->bounds.along[axis].low / builder->spacing[axis];
  const double short_by =
      builder->size[axis] - outline->bounds.along[axis].high / builder->spacing[axis];
  return outline->kind != WS_SHAPE_CIRCLE && low <= WS_SNAP && short_by > WS_SNAP &&
         short_by <= 1.0 + WS_SNAP;
}

static double admittance_of(const ws_spec_shape *shape) {
  return ws_admittance_of(shape->is_diffuse ? ws_normal_absorption(shape->absorption)
                                            : shape->absorption);
}

wavesim_status ws_index_outlines(const ws_builder *builder, const ws_spec_shape *shapes,
                                 size_t count, bool subcell, ws_outlines **outlines,
                                 wavesim_error *error) {
  size_t corners = 0;
  for (size_t s = 0; s < count; s++) corners += (size_t)shapes[s].points.count;
  ws_outlines *all = *outlines =
      calloc(1, sizeof *all + count * sizeof(ws_outline) + corners * sizeof(ws_box));
  if (!all) return WS_OUT_OF_MEMORY(error);
  ws_box *chains = (ws_box *)(all->at + count);
  bool seen[WS_OBSTACLE_KINDS] = {0};
  for (size_t s = 0; s < count; s++) {
    ws_outline *outline = &all->at[s];
    memcpy(outline->follows, seen, sizeof seen);
    seen[shapes[s].obstacle] = true;
    outline->shape = &shapes[s];
    outline->kind = shapes[s].kind == WS_SHAPE_LAYER ? WS_SHAPE_RECTANGLE : shapes[s].kind;
    outline->admittance = admittance_of(&shapes[s]);
    outline->chains = chains;
    chains += shapes[s].points.count;
    outline->bounds = bounds_of(outline);
    if (!subcell || outline->kind == WS_SHAPE_MASK) continue;
    all->cut_cells = true;
    if (shapes[s].obstacle == WS_OBSTACLE_FREE) move_to_node_if_between(builder, outline);
    for (int axis = 0; axis < 2; axis++) outline->wraps[axis] = wraps(builder, outline, axis);
  }
  return WAVESIM_OK;
}

double ws_signed_area(ws_points corners) {
  double twice = 0.0;
  for (int64_t c = 0; c < corners.count; c++) {
    twice += ws_cross(corners.at[c], corners.at[(c + 1) % corners.count]);
  }
  return 0.5 * twice;
}

ws_interval ws_part_within(const ws_box *box, ws_point from, ws_point to) {
  ws_interval part = {0.0, 1.0};
  for (int axis = 0; axis < 2; axis++) {
    const double start = ws_coordinate(from, axis), way = ws_coordinate(to, axis) - start;
    const ws_interval sides = box->along[axis];
    if (way == 0.0 && !ws_overlap(sides, (ws_interval){start, start}))
      return (ws_interval){1.0, 0.0};
    if (way == 0.0) continue;
    const ws_interval inside = ws_between((sides.low - start) / way, (sides.high - start) / way);
    part = (ws_interval){WS_MAX(part.low, inside.low), WS_MIN(part.high, inside.high)};
  }
  return part;
}

double ws_thickness_of(const ws_outline *outline) {
  if (outline->kind != WS_SHAPE_POLYGON) {
    const ws_interval *along = outline->bounds.along;
    return WS_MIN(along[0].high - along[0].low, along[1].high - along[1].low);
  }
  double perimeter = 0.0;
  for (int64_t c = 0; c < outline->shape->points.count; c++) {
    perimeter += ws_distance(corner(outline, c), corner(outline, c + 1));
  }
  return perimeter > 0.0 ? 2.0 * fabs(ws_signed_area(outline->shape->points)) / perimeter : 0.0;
}

typedef struct {
  const ws_outline *outline;
  const ws_box *window;
  ws_edge_visitor *visit;
  void *context;
} edge_walk;

// A chain whose bounds miss the window is replaced by its chord, which lies in those bounds too.
// NOLINTNEXTLINE(misc-no-recursion): as bound_chain
static void walk_chain(const edge_walk *walk, int64_t first, int64_t last) {
  const int64_t middle = (first + last) / 2;
  if (last - first > 1 && ws_boxes_overlap(&walk->outline->chains[middle], walk->window)) {
    walk_chain(walk, first, middle);
    walk_chain(walk, middle, last);
  } else {
    walk->visit(corner(walk->outline, first), corner(walk->outline, last), walk->context);
  }
}

void ws_each_edge(const ws_outline *outline, const ws_box *window, ws_edge_visitor *visit,
                  void *context) {
  walk_chain(&(edge_walk){outline, window, visit, context}, 0, outline->shape->points.count);
}
