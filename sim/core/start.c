#include "sim/core/start.h"

int64_t ws_step_of_rest(const ws_problem *problem) {
  int64_t step = 0;
  for (int64_t w = 0; w < problem->sources.count; w++) {
    step = WS_MIN(step, problem->sources.wavelets[w].first_step);
  }
  return step - 1;
}

typedef struct {
  const ws_device *device;
  const ws_raw_record *record;
  ws_recording_seals *seals;
  int shift;  // of the samples' places in the record
} destination;

static wavesim_status keep_samples(void *context, const ws_verified *verified,
                                   WS_UNUSED ws_alarm *damage, wavesim_error *error) {
  const destination *to = context;
  to->seals->traces += verified->traces_seal;
  return ws_device_copy(to->device, ws_sample_in(to->record, verified->first_sample + to->shift),
                        verified->traces, (size_t)verified->samples * to->record->sample_bytes,
                        error);
}

static wavesim_status load(ws_runner *runner, const ws_raw_record *record,
                           ws_recording_seals *seals, ws_state *state, wavesim_error *error) {
  const ws_model *model = runner->call.model;
  const ws_device *device = &runner->device;
  ws_solver *solver = ws_runner_solver(runner, WS_FORWARD_RUN);
  destination step_0 = {device, record, seals, 0}, early = {device, record, seals, -1};
  runner->lead_in_sink = (ws_sink){.context = &early, .write = keep_samples};
  runner->first_sink =
      (ws_sink){.context = &step_0,
                .lead_in = record && model->components > 1 ? &runner->lead_in_sink : NULL,
                .write = keep_samples};
  ws_start start = {.state = state, .sink = &runner->first_sink, .reloads = &runner->call.reloads};
  WS_TRY(ws_build_state_twice(solver, model, state, &start.checksum, error));
  WS_TRY(ws_runner_require_inputs(runner, error));
  if (record && record->samples.first < 0) {
    device->backend->clear(device->handle, record->memory,
                           (size_t)-record->samples.first * record->sample_bytes);
  }
  WS_TRY(ws_solver_set_model(solver, model, error));
  WS_TRY(ws_solver_load(solver, &start, error));
  return record ? ws_solver_write_first(solver, state, error) : WAVESIM_OK;
}

wavesim_status ws_start_forward(ws_runner *runner, const ws_raw_record *record,
                                ws_recording_seals *seals, wavesim_error *error) {
  const ws_model *model = runner->call.model;
  if (!model->has_initial_field) {
    return ws_solver_start_at_rest(ws_runner_solver(runner, WS_FORWARD_RUN), model,
                                   ws_step_of_rest(&model->problem), &runner->call.reloads, error);
  }
  ws_state state = {0};
  const wavesim_status status = load(runner, record, seals, &state, error);
  ws_state_release(&state);
  return status;
}
