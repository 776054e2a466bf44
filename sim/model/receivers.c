// Receivers: where they are, and which nodes each one samples.
#include "sim/model/footprint.h"

static int64_t count_of(const ws_draft *draft, const ws_config_receiver *entry) {
  return entry->file.path ? ws_inputs_find(draft->inputs, entry->file.key)->rows
                          : entry->points.count;
}

static ws_point point_of(const ws_draft *draft, const ws_config_receiver *entry, int64_t index) {
  if (!entry->file.path) return entry->points.at[index];
  const ws_array *positions = ws_inputs_find(draft->inputs, entry->file.key);
  return (ws_point){ws_array_get(positions, 2 * index), ws_array_get(positions, 2 * index + 1)};
}

static wavesim_status link_all(ws_draft *draft, ws_patch *patch, ws_links *links,
                               wavesim_error *error) {
  const int64_t count = draft->model->result.receivers.count;
  int64_t placed = 0;
  bool warned = false;
  for (int64_t r = 0; r < draft->config->receiver_count; r++) {
    const ws_config_receiver *entry = &draft->config->receivers[r];
    for (int64_t index = 0; index < count_of(draft, entry); index++, placed++) {
      const ws_point point = point_of(draft, entry, index);
      ws_footprint footprint;
      WS_TRY(ws_footprint_of(draft, point, entry->origin, patch, &footprint, error));
      WS_TRY(ws_links_add(links, &footprint, placed, error));
      draft->receiver_xy[placed] = point.x;
      draft->receiver_xy[count + placed] = point.y;
      if (footprint.count > 0 || warned) continue;
      warned = true;
      WS_WARN(draft, entry->origin, NULL, "the point (%g, %g) is %s, so it records only zeros",
              point.x, point.y, footprint.buried ? "inside an obstacle" : "on a free side");
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_place_receivers(ws_draft *draft, wavesim_error *error) {
  ws_problem *problem = &draft->model->problem;
  int64_t count = 0;
  for (int64_t r = 0; r < draft->config->receiver_count; r++) {
    count += count_of(draft, &draft->config->receivers[r]);
    if (count <= WS_CONFIG_MAX_RECEIVERS) continue;
    return WS_REJECT(error, draft->config->receivers[r].origin, NULL,
                     "brings the receivers to more than %d", WS_CONFIG_MAX_RECEIVERS);
  }
  double *xy = draft->receiver_xy = calloc(2 * (size_t)count + 1, sizeof *xy);
  if (!xy) return WS_OUT_OF_MEMORY(error);
  draft->model->result.receivers = (ws_result_points){count, xy, xy + count};
  problem->receivers.every = draft->config->output.trace_every;

  ws_links links = {0};
  ws_patch *patch = malloc(sizeof *patch);
  wavesim_status status = patch ? link_all(draft, patch, &links, error) : WS_OUT_OF_MEMORY(error);
  if (status == WAVESIM_OK) {
    status = ws_links_by_owner(&links, count, &problem->receivers.nodes, &problem->receivers.taps,
                               error);
  }
  free(links.at);
  free(patch);
  return status;
}
