#include "sim/core/traces.h"

#include "sim/core/start.h"
#include "sim/core/velocity_traces.h"
#include "sim/model/prepared.h"

// The samples from 0 to the model's last step. Their seal is what the others leave of the record's.
static wavesim_status part_to_correct(ws_runner *runner, const ws_raw_record *record, uint64_t seal,
                                      ws_raw_traces *part, wavesim_error *error) {
  const ws_model *model = runner->call.model;
  const ws_device *device = &runner->device;
  const int64_t end = ws_last_step(model) / model->problem.receivers.every + 1;
  const size_t row = record->sample_bytes;
  uint64_t others;
  device->backend->clear(device->handle, device->sums, sizeof others);
  device->backend->add_rows(device->handle, record->memory, row, row,
                            (size_t)-record->samples.first, device->sums);
  device->backend->add_rows(device->handle, ws_sample_in(record, end), row, row,
                            (size_t)(record->samples.end - end), device->sums);
  WS_TRY(ws_device_copy(device, &others, device->sums, sizeof others, error));
  *part = (ws_raw_traces){ws_sample_in(record, 0), seal - others};
  return ws_runner_inject(runner, device, WS_TARGET_TRACES, ws_sample_in(record, 0), end * row,
                          error);
}

// ---- The caller's arrays

static size_t shot_numbers(const ws_runner *runner) {
  return (size_t)(runner->arguments.shots.samples * runner->arguments.shots.receivers);
}

static size_t batch_offset(const ws_runner *runner, wavesim_type type) {
  return runner->call.batch.first * shot_numbers(runner) * type;
}

static size_t batch_bytes(const ws_runner *runner, wavesim_type type) {
  return runner->call.batch.count * shot_numbers(runner) * type;
}

wavesim_status ws_place_for_traces(ws_runner *runner, const wavesim_output *traces, void **place,
                                   wavesim_error *error) {
  *place = (char *)traces->data + batch_offset(runner, traces->type);
  if (ws_runner_home_of(runner, traces->on_device) == &runner->device) return WAVESIM_OK;
  WS_TRY(ws_device_reserve(&runner->device, &runner->staged, batch_bytes(runner, traces->type),
                           error));
  *place = runner->staged.memory;
  return WAVESIM_OK;
}

wavesim_status ws_deliver_traces(ws_runner *runner, const void *place, uint64_t seal,
                                 const wavesim_output *traces, wavesim_error *error) {
  char *to = (char *)traces->data + batch_offset(runner, traces->type);
  const size_t bytes = batch_bytes(runner, traces->type);
  if (to != place) WS_TRY(ws_device_copy(&runner->device, to, place, bytes, error));
  return ws_runner_require_seal(runner, ws_runner_home_of(runner, traces->on_device), to, bytes,
                                seal, "the traces in the caller's array", error);
}

wavesim_status ws_deliver_record(ws_runner *runner, const ws_raw_record *record, uint64_t seal,
                                 const wavesim_output *traces, wavesim_error *error) {
  ws_raw_traces raw;
  void *place;
  WS_TRY(part_to_correct(runner, record, seal, &raw, error));
  WS_TRY(ws_place_for_traces(runner, traces, &place, error));
  ws_alarm damage = {.step = runner->call.model->steps};
  WS_TRY(ws_finish_traces(runner->maps, runner->call.model, raw, place,
                          ws_runner_checks(runner) ? &damage : NULL, error));
  WS_TRY(ws_runner_report(runner, damage, error));
  return ws_deliver_traces(runner, place, ws_signal_maps_seal(runner->maps), traces, error);
}

wavesim_status ws_signals_of_residual(ws_runner *runner, const wavesim_array *residual,
                                      const ws_band_limit *limit, ws_sample_span steps,
                                      double *signals, wavesim_error *error) {
  const ws_device *home = ws_runner_home_of(runner, residual->on_device);
  const char *given = (const char *)residual->data + batch_offset(runner, residual->type);
  const size_t bytes = batch_bytes(runner, residual->type);
  const bool is_staged = home != &runner->device;
  if (is_staged) {
    WS_TRY(ws_device_reserve(&runner->device, &runner->staged, bytes, error));
    WS_TRY(ws_device_copy(&runner->device, runner->staged.memory, given, bytes, error));
  }
  ws_alarm damage = {0};
  const wavesim_status status = ws_reverse_residual(
      runner->maps, runner->call.model, limit, steps, is_staged ? runner->staged.memory : given,
      (ws_precision)residual->type, signals, ws_runner_checks(runner) ? &damage : NULL, error);
  if (is_staged && (status == WAVESIM_OK || status == WAVESIM_BAD_INPUT)) {
    uint64_t sent;
    WS_TRY(ws_device_word_sum(home, given, bytes, &sent, error));
    WS_TRY(ws_runner_require_seal(runner, &runner->device, runner->staged.memory, bytes, sent,
                                  "the device's copy of the residual", error));
  }
  WS_TRY(status);
  return ws_runner_report(runner, damage, error);
}

// ---- A forward run

wavesim_status ws_run_forward(ws_runner *runner, const wavesim_output *traces,
                              wavesim_error *error) {
  const ws_model *model = runner->call.model;
  ws_solver *solver = ws_runner_solver(runner, WS_FORWARD_RUN);
  const int64_t first_step = ws_step_of_rest(&model->problem);
  ws_raw_record record;
  ws_recording_seals seals = {0};
  WS_TRY(
      ws_reserve_record(runner, &model->problem, first_step, ws_last_step(model), &record, error));
  WS_TRY(ws_start_forward(runner, &record, &seals, error));
  const ws_recording recording = ws_recording_into(&record);
  WS_TRY(ws_solver_record(solver, &recording, ws_last_step(model), &seals, error));
  WS_TRY(model->components == 1 ? ws_deliver_record(runner, &record, seals.traces, traces, error)
                                : ws_deliver_velocity(runner, record.memory, record.samples,
                                                      seals.traces, traces, error));
  runner->call.checksum += ws_solver_summary(solver)->checksum;
  return WAVESIM_OK;
}
