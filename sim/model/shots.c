// What a result says of its shots: how many there are, and where their points lie.
#include "sim/model/placement.h"

void ws_name_shot(const ws_draft *draft, int shot, wavesim_error *message) {
  if (draft->config->shots.count > 0) ws_explain_where(message, "shot %d", shot);
}

static int64_t count_sources(const ws_config_shot *shot) {
  int64_t count = 0;
  for (int64_t s = 0; s < shot->source_count; s++) count += shot->sources[s].points.count;
  return count;
}

// The files of sources are loaded too, so that all come in the order of their names.
static wavesim_status count_receivers(const ws_inputs *inputs, ws_file_loader loader,
                                      const ws_config_shot *shot, int64_t *count,
                                      wavesim_error *error) {
  *count = 0;
  for (int64_t r = 0; r < shot->receiver_count; r++) {
    const ws_config_receiver *entry = &shot->receivers[r];
    if (loader.load && entry->file.path) WS_TRY(loader.load(loader.context, &entry->file, error));
    *count += ws_receiver_points(inputs, entry).count;
    if (*count <= WS_CONFIG_MAX_RECEIVERS) continue;
    return WS_REJECT(error, entry->origin, NULL, "brings the receivers to more than %d",
                     WS_CONFIG_MAX_RECEIVERS);
  }
  for (int64_t s = 0; s < shot->source_count && loader.load; s++) {
    const ws_config_file *file = &shot->sources[s].file;
    if (file->path) WS_TRY(loader.load(loader.context, file, error));
  }
  return WAVESIM_OK;
}

// Shots may differ in their number of sources, but their traces make one array.
wavesim_status ws_count_points(const ws_config *config, const ws_inputs *inputs,
                               ws_file_loader loader, ws_point_counts *counts,
                               wavesim_error *error) {
  *counts = (ws_point_counts){0};
  for (int s = 0; s < ws_layout_count(config); s++) {
    const ws_config_shot shot = ws_config_shot_at(config, s);
    int64_t receivers;
    WS_TRY(count_receivers(inputs, loader, &shot, &receivers, error));
    if (s > 0 && receivers != counts->receivers) {
      return WS_REJECT(error, shot.origin, "receivers",
                       "shot %d has %lld and shot 0 has %lld; all shots need equally many", s,
                       (long long)receivers, (long long)counts->receivers);
    }
    counts->receivers = receivers;
    counts->sources = WS_MAX(counts->sources, count_sources(&shot));
    const int64_t points = config->shots.count * (counts->sources + counts->receivers);
    if (points <= WS_CONFIG_MAX_SURVEY_POINTS) continue;
    return WS_REJECT(
        error, config->shots.origin, NULL,
        "makes %lld sources and receivers in all, past the limit of %d; split the survey",
        (long long)points, WS_CONFIG_MAX_SURVEY_POINTS);
  }
  return WAVESIM_OK;
}

static void list_sources(const ws_config_shot *shot, int64_t room, double *x, double *y) {
  int64_t listed = 0;
  for (int64_t s = 0; s < shot->source_count; s++) {
    for (int64_t index = 0; index < shot->sources[s].points.count; index++, listed++) {
      const ws_point point = ws_point_moved(shot->sources[s].points, index, shot->source_shift);
      x[listed] = point.x;
      y[listed] = point.y;
    }
  }
  for (; listed < room; listed++) x[listed] = y[listed] = NAN;
}

static void list_receivers(const ws_draft *draft, const ws_config_shot *shot, double *x,
                           double *y) {
  for (int64_t r = 0; r < shot->receiver_count; r++) {
    const ws_points points = ws_receiver_points(draft->inputs, &shot->receivers[r]);
    for (int64_t index = 0; index < points.count; index++) {
      const ws_point point = ws_point_moved(points, index, shot->receiver_shift);
      *x++ = point.x;
      *y++ = point.y;
    }
  }
}

wavesim_status ws_describe_shots(ws_draft *draft, wavesim_error *error) {
  ws_result_description *result = &draft->model->result;
  result->shots = (int)draft->config->shots.count;
  ws_point_counts counts;
  WS_TRY(ws_count_points(draft->config, draft->inputs, (ws_file_loader){0}, &counts, error));
  const int64_t shots = WS_MAX(result->shots, 1);
  const int64_t sources = counts.sources, receivers = counts.receivers;
  draft->coordinates = calloc((size_t)(2 * shots * (sources + receivers)) + 1, sizeof(double));
  if (!draft->coordinates) return WS_OUT_OF_MEMORY(error);
  double *source_x = draft->coordinates, *source_y = source_x + shots * sources;
  double *receiver_x = source_y + shots * sources, *receiver_y = receiver_x + shots * receivers;
  for (int64_t s = 0; s < shots; s++) {
    const ws_config_shot shot = ws_config_shot_at(draft->config, s);
    list_sources(&shot, sources, source_x + s * sources, source_y + s * sources);
    list_receivers(draft, &shot, receiver_x + s * receivers, receiver_y + s * receivers);
  }
  result->sources = (ws_result_points){sources, source_x, source_y};
  result->receivers = (ws_result_points){receivers, receiver_x, receiver_y};
  return WAVESIM_OK;
}
