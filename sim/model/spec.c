#include "sim/model/spec.h"

#include "kernels/portable_math.h"

const ws_property_info ws_properties[WS_PROPERTIES] = {
    [WS_SPEED] = {.name = "speed"},
    [WS_DENSITY] = {.name = "density"},
    [WS_Q] = {.name = "q", .infinity = 1e30},
    [WS_ATTENUATION] = {.name = "attenuation", .may_be_zero = true},
};

const char *const ws_source_kind_names[WS_SOURCE_KINDS] = {"monopole", "pressure", "force"};

ws_point ws_point_on_line(ws_point from, ws_point to, int64_t index, int64_t count) {
  if (index == 0) return from;
  if (index == count - 1) return to;
  // Dividing last keeps round positions exact.
  return (ws_point){from.x + (to.x - from.x) * (double)index / (double)(count - 1),
                    from.y + (to.y - from.y) * (double)index / (double)(count - 1)};
}

ws_point ws_point_on_circle(ws_point center, double radius, double degrees) {
  double cosine, sine;
  ws_turn(degrees / 360.0, &cosine, &sine);
  return (ws_point){center.x + radius * cosine, center.y + radius * sine};
}

double ws_degrees_of_chord(double chord, double radius) {
  const double sine = 0.5 * chord / radius;
  return 360.0 / WS_PI * ws_angle(sine, sqrt(1.0 - sine * sine));
}

ws_point ws_point_moved(ws_points points, int64_t index, ws_shift shift) {
  if (!points.is_line) return ws_shifted(points.at[index], shift);
  return ws_point_on_line(ws_shifted(points.at[0], shift),
                          ws_shifted(points.at[points.count - 1], shift), index, points.count);
}

static ws_spec_shot stepped_shot(const ws_spec *spec, int64_t index) {
  const ws_point source = spec->shots.source_step, receiver = spec->shots.receiver_step;
  const double steps = (double)index;
  return (ws_spec_shot){
      .source_count = spec->source_count,
      .receiver_count = spec->receiver_count,
      .sources = spec->sources,
      .receivers = spec->receivers,
      .source_shift.by = {steps * source.x, steps * source.y},
      .receiver_shift.by = {steps * receiver.x, steps * receiver.y},
  };
}

ws_spec_shot ws_spec_shot_at(const ws_spec *spec, int64_t index) {
  ws_spec_shot shot = spec->shots.list ? spec->shots.list[index] : stepped_shot(spec, index);
  shot.source_shift.first_node = shot.receiver_shift.first_node = spec->grid.first_node;
  return shot;
}

static ws_points points_of(const ws_spec *spec, ws_points given, int64_t array) {
  if (given.count > 0) return given;
  const ws_array *positions = spec->arrays[array].values;
  return (ws_points){.count = positions->rows, .at = positions->data};
}

ws_points ws_source_points(const ws_spec *spec, const ws_spec_source *entry) {
  return points_of(spec, entry->points, entry->positions);
}

ws_points ws_receiver_points(const ws_spec *spec, const ws_spec_receiver *entry) {
  return points_of(spec, entry->points, entry->array);
}

ws_spec_list ws_list_values(const ws_spec *spec, ws_spec_list list) {
  if (!list.is_array) return list;
  const ws_array *values = spec->arrays[list.array].values;
  return (ws_spec_list){.count = values->columns, .at = values->data};
}

bool ws_is_time_reversal(const ws_spec *spec) {
  for (int geometry = 0; geometry < ws_geometry_count(spec); geometry++) {
    const ws_spec_shot shot = ws_spec_shot_at(spec, geometry);
    if (shot.source_count == 0) return false;
    for (int64_t s = 0; s < shot.source_count; s++) {
      if (!shot.sources[s].reverse) return false;
    }
  }
  return true;
}

wavesim_status ws_count_geometry(const ws_spec *spec, int geometry, ws_point_counts *counts,
                                 wavesim_error *error) {
  const ws_spec_shot shot = ws_spec_shot_at(spec, geometry);
  int64_t sources = 0, receivers = 0;
  for (int64_t s = 0; s < shot.source_count; s++) {
    sources += ws_source_points(spec, &shot.sources[s]).count;
    if (sources <= WS_MAX_SOURCES) continue;
    return WS_REJECT(error, shot.sources[s].origin, NULL, "brings the sources to more than %d",
                     WS_MAX_SOURCES);
  }
  for (int64_t r = 0; r < shot.receiver_count; r++) {
    receivers += ws_receiver_points(spec, &shot.receivers[r]).count;
    if (receivers <= WS_MAX_RECEIVERS) continue;
    return WS_REJECT(error, shot.receivers[r].origin, NULL, "brings the receivers to more than %d",
                     WS_MAX_RECEIVERS);
  }
  counts->receivers = WS_MAX(counts->receivers, receivers);
  counts->sources = WS_MAX(counts->sources, sources);
  const int64_t points = spec->shots.count * (counts->sources + counts->receivers);
  if (points <= WS_MAX_SURVEY_POINTS) return WAVESIM_OK;
  return WS_REJECT(
      error, spec->shots.origin, NULL,
      "makes %lld sources and receivers in all, past the limit of %d; split the survey",
      (long long)points, WS_MAX_SURVEY_POINTS);
}
