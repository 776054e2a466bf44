// What goes into the result. Each buffer is checked against its seal after it has been written, and
// before the commit that makes it count.
#include "kernels/range.h"
#include "sim/run.h"

static wavesim_status read_field(ws_run *run, ws_moment moment, int index, void *to,
                                 wavesim_error *error) {
  const ws_field field = ws_field_of(&run->rig.model.problem, index);
  const ws_rect all = {0, 0, field.width, field.height};
  return ws_on_device(run,
                      ws_engine_read(run->rig.engine[0], moment, index, all, to, all.width, error));
}

// Where node (x, y) of the user's grid is in the field p.
static const void *user_node(const ws_problem *problem, const void *pressure, int x, int y) {
  const ws_rect grid = ws_user_grid(problem);
  const int64_t index = (int64_t)(grid.y + y) * problem->axis[0].size + grid.x + x;
  return (const char *)pressure + index * problem->precision;
}

static bool has_snapshot(const ws_rig *rig, int64_t step) {
  const int64_t every = rig->model.result.snapshot_every;
  return every > 0 && step % every == 0;
}

static wavesim_status append_snapshot(const ws_rig *rig, int64_t step, const void *pressure,
                                      wavesim_error *error) {
  const ws_problem *problem = &rig->model.problem;
  const ws_result_region *region = &rig->model.result.snapshot_region;
  const void *corner = user_node(problem, pressure, region->x, region->y);
  return ws_result_append_snapshot(rig->result, step, corner, problem->axis[0].size, error);
}

// The result has half the integral of p_t^2 / (density speed^2) + |grad p|^2 / density.
static wavesim_status note_energy(const ws_run *run, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  const double aspect = rig->model.result.dy / rig->model.result.dx;
  if (!run->summary->sentinels) return WAVESIM_OK;
  return ws_result_note_energy(rig->result, rig->step, rig->survey.energy * aspect / 2, error);
}

// Commits what has been written, unless a buffer broke its seal: then it is erased and made again.
static wavesim_status settle(ws_run *run, const ws_alarm *alarm, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  if (!alarm->sentinel) return ws_result_commit(rig->result, rig->step, error);
  const ws_result_progress committed = ws_result_progress_of(rig->result);
  if (rig->is_open) WS_TRY(ws_result_rewind(rig->result, &committed, error));
  return ws_rebuild(run, rig->step, alarm, error);
}

static size_t pressure_bytes(const ws_rig *rig) {
  const ws_field pressure = ws_field_of(&rig->model.problem, WS_P);
  return ws_field_bytes(&pressure);
}

static size_t sample_bytes(const ws_problem *problem) {
  return (size_t)problem->receivers.taps.rows * problem->precision;
}

static wavesim_status append_first_sample(const ws_rig *rig, const ws_state *state,
                                          wavesim_error *error) {
  const ws_problem *problem = &rig->model.problem;
  const int64_t every = rig->model.result.trace_every;
  if (state->step % every != 0 || sample_bytes(problem) == 0) return WAVESIM_OK;
  void *sample = malloc(sample_bytes(problem));
  if (!sample) return WS_OUT_OF_MEMORY(error);
  ws_state_sample(problem, state, sample);
  const wavesim_status status =
      ws_result_append_traces(rig->result, state->step / every, 1, sample, error);
  free(sample);
  return status;
}

wavesim_status ws_output_first(ws_run *run, const ws_state *state, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  WS_TRY(append_first_sample(rig, state, error));
  if (has_snapshot(rig, state->step)) {
    WS_TRY(append_snapshot(rig, state->step, state->field[WS_P], error));
  }
  WS_TRY(note_energy(run, error));
  ws_alarm alarm = {0};
  ws_seal_field(run, &rig->survey, WS_P, state->field[WS_P], &alarm);
  return settle(run, &alarm, error);
}

wavesim_status ws_output_take(ws_run *run, const ws_trial *trial, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  if (has_snapshot(rig, trial->end_step)) {
    if (!rig->snapshot) rig->snapshot = malloc(pressure_bytes(rig));
    if (!rig->snapshot) return WS_OUT_OF_MEMORY(error);
    WS_TRY(read_field(run, WS_HEAD, WS_P, rig->snapshot, error));
  }
  rig->backlog = trial->report[0];
  rig->has_backlog = true;
  return WAVESIM_OK;
}

static wavesim_status write_traces(ws_run *run, ws_alarm *alarm, wavesim_error *error) {
  const ws_report *report = &run->rig.backlog;
  const size_t bytes = (size_t)report->samples * sample_bytes(&run->rig.model.problem);
  if (bytes == 0) return WAVESIM_OK;
  ws_inject_array(&run->injector, WS_TARGET_TRACES, report->end_step, report->traces, bytes);
  WS_TRY(ws_result_append_traces(run->rig.result, report->first_sample, report->samples,
                                 report->traces, error));
  if (ws_in_force(run, WAVESIM_SEAL) &&
      ws_word_sum(report->traces, bytes) != report->tally[WS_TALLY_TRACES].expected) {
    WS_RAISE(alarm, WAVESIM_SEAL, "the traces changed on their way to the disk");
  }
  return WAVESIM_OK;
}

static wavesim_status write_snapshot(ws_run *run, ws_alarm *alarm, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  ws_inject_array(&run->injector, WS_TARGET_SNAPSHOT, rig->step, rig->snapshot,
                  pressure_bytes(rig));
  WS_TRY(append_snapshot(rig, rig->step, rig->snapshot, error));
  ws_seal_field(run, &rig->survey, WS_P, rig->snapshot, alarm);
  return WAVESIM_OK;
}

wavesim_status ws_output_flush(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  if (!rig->has_backlog) return WAVESIM_OK;
  rig->has_backlog = false;
  ws_alarm alarm = {0};
  WS_TRY(WS_IN_RANGE("traces", write_traces(run, &alarm, error)));
  if (has_snapshot(rig, rig->step))
    WS_TRY(WS_IN_RANGE("snapshot", write_snapshot(run, &alarm, error)));
  WS_TRY(note_energy(run, error));
  WS_TRY(settle(run, &alarm, error));
  if (rig->is_vouched) rig->vouched = ws_result_progress_of(rig->result);
  return WAVESIM_OK;
}

wavesim_status ws_copy_base(ws_run *run, ws_copy *copy, wavesim_error *error) {
  const ws_problem *problem = &run->rig.model.problem;
  WS_TRY(ws_on_device(run, ws_engine_base(run->rig.engine[0], &copy->survey, error)));
  WS_TRY(ws_state_allocate(problem, &copy->state, error));
  copy->state.step = run->rig.step;
  for (int field = 0; field < WS_FIELDS; field++) {
    void *data = copy->state.field[field];
    if (data) WS_TRY(read_field(run, WS_BASE, field, data, error));
  }
  ws_inject_array(&run->injector, WS_TARGET_STATE, run->rig.step, copy->state.field[WS_P],
                  pressure_bytes(&run->rig));
  return WAVESIM_OK;
}

// A map has no seal from the engine, so it is derived a second time.
static wavesim_status write_map(const ws_rig *rig, const ws_state *state, ws_result_plane plane,
                                int frequency, ws_alarm *alarm, wavesim_error *error) {
  ws_array map;
  const ws_result_description *grid = &rig->model.result;
  WS_TRY(ws_array_allocate(&map, WS_ARRAY_FLOAT64, grid->ny, grid->nx, error));
  ws_model_map(&rig->model, state, plane, frequency, map.data);
  const wavesim_status status =
      ws_result_write_plane(rig->result, plane, frequency, map.data, grid->nx, error);
  const uint64_t written = ws_word_sum(map.data, ws_array_bytes(&map));
  ws_model_map(&rig->model, state, plane, frequency, map.data);
  if (ws_word_sum(map.data, ws_array_bytes(&map)) != written) {
    WS_RAISE(alarm, WAVESIM_SEAL, "a gathered map changed on its way to the disk");
  }
  ws_array_release(&map);
  return status;
}

wavesim_status ws_output_last(ws_run *run, const ws_copy *copy, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  const ws_problem *problem = &rig->model.problem;
  const ws_state *state = &copy->state;
  ws_alarm alarm = {0};
  WS_TRY(ws_result_write_plane(rig->result, WS_RESULT_FINAL, 0,
                               user_node(problem, state->field[WS_P], 0, 0), problem->axis[0].size,
                               error));
  if (rig->model.result.peak) WS_TRY(write_map(rig, state, WS_RESULT_PEAK, 0, &alarm, error));
  if (rig->model.result.rms) WS_TRY(write_map(rig, state, WS_RESULT_RMS, 0, &alarm, error));
  for (int i = 0; i < rig->model.result.frequency_count; i++) {
    WS_TRY(write_map(rig, state, WS_RESULT_AMPLITUDE, i, &alarm, error));
    WS_TRY(write_map(rig, state, WS_RESULT_PHASE, i, &alarm, error));
  }
  ws_seal_host(run, copy, &alarm);
  WS_TRY(settle(run, &alarm, error));
  return ws_result_sync(rig->result, error);
}
