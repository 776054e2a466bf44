// What goes into the result, which rank 0 writes for all. Each buffer is checked against its seal
// after it has been written, and before the commit that makes it count.
#include "kernels/range.h"
#include "sim/run.h"

static wavesim_status read_field(ws_run *run, ws_state_id moment, int index, void *to,
                                 wavesim_error *error) {
  const ws_field field = ws_field_of(&run->rig.setup.model.problem, index);
  const ws_rect all = {0, 0, field.width, field.height * field.shots};
  return ws_on_device(run,
                      ws_engine_read(run->rig.engine[0], moment, index, all, to, all.width, error));
}

// This rank's rows of the user's grid, in the field p.
static ws_result_band pressure_band(const ws_run *run, const void *pressure) {
  const ws_problem *problem = &run->rig.setup.model.problem;
  const ws_rect grid = ws_user_grid(problem);
  const int64_t pitch = problem->axis[0].size;
  return (ws_result_band){
      .y = ws_place_of(run, (ws_node){.y = grid.y}).y,
      .height = grid.height,
      .corner = (const char *)pressure + (grid.y * pitch + grid.x) * problem->precision,
      .pitch = pitch,
      .shot_pitch = pitch * problem->axis[1].size};
}

// Where in the result bands go: to the snapshot of the rig's step, or else to a plane.
typedef struct {
  const ws_rig *rig;
  bool is_snapshot;
  ws_result_plane plane;
  int frequency;
} destination;

static wavesim_status write_band(const void *context, const ws_result_band *band,
                                 wavesim_error *error) {
  const destination *to = context;
  ws_result *result = to->rig->result;
  return to->is_snapshot
             ? ws_result_append_snapshot_band(result, to->rig->step, band, error)
             : ws_result_write_plane_band(result, to->plane, to->frequency, band, error);
}

static wavesim_status write_bands(ws_run *run, destination to, const ws_result_band *own,
                                  size_t number_size, ws_alarm *alarm, wavesim_error *error) {
  to.rig = &run->rig;
  const ws_band_sink sink = {run->rig.setup.description.nx, number_size, write_band, &to};
  int spoilt_from;
  WS_TRY(ws_gather_bands(run->comm, own, &sink, &spoilt_from, error));
  if (spoilt_from >= 0 && ws_in_force(run, WAVESIM_SEAL)) {
    WS_RAISE(alarm, WAVESIM_SEAL, "rows from rank %d changed on their way to the disk",
             spoilt_from);
  }
  return WAVESIM_OK;
}

static bool has_snapshot(const ws_rig *rig, int64_t step) {
  const int64_t every = rig->setup.description.snapshot_every;
  return every > 0 && step % every == 0;
}

static wavesim_status append_snapshot(ws_run *run, const void *pressure, ws_alarm *alarm,
                                      wavesim_error *error) {
  const ws_result_region *region = &run->rig.setup.description.snapshot_region;
  ws_result_band band = pressure_band(run, pressure);
  const int last_row = region->y + (region->height - 1) * region->stride;
  if (band.y > last_row || band.y + band.height <= region->y) band.height = 0;
  return write_bands(run, (destination){.is_snapshot = true}, &band,
                     run->rig.setup.model.problem.precision, alarm, error);
}

// The result has half the integral of p_t^2 / (density speed^2) + |grad p|^2 / density.
static wavesim_status note_energy(const ws_run *run, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  const double aspect = rig->setup.description.dy / rig->setup.description.dx;
  if (!run->summary->sentinels || !rig->result) return WAVESIM_OK;
  return ws_result_note_energy(rig->result, rig->step, rig->totals.energy * aspect / 2, error);
}

ws_result_progress ws_output_progress(const ws_rig *rig) {
  return rig->result ? ws_result_progress_of(rig->result) : (ws_result_progress){0};
}

// Commits what has been written, unless a buffer broke its seal: then it is erased and made again.
static wavesim_status settle(ws_run *run, ws_alarm *alarm, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  WS_TRY(ws_alarm_agree(run->comm, alarm, error));
  if (!alarm->sentinel) {
    return rig->result ? ws_result_commit(rig->result, rig->step, error) : WAVESIM_OK;
  }
  const ws_result_progress committed = ws_output_progress(rig);
  if (rig->is_open && rig->result) WS_TRY(ws_result_rewind(rig->result, &committed, error));
  return ws_rebuild(run, rig->step, alarm, error);
}

static size_t pressure_bytes(const ws_rig *rig) {
  const ws_field pressure = ws_field_of(&rig->setup.model.problem, WS_PRIMARY);
  return ws_field_bytes(&pressure);
}

// Of one sample: this rank's receivers, and those of all.
static size_t own_sample_bytes(const ws_problem *problem) {
  return (size_t)problem->receivers.taps.rows * problem->precision;
}

static size_t whole_sample_bytes(const ws_model *model) {
  const ws_problem *problem = &model->problem;
  return (size_t)model->receivers * ws_shots(problem) * problem->precision;
}

// `seal` is the word sum of all ranks' `own` samples.
static wavesim_status append_traces(ws_run *run, int64_t first, int64_t samples, const void *own,
                                    uint64_t seal, ws_alarm *alarm, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  const size_t bytes = samples * whole_sample_bytes(&rig->setup.model);
  const void *whole;
  if (bytes == 0) return WAVESIM_OK;
  WS_TRY(ws_gather_traces(run->comm, &rig->gatherer, samples, own, &whole, error));
  if (!rig->result) return WAVESIM_OK;
  WS_TRY(ws_result_append_traces(rig->result, first, samples, whole, error));
  if (ws_in_force(run, WAVESIM_SEAL) && ws_word_sum(whole, bytes) != seal) {
    WS_RAISE(alarm, WAVESIM_SEAL, "the traces changed on their way to the disk");
  }
  return WAVESIM_OK;
}

static wavesim_status append_first_sample(ws_run *run, ws_state *state, ws_alarm *alarm,
                                          wavesim_error *error) {
  const ws_problem *problem = &run->rig.setup.model.problem;
  const int64_t every = run->rig.setup.description.trace_every;
  if (state->step % every != 0) return WAVESIM_OK;
  // A receiver beside a cut reads ghost rows, which only the engine has been sent.
  if (ws_is_slab(problem))
    WS_TRY(read_field(run, WS_BASE, WS_PRIMARY, state->field[WS_PRIMARY], error));
  void *sample = malloc(own_sample_bytes(problem) + 1);
  if (!sample) return WS_OUT_OF_MEMORY(error);
  ws_state_sample(problem, state, sample);
  uint64_t seal = ws_word_sum(sample, own_sample_bytes(problem));
  wavesim_status status = ws_comm_allreduce(run->comm, &seal, sizeof seal, ws_reduce_sum, error);
  if (status == WAVESIM_OK) {
    status = append_traces(run, state->step / every, 1, sample, seal, alarm, error);
  }
  free(sample);
  return status;
}

wavesim_status ws_output_first(ws_run *run, ws_state *state, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  ws_alarm alarm = {0};
  WS_TRY(append_first_sample(run, state, &alarm, error));
  if (has_snapshot(rig, state->step)) {
    WS_TRY(append_snapshot(run, state->field[WS_PRIMARY], &alarm, error));
  }
  WS_TRY(note_energy(run, error));
  ws_seal_field(run, &rig->survey, WS_PRIMARY, state->field[WS_PRIMARY], &alarm);
  return settle(run, &alarm, error);
}

wavesim_status ws_output_take(ws_run *run, const ws_trial *trial, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  if (has_snapshot(rig, trial->end_step)) {
    if (!rig->snapshot) rig->snapshot = malloc(pressure_bytes(rig));
    if (!rig->snapshot) return WS_OUT_OF_MEMORY(error);
    WS_TRY(read_field(run, WS_HEAD, WS_PRIMARY, rig->snapshot, error));
  }
  rig->backlog = trial->report[0];
  rig->has_backlog = true;
  return WAVESIM_OK;
}

static wavesim_status write_traces(ws_run *run, ws_alarm *alarm, wavesim_error *error) {
  const ws_report *report = &run->rig.backlog;
  const size_t bytes = (size_t)report->samples * own_sample_bytes(&run->rig.setup.model.problem);
  ws_inject_array(&run->injector, WS_TARGET_TRACES, report->end_step, report->traces, bytes);
  ws_alarm gathered = {0};
  WS_TRY(append_traces(run, report->first_sample, report->samples, report->traces,
                       run->rig.totals.traces_seal, &gathered, error));
  // Rank 0 sees any rank's damage, but the rank that holds it is the one to be named.
  if (run->comm->size > 1 && ws_in_force(run, WAVESIM_SEAL)) {
    if (ws_word_sum(report->traces, bytes) != report->pair[WS_PAIR_TRACES].expected) {
      WS_RAISE(alarm, WAVESIM_SEAL, "the traces changed on their way to the disk");
    }
    WS_TRY(ws_alarm_agree(run->comm, alarm, error));
  }
  if (!alarm->sentinel) *alarm = gathered;
  return WAVESIM_OK;
}

static wavesim_status write_snapshot(ws_run *run, ws_alarm *alarm, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  ws_inject_array(&run->injector, WS_TARGET_SNAPSHOT, rig->step, rig->snapshot,
                  pressure_bytes(rig));
  WS_TRY(append_snapshot(run, rig->snapshot, alarm, error));
  ws_seal_field(run, &rig->survey, WS_PRIMARY, rig->snapshot, alarm);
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
  if (rig->is_vouched) rig->vouched = ws_output_progress(rig);
  return WAVESIM_OK;
}

wavesim_status ws_copy_base(ws_run *run, ws_copy *copy, wavesim_error *error) {
  const ws_problem *problem = &run->rig.setup.model.problem;
  WS_TRY(ws_on_device(run, ws_engine_base(run->rig.engine[0], &copy->survey, error)));
  WS_TRY(ws_state_allocate(problem, &copy->state, error));
  copy->state.step = run->rig.step;
  for (int field = 0; field < WS_FIELDS; field++) {
    void *data = copy->state.field[field];
    if (data) WS_TRY(read_field(run, WS_BASE, field, data, error));
  }
  ws_inject_array(&run->injector, WS_TARGET_STATE, run->rig.step, copy->state.field[WS_PRIMARY],
                  pressure_bytes(&run->rig));
  return ws_totals_add(run, &(ws_report){.head = copy->survey}, 0, &copy->totals, error);
}

// A map has no seal from the engine, so it is derived a second time.
static wavesim_status write_map(ws_run *run, const ws_state *state, ws_result_plane plane,
                                int frequency, ws_alarm *alarm, wavesim_error *error) {
  const ws_model *model = &run->rig.setup.model;
  ws_result_band band = pressure_band(run, state->field[WS_PRIMARY]);
  ws_array map;
  WS_TRY(ws_array_allocate(&map, WS_ARRAY_FLOAT64, (int64_t)ws_shots(&model->problem) * band.height,
                           model->nx, error));
  band.corner = map.data;
  band.pitch = map.columns;
  band.shot_pitch = band.height * map.columns;
  ws_model_map(model, state, (ws_accumulated_map)(plane - WS_RESULT_PEAK), frequency, map.data);
  const destination to = {.plane = plane, .frequency = frequency};
  const wavesim_status status = write_bands(run, to, &band, map.type, alarm, error);
  const uint64_t written = ws_word_sum(map.data, ws_array_bytes(&map));
  ws_model_map(model, state, (ws_accumulated_map)(plane - WS_RESULT_PEAK), frequency, map.data);
  if (ws_word_sum(map.data, ws_array_bytes(&map)) != written) {
    WS_RAISE(alarm, WAVESIM_SEAL, "a gathered map changed on its way to the disk");
  }
  ws_array_release(&map);
  return status;
}

static uint64_t shot_checksum(const ws_problem *problem, const ws_state *state, int shot) {
  ws_problem alone = *problem;
  alone.shots = 1;
  alone.first_shot += shot;
  uint64_t sum = 0;
  for (int i = 0; i < WS_FIELDS; i++) {
    const ws_field field = ws_field_of(&alone, i);
    const char *data = state->field[i];
    if (data) sum += ws_field_checksum(&alone, i, data + shot * ws_field_bytes(&field));
  }
  return sum;
}

static wavesim_status write_checksums(const ws_rig *rig, const ws_copy *copy,
                                      wavesim_error *error) {
  const int shots = ws_shots(&rig->setup.model.problem);
  if (shots == 1) return ws_result_write_checksums(rig->result, &copy->totals.checksum, error);
  uint64_t *checksums = calloc(shots, sizeof *checksums);
  if (!checksums) return WS_OUT_OF_MEMORY(error);
  for (int i = 0; i < shots; i++)
    checksums[i] = shot_checksum(&rig->setup.model.problem, &copy->state, i);
  const wavesim_status status = ws_result_write_checksums(rig->result, checksums, error);
  free(checksums);
  return status;
}

wavesim_status ws_output_last(ws_run *run, const ws_copy *copy, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  const ws_state *state = &copy->state;
  const ws_result_band final = pressure_band(run, state->field[WS_PRIMARY]);
  ws_alarm alarm = {0};
  WS_TRY(write_bands(run, (destination){.plane = WS_RESULT_FINAL}, &final,
                     rig->setup.model.problem.precision, &alarm, error));
  if (rig->setup.description.peak) WS_TRY(write_map(run, state, WS_RESULT_PEAK, 0, &alarm, error));
  if (rig->setup.description.rms) WS_TRY(write_map(run, state, WS_RESULT_RMS, 0, &alarm, error));
  for (int i = 0; i < rig->setup.description.frequency_count; i++) {
    WS_TRY(write_map(run, state, WS_RESULT_AMPLITUDE, i, &alarm, error));
    WS_TRY(write_map(run, state, WS_RESULT_PHASE, i, &alarm, error));
  }
  if (rig->result) WS_TRY(write_checksums(rig, copy, error));
  ws_seal_host(run, copy, &alarm);
  WS_TRY(settle(run, &alarm, error));
  return rig->result ? ws_result_sync(rig->result, error) : WAVESIM_OK;
}
