// The constants are fitted to the errors that docs/shapes.md lists for each kind of outline.
#include "sim/model/outline_error.h"

// `points` is the number of them in the peak wavelength.
static double shape_error(const ws_builder *builder, const ws_spec_shape *shape, double contrast,
                          double points) {
  const double strength = shape->obstacle == WS_OBSTACLE_NONE ? contrast : 1.0;
  if (!builder->spec->medium.subcell) return strength * 4.0 / points;
  const double squared = points * points;
  const bool is_level = shape->kind == WS_SHAPE_LAYER || shape->kind == WS_SHAPE_RECTANGLE;
  if (shape->obstacle == WS_OBSTACLE_NONE) {
    return strength * (8.5 / squared + (is_level ? 0.0 : 1.7 * contrast * contrast / points));
  }
  // The field's slope is infinite at an obstacle's corner.
  const bool has_corners = shape->kind == WS_SHAPE_RECTANGLE || shape->kind == WS_SHAPE_POLYGON;
  const double at_corners = has_corners ? ws_power(points, -4.0 / 3.0) : 0.0;
  if (shape->obstacle == WS_OBSTACLE_FREE) return WS_MAX(1.0 / squared, 0.3 * at_corners);
  const double smooth =
      builder->model->problem.radius > 2 ? 50.0 / (squared * points) : 14.0 / squared;
  return WS_MAX(smooth, 0.8 * at_corners);
}

double ws_outline_error(const ws_builder *builder, const ws_mean_medium *whole, double spacing) {
  const ws_spec *spec = builder->spec;
  double peak = 0.0, worst = 0.0;
  for (int geometry = 0; geometry < ws_geometry_count(spec); geometry++) {
    peak = WS_MAX(peak, builder->fits[geometry].band.peak);
  }
  for (int64_t s = 0; s < spec->medium.shape_count && peak > 0.0; s++) {
    const ws_spec_shape *shape = &spec->medium.shapes[s];
    if (shape->kind == WS_SHAPE_MASK) continue;
    const double error =
        shape_error(builder, shape, whole->contrast, builder->speed.low / (peak * spacing));
    worst = WS_MAX(worst, error);
  }
  return WS_MIN(worst, 1.0);
}
