#include "sim/model/ray_cast.h"

#include "sim/model/absorption.h"
#include "sim/model/inside.h"
#include "sim/model/paths.h"
#include "sim/model/shapes.h"

ws_caster ws_new_caster(const ws_builder *builder) {
  ws_caster caster = {builder, (int)builder->spec->medium.shape_count, .work = 1 << 22};
  for (int s = 0; s < caster.shapes; s++) {
    caster.has_mask |= builder->outlines->at[s].kind == WS_SHAPE_MASK;
    caster.work += 16384 + 16 * builder->outlines->at[s].shape->points.count;
  }
  return caster;
}

// ---- The first outline

typedef struct {
  ws_caster *caster;
  ws_point from, direction;
  int shape;
  ws_segment found;
} search;

static void offer(search *line, double length, ws_point normal) {
  if (!(length > ws_outline_slack(line->caster->builder) && length < line->found.length)) return;
  line->found = (ws_segment){length, line->shape, .normal = normal};
}

static void cross_box(search *line, ws_box box) {
  for (int side = 0; side < 4; side++) {
    const int axis = side / 2;
    const double at = side % 2 ? box.along[axis].high : box.along[axis].low;
    const double pace = ws_coordinate(line->direction, axis);
    if (pace == 0.0 || isinf(at)) continue;
    const double length = (at - ws_coordinate(line->from, axis)) / pace;
    const double across = ws_coordinate(ws_point_along(line->from, line->direction, length), !axis);
    if (ws_overlap(box.along[!axis], (ws_interval){across, across}))
      offer(line, length, (ws_point){!axis, axis});
  }
}

static void cross_circle(search *line, ws_point center, double radius) {
  const ws_point offset = ws_point_along(center, line->from, -1.0);
  const double half = ws_half_chord(radius, fabs(ws_cross(offset, line->direction)));
  for (int sign = -1; sign <= 1 && half > 0.0; sign += 2) {
    const double length = ws_dot(offset, line->direction) + sign * half;
    offer(line, length, ws_direction(center, ws_point_along(line->from, line->direction, length)));
  }
}

static void cross_edge(ws_point from, ws_point to, void *context) {
  search *line = context;
  line->caster->work--;
  const ws_point start = ws_point_along(from, line->from, -1.0);
  const ws_point end = ws_point_along(to, line->from, -1.0);
  const double before = ws_cross(start, line->direction), after = ws_cross(end, line->direction);
  if ((before > 0.0) == (after > 0.0)) return;
  const ws_point along = ws_direction(from, to);
  offer(line, ws_cross(start, end) / (before - after), (ws_point){-along.y, along.x});
}

// Goes from block to block of the sketch, until the mask changes.
static void cross_masks(search *line) {
  const ws_builder *builder = line->caster->builder;
  const double slack = ws_outline_slack(builder);
  ws_point at = ws_point_along(line->from, line->direction, slack);
  const int first = ws_sketched_mask(builder, at);
  for (double length = slack; length < line->found.length && line->caster->work > 0;
       line->caster->work--) {
    double way[2] = {INFINITY, INFINITY};
    for (int a = 0; a < 2; a++) {
      const double pace = ws_coordinate(line->direction, a) / ws_block_size(builder, a);
      const double place = ws_coordinate(at, a) / ws_block_size(builder, a);
      if (pace != 0.0) way[a] = (rint(place) + copysign(0.5, pace) - place) / pace;
    }
    const int axis = way[1] < way[0];
    length += way[axis] + slack;
    at = ws_point_along(line->from, line->direction, length);
    const int next = ws_sketched_mask(builder, at);
    line->shape = WS_MAX(first, next);
    if (next != first) offer(line, length - slack, (ws_point){!axis, axis});
  }
}

static void cross_shapes(search *line) {
  const ws_builder *builder = line->caster->builder;
  const ws_point end = ws_point_along(line->from, line->direction, line->found.length);
  const ws_box window = {{ws_between(line->from.x, end.x), ws_between(line->from.y, end.y)}};
  for (line->shape = 0; line->shape < line->caster->shapes; line->shape++) {
    const ws_outline *outline = &builder->outlines->at[line->shape];
    const ws_box bounds = ws_widened_bounds(builder, outline);
    if (!ws_boxes_overlap(&bounds, &window)) continue;
    if (outline->kind == WS_SHAPE_RECTANGLE) cross_box(line, bounds);
    if (outline->kind == WS_SHAPE_CIRCLE)
      cross_circle(line, outline->shape->center, outline->shape->radius);
    if (outline->kind == WS_SHAPE_POLYGON) ws_each_edge(outline, &window, cross_edge, line);
  }
}

// ---- What lies at a point

static bool covers(const ws_builder *builder, int shape, ws_point point) {
  const ws_outline *outline = &builder->outlines->at[shape];
  return ws_outline_holds(builder, outline, point) &&
         (outline->kind != WS_SHAPE_MASK || ws_sketched_mask(builder, point) == shape);
}

const ws_outline *ws_outline_at(const ws_builder *builder, ws_point point) {
  const int x = ws_nearest_node(builder, point, 0), y = ws_nearest_node(builder, point, 1);
  for (int s = (int)builder->spec->medium.shape_count - 1; s >= 0; s--) {
    const ws_spec_shape *shape = &builder->spec->medium.shapes[s];
    const bool is_mask = shape->kind == WS_SHAPE_MASK;
    if (is_mask ? ws_mask_covers(builder, shape, x, y) : covers(builder, s, point)) {
      return &builder->outlines->at[s];
    }
  }
  return NULL;
}

// At the nearest node. A rank has only its own rows of an array, so the sketch stands for that.
static double map_value(const ws_builder *builder, int shape, ws_property property,
                        ws_point point) {
  const ws_spec_map map = ws_map_of(builder, shape, property);
  if (map.kind == WS_MAP_ARRAY) return ws_sketched_property(builder, property, point);
  ws_line line[2];
  for (int a = 0; a < 2; a++) {
    line[a].count = 1;
    line[a].node[0] = ws_nearest_node(builder, point, a);
  }
  double value;
  ws_map_fill(builder, &map, line, &value);
  return value;
}

// A map may hold anything under an obstacle, and the nearest node may lie there.
static double usable(const ws_builder *builder, ws_property property, double value) {
  if (ws_is_valid(property, value)) return value;
  return property == WS_SPEED     ? builder->speed.low
         : property == WS_DENSITY ? builder->density.low
                                  : ws_properties[property].infinity;
}

static void fill(const ws_caster *caster, ws_point point, ws_segment *segment) {
  const ws_builder *builder = caster->builder;
  int setter[WS_PROPERTIES];
  for (int p = 0; p < WS_PROPERTIES; p++) setter[p] = WS_BACKGROUND;
  segment->shape = WS_BACKGROUND;
  for (int s = 0; s < caster->shapes; s++) {
    if (!covers(builder, s, point)) continue;
    const ws_spec_shape *shape = &builder->spec->medium.shapes[s];
    segment->shape = s;
    segment->obstacle = shape->obstacle;
    for (int p = 0; p < WS_PROPERTIES; p++) {
      if (shape->property[p].kind != WS_MAP_ABSENT) setter[p] = s;
    }
  }
  for (int p = 0; p < WS_PROPERTIES; p++) {
    const bool is_known = builder->model->has_property[p] && !segment->obstacle;
    segment->property[p] =
        is_known ? usable(builder, p, map_value(builder, setter[p], p, point)) : 1.0;
  }
}

ws_segment ws_cast(ws_caster *caster, ws_point from, ws_point direction, double longest) {
  search line = {caster, from, direction, .found = {longest, .crossed = WS_BACKGROUND}};
  cross_shapes(&line);
  if (caster->has_mask) cross_masks(&line);
  fill(caster, ws_point_along(from, direction, 0.5 * line.found.length), &line.found);
  caster->work -= 16 + caster->shapes;
  return line.found;
}

double ws_echo_from(const ws_builder *builder, const ws_segment *segment, double cosine) {
  if (!segment->obstacle) return 1.0;
  return ws_reflection_at(builder->outlines->at[segment->shape].admittance, cosine);
}

// ---- Sides

static double way_to_side(const ws_builder *builder, ws_point from, ws_point direction, int axis) {
  const double pace = ws_coordinate(direction, axis), at = ws_coordinate(from, axis);
  if (pace == 0.0) return INFINITY;
  return WS_MAX(((pace > 0.0 ? ws_extent(builder, axis) : 0.0) - at) / pace, 0.0);
}

double ws_way_to_sides(const ws_builder *builder, ws_point from, ws_point direction) {
  return WS_MIN(way_to_side(builder, from, direction, 0), way_to_side(builder, from, direction, 1));
}

ws_side_place ws_turn_at_side(const ws_builder *builder, ws_point *at, ws_point *direction) {
  const int axis =
      way_to_side(builder, *at, *direction, 1) < way_to_side(builder, *at, *direction, 0);
  const ws_point normal = {!axis, axis};
  const double pace = ws_coordinate(*direction, axis);
  if (builder->axis[axis].edge[0] == WS_EDGE_PERIODIC) {
    *at = ws_point_along(*at, normal, -copysign(ws_extent(builder, axis), pace));
  } else {
    *direction = ws_point_along(*direction, normal, -2.0 * pace);
  }
  return (ws_side_place){axis, pace > 0.0};
}
