#include "sim/run/result_writer.h"

#include "sim/run/widen.h"

wavesim_status ws_result_writer_open(ws_result_writer *writer, const char *path,
                                     const ws_result_progress *progress, wavesim_error *error) {
  if (ws_comm_is_root(writer->comm)) {
    WS_TRY(progress ? ws_result_reopen(path, &writer->description, progress, &writer->result, error)
                    : ws_result_create(path, &writer->description, &writer->result, error));
  }
  writer->is_open = progress != NULL;
  if (progress) writer->checked = ws_result_writer_progress(writer);
  return WAVESIM_OK;
}

void ws_result_writer_close(ws_result_writer *writer) {
  ws_result_close(writer->result);
  ws_trace_stream_release(&writer->traces);
}

ws_result_progress ws_result_writer_progress(const ws_result_writer *writer) {
  return writer->result ? ws_result_progress_of(writer->result) : (ws_result_progress){0};
}

wavesim_status ws_result_writer_discard(ws_result_writer *writer, bool unchecked,
                                        wavesim_error *error) {
  if (!writer->is_open || !writer->result) return WAVESIM_OK;
  const ws_result_progress kept = unchecked ? writer->checked : ws_result_writer_progress(writer);
  return ws_result_rewind(writer->result, &kept, error);
}

// ---- Bands of rows

// This rank's rows of the user's grid, in the primary field.
static ws_result_band band_of(const ws_model *model, const void *primary) {
  const ws_problem *problem = &model->problem;
  const ws_rect grid = ws_user_grid(problem);
  const int64_t pitch = problem->axis[0].size;
  return (ws_result_band){
      .y = model->first_row,
      .height = model->rows,
      .corner = (const char *)primary + (grid.y * pitch + grid.x) * problem->precision,
      .pitch = pitch,
      .shot_pitch = pitch * problem->axis[1].size};
}

// Where bands go: to the snapshot of `step`, or else to a plane.
typedef struct {
  const ws_result_writer *writer;
  bool is_sealed, is_snapshot;
  int64_t step;
  ws_result_plane plane;
  int frequency;
} destination;

static wavesim_status write_band(const void *context, const ws_result_band *band,
                                 wavesim_error *error) {
  const destination *to = context;
  ws_result *result = to->writer->result;
  return to->is_snapshot
             ? ws_result_append_snapshot_band(result, to->step, band, error)
             : ws_result_write_plane_band(result, to->plane, to->frequency, band, error);
}

// The copy has no checksum from the engine, so it is made a second time.
static wavesim_status write_widened(destination to, const ws_result_band *own, ws_lattice nodes,
                                    int first_row, size_t number_size, ws_alarm *damage,
                                    wavesim_error *error) {
  const ws_model *model = to.writer->model;
  ws_array wide;
  WS_TRY(ws_array_allocate(&wide, (ws_array_type)number_size,
                           (int64_t)ws_shots(&model->problem) * nodes.height, nodes.width, error));
  ws_widen_band(model, own, nodes, &wide);
  const ws_result_band band = {first_row, nodes.height, wide.data, wide.columns,
                               nodes.height * wide.columns};
  const wavesim_status status = write_band(&to, &band, error);
  if (to.is_sealed) {
    const uint64_t written = ws_word_sum(wide.data, ws_array_bytes(&wide));
    ws_widen_band(model, own, nodes, &wide);
    if (ws_word_sum(wide.data, ws_array_bytes(&wide)) != written) {
      WS_RAISE(damage, WAVESIM_SEAL, "a shot's aperture changed on its way to the disk");
    }
  }
  ws_array_release(&wide);
  return status;
}

// A few rows at a time, since a batch on the whole grid may not fit in memory.
static wavesim_status write_apertures(destination to, const ws_result_band *own, ws_lattice nodes,
                                      size_t number_size, ws_alarm *damage, wavesim_error *error) {
  enum { BAND_NODES = 1 << 18 };
  const int64_t row_nodes = (int64_t)ws_shots(&to.writer->model->problem) * nodes.width;
  const int most_rows = (int)WS_MAX(BAND_NODES / row_nodes, 1);
  for (int row = 0; row < nodes.height; row += most_rows) {
    ws_lattice part = nodes;
    part.y += row * nodes.stride;
    part.height = WS_MIN(most_rows, nodes.height - row);
    WS_TRY(write_widened(to, own, part, row, number_size, damage, error));
  }
  return WAVESIM_OK;
}

static wavesim_status write_bands(destination to, const ws_result_band *own, size_t number_size,
                                  ws_alarm *damage, wavesim_error *error) {
  const ws_result_description *result = &to.writer->description;
  const ws_lattice nodes =
      to.is_snapshot ? result->snapshot_region : (ws_lattice){0, 0, result->nx, result->ny, 1};
  if (to.writer->model->aperture_columns > 0)
    return write_apertures(to, own, nodes, number_size, damage, error);
  const ws_band_sink sink = {nodes.width, number_size, write_band, &to};
  int damaged_from;
  WS_TRY(ws_gather_bands(to.writer->comm, own, &sink, &damaged_from, error));
  if (damaged_from >= 0 && to.is_sealed) {
    WS_RAISE(damage, WAVESIM_SEAL, "rows from rank %d changed on their way to the disk",
             damaged_from);
  }
  return WAVESIM_OK;
}

// ---- Each window

static wavesim_status write_traces(void *context, const ws_trace_samples *traces,
                                   wavesim_error *error) {
  const ws_result_writer *writer = context;
  for (int c = 0; c < writer->model->components; c++) {
    WS_TRY(ws_result_append_component(writer->result, c, traces->first_sample, traces->samples,
                                      traces->numbers + c * traces->component_bytes, error));
  }
  return WAVESIM_OK;
}

static wavesim_status write_snapshot(const ws_result_writer *writer, const ws_verified *verified,
                                     ws_alarm *damage, wavesim_error *error) {
  const int64_t width = verified->snapshot_columns, rows = verified->snapshot_rows;
  const ws_result_band band = {verified->first_snapshot_row, verified->snapshot_rows,
                               verified->snapshot, width, rows * width};
  const destination to = {writer, verified->is_sealed, .is_snapshot = true, .step = verified->step};
  return write_bands(to, &band, writer->model->problem.precision, damage, error);
}

wavesim_status ws_result_writer_write(ws_result_writer *writer, const ws_verified *verified,
                                      ws_alarm *damage, wavesim_error *error) {
  WS_TRY(ws_trace_stream_put(&writer->traces, verified, write_traces, writer, damage, error));
  if (verified->snapshot) WS_TRY(write_snapshot(writer, verified, damage, error));
  if (!verified->has_energy || !writer->result) return WAVESIM_OK;
  // The result has half the integral of the energy's density, and the solver a sum over the nodes.
  const double aspect = writer->description.dy / writer->description.dx;
  return ws_result_note_energy(writer->result, verified->step, verified->energy * aspect / 2,
                               error);
}

wavesim_status ws_result_writer_commit(ws_result_writer *writer, const ws_verified *verified,
                                       wavesim_error *error) {
  if (writer->result) WS_TRY(ws_result_commit(writer->result, verified->step, error));
  writer->is_open = true;
  if (verified->is_reference_checked) writer->checked = ws_result_writer_progress(writer);
  return WAVESIM_OK;
}

// ---- The last state

// A map has no checksum from the engine, so it is computed a second time.
static wavesim_status write_map(destination to, const ws_state *state, ws_accumulated_map kind,
                                ws_alarm *damage, wavesim_error *error) {
  static const ws_result_plane planes[] = {[WS_PEAK_MAP] = WS_RESULT_PEAK,
                                           [WS_RMS_MAP] = WS_RESULT_RMS,
                                           [WS_AMPLITUDE_MAP] = WS_RESULT_AMPLITUDE,
                                           [WS_PHASE_MAP] = WS_RESULT_PHASE,
                                           [WS_INTENSITY_MAP] = WS_RESULT_INTENSITY,
                                           [WS_HEATING_MAP] = WS_RESULT_HEATING,
                                           [WS_PEAK_NEGATIVE_MAP] = WS_RESULT_PEAK_NEGATIVE};
  const ws_model *model = to.writer->model;
  ws_array map;
  WS_TRY(ws_array_allocate(&map, WS_ARRAY_FLOAT64, (int64_t)ws_shots(&model->problem) * model->rows,
                           model->nx, error));
  const ws_result_band band = {model->first_row, model->rows, map.data, map.columns,
                               model->rows * map.columns};
  to.plane = planes[kind];
  wavesim_status status = ws_model_map(model, state, kind, to.frequency, map.data, error);
  ws_inject_result(to.writer->injector, WS_FAULT_DERIVED, state->step, map.data,
                   ws_array_bytes(&map));
  if (status == WAVESIM_OK) status = write_bands(to, &band, map.type, damage, error);
  if (status == WAVESIM_OK && to.is_sealed) {
    const uint64_t written = ws_word_sum(map.data, ws_array_bytes(&map));
    status = ws_model_map(model, state, kind, to.frequency, map.data, error);
    if (status == WAVESIM_OK && ws_word_sum(map.data, ws_array_bytes(&map)) != written) {
      WS_RAISE(damage, WAVESIM_SEAL, "an accumulated map changed on its way to the disk");
    }
  }
  ws_array_release(&map);
  return status;
}

static wavesim_status write_planes(const ws_result_writer *writer, const ws_state_copy *last,
                                   ws_alarm *damage, wavesim_error *error) {
  const ws_result_description *wanted = &writer->description;
  const ws_state *state = &last->state;
  destination to = {writer, last->is_sealed, .plane = WS_RESULT_FINAL};
  const ws_result_band final = band_of(writer->model, state->field[WS_PRIMARY]);
  WS_TRY(write_bands(to, &final, writer->model->problem.precision, damage, error));
  if (wanted->peak) WS_TRY(write_map(to, state, WS_PEAK_MAP, damage, error));
  if (wanted->peak_negative) WS_TRY(write_map(to, state, WS_PEAK_NEGATIVE_MAP, damage, error));
  if (wanted->rms) WS_TRY(write_map(to, state, WS_RMS_MAP, damage, error));
  if (wanted->intensity) WS_TRY(write_map(to, state, WS_INTENSITY_MAP, damage, error));
  if (wanted->heating) WS_TRY(write_map(to, state, WS_HEATING_MAP, damage, error));
  for (; to.frequency < wanted->frequency_count; to.frequency++) {
    WS_TRY(write_map(to, state, WS_AMPLITUDE_MAP, damage, error));
    WS_TRY(write_map(to, state, WS_PHASE_MAP, damage, error));
  }
  return WAVESIM_OK;
}

static uint64_t shot_checksum(const ws_problem *problem, const ws_state *state, int shot) {
  ws_problem single = *problem;
  single.shots = 1;
  single.first_shot += shot;
  ws_state part = *state;
  for (int i = 0; i < WS_FIELDS; i++) {
    const ws_field field = ws_field_of(&single, i);
    if (part.field[i]) part.field[i] = (char *)part.field[i] + shot * ws_field_bytes(&field);
  }
  return ws_state_checksum(&single, &part);
}

static wavesim_status write_checksums(const ws_result_writer *writer, const ws_state_copy *last,
                                      wavesim_error *error) {
  const ws_problem *problem = &writer->model->problem;
  const int shots = ws_shots(problem);
  if (shots == 1) return ws_result_write_checksums(writer->result, &last->checksum, error);
  uint64_t *checksums = calloc(shots, sizeof *checksums);
  if (!checksums) return WS_OUT_OF_MEMORY(error);
  for (int i = 0; i < shots; i++) checksums[i] = shot_checksum(problem, &last->state, i);
  const wavesim_status status = ws_result_write_checksums(writer->result, checksums, error);
  free(checksums);
  return status;
}

wavesim_status ws_result_writer_finish(ws_result_writer *writer, const ws_state_copy *last,
                                       ws_alarm *damage, wavesim_error *error) {
  WS_TRY(write_planes(writer, last, damage, error));
  if (writer->result) WS_TRY(write_checksums(writer, last, error));
  ws_check_state_copy(&writer->model->problem, last, damage);
  WS_TRY(ws_alarm_reload(writer->comm, last->state.step, damage, error));
  if (!writer->result) return WAVESIM_OK;
  WS_TRY(ws_result_commit(writer->result, last->state.step, error));
  return ws_result_sync(writer->result, error);
}
