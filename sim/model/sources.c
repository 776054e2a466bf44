// Sources: their wavelets, the delays and weights of arrays, and the force on each node.
#include "sim/model/footprint.h"
#include "sim/model/signals.h"

typedef struct {
  ws_draft *draft;
  ws_patch *patch;
  ws_links links;
  int64_t placed;  // points so far
  bool warned;
} placement;

static double distance(ws_point a, ws_point b) {
  return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

// How much farther than some common distance the element's wave is from where all must meet.
static double path_of(const ws_config_source *source, int64_t element) {
  const ws_point first = source->points.at[0], here = source->points.at[element];
  if (source->focused) return distance(here, source->focus);
  if (!source->steered) return 0.0;
  const ws_point last = source->points.at[source->points.count - 1];
  const double length = distance(first, last);
  if (length == 0.0) return 0.0;
  const double along =
      (here.x - first.x) * (last.x - first.x) + (here.y - first.y) * (last.y - first.y);
  return -along / length * ws_sine_of_turns(source->steer / 360.0);
}

static double array_speed(const placement *work, const ws_config_source *source) {
  if (source->speed > 0.0) return source->speed;
  const ws_draft *draft = work->draft;
  const ws_points points = source->points;
  const ws_point one = points.at[(points.count - 1) / 2], other = points.at[points.count / 2];
  const double middle[2] = {0.5 * (one.x + other.x), 0.5 * (one.y + other.y)};
  for (int axis = 0; axis < 2; axis++) {
    const double node = WS_MAX(0.0, rint(middle[axis] / draft->spacing[axis]));
    work->patch->line[axis] = (ws_line){1, {(int)WS_MIN(node, draft->size[axis] - 1)}};
  }
  ws_patch_sample(draft, work->patch, NULL);
  const double speed = work->patch->property[WS_SPEED][0];
  return speed > 0.0 ? WS_MIN(speed, draft->speed.high) : draft->speed.low;  // an obstacle has any
}

// The window's zeros lie one pitch past the ends, so that every element sounds.
static double apodization(const ws_config_source *source, int64_t element) {
  if (source->apodization != WS_APODIZATION_HANN) return 1.0;
  const double root =
      ws_sine_of_turns(0.5 * (double)(element + 1) / (double)(source->points.count + 1));
  return root * root;
}

// The force is the transpose of interpolation, over the node's share of a cell and the density.
static wavesim_status add_force(placement *work, const ws_config_source *source, int64_t element,
                                wavesim_error *error) {
  ws_draft *draft = work->draft;
  const ws_problem *problem = &draft->model->problem;
  const ws_point point = source->points.at[element];
  ws_footprint footprint;
  WS_TRY(ws_footprint_of(draft, point, source->origin, work->patch, &footprint, error));
  if (footprint.buried) {
    return WS_REJECT(error, source->origin, NULL, "the point (%g, %g) is inside an obstacle",
                     point.x, point.y);
  }
  if (footprint.count == 0 && !work->warned) {
    work->warned = true;
    WS_WARN(draft, source->origin, NULL,
            "the point (%g, %g) is on a free side, where p is zero, so it emits nothing", point.x,
            point.y);
  }
  const double scale =
      apodization(source, element) * draft->spacing[0] / draft->spacing[1] / footprint.density;
  for (int t = 0; t < footprint.count; t++) {
    const ws_node node = footprint.tap[t].node;
    const int mirrors = ws_is_on_edge(&problem->axis[0], node.x, WS_EDGE_EVEN) +
                        ws_is_on_edge(&problem->axis[1], node.y, WS_EDGE_EVEN);
    footprint.tap[t].weight *= scale * (1 << mirrors);
  }
  draft->source_xy[work->placed] = point.x;
  draft->source_xy[draft->model->result.sources.count + work->placed++] = point.y;
  return ws_links_add(&work->links, &footprint, problem->sources.count - 1, error);
}

// Returns the largest magnitude in the source's table, or 1 if it has none.
static double add_table(ws_draft *draft, const ws_config_source *source) {
  if (source->wavelet != WS_SIGNAL_FILE) return 1.0;
  ws_problem *problem = &draft->model->problem;
  const ws_array *table = ws_inputs_find(draft->inputs, source->file.key);
  double peak = 0.0;
  for (int64_t i = 0; i < table->columns; i++) {
    problem->sources.samples[problem->sources.sample_count++] = ws_array_get(table, i);
    peak = WS_MAX(peak, fabs(ws_array_get(table, i)));
  }
  return peak;
}

// The element with the longest path fires first. Neighbours with one delay share a wavelet.
static wavesim_status add_source(placement *work, const ws_config_source *source,
                                 wavesim_error *error) {
  ws_problem *problem = &work->draft->model->problem;
  const int64_t first_sample = problem->sources.sample_count;
  const double peak = fabs(source->amplitude) * add_table(work->draft, source);
  WS_TRY(ws_check_magnitude(work->draft, peak, source->origin, "amplitude", error));
  const double speed = source->focused || source->steered ? array_speed(work, source) : 1.0;
  double longest = -INFINITY;
  for (int64_t e = 0; e < source->points.count; e++) longest = WS_MAX(longest, path_of(source, e));
  for (int64_t e = 0; e < source->points.count; e++) {
    if (e == 0 || path_of(source, e) != path_of(source, e - 1)) {
      const double delay = (longest - path_of(source, e)) / speed;
      if (!isfinite(delay)) return WS_REJECT(error, source->origin, NULL, "its delays overflow");
      ws_wavelet *wavelet = &problem->sources.wavelets[problem->sources.count++];
      *wavelet = ws_signal_wavelet(work->draft, source, delay, problem->dt);
      wavelet->first_sample = first_sample;
    }
    WS_TRY(add_force(work, source, e, error));
  }
  return WAVESIM_OK;
}

static wavesim_status allocate(ws_draft *draft, wavesim_error *error) {
  ws_problem *problem = &draft->model->problem;
  size_t points = 0, samples = 0;
  for (int64_t s = 0; s < draft->config->source_count; s++) {
    const ws_config_source *source = &draft->config->sources[s];
    points += (size_t)source->points.count;
    if (source->wavelet != WS_SIGNAL_FILE) continue;
    samples += (size_t)ws_inputs_find(draft->inputs, source->file.key)->columns;
  }
  draft->source_xy = calloc(2 * points + 1, sizeof(double));
  problem->sources.wavelets = calloc(points + 1, sizeof(ws_wavelet));
  problem->sources.samples = calloc(samples + 1, sizeof(double));
  if (!draft->source_xy || !problem->sources.wavelets || !problem->sources.samples) {
    return WS_OUT_OF_MEMORY(error);
  }
  draft->model->result.sources =
      (ws_result_points){(int64_t)points, draft->source_xy, draft->source_xy + points};
  return WAVESIM_OK;
}

wavesim_status ws_place_sources(ws_draft *draft, wavesim_error *error) {
  ws_problem *problem = &draft->model->problem;
  WS_TRY(allocate(draft, error));
  placement work = {.draft = draft, .patch = malloc(sizeof(ws_patch))};
  wavesim_status status = work.patch ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (int64_t s = 0; s < draft->config->source_count && status == WAVESIM_OK; s++) {
    status = add_source(&work, &draft->config->sources[s], error);
  }
  if (status == WAVESIM_OK) {
    status = ws_links_by_node(&work.links, &problem->sources.nodes, &problem->sources.taps, error);
  }
  free(work.links.at);
  free(work.patch);
  return status;
}
