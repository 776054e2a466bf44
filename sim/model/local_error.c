// The constants are fitted to the errors that docs/shapes.md and docs/dispersion.md list.
#include "sim/model/local_error.h"

#include "sim/model/absorption.h"
#include "sim/model/outline.h"

#define FINER 0.4  // this share of the spacing is taken to resolve what the grid itself does not

// Any corner of a mask is taken to shade a receiver. Steps err most from a slope of a third on.
static void add_mask_outline(const ws_builder *builder, ws_features *features) {
  const ws_mask_outline outline = ws_sketched_outline(builder);
  if (outline.corners == 0) return;
  features->steps = WS_MIN(4.0 * (double)outline.corners / (double)outline.faces, 1.0);
  ws_corners *corners = &features->corners.of[WS_OBSTACLE_RIGID][true];
  if (!corners->exist) *corners = (ws_corners){true, INFINITY, INFINITY, 1.0};
}

ws_features ws_find_features(const ws_builder *builder, const ws_scene *scenes, int count) {
  ws_features features = {.thinnest = INFINITY};
  for (int geometry = 0; geometry < ws_geometry_count(builder->spec); geometry++) {
    features.peak = WS_MAX(features.peak, builder->fits[geometry].band.peak);
  }
  for (int64_t s = 0; s < builder->spec->medium.shape_count; s++) {
    const ws_outline *outline = &builder->outlines->at[s];
    const ws_spec_shape *shape = outline->shape;
    features.admittance = WS_MAX(features.admittance, outline->admittance);
    if (shape->kind == WS_SHAPE_MASK && shape->obstacle == WS_OBSTACLE_RIGID) {
      if (!features.rigid_mask) features.rigid_mask = shape;
    } else if (shape->kind == WS_SHAPE_MASK || !builder->spec->medium.subcell) {
      features.has_staircase[shape->obstacle != WS_OBSTACLE_NONE] = true;
    } else if (shape->obstacle) {
      features.has_obstacle[shape->obstacle] = true;
    } else {
      *(outline->kind == WS_SHAPE_RECTANGLE ? &features.has_level : &features.has_curved) = true;
      features.thinnest = WS_MIN(features.thinnest, ws_thickness_of(outline));
    }
  }
  if (builder->spec->medium.subcell) features.corners = ws_find_corners(builder, scenes, count);
  features.has_curved |= features.corners.has_light_corner;
  add_mask_outline(builder, &features);
  return features;
}

// ---- Errors. `points` is the number of them in the peak wavelength.

static double staircase_error(double points) {
  return 4.0 / points;
}

static double interface_error(bool is_curved, double contrast, double points) {
  return 8.5 / (points * points) + (is_curved ? 1.7 * contrast * contrast / points : 0.0);
}

static double smooth_obstacle_error(const ws_builder *builder, ws_obstacle kind, double points) {
  if (kind == WS_OBSTACLE_FREE) return 1.0 / (points * points);
  return (builder->model->problem.radius > 2 ? 50.0 / points : 14.0) / (points * points);
}

// A level wall of pixels is as exact as a drawn one. Each step of a slanted one is a corner.
static double rigid_mask_error(const ws_features *features, double drawn, double points) {
  const double staircase = staircase_error(points);
  return features->counts_pixels ? staircase : drawn + 0.1 * features->steps * staircase;
}

static double medium_error(const ws_features *features, double contrast, double points) {
  const bool has_interface = features->has_level || features->has_curved;
  double error = has_interface ? interface_error(features->has_curved, contrast, points) : 0.0;
  if (features->has_staircase[false]) error = WS_MAX(error, staircase_error(points));
  return contrast * error;
}

// Of a trace in the shade. The field's slope is infinite at a corner, and more so at a thin edge.
static double corner_error(ws_corners corners, ws_obstacle kind, double points, double spacing) {
  if (!corners.exist) return 0.0;
  const bool is_free = kind == WS_OBSTACLE_FREE;
  const double cells = WS_MIN(corners.thickness / spacing / (is_free ? 1.0 : 2.0), corners.wedge);
  return (is_free ? 2.0 : 2.5) * ws_power(points, -4.0 / 3.0) +
         (1.0 - WS_MIN(cells, 1.0)) * (is_free ? 6.0 : 2.2) / points;
}

static double worst_corner_error(const ws_features *features, bool with_shade, double points,
                                 double spacing) {
  double error = 0.0;
  for (ws_obstacle kind = WS_OBSTACLE_NONE + 1; kind < WS_OBSTACLE_KINDS; kind++) {
    for (int shades = 0; shades < 2; shades++) {
      const double share = shades && with_shade ? 1.0 : 0.5;
      error = WS_MAX(
          error, share * corner_error(features->corners.of[kind][shades], kind, points, spacing));
    }
  }
  return error;
}

// Of a trace behind a gap. A rigid one may lie between the lines that sample a cell, and then lets
// nothing through. What passes a free one depends steeply on its width.
static double gap_error(const ws_features *features, double points, double spacing) {
  const ws_corners rigid = features->corners.of[WS_OBSTACLE_RIGID][true];
  const ws_corners soft = features->corners.of[WS_OBSTACLE_FREE][true];
  if (rigid.exist && rigid.gap < spacing / 8.0) return 1.0;
  return soft.exist && soft.gap < 3.0 * spacing ? staircase_error(points) : 0.0;
}

static double obstacle_error(const ws_builder *builder, const ws_features *features, double points,
                             double spacing) {
  const bool gap_is_narrow =
      builder->unresolved.has_narrow_gap && spacing > FINER * builder->spacing[0];
  double error = features->has_staircase[true] || gap_is_narrow ? staircase_error(points) : 0.0;
  for (ws_obstacle kind = WS_OBSTACLE_NONE + 1; kind < WS_OBSTACLE_KINDS; kind++) {
    if (features->has_obstacle[kind])
      error = WS_MAX(error, smooth_obstacle_error(builder, kind, points));
  }
  if (!features->rigid_mask) return error;
  const double drawn = smooth_obstacle_error(builder, WS_OBSTACLE_RIGID, points);
  return WS_MAX(error, rigid_mask_error(features, drawn, points));
}

// The pressure has a kink at a wall's mirror, which a wide stencil rounds off.
static double side_wall_error(const ws_builder *builder, double points) {
  double absorption = 0.0;
  for (int s = 0; s < 4; s++) {
    const ws_spec_side *side = &builder->spec->boundary.side[s / 2][s % 2];
    if (side->kind == WS_SIDE_WALL) absorption = WS_MAX(absorption, side->absorption);
  }
  const double lost = 1.0 - sqrt(1.0 - absorption);  // of the amplitude
  return lost * lost * (builder->model->problem.radius > 1 ? 0.8 : 1.5 / points) / points;
}

// An obstacle absorbs at nodes, which lie up to half a cell before its outline.
static double drawn_wall_error(const ws_features *features, double points) {
  const double lost = 1.0 - ws_reflection_at(features->admittance, 1.0);
  return 1.4 * lost * lost / points;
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

// What one of many reflections adds. Some of them are at corners.
static void find_reflection_errors(const ws_builder *builder, const ws_features *features,
                                   double contrast, double at_corner, double points,
                                   double each[WS_REFLECTORS]) {
  each[WS_AT_RIGID] = 1.5 * smooth_obstacle_error(builder, WS_OBSTACLE_RIGID, points);
  each[WS_AT_FREE] = 0.75 * smooth_obstacle_error(builder, WS_OBSTACLE_FREE, points);
  each[WS_AT_LEVEL] = 1.75 * interface_error(false, contrast, points);
  each[WS_AT_CURVED] = WS_MAX(each[WS_AT_LEVEL], 0.6 * interface_error(true, contrast, points));
  each[WS_AT_STAIRCASE] = staircase_error(points);
  each[WS_AT_RIGID_MASK] = rigid_mask_error(features, each[WS_AT_RIGID], points);
  for (int k = 0; k < WS_REFLECTORS; k++) each[k] += 0.12 * at_corner;
}

static double reflections_error(const ws_scene *scene, const ws_reflections *reflections,
                                bool of_traces, const double each[WS_REFLECTORS]) {
  if (!of_traces) return ws_accumulated_error(&reflections->field, each);
  double worst = 0.0;
  for (int r = 0; r < scene->listener_count; r++) {
    worst = WS_MAX(worst, ws_accumulated_error(ws_heard_by(reflections, r), each));
  }
  return worst;
}

// Moving a wall shifts the modes, and steps scatter sound toward the walls that absorb.
double ws_decay_error(const ws_builder *builder, const ws_features *features) {
  const double spacing = WS_MAX(builder->spacing[0], builder->spacing[1]);
  const double points = builder->speed.low / (features->peak * spacing);
  return WS_MIN((2.2 + 2.3 * features->steps) / points, 1.0);
}

// Without smoothing the pressure jumps to zero at an absorbing side or a free obstacle, and its
// slope does so at a rigid one. The waves from there are beamed, so the worst trace errs more than
// the field. An outline has fewer of the grid's nodes in proportion to the spacing.
ws_contact_errors ws_find_contact_errors(const ws_builder *builder, const ws_features *features,
                                         bool of_traces, double spacing) {
  if (!builder->initial) return (ws_contact_errors){0};
  const ws_contact contact = builder->initial->contact;
  const double scale = spacing / WS_MAX(builder->spacing[0], builder->spacing[1]);
  const ws_point width = builder->model->smoothing;
  const double cells = WS_MIN(width.x / builder->spacing[0], width.y / builder->spacing[1]) / scale;
  const double rough = ws_exp(-2.0 * cells * cells);
  const double jump = 0.6 * contact.at_sides + 1.2 * contact.at_free;
  const double kink = 0.6 * contact.normal_slope * scale * scale;
  const ws_corners *soft = features->corners.of[WS_OBSTACLE_FREE];
  const double slope = scale * scale *
                       ((soft[0].exist || soft[1].exist ? 1.5 : 0.015) * contact.slope +
                        0.45 * contact.slanted_slope);
  const double edge = 0.002 * contact.at_free / WS_MAX(cells * cells, 1.0);
  const double share = (of_traces ? 1.0 : 0.5) * sqrt(scale);
  return (ws_contact_errors){share * rough * sqrt(jump + kink),
                             share * (1.0 - rough) * sqrt(slope + edge)};
}

double ws_local_error(const ws_builder *builder, const ws_features *features, const ws_scene *scene,
                      const ws_reflections *reflections, bool of_traces, double spacing) {
  const double peak = features->peak;
  if (peak == 0.0) return 0.0;
  const double points = builder->speed.low / (peak * spacing), omega = 2.0 * WS_PI * peak;
  // A film that two nodes share makes a resonator of them.
  const double film = spacing > WS_MIN(features->thinnest, FINER * builder->spacing[0])
                          ? 0.2 * omega * omega * spacing * builder->unresolved.softest_film
                          : 0.0;
  // The sketch may miss a small shape.
  const double contrast = WS_MAX(scene->whole.contrast, ws_contrast_of(builder->density));
  double each[WS_REFLECTORS];
  find_reflection_errors(builder, features, contrast,
                         worst_corner_error(features, false, points, spacing), points, each);
  const double errors[] = {medium_error(features, contrast, points),
                           film,
                           obstacle_error(builder, features, points, spacing),
                           worst_corner_error(features, of_traces, points, spacing),
                           of_traces ? gap_error(features, points, spacing) : 0.0,
                           reflections_error(scene, reflections, of_traces, each),
                           side_wall_error(builder, points),
                           drawn_wall_error(features, points),
                           of_traces ? near_field_error(builder, scene, spacing) : 0.0};
  double worst = 0.0;
  for (size_t i = 0; i < WS_COUNT(errors); i++) worst = WS_MAX(worst, errors[i]);
  return WS_MIN(worst, 1.0);
}
