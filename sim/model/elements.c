#include "sim/model/elements.h"

#include "sim/model/outline.h"
#include "sim/model/paths.h"

#define LEAST_DEPTH 0.2  // of the centroid behind each face, over the radius of a surrounding array

// Returns false if the points are too near to count apart.
static bool follow_line(ws_element *elements, int64_t count, double touching) {
  const ws_point first = elements[0].at, last = elements[count - 1].at;
  const double pitch = ws_distance(first, last) / (double)WS_MAX(count - 1, 1);
  for (int64_t e = 0; e < count && pitch > touching; e++) {
    elements[e].along = ws_direction(first, last);
    elements[e].pitch = pitch;
  }
  return pitch > touching;
}

// In the user's coordinates, since those of an aperture would break ties in other ways.
static wavesim_status follow_curve(const ws_builder *builder, ws_points points, ws_shift shift,
                                   ws_origin origin, ws_element *elements, wavesim_error *error) {
  for (int64_t e = 0; e < points.count; e++) {
    elements[e].at = ws_point_moved(points, e, (ws_shift){.by = shift.by});
  }
  WS_TRY(ws_follow_curve(builder, elements, points.count, origin, error));
  for (int64_t e = 0; e < points.count; e++) elements[e].at = ws_point_moved(points, e, shift);
  return WAVESIM_OK;
}

wavesim_status ws_find_elements(const ws_builder *builder, ws_points points, ws_shift shift,
                                ws_spec_face face, ws_origin origin, ws_element **elements,
                                wavesim_error *error) {
  if (face.width > ws_extent(builder, 0) + ws_extent(builder, 1)) {
    return WS_REJECT(error, origin, "element_width", "%g m is wider than the grid, which %s",
                     face.width, ws_grid_extent(builder).text);
  }
  ws_element *all = *elements = calloc((size_t)points.count, sizeof *all);
  if (!all) return WS_OUT_OF_MEMORY(error);
  const ws_point normal = ws_point_on_circle((ws_point){0}, 1.0, face.facing);
  for (int64_t e = 0; e < points.count; e++) {
    all[e] = (ws_element){.at = ws_point_moved(points, e, shift), .along = {normal.y, -normal.x}};
  }
  WS_TRY(ws_count_twins(builder, all, points.count, error));
  if (face.has_facing) return WAVESIM_OK;
  if (points.is_line && follow_line(all, points.count, ws_touching(builder))) return WAVESIM_OK;
  WS_TRY(follow_curve(builder, points, shift, origin, all, error));
  if (all[0].pitch > 0.0) return WAVESIM_OK;
  return WS_REJECT(error, origin, NULL,
                   "a lone point has no face; give several, or both element_width and the angle "
                   "that it is facing, such as 90 for down");
}

bool ws_turn_inward(ws_element *elements, int64_t count) {
  ws_point centroid = {0};
  for (int64_t e = 0; e < count; e++) {
    centroid = ws_point_along(centroid, elements[e].at, 1.0 / (double)count);
  }
  double radius = 0.0, least_depth = INFINITY;
  for (const ws_element *one = elements; one < elements + count; one++) {
    const ws_point inward = ws_point_difference(centroid, one->at);
    radius = WS_MAX(radius, ws_distance(centroid, one->at));
    least_depth = WS_MIN(least_depth, fabs(ws_dot(inward, ws_element_normal(one))));
  }
  if (!(least_depth > LEAST_DEPTH * radius)) return false;
  for (ws_element *one = elements; one < elements + count; one++) {
    if (ws_dot(ws_point_difference(centroid, one->at), ws_element_normal(one)) > 0.0) continue;
    one->along = (ws_point){-one->along.x, -one->along.y};
    one->to_middle = -one->to_middle;
  }
  return true;
}

// ---- A face

// Gauss's rule of two points, on panels of at most a cell.
ws_face_points ws_points_of_face(const ws_builder *builder, const ws_element *element,
                                 double width) {
  ws_face_points points = {.count = 1, .share = 1.0, .builder = builder, .element = *element};
  if (width == 0.0) return points;
  ws_interval part = {-0.5 * width, 0.5 * width};
  for (int axis = 0; axis < 2; axis++) {
    const double slope = ws_coordinate(element->along, axis);
    const double middle = ws_coordinate(element->at, axis);
    if (ws_wraps(builder, axis) || fabs(slope) * width <= WS_SNAP * builder->spacing[axis])
      continue;
    const ws_interval inside =
        ws_between(-middle / slope, (ws_extent(builder, axis) - middle) / slope);
    part = (ws_interval){WS_MAX(part.low, inside.low), WS_MIN(part.high, inside.high)};
  }
  const double length = WS_MAX(part.high - part.low, 0.0);
  const double cell = WS_MIN(builder->spacing[0], builder->spacing[1]);
  const double panels = WS_MAX(1.0, ceil(length / cell - WS_SNAP));
  points.count = 2 * (int64_t)panels;
  points.first = part.low;
  points.panel = length / panels;
  points.share = 0.5 * points.panel / width;
  return points;
}

static double onto_axis(const ws_builder *builder, int axis, double coordinate) {
  const double extent = ws_extent(builder, axis);
  if (ws_wraps(builder, axis)) coordinate -= extent * floor(coordinate / extent);
  return WS_MIN(WS_MAX(coordinate, 0.0), extent);
}

ws_point ws_onto_grid(const ws_builder *builder, ws_point point) {
  return (ws_point){onto_axis(builder, 0, point.x), onto_axis(builder, 1, point.y)};
}

ws_point ws_face_point(const ws_face_points *points, int64_t index) {
  if (points->count == 1) return points->element.at;
  const int64_t panel = index / 2;
  const double within = 0.5 + (index % 2 ? 0.5 : -0.5) / sqrt(3.0);
  const ws_point at = ws_point_along(points->element.at, points->element.along,
                                     points->first + ((double)panel + within) * points->panel);
  return ws_onto_grid(points->builder, at);
}
