// The constants are fitted to the errors that docs/shapes.md and docs/dispersion.md list.
#include "sim/model/local_error.h"

#include "sim/model/outline.h"

// ---- Features

// Exact for a long strip.
static double thickness_of(const ws_outline *outline) {
  if (outline->kind != WS_SHAPE_POLYGON) {
    const ws_interval *along = outline->bounds.along;
    return WS_MIN(along[0].high - along[0].low, along[1].high - along[1].low);
  }
  const ws_points corners = outline->shape->points;
  double twice_area = 0.0, perimeter = 0.0;
  for (int64_t c = 0; c < corners.count; c++) {
    const ws_point from = corners.at[c], to = corners.at[(c + 1) % corners.count];
    twice_area += from.x * to.y - to.x * from.y;
    perimeter += sqrt(ws_squared_distance(from, to));
  }
  return perimeter > 0.0 ? fabs(twice_area) / perimeter : 0.0;
}

static bool is_within_grid(const ws_builder *builder, ws_point point) {
  return point.x > 0.0 && point.x < (builder->size[0] - 1) * builder->spacing[0] && point.y > 0.0 &&
         point.y < (builder->size[1] - 1) * builder->spacing[1];
}

// A bend of under 45 degrees is no corner.
static void add_corner(const ws_builder *builder, ws_point before, ws_point at, ws_point after,
                       ws_corners *corners) {
  const ws_point a = {before.x - at.x, before.y - at.y}, b = {after.x - at.x, after.y - at.y};
  const double cosine = a.x * b.x + a.y * b.y, sine = fabs(a.x * b.y - a.y * b.x);
  if (!is_within_grid(builder, at) || -cosine > sine) return;
  corners->exist = true;
  if (sine < cosine) corners->wedge = WS_MIN(corners->wedge, sine / cosine);
}

static ws_corners corners_of(const ws_builder *builder, const ws_outline *outline) {
  const ws_spec_shape *shape = outline->shape;
  const ws_point from = shape->from, to = shape->to;
  ws_point box[] = {from, {to.x, from.y}, to, {from.x, to.y}};
  const ws_points points =
      shape->kind == WS_SHAPE_RECTANGLE ? (ws_points){.count = 4, .at = box} : shape->points;
  ws_corners corners = {.thickness = thickness_of(outline), .wedge = 1.0};
  for (int64_t c = 0, n = points.count; c < n; c++) {
    add_corner(builder, points.at[c], points.at[(c + 1) % n], points.at[(c + 2) % n], &corners);
  }
  return corners;
}

static bool crosses(const ws_box *box, ws_point from, ws_point to) {
  ws_interval part = {0.0, 1.0};  // of the way
  for (int axis = 0; axis < 2; axis++) {
    const double start = ws_coordinate(from, axis), way = ws_coordinate(to, axis) - start;
    const ws_interval sides = box->along[axis];
    if (way == 0.0 && !ws_overlap(sides, (ws_interval){start, start})) return false;
    if (way == 0.0) continue;
    const ws_interval inside = ws_between((sides.low - start) / way, (sides.high - start) / way);
    part = (ws_interval){WS_MAX(part.low, inside.low), WS_MIN(part.high, inside.high)};
  }
  return part.low <= part.high;
}

static bool shades_a_receiver(const ws_box *box, const ws_scene *scenes, int count) {
  for (const ws_scene *scene = scenes; scene < scenes + count; scene++) {
    for (int r = 0; r < scene->listener_count; r++) {
      if (crosses(box, scene->emitter[0].center, scene->listener[r])) return true;
    }
  }
  return false;
}

// The latest obstacle in the list of shapes, into which a later shape may cut a door.
typedef struct {
  const ws_outline *outline;
  double thickness;
  bool shades;
} latest_obstacle;

// A rectangle around the source is a room, whose corners do not jut into it.
static void add_corners(const ws_builder *builder, const ws_outline *outline,
                        latest_obstacle obstacle, ws_point source, ws_features *features) {
  if (outline->kind == WS_SHAPE_RECTANGLE && crosses(&outline->bounds, source, source)) return;
  const ws_corners own = corners_of(builder, outline);
  if (!own.exist) return;
  ws_corners *all = &features->corners[obstacle.outline->shape->obstacle][obstacle.shades];
  const double thickness = WS_MIN(own.thickness, obstacle.thickness);
  *all = (ws_corners){true, all->exist ? WS_MIN(all->thickness, thickness) : thickness,
                      all->exist ? WS_MIN(all->wedge, own.wedge) : own.wedge};
}

ws_features ws_find_features(const ws_builder *builder, const ws_scene *scenes, int count) {
  ws_features features = {.thinnest = INFINITY};
  for (int geometry = 0; geometry < ws_geometry_count(builder->spec); geometry++) {
    features.peak = WS_MAX(features.peak, builder->fits[geometry].band.peak);
  }
  latest_obstacle obstacle = {0};
  for (int64_t s = 0; s < builder->spec->medium.shape_count && count > 0; s++) {
    const ws_outline *outline = &builder->outlines->at[s];
    const ws_spec_shape *shape = outline->shape;
    if (shape->kind == WS_SHAPE_MASK || !builder->spec->medium.subcell) {
      features.has_staircase[shape->obstacle != WS_OBSTACLE_NONE] = true;
      continue;
    }
    if (shape->obstacle) {
      features.has_obstacle[shape->obstacle] = true;
      obstacle = (latest_obstacle){outline, thickness_of(outline),
                                   shades_a_receiver(&outline->bounds, scenes, count)};
    } else {
      const bool is_level = shape->kind == WS_SHAPE_LAYER || shape->kind == WS_SHAPE_RECTANGLE;
      *(is_level ? &features.has_level : &features.has_curved) = true;
      features.thinnest = WS_MIN(features.thinnest, thickness_of(outline));
    }
    if (obstacle.outline && ws_boxes_overlap(&outline->bounds, &obstacle.outline->bounds)) {
      add_corners(builder, outline, obstacle, scenes->emitter[0].center, &features);
    }
  }
  return features;
}

// ---- Errors. `points` is the number of them in the peak wavelength.

static double staircase_error(double points) {
  return 4.0 / points;
}

static double medium_error(const ws_features *features, double contrast, double points) {
  double error = features->has_level || features->has_curved ? 8.5 / (points * points) : 0.0;
  if (features->has_curved) error += 1.7 * contrast * contrast / points;
  if (features->has_staircase[false]) error = WS_MAX(error, staircase_error(points));
  return contrast * error;
}

// Of a trace in the shade. The field's slope is infinite at a corner, and more so at a thin edge.
static double corner_error(ws_corners corners, ws_obstacle kind, double points, double spacing) {
  if (!corners.exist) return 0.0;
  const bool is_free = kind == WS_OBSTACLE_FREE;
  const double cells = WS_MIN(corners.thickness / spacing / (is_free ? 1.0 : 2.0), corners.wedge);
  return (is_free ? 1.5 : 2.5) * ws_power(points, -4.0 / 3.0) +
         (1.0 - WS_MIN(cells, 1.0)) * (is_free ? 6.0 : 2.2) / points;
}

static double obstacle_error(const ws_builder *builder, const ws_features *features, bool of_traces,
                             double points, double spacing) {
  const double squared = points * points, in_the_open = 0.25;
  const double smooth[] = {[WS_OBSTACLE_FREE] = 1.0 / squared,
                           [WS_OBSTACLE_RIGID] = builder->model->problem.radius > 2
                                                     ? 50.0 / (squared * points)
                                                     : 14.0 / squared};
  const bool gap_is_narrow =
      builder->unresolved.has_narrow_gap && spacing > 0.4 * builder->spacing[0];
  double error = features->has_staircase[true] || gap_is_narrow ? staircase_error(points) : 0.0;
  for (ws_obstacle kind = WS_OBSTACLE_NONE + 1; kind < WS_OBSTACLE_KINDS; kind++) {
    if (features->has_obstacle[kind]) error = WS_MAX(error, smooth[kind]);
    for (int shades = 0; shades < 2; shades++) {
      const double share = shades && of_traces ? 1.0 : in_the_open;
      error = WS_MAX(error,
                     share * corner_error(features->corners[kind][shades], kind, points, spacing));
    }
  }
  return error;
}

// The pressure has a kink at a wall's mirror, which a wide stencil rounds off.
static double wall_error(const ws_builder *builder, double points) {
  double absorption = 0.0;
  for (int s = 0; s < 4; s++) {
    const ws_spec_side *side = &builder->spec->boundary.side[s / 2][s % 2];
    if (side->kind == WS_SIDE_WALL) absorption = WS_MAX(absorption, side->absorption);
  }
  const double lost = 1.0 - sqrt(1.0 - absorption);  // of the amplitude
  return lost * lost * (builder->model->problem.radius > 1 ? 0.8 : 1.5 / points) / points;
}

// A source is as wide as its weights, which are widest halfway between nodes.
static double near_field_error(const ws_builder *builder, const ws_scene *scene, double spacing) {
  const double cells = WS_MAX(scene->nearest / spacing, 1.0);
  if (cells >= 4.0) return 0.0;
  double between = 0.0;
  for (int axis = 0; axis < 2; axis++) {
    const double position = ws_coordinate(scene->emitter[0].center, axis) / builder->spacing[axis];
    between = WS_MAX(between, fabs(ws_sine_of_turns(0.5 * position)));
  }
  return (0.012 + 0.085 * between) / (cells * cells);
}

double ws_local_error(const ws_builder *builder, const ws_features *features, const ws_scene *scene,
                      bool of_traces, double spacing) {
  const double peak = features->peak;
  if (peak == 0.0) return 0.0;
  const double points = builder->speed.low / (peak * spacing), omega = 2.0 * WS_PI * peak;
  // A film that two nodes share makes a resonator of them.
  const double film = spacing > features->thinnest
                          ? 0.2 * omega * omega * spacing * builder->unresolved.softest_film
                          : 0.0;
  const double errors[] = {medium_error(features, scene->whole.contrast, points), film,
                           obstacle_error(builder, features, of_traces, points, spacing),
                           wall_error(builder, points),
                           of_traces ? near_field_error(builder, scene, spacing) : 0.0};
  double worst = 0.0;
  for (size_t i = 0; i < WS_COUNT(errors); i++) worst = WS_MAX(worst, errors[i]);
  return WS_MIN(worst, 1.0);
}
