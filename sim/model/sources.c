#include "sim/model/sources.h"

#include <xxhash.h>

#include "sim/model/signals.h"

// An entry of `sources`, with the shift that one shot gives it.
typedef struct {
  const ws_spec_source *source;
  ws_points points;
  ws_shift shift;
} moved_source;

static ws_point element_of(moved_source moved, int64_t element) {
  return ws_point_moved(moved.points, element, moved.shift);
}

static double distance(ws_point a, ws_point b) {
  return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

static ws_point unit(ws_point vector) {
  const double larger = WS_MAX(fabs(vector.x), fabs(vector.y));
  const ws_point scaled = {vector.x / larger, vector.y / larger};
  const double length = distance(scaled, (ws_point){0});
  return (ws_point){scaled.x / length, scaled.y / length};
}

// The distance from an element to the focus or to the steered wavefront, up to a constant.
static double path_of(moved_source moved, int64_t element) {
  const ws_spec_source *source = moved.source;
  const ws_point first = element_of(moved, 0), here = element_of(moved, element);
  if (source->focused) return distance(here, ws_shifted(source->focus, moved.shift));
  if (!source->steered) return 0.0;
  const ws_point last = element_of(moved, moved.points.count - 1);
  const double length = distance(first, last);
  if (length == 0.0) return 0.0;
  const double along =
      (here.x - first.x) * (last.x - first.x) + (here.y - first.y) * (last.y - first.y);
  return -along / length * ws_sine_of_turns(source->steer / 360.0);
}

// The speed that an array's delays assume. By default it is the medium's at the array's middle,
// which only one rank has.
static wavesim_status find_speed(ws_point_placer *placer, moved_source moved, double *speed,
                                 wavesim_error *error) {
  const ws_spec_source *source = moved.source;
  *speed = source->focused || source->steered ? source->speed : 1.0;
  if (*speed > 0.0) return WAVESIM_OK;
  ws_builder *builder = placer->builder;
  const int64_t count = moved.points.count;
  const ws_point one = element_of(moved, (count - 1) / 2), other = element_of(moved, count / 2);
  const double middle[2] = {0.5 * (one.x + other.x), 0.5 * (one.y + other.y)};
  for (int axis = 0; axis < 2; axis++) {
    const double node = WS_MAX(0.0, rint(middle[axis] / builder->spacing[axis]));
    placer->patch->line[axis] = (ws_line){1, {(int)WS_MIN(node, builder->size[axis] - 1)}};
  }
  if (ws_slab_owns(&builder->slab, builder->axis[1].pml[0] + placer->patch->line[1].node[0])) {
    ws_patch_sample(builder, placer->patch, NULL);
    const double there = placer->patch->property[WS_SPEED][0];
    *speed =
        there > 0.0 ? WS_MIN(there, builder->speed.high) : builder->speed.low;  // in an obstacle
  }
  return ws_ranks_reduce(&builder->ranks, speed, sizeof(double), ws_reduce_max, error);
}

// The window's zeros lie one pitch past the ends, so that no element has zero weight.
static double apodization(moved_source moved, int64_t element) {
  if (moved.source->apodization != WS_APODIZATION_HANN) return 1.0;
  const double root =
      ws_sine_of_turns(0.5 * (double)(element + 1) / (double)(moved.points.count + 1));
  return root * root;
}

// The force is the transpose of interpolation, divided by the node's share of a cell and by the
// physics' source divisor.
static wavesim_status add_force(ws_point_placer *placer, moved_source moved, int64_t element,
                                uint64_t signal, wavesim_error *error) {
  ws_builder *builder = placer->builder;
  const ws_spec_source *source = moved.source;
  const ws_point point = element_of(moved, element);
  const int near = WS_MAX(builder->slab.ghost[0], builder->slab.ghost[1]) + WS_SINC_REACH;
  ws_footprint footprint;
  builder->ranks.order++;
  WS_TRY(source->kind == WS_SOURCE_FORCE
             ? ws_gradient_footprint_of(builder, point, unit(source->direction), source->origin,
                                        near, placer->patch, &footprint, error)
             : ws_footprint_of(builder, point, source->origin, near, placer->patch, &footprint,
                               error));
  if (!footprint.is_near) return WAVESIM_OK;
  if (footprint.in_obstacle) {
    const ws_point given = ws_user_point(builder, point);
    return WS_REJECT(error, source->origin, NULL, "the point (%.10g, %.10g) is inside an obstacle",
                     given.x, given.y);
  }
  if (footprint.count == 0) {
    ws_warn_of_point(placer, &placer->source_warning, source->origin, point,
                     source->kind == WS_SOURCE_FORCE
                         ? "on a side that cancels a force in its direction, so it emits nothing"
                         : "on a free side, where p is zero, so it emits nothing");
  }
  const double scale =
      apodization(moved, element) * builder->spacing[0] / builder->spacing[1] / footprint.divisor;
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
    ws_hash_footprint(placer, &footprint, signal + (uint64_t)builder->ranks.order);
  return WAVESIM_OK;
}

// Puts a table of samples in the problem unless another source has, and sets `first` to its start.
static wavesim_status add_table(ws_point_placer *placer, int64_t index, int64_t *first,
                                wavesim_error *error) {
  const ws_array *table = placer->builder->tables[index].samples;
  __typeof__(placer->problem->sources) *sources = &placer->problem->sources;
  int64_t *end = &placer->table_ends[index];
  if (*end == 0) {
    const int64_t count = sources->sample_count + table->columns;
    double *samples = reallocarray(sources->samples, (size_t)count, sizeof *samples);
    if (!samples) return WS_OUT_OF_MEMORY(error);
    memcpy(samples + sources->sample_count, table->data, ws_array_bytes(table));
    sources->samples = samples;
    sources->sample_count = *end = count;
  }
  *first = *end - table->columns;
  return WAVESIM_OK;
}

// Stored checkpoints depend on this hash. It takes `first_sample` as if no sources shared a table.
static uint64_t hash_wavelet(ws_wavelet *wavelet, int64_t earlier_samples, uint64_t seed) {
  const int64_t first_sample = wavelet->first_sample;
  wavelet->first_sample = earlier_samples;
  const uint64_t hash = XXH3_64bits_withSeed(wavelet, sizeof *wavelet, seed);
  wavelet->first_sample = first_sample;
  return hash;
}

// The element with the longest path fires first. Neighbours with one delay share a wavelet.
static wavesim_status add_source(ws_point_placer *placer, moved_source moved,
                                 int64_t earlier_samples, wavesim_error *error) {
  const ws_spec_source *source = moved.source;
  ws_problem *problem = placer->problem;
  const ws_wavelet_table *table = ws_table_of(placer->builder, source);
  int64_t first_sample = 0;
  if (table && placer->table_ends) WS_TRY(add_table(placer, source->array, &first_sample, error));
  const double peak = fabs(source->amplitude) * (table ? table->peak : 1.0);
  placer->builder->ranks.order++;
  WS_TRY(ws_check_magnitude(placer->builder, peak, ws_wavelet_origin(source), "amplitude", error));
  uint64_t signal = table ? table->hash : XXH3_64bits("", 0);
  double speed, longest = -INFINITY;
  WS_TRY(find_speed(placer, moved, &speed, error));
  for (int64_t e = 0; e < moved.points.count; e++) longest = WS_MAX(longest, path_of(moved, e));
  for (int64_t e = 0; e < moved.points.count; e++) {
    if (e == 0 || path_of(moved, e) != path_of(moved, e - 1)) {
      const double delay = (longest - path_of(moved, e)) / speed;
      if (!isfinite(delay)) return WS_REJECT(error, source->origin, NULL, "its delays overflow");
      ws_wavelet *wavelet = &problem->sources.wavelets[problem->sources.count++];
      *wavelet = ws_signal_wavelet(placer->builder, source, delay, placer->builder->model->dt);
      wavelet->first_sample = first_sample;
      signal = hash_wavelet(wavelet, earlier_samples, signal);
    }
    WS_TRY(add_force(placer, moved, e, signal, error));
  }
  return WAVESIM_OK;
}

static wavesim_status make_room(ws_point_placer *placer, const ws_spec_shot *shot,
                                wavesim_error *error) {
  ws_problem *problem = placer->problem;
  int64_t points = problem->sources.count + 1;
  for (int64_t s = 0; s < shot->source_count; s++)
    points += ws_source_points(placer->builder->spec, &shot->sources[s]).count;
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
    const ws_spec_source *source = &shot->sources[s];
    WS_TRY(add_source(
        placer,
        (moved_source){source, ws_source_points(placer->builder->spec, source), shot->source_shift},
        earlier_samples, error));
    const ws_wavelet_table *table = ws_table_of(placer->builder, source);
    if (table) earlier_samples += table->samples->columns;
  }
  return WAVESIM_OK;
}
