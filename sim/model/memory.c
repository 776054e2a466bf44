// How much memory a run needs, known before any of it is allocated.
#include "base/machine.h"
#include "kernels/engine.h"
#include "sim/model/draft.h"

wavesim_status ws_require_memory(const ws_config *config, double bytes, wavesim_error *error) {
  const double available = ws_machine_memory();
  if (bytes <= available) return WAVESIM_OK;
  return WS_REJECT(
      error, config->grid.origin, NULL,
      "does not fit in memory: it needs at least %.4g GB and this machine or job has %.4g GB",
      1e-9 * bytes, 1e-9 * available);
}

static double bytes_of(const ws_inputs *inputs) {
  double bytes = 0.0;
  for (int i = 0; i < inputs->count; i++) bytes += (double)ws_array_bytes(&inputs->list[i].array);
  return bytes;
}

wavesim_status ws_check_memory(ws_draft *draft, wavesim_error *error) {
  ws_model *model = draft->model;
  ws_problem sized = model->problem;
  void **plane[WS_MAX_PLANES];
  const int planes = ws_needed_planes(draft, &sized.medium, plane);
  for (int p = 0; p < planes; p++) *plane[p] = &sized;  // only whether it is NULL counts

  model->input_bytes = draft->survey ? draft->survey->input_bytes : bytes_of(draft->inputs);
  model->state_bytes = 0.0;
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_field field = ws_field_of(&sized, f);
    model->state_bytes += (double)ws_field_bytes(&field);
  }
  model->host_bytes =
      model->input_bytes + model->state_bytes + planes * (double)ws_plane_bytes(&sized);
  model->engine_bytes = (double)ws_engine_estimate_bytes(&sized);
  if (draft->config->shots.count > 0) {
    sized.shots = ws_shots(&sized) + 1;
    model->shot_bytes = (double)ws_engine_estimate_bytes(&sized) - model->engine_bytes;
  }
  if (draft->options.plan_only) return WAVESIM_OK;
  // A batch's last state is written while the next batch is set up.
  const double written = draft->survey ? model->state_bytes : 0.0;
  const double process =
      model->host_bytes + written + draft->options.host_engines * model->engine_bytes;
  return ws_require_memory(draft->config, WS_MAX(1, draft->options.host_ranks) * process, error);
}
