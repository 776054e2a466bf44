// A line of monopoles w, one to each length ds, radiates the pressure c / (2 ds) times the integral
// of w. So the elements of a pressure source emit 2 ds / c times its derivative.
//
// A reversed recording on a curve around its sources is played as forces of 2 ds p along the inward
// normal instead. They radiate p at every angle, where monopoles give p over the angle's cosine. In
// a uniform medium, a ring of them gives back the initial pressure exactly.
#include "sim/model/sources.h"

#include <xxhash.h>

#include "kernels/bits.h"
#include "sim/model/bands.h"
#include "sim/model/beam.h"
#include "sim/model/elements.h"
#include "sim/model/emission.h"
#include "sim/model/outline.h"
#include "sim/model/paths.h"
#include "sim/model/ray_cast.h"
#include "sim/model/signals.h"

// An entry of `sources`, as one shot has it.
typedef struct {
  ws_point_placer *placer;
  const ws_spec_source *source;
  ws_beam beam;
  ws_element *elements;  // NULL unless their faces matter
  bool is_force, is_derivative;
  uint64_t signal;  // a hash of the wavelets so far
} array;

static ws_point unit(ws_point vector) {
  const double larger = WS_MAX(fabs(vector.x), fabs(vector.y));
  return ws_direction((ws_point){0}, (ws_point){vector.x / larger, vector.y / larger});
}

static bool has_own_signals(const array *self) {
  const ws_wavelet_table *table = ws_table_of(self->placer->builder, self->source);
  return table && table->samples->rows > 1;
}

static void warn_if_unordered(const array *self) {
  const int64_t stray = ws_point_out_of_order(&self->beam);
  if (stray < 0) return;
  ws_warn_of_point(self->placer, &self->placer->source_warning, self->source->origin,
                   ws_point_moved(self->beam.points, stray, self->beam.shift),
                   "out of order, but steer and apodization take the first and the last point as "
                   "the array's ends; list the points from one end to the other");
}

// ---- Pressure

// The side along an axis that the point lies on and that mirrors it evenly, or NULL.
static const ws_spec_side *mirror_at(const ws_builder *builder, ws_point point, int axis) {
  for (int end = 0; end < 2; end++) {
    const double away = ws_coordinate(point, axis) - end * ws_extent(builder, axis);
    if (builder->axis[axis].edge[end] == WS_EDGE_EVEN && builder->axis[axis].pml[end] == 0 &&
        fabs(away) <= WS_SNAP * builder->spacing[axis]) {
      return &builder->spec->boundary.side[axis][end];
    }
  }
  return NULL;
}

static bool lies_in_side(const ws_element *element, int axis) {
  return fabs(ws_coordinate(element->along, axis)) < 0.5;
}

// What its image adds to a point: a wall reflects the back wave of a face that lies in it, and
// hides half of one that ends on it.
static double gain_from_sides(const ws_builder *builder, const ws_element *element,
                              ws_point point) {
  double gain = 1.0;
  for (int axis = 0; axis < 2; axis++) {
    const ws_spec_side *side = mirror_at(builder, point, axis);
    if (!side) continue;
    gain *= lies_in_side(element, axis) && side->kind == WS_SIDE_WALL
                ? 1.0 + sqrt(1.0 - side->absorption)
                : 2.0;
  }
  return gain;
}

// Likewise for a rigid obstacle that the face touches, or lies up to half a cell from, as the last
// node before a mask does.
static double gain_from_obstacles(const ws_builder *builder, const ws_element *element,
                                  ws_point point) {
  static const double cells[] = {-0.01, 0.01, -0.6, 0.6};
  const ws_point normal = ws_element_normal(element);
  const ws_point cell = {normal.x * builder->spacing[0], normal.y * builder->spacing[1]};
  for (size_t i = 0; i < WS_COUNT(cells) && builder->model->has_obstacles; i++) {
    const ws_outline *outline = ws_outline_at(builder, ws_point_along(point, cell, cells[i]));
    if (outline && outline->shape->obstacle == WS_OBSTACLE_RIGID) {
      return 2.0 / (1.0 + outline->admittance);
    }
  }
  return 1.0;
}

// That of the nearest of the four nodes around the point that is not in an obstacle.
static double speed_at(const ws_builder *builder, ws_medium_patch *patch, ws_point point) {
  if (builder->speed.low == builder->speed.high) return builder->speed.low;
  const ws_point cells = {point.x / builder->spacing[0], point.y / builder->spacing[1]};
  const ws_point corner = {floor(cells.x), floor(cells.y)};
  const ws_rect area = {(int)corner.x + builder->axis[0].pml[0],
                        (int)corner.y + builder->axis[1].pml[0], 2, 2};
  ws_patch_place(builder, patch, area, 0);
  ws_patch_sample(builder, patch, NULL);
  double speed = builder->speed.low, nearest = INFINITY;
  for (int n = 0; n < 4; n++) {
    const double away = ws_squared_distance(cells, ws_point_sum(corner, (ws_point){n & 1, n >> 1}));
    if (patch->obstacle[n] || away > nearest - WS_SNAP) continue;
    nearest = away;
    speed = patch->property[WS_SPEED][n];
  }
  return speed;
}

// From the pressure on an element's face to the strength of a monopole or force at a point of it.
// A recording that is played as forces stands for the gaps between the faces too.
static double per_pascal(const array *self, const ws_element *element, ws_point point) {
  const ws_builder *builder = self->placer->builder;
  const double width = self->source->face.width;
  const bool takes_width = width > 0.0 && !(self->is_force && element->pitch > 0.0);
  const double length = (takes_width ? width : element->pitch) / (double)element->twins;
  if (self->is_force) return 2.0 * length;
  const double travel = speed_at(builder, self->placer->patch, point) * builder->model->dt;
  const double gain =
      gain_from_sides(builder, element, point) * gain_from_obstacles(builder, element, point);
  return 2.0 * length / travel / gain;
}

// A mirror would cancel forces along its normal.
static bool plays_as_forces(const array *self) {
  const ws_builder *builder = self->placer->builder;
  if (!self->source->reverse) return false;
  for (int64_t e = 0; e < self->beam.points.count; e++) {
    const ws_point at = self->elements[e].at;
    if (mirror_at(builder, at, 0) || mirror_at(builder, at, 1)) return false;
  }
  return ws_turn_inward(self->elements, self->beam.points.count);
}

static void warn_if_sparse(const array *self) {
  ws_point_placer *placer = self->placer;
  const double frequency = ws_source_band(placer->builder, self->source).peak;
  for (int64_t e = 0; e < self->beam.points.count && self->source->face.width == 0.0; e++) {
    if (self->elements[e].pitch * frequency <= placer->builder->speed.low) continue;
    ws_warn_of_point(placer, &placer->source_warning, self->source->origin, self->elements[e].at,
                     "more than a wavelength from its neighbours, so the array radiates as "
                     "separate points; give more of them, or an element_width");
    return;
  }
}

static bool lies_against_wall(const ws_builder *builder, const ws_element *element) {
  for (int axis = 0; axis < 2; axis++) {
    if (mirror_at(builder, element->at, axis) && lies_in_side(element, axis)) return true;
  }
  return gain_from_obstacles(builder, element, element->at) != 1.0;
}

// The end of a strip stays on the side that mirrors it.
static void move_to_middle(const ws_builder *builder, ws_element *element) {
  const ws_point at = element->at;
  const ws_point middle = ws_point_along(at, ws_element_normal(element), element->to_middle);
  element->at = ws_onto_grid(builder, (ws_point){mirror_at(builder, at, 0) ? at.x : middle.x,
                                                 mirror_at(builder, at, 1) ? at.y : middle.y});
}

// Only the rank that owns an element's row has the medium and the masks around it.
static wavesim_status check_strip(const array *self, const ws_element *one, double frequency,
                                  wavesim_error *error) {
  ws_builder *builder = self->placer->builder;
  builder->ranks.order++;
  const int row = builder->axis[1].pml[0] + ws_nearest_node(builder, one->at, 1);
  if (!ws_slab_owns(&builder->slab, row)) return WAVESIM_OK;
  const double wavelength = speed_at(builder, self->placer->patch, one->at) / frequency;
  const bool is_deep = one->thickness > wavelength / 3.0;
  if (!is_deep && !lies_against_wall(builder, one)) return WAVESIM_OK;
  const ws_point given = ws_user_point(builder, one->at);
  return WS_REJECT(
      error, self->source->origin, NULL,
      "its points around (%.10g, %.10g) lie %.3g m deep, %s, so they are not one "
      "face. Give one row of points along the face, or each row as a source of its own",
      given.x, given.y, one->thickness,
      is_deep ? "over a third of a wavelength" : "against a wall");
}

// A strip stands for one face along its centre line, and radiates from there. But a point whose
// delay or signal may have been worked out for its place stays at that place.
static wavesim_status flatten_strips(const array *self, wavesim_error *error) {
  const ws_builder *builder = self->placer->builder;
  const bool stays = self->source->focused || self->beam.delays || has_own_signals(self);
  const double frequency = ws_source_band(builder, self->source).peak;
  for (ws_element *one = self->elements; one < self->elements + self->beam.points.count; one++) {
    if (one->thickness <= ws_touching(builder) || !ws_is_on_grid(builder, one->at)) continue;
    WS_TRY(check_strip(self, one, frequency, error));
    if (!stays) move_to_middle(builder, one);
  }
  return WAVESIM_OK;
}

// Faces at a corner or on a tight curve may overlap a little.
static void warn_if_overlapping(const array *self) {
  const int64_t count = self->beam.points.count;
  double pitch = 0.0;
  for (int64_t e = 0; e < count; e++) pitch += self->elements[e].pitch / (double)count;
  if (pitch == 0.0 || self->source->face.width <= 1.1 * pitch) return;
  ws_warn_of_point(self->placer, &self->placer->source_warning, self->source->origin,
                   self->elements[0].at,
                   "nearer to its neighbours than element_width, so their faces overlap and their "
                   "pressures add up; give the width of one element");
}

// ---- Nodes

static wavesim_status find_footprint(const array *self, const ws_element *element, ws_point point,
                                     ws_footprint *footprint, wavesim_error *error) {
  ws_point_placer *placer = self->placer;
  ws_builder *builder = placer->builder;
  const ws_spec_source *source = self->source;
  const int near = WS_MAX(builder->slab.ghost[0], builder->slab.ghost[1]) + WS_SINC_REACH;
  builder->ranks.order++;
  if (self->is_force) {
    const ws_point direction =
        source->kind == WS_SOURCE_FORCE ? unit(source->direction) : ws_element_normal(element);
    WS_TRY(ws_gradient_footprint_of(builder, point, direction, source->origin, near, placer->patch,
                                    footprint, error));
  } else {
    WS_TRY(ws_footprint_of(builder, point, source->origin, near, placer->patch, footprint, error));
  }
  if (!footprint->is_near) return WAVESIM_OK;
  if (footprint->in_obstacle) {
    const ws_point given = ws_user_point(builder, point);
    return WS_REJECT(error, source->origin, NULL, "the point (%.10g, %.10g) is inside an obstacle",
                     given.x, given.y);
  }
  if (footprint->count == 0) {
    ws_warn_of_point(placer, &placer->source_warning, source->origin, point,
                     self->is_force
                         ? "on a side that cancels a force in its direction, so it emits nothing"
                         : "on a free side, where p is zero, so it emits nothing");
  }
  return WAVESIM_OK;
}

// The force on the nodes is the transpose of sampling the field or its gradient, divided by the
// node's share of a cell and by the physics' source divisor.
static wavesim_status add_point(const array *self, const ws_element *element, ws_point point,
                                double weight, wavesim_error *error) {
  ws_point_placer *placer = self->placer;
  const ws_builder *builder = placer->builder;
  ws_footprint footprint;
  WS_TRY(find_footprint(self, element, point, &footprint, error));
  if (!footprint.is_near) return WAVESIM_OK;
  if (self->source->kind == WS_SOURCE_PRESSURE) weight *= per_pascal(self, element, point);
  const double scale = weight * builder->spacing[0] / builder->spacing[1] / footprint.divisor;
  for (int t = 0; t < footprint.count; t++) {
    const ws_node node = footprint.tap[t].node;
    const int mirrors = ws_is_on_edge(&builder->axis[0], node.x, WS_EDGE_EVEN) +
                        ws_is_on_edge(&builder->axis[1], node.y, WS_EDGE_EVEN);
    footprint.tap[t].weight *= scale * (1 << mirrors);
    int y[2];
    for (int image = ws_slab_images(&builder->slab, node.y, y) - 1; image >= 0; image--) {
      const ws_link link = {{node.x, y[image], placer->batch_index},
                            placer->problem->sources.count - 1,
                            footprint.tap[t].weight};
      WS_TRY(ws_links_add(&placer->forces, link, error));
    }
  }
  if (footprint.is_owned)
    ws_hash_footprint(placer, &footprint, self->signal + (uint64_t)builder->ranks.order);
  return WAVESIM_OK;
}

// An element whose middle is off the grid is refused as a point there is.
static wavesim_status add_element(const array *self, int64_t index, wavesim_error *error) {
  const ws_builder *builder = self->placer->builder;
  const ws_beam *beam = &self->beam;
  const ws_element element =
      self->elements ? self->elements[index]
                     : (ws_element){.at = ws_point_moved(beam->points, index, beam->shift)};
  const double width = ws_is_on_grid(builder, element.at) ? self->source->face.width : 0.0;
  const ws_face_points face = ws_points_of_face(builder, &element, width);
  const double weight = ws_element_weight(beam, index) * face.share;
  const int64_t first_link = self->placer->forces.count;
  for (int64_t p = 0; p < face.count; p++) {
    WS_TRY(add_point(self, &element, ws_face_point(&face, p), weight, error));
  }
  if (face.count > 1) ws_links_merge(&self->placer->forces, first_link);
  return WAVESIM_OK;
}

// ---- Wavelets

// Stored checkpoints depend on this hash. It takes `first_sample` as if no sources shared a table.
static uint64_t hash_wavelet(ws_wavelet wavelet, int64_t earlier_samples, uint64_t seed) {
  wavelet.first_sample = earlier_samples;
  return XXH3_64bits_withSeed(&wavelet, sizeof wavelet, seed);
}

// Neighbours with one signal and one delay share a wavelet.
static wavesim_status add_elements(array *self, int64_t earlier_samples, wavesim_error *error) {
  const ws_builder *builder = self->placer->builder;
  const ws_spec_source *source = self->source;
  const ws_wavelet_table *table = ws_table_of(builder, source);
  const bool has_own = has_own_signals(self);
  const uint64_t variant = 2 * self->is_derivative + source->reverse;
  self->signal = table ? table->hash : XXH3_64bits("", 0);
  if (variant != 0) self->signal = ws_mix(self->signal + variant);
  for (int64_t e = 0; e < self->beam.points.count; e++) {
    if (has_own || !ws_fires_with_previous(&self->beam, e)) {
      const double delay = ws_element_delay(&self->beam, e);
      if (!isfinite(delay)) return WS_REJECT(error, source->origin, NULL, "its delays overflow");
      const ws_wavelet wavelet = ws_signal_wavelet(builder, source, delay, builder->model->dt);
      self->signal = hash_wavelet(wavelet, earlier_samples, self->signal);
      WS_TRY(ws_emit(self->placer, source, wavelet, has_own ? e : 0, self->is_derivative, error));
    }
    WS_TRY(add_element(self, e, error));
  }
  return WAVESIM_OK;
}

static wavesim_status check_strength(const array *self, wavesim_error *error) {
  const ws_builder *builder = self->placer->builder;
  const ws_spec_source *source = self->source;
  const ws_wavelet_table *table = ws_table_of(builder, source);
  const int64_t count = self->beam.points.count;
  double weight = self->beam.weights ? 0.0 : 1.0;
  for (int64_t e = 0; e < count && self->beam.weights; e++) {
    weight = WS_MAX(weight, fabs(self->beam.weights[e]));
  }
  const double peak = fabs(source->amplitude) * (table ? table->peak : 1.0) * weight;
  return ws_check_magnitude(builder, peak, ws_wavelet_origin(source), "amplitude", error);
}

// The caller frees the elements.
static wavesim_status add_source(array *self, ws_shift shift, int64_t earlier_samples,
                                 wavesim_error *error) {
  ws_builder *builder = self->placer->builder;
  const ws_spec_source *source = self->source;
  const bool is_pressure = source->kind == WS_SOURCE_PRESSURE;
  builder->ranks.order++;
  WS_TRY(ws_form_beam(builder, source, shift, self->placer->patch, &self->beam, error));
  WS_TRY(check_strength(self, error));
  warn_if_unordered(self);
  if (is_pressure || source->face.width > 0.0) {
    WS_TRY(ws_find_elements(builder, self->beam.points, shift, source->face, source->origin,
                            &self->elements, error));
  }
  if (is_pressure && source->face.width == 0.0) WS_TRY(flatten_strips(self, error));
  if (is_pressure) warn_if_sparse(self);
  self->is_force = is_pressure ? plays_as_forces(self) : source->kind == WS_SOURCE_FORCE;
  self->is_derivative = is_pressure && !self->is_force;
  if (self->is_derivative) warn_if_overlapping(self);
  return add_elements(self, earlier_samples, error);
}

static wavesim_status make_room(ws_point_placer *placer, const ws_spec_shot *shot,
                                wavesim_error *error) {
  ws_problem *problem = placer->problem;
  int64_t points = problem->sources.count + 1;
  for (int64_t s = 0; s < shot->source_count; s++) {
    points += ws_source_points(placer->builder->spec, &shot->sources[s]).count;
  }
  ws_wavelet *wavelets = reallocarray(problem->sources.wavelets, (size_t)points, sizeof *wavelets);
  if (!wavelets) return WS_OUT_OF_MEMORY(error);
  problem->sources.wavelets = wavelets;
  return WAVESIM_OK;
}

wavesim_status ws_place_sources(ws_point_placer *placer, const ws_spec_shot *shot,
                                wavesim_error *error) {
  WS_TRY(make_room(placer, shot, error));
  int64_t earlier_samples = 0;
  for (int64_t s = 0; s < shot->source_count; s++) {
    array one = {.placer = placer, .source = &shot->sources[s]};
    const wavesim_status status = add_source(&one, shot->source_shift, earlier_samples, error);
    free(one.elements);
    WS_TRY(status);
    const ws_wavelet_table *table = ws_table_of(placer->builder, one.source);
    if (table) earlier_samples += table->samples->columns;
  }
  return WAVESIM_OK;
}
