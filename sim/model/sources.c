// Sources: their wavelets, the delays and weights of arrays, and the force on each node.
#include <xxhash.h>

#include "sim/model/placement.h"
#include "sim/model/signals.h"

// An entry of sources, where one shot has it.
typedef struct {
  const ws_config_source *source;
  ws_point shift;
} array;

static ws_point element_of(array moved, int64_t element) {
  return ws_point_moved(moved.source->points, element, moved.shift);
}

static double distance(ws_point a, ws_point b) {
  return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

// How much farther than some common distance the element's wave is from where all must meet.
static double path_of(array moved, int64_t element) {
  const ws_config_source *source = moved.source;
  const ws_point first = element_of(moved, 0), here = element_of(moved, element);
  if (source->focused) return distance(here, ws_point_sum(source->focus, moved.shift));
  if (!source->steered) return 0.0;
  const ws_point last = element_of(moved, source->points.count - 1);
  const double length = distance(first, last);
  if (length == 0.0) return 0.0;
  const double along =
      (here.x - first.x) * (last.x - first.x) + (here.y - first.y) * (last.y - first.y);
  return -along / length * ws_sine_of_turns(source->steer / 360.0);
}

// The speed that an array's delays assume. Only one rank has the medium at its middle.
static wavesim_status find_speed(ws_placement *work, array moved, double *speed,
                                 wavesim_error *error) {
  const ws_config_source *source = moved.source;
  *speed = source->focused || source->steered ? source->speed : 1.0;
  if (*speed > 0.0) return WAVESIM_OK;
  ws_draft *draft = work->draft;
  const int64_t count = source->points.count;
  const ws_point one = element_of(moved, (count - 1) / 2), other = element_of(moved, count / 2);
  const double middle[2] = {0.5 * (one.x + other.x), 0.5 * (one.y + other.y)};
  for (int axis = 0; axis < 2; axis++) {
    const double node = WS_MAX(0.0, rint(middle[axis] / draft->spacing[axis]));
    work->patch->line[axis] = (ws_line){1, {(int)WS_MIN(node, draft->size[axis] - 1)}};
  }
  if (ws_slab_owns(&draft->slab, draft->axis[1].layer[0] + work->patch->line[1].node[0])) {
    ws_patch_sample(draft, work->patch, NULL);
    const double there = work->patch->property[WS_SPEED][0];
    *speed = there > 0.0 ? WS_MIN(there, draft->speed.high) : draft->speed.low;  // in an obstacle
  }
  return ws_pool_largest(&draft->pool, speed, error);
}

// The window's zeros lie one pitch past the ends, so that every element sounds.
static double apodization(const ws_config_source *source, int64_t element) {
  if (source->apodization != WS_APODIZATION_HANN) return 1.0;
  const double root =
      ws_sine_of_turns(0.5 * (double)(element + 1) / (double)(source->points.count + 1));
  return root * root;
}

// The force is the transpose of interpolation, over the node's share of a cell and the density.
static wavesim_status add_force(ws_placement *work, array moved, int64_t element, uint64_t signal,
                                wavesim_error *error) {
  ws_draft *draft = work->draft;
  const ws_config_source *source = moved.source;
  const ws_point point = element_of(moved, element);
  const int near = WS_MAX(draft->slab.ghost[0], draft->slab.ghost[1]) + WS_SINC_REACH;
  ws_footprint footprint;
  draft->pool.order++;
  WS_TRY(ws_footprint_of(draft, point, source->origin, near, work->patch, &footprint, error));
  if (!footprint.is_near) return WAVESIM_OK;
  if (footprint.buried) {
    return WS_REJECT(error, source->origin, NULL, "the point (%g, %g) is inside an obstacle",
                     point.x, point.y);
  }
  if (footprint.count == 0) {
    ws_remark_on(work, &work->mute, source->origin, point,
                 "on a free side, where p is zero, so it emits nothing");
  }
  const double scale =
      apodization(source, element) * draft->spacing[0] / draft->spacing[1] / footprint.density;
  for (int t = 0; t < footprint.count; t++) {
    const ws_node node = footprint.tap[t].node;
    const int mirrors = ws_is_on_edge(&draft->axis[0], node.x, WS_EDGE_EVEN) +
                        ws_is_on_edge(&draft->axis[1], node.y, WS_EDGE_EVEN);
    footprint.tap[t].weight *= scale * (1 << mirrors);
    int y[2];
    for (int image = ws_slab_images(&draft->slab, node.y, y) - 1; image >= 0; image--) {
      const ws_link link = {{node.x, y[image], work->sheet},
                            work->problem->sources.count - 1,
                            footprint.tap[t].weight};
      WS_TRY(ws_links_add(&work->forces, link, error));
    }
  }
  if (footprint.is_owned) ws_hash_footprint(work, &footprint, signal + (uint64_t)draft->pool.order);
  return WAVESIM_OK;
}

static const ws_array *table_of(const ws_draft *draft, const ws_config_source *source) {
  return source->wavelet == WS_SIGNAL_FILE ? ws_inputs_find(draft->inputs, source->file.key) : NULL;
}

// Returns the largest magnitude in the source's table, or 1 if it has none.
static double add_table(ws_placement *work, const ws_config_source *source) {
  const ws_array *table = table_of(work->draft, source);
  if (!table) return 1.0;
  ws_problem *problem = work->problem;
  double peak = 0.0;
  for (int64_t i = 0; i < table->columns; i++) {
    problem->sources.samples[problem->sources.sample_count++] = ws_array_get(table, i);
    peak = WS_MAX(peak, fabs(ws_array_get(table, i)));
  }
  return peak;
}

// The element with the longest path fires first. Neighbours with one delay share a wavelet.
static wavesim_status add_source(ws_placement *work, array moved, wavesim_error *error) {
  const ws_config_source *source = moved.source;
  ws_problem *problem = work->problem;
  const int64_t first_sample = problem->sources.sample_count;
  const double peak = fabs(source->amplitude) * add_table(work, source);
  work->draft->pool.order++;
  WS_TRY(ws_check_magnitude(work->draft, peak, source->origin, "amplitude", error));
  uint64_t signal =
      XXH3_64bits(problem->sources.samples + first_sample,
                  (size_t)(problem->sources.sample_count - first_sample) * sizeof(double));
  double speed, longest = -INFINITY;
  WS_TRY(find_speed(work, moved, &speed, error));
  for (int64_t e = 0; e < source->points.count; e++) longest = WS_MAX(longest, path_of(moved, e));
  for (int64_t e = 0; e < source->points.count; e++) {
    if (e == 0 || path_of(moved, e) != path_of(moved, e - 1)) {
      const double delay = (longest - path_of(moved, e)) / speed;
      if (!isfinite(delay)) return WS_REJECT(error, source->origin, NULL, "its delays overflow");
      ws_wavelet *wavelet = &problem->sources.wavelets[problem->sources.count++];
      *wavelet = ws_signal_wavelet(work->draft, source, delay, work->draft->model->dt);
      wavelet->first_sample = first_sample;
      signal = XXH3_64bits_withSeed(wavelet, sizeof *wavelet, signal);
    }
    WS_TRY(add_force(work, moved, e, signal, error));
  }
  return WAVESIM_OK;
}

static wavesim_status make_room(ws_placement *work, const ws_config_shot *shot,
                                wavesim_error *error) {
  ws_problem *problem = work->problem;
  int64_t points = problem->sources.count + 1, samples = problem->sources.sample_count + 1;
  for (int64_t s = 0; s < shot->source_count; s++) {
    const ws_array *table = table_of(work->draft, &shot->sources[s]);
    points += shot->sources[s].points.count;
    samples += table ? table->columns : 0;
  }
  ws_wavelet *wavelets = reallocarray(problem->sources.wavelets, (size_t)points, sizeof *wavelets);
  if (!wavelets) return WS_OUT_OF_MEMORY(error);
  problem->sources.wavelets = wavelets;
  double *tables = reallocarray(problem->sources.samples, (size_t)samples, sizeof *tables);
  if (!tables) return WS_OUT_OF_MEMORY(error);
  problem->sources.samples = tables;
  return WAVESIM_OK;
}

wavesim_status ws_place_sources(ws_placement *work, const ws_config_shot *shot,
                                wavesim_error *error) {
  // The same sources as on the sheet before write the same tables to the same place.
  if (shot->sources == work->tabled) work->problem->sources.sample_count = work->first_sample;
  work->tabled = shot->sources;
  work->first_sample = work->problem->sources.sample_count;
  WS_TRY(make_room(work, shot, error));
  for (int64_t s = 0; s < shot->source_count; s++) {
    WS_TRY(add_source(work, (array){&shot->sources[s], shot->source_shift}, error));
  }
  return WAVESIM_OK;
}
