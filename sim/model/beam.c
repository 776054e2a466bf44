#include "sim/model/beam.h"

#include <inttypes.h>

#include "sim/model/footprint.h"
#include "sim/model/outline.h"
#include "sim/model/paths.h"

static ws_point point_of(const ws_beam *beam, int64_t element) {
  return ws_point_moved(beam->points, element, beam->shift);
}

static ws_point focus_of(const ws_beam *beam) {
  return ws_shifted(beam->source->focus, beam->shift);
}

// The distance from an element to the focus or to the steered wavefront, up to a constant.
static double path_of(const ws_beam *beam, int64_t element) {
  const ws_spec_source *source = beam->source;
  const ws_point first = point_of(beam, 0), here = point_of(beam, element);
  if (source->focused) return (beam->diverges ? -1.0 : 1.0) * ws_distance(here, focus_of(beam));
  if (!source->steered) return 0.0;
  const ws_point last = point_of(beam, beam->points.count - 1);
  const double length = ws_distance(first, last);
  if (length == 0.0) return 0.0;
  const double along = ws_dot(ws_point_difference(here, first), ws_point_difference(last, first));
  return -along / length * ws_sine_of_turns(source->steer / 360.0);
}

// Moves the beam to the coordinates of the whole grid, and returns that grid's builder.
static const ws_builder *leave_aperture(const ws_builder *builder, ws_beam *beam) {
  if (builder->is_aperture) builder = builder->survey->builder;
  beam->shift.first_node = builder->spec->grid.first_node;
  return builder;
}

// An array radiates to both sides, but one that lies near an edge of the grid faces away from it.
// So a focus is behind it if that is past this edge, with three quarters of the grid on the other
// side.
static bool focus_is_behind(const ws_builder *builder, ws_beam beam) {
  builder = leave_aperture(builder, &beam);
  const ws_point first = point_of(&beam, 0), focus = focus_of(&beam);
  if (ws_is_on_grid(builder, focus)) return false;
  const ws_point chord = ws_point_difference(point_of(&beam, beam.points.count - 1), first);
  const double side = ws_cross(chord, ws_point_difference(focus, first)) < 0.0 ? -1.0 : 1.0;
  ws_interval grid = {0};
  for (int c = 0; c < 4; c++) {
    const ws_point corner = {c % 2 ? ws_extent(builder, 0) : 0.0,
                             c / 2 ? ws_extent(builder, 1) : 0.0};
    const double height = side * ws_cross(chord, ws_point_difference(corner, first));
    ws_widen(&grid, (ws_interval){height, height});
  }
  return ws_cross(chord, ws_point_difference(focus, first)) != 0.0 && -grid.low > 3.0 * grid.high;
}

// The speed that an array's delays assume. By default it is the medium's at the array's middle,
// which only one rank has.
static wavesim_status find_speed(ws_builder *builder, ws_medium_patch *patch, ws_beam *beam,
                                 wavesim_error *error) {
  const ws_spec_source *source = beam->source;
  double *speed = &beam->speed;
  *speed = source->focused || source->steered ? source->speed : 1.0;
  if (*speed > 0.0) return WAVESIM_OK;
  const int64_t count = beam->points.count;
  ws_beam moved = *beam;
  const ws_builder *whole = leave_aperture(builder, &moved);
  const ws_point one = point_of(&moved, (count - 1) / 2), other = point_of(&moved, count / 2);
  const ws_point middle = {0.5 * (one.x + other.x), 0.5 * (one.y + other.y)};
  for (int axis = 0; axis < 2; axis++) {
    const int first = axis == 0 ? builder->first_column : 0;
    patch->line[axis] = (ws_line){1, {ws_nearest_node(whole, middle, axis) - first}};
  }
  if (ws_slab_owns(&builder->slab, builder->axis[1].pml[0] + patch->line[1].node[0])) {
    ws_patch_sample(builder, patch, NULL);
    const double there = patch->property[WS_SPEED][0];
    *speed =
        there > 0.0 ? WS_MIN(there, builder->speed.high) : builder->speed.low;  // in an obstacle
  }
  return ws_ranks_reduce(&builder->ranks, speed, sizeof(double), ws_reduce_max, error);
}

static wavesim_status take_list(const ws_builder *builder, const ws_beam *beam, ws_spec_list list,
                                const char *name, const double **values, wavesim_error *error) {
  list = ws_list_values(builder->spec, list);
  *values = list.at;
  if (!list.at || list.count == beam->points.count) return WAVESIM_OK;
  return WS_REJECT(error, beam->source->origin, name,
                   "has %" PRId64 " numbers, and needs one for each of the %" PRId64 " points",
                   list.count, beam->points.count);
}

wavesim_status ws_form_beam(ws_builder *builder, const ws_spec_source *source, ws_shift shift,
                            ws_medium_patch *patch, ws_beam *beam, wavesim_error *error) {
  *beam =
      (ws_beam){source, ws_source_points(builder->spec, source), shift, .longest_path = -INFINITY};
  WS_TRY(take_list(builder, beam, source->delays, "delays", &beam->delays, error));
  WS_TRY(take_list(builder, beam, source->weights, "weights", &beam->weights, error));
  beam->diverges = source->focused && (source->diverges || focus_is_behind(builder, *beam));
  WS_TRY(find_speed(builder, patch, beam, error));
  for (int64_t e = 0; e < beam->points.count; e++) {
    beam->longest_path = WS_MAX(beam->longest_path, path_of(beam, e));
    if (!beam->delays || beam->delays[e] >= 0.0) continue;
    return WS_REJECT(error, source->origin, "delays",
                     "that of point %" PRId64
                     " is %g s; subtract the least from all, so that none "
                     "is negative",
                     e, beam->delays[e]);
  }
  return WAVESIM_OK;
}

// A step back over most of the array is not one along it. Those round a ring are shorter.
int64_t ws_point_out_of_order(const ws_beam *beam) {
  const ws_points points = beam->points;
  const bool uses_order = beam->source->steered || beam->source->apodization == WS_APODIZATION_HANN;
  if (!uses_order || points.is_line) return -1;
  const ws_point first = point_of(beam, 0), last = point_of(beam, points.count - 1);
  if (ws_distance(first, last) == 0.0) return -1;
  const ws_point forward = ws_direction(first, last);
  ws_interval x = {first.x, first.x}, y = {first.y, first.y};
  double longest = 0.0;
  int64_t found = -1;
  for (int64_t e = 1; e < points.count; e++) {
    const ws_point here = point_of(beam, e);
    ws_widen(&x, (ws_interval){here.x, here.x});
    ws_widen(&y, (ws_interval){here.y, here.y});
    const double back = ws_dot(ws_point_difference(point_of(beam, e - 1), here), forward);
    if (back <= longest) continue;
    longest = back;
    found = e;
  }
  const double size = ws_distance((ws_point){x.low, y.low}, (ws_point){x.high, y.high});
  return longest > 0.6 * size ? found : -1;
}

bool ws_fires_with_previous(const ws_beam *beam, int64_t element) {
  return element > 0 && path_of(beam, element) == path_of(beam, element - 1) &&
         (!beam->delays || beam->delays[element] == beam->delays[element - 1]);
}

// The element with the longest path fires first.
double ws_element_delay(const ws_beam *beam, int64_t element) {
  const double delay = (beam->longest_path - path_of(beam, element)) / beam->speed;
  return beam->delays ? delay + beam->delays[element] : delay;
}

// The window's zeros lie one pitch past the ends, so that no element has zero weight.
double ws_element_weight(const ws_beam *beam, int64_t element) {
  const double given = beam->weights ? beam->weights[element] : 1.0;
  if (beam->source->apodization != WS_APODIZATION_HANN) return given;
  const double root =
      ws_sine_of_turns(0.5 * (double)(element + 1) / (double)(beam->points.count + 1));
  return root * root * given;
}
