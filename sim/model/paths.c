#include "sim/model/paths.h"

#include "sim/model/bands.h"

double ws_extent(const ws_builder *builder, int axis) {
  return (builder->size[axis] - !ws_wraps(builder, axis)) * builder->spacing[axis];
}

// Every wall reflects some oblique waves.
double ws_reflectivity(const ws_builder *builder, int axis, int end) {
  const ws_spec_side *side = &builder->spec->boundary.side[axis][end];
  if (side->kind == WS_SIDE_WALL) return WS_MAX(1.0 - side->absorption, 0.03);
  return side->kind == WS_SIDE_ABSORBING ? 0.0 : 1.0;
}

bool ws_is_closed(const ws_builder *builder, int axis) {
  return ws_reflectivity(builder, axis, 0) * ws_reflectivity(builder, axis, 1) == 1.0;
}

static double after_hits(double reflectivity, double hits) {
  if (hits == 0.0 || reflectivity == 1.0) return 1.0;
  return reflectivity > 0.0 ? ws_power(reflectivity, hits) : 0.0;
}

double ws_survival(const ws_builder *builder, int axis, double from, double distance) {
  const int ahead = distance > 0.0;
  const double extent = ws_extent(builder, axis), behind = ahead ? from : extent - from;
  const double crossings = (behind + fabs(distance)) / extent * (1.0 - 1e-9);
  const double hits = floor(WS_MAX(crossings, 0.0));
  return after_hits(ws_reflectivity(builder, axis, ahead), ceil(0.5 * hits)) *
         after_hits(ws_reflectivity(builder, axis, !ahead), floor(0.5 * hits));
}

double ws_echo_path(const ws_builder *builder, int axis, double share) {
  const double low = ws_reflectivity(builder, axis, 0), high = ws_reflectivity(builder, axis, 1);
  if (ws_is_closed(builder, axis)) return INFINITY;
  if (low * high == 0.0) return low + high > 0.0 ? ws_extent(builder, axis) : 0.0;
  return 2.0 * ws_log(share) / ws_log(low * high) * ws_extent(builder, axis);
}

// Hardly any energy travels exactly along an axis, so the sides of the other one end a path too.
double ws_fading_path(const ws_builder *builder, const double direct[2], double share) {
  double alone[2], path[2];
  for (int a = 0; a < 2; a++) {
    alone[a] = direct[a] > 0.0 ? direct[a] + ws_echo_path(builder, a, share) : INFINITY;
  }
  if (isinf(alone[0]) && isinf(alone[1])) return INFINITY;
  for (int a = 0; a < 2; a++) {
    const double leaking = direct[a] + ws_extent(builder, a) + 3.0 * alone[!a];
    path[a] = direct[a] > 0.0 ? WS_MIN(alone[a], leaking) : 0.0;
  }
  return sqrt(path[0] * path[0] + path[1] * path[1]);
}

double ws_path_among_obstacles(const ws_builder *builder, double by_sides, double share) {
  const ws_interval traced = builder->reverberation;
  if (traced.high == 0.0) return by_sides;
  const double scale = ws_log(share) / ws_log(WS_REVERBERATION_SHARE);
  return WS_MAX(WS_MIN(by_sides, scale * traced.high), scale * traced.low);
}

double ws_survival_among_obstacles(const ws_builder *builder, double by_sides, double distance) {
  const ws_interval traced = builder->reverberation;
  if (traced.high == 0.0) return by_sides;
  const double most = ws_power(WS_REVERBERATION_SHARE, distance / traced.high);
  return WS_MAX(WS_MIN(by_sides, most), ws_power(WS_REVERBERATION_SHARE, distance / traced.low));
}

// In a duct, most of the energy goes toward the open ends.
double ws_longest_path(const ws_builder *builder) {
  double direct[2];
  for (int a = 0; a < 2; a++) direct[a] = ws_is_closed(builder, a) ? 0.0 : ws_extent(builder, a);
  return ws_fading_path(builder, direct, 1e-2);
}

bool ws_source_spans(const ws_builder *builder, const ws_spec_source *source, int axis) {
  const double extent = ws_extent(builder, axis);
  const double wavelength = builder->speed.low / ws_source_band(builder, source).high;
  const double widest_duct = ws_wraps(builder, axis) ? wavelength : 0.5 * wavelength;
  if (ws_is_closed(builder, axis) && (extent < widest_duct || builder->size[axis] == 1))
    return true;
  if (!source->points.is_line || source->focused || source->steered) return false;
  const ws_point first = source->points.at[0], last = source->points.at[source->points.count - 1];
  const double length[2] = {fabs(last.x - first.x), fabs(last.y - first.y)};
  const double pitch = length[axis] / (double)WS_MAX(1, source->points.count - 1);
  return length[axis] + pitch > 0.9 * extent && length[!axis] < 0.1 * wavelength &&
         pitch < wavelength;
}
