#include "sim/core/scattering.h"

#include <float.h>
#include <math.h>

#include "sim/core/sums.h"
#include "sim/core/wavefield_plan.h"
#include "sim/model/derived.h"

// ---- The change of the coefficients

// The batch's part of one map, as float64 from malloc.
static wavesim_status fetch_map(const ws_runner *runner, wavesim_array given, double **map,
                                wavesim_error *error) {
  const ws_map_part part = ws_runner_map_part(runner, given.count);
  given.data = (const char *)given.data + part.first * given.type;
  given.count = (part.rows - 1) * part.pitch + part.columns;
  double *to = *map = malloc((size_t)part.rows * part.columns * sizeof **map);
  if (!to) return WS_OUT_OF_MEMORY(error);
  ws_array copy = {0};
  const wavesim_status status = ws_copy_argument(&runner->arrays, given, given.count, &copy, error);
  for (int y = 0; status == WAVESIM_OK && y < part.rows; y++) {
    for (int x = 0; x < part.columns; x++) *to++ = ws_array_get(&copy, y * part.pitch + x);
  }
  ws_array_release(&copy);
  return status;
}

static double largest_relative(const ws_runner *runner, ws_property property,
                               const double *change) {
  const ws_array *medium = &runner->arguments.kept[property].values;
  const ws_map_part part = ws_runner_map_part(runner, ws_array_count(medium));
  double largest = 0;
  for (int y = 0; y < part.rows; y++) {
    for (int x = 0; x < part.columns; x++) {
      const double relative =
          fabs(*change++) / ws_array_get(medium, part.first + y * part.pitch + x);
      largest = WS_MAX(largest, relative);
    }
  }
  return largest;
}

// Makes the largest relative change about 1.
static void normalize(ws_scattering_source *source, const ws_property_values *maps) {
  const ws_runner *runner = source->runner;
  const int64_t nodes = (int64_t)runner->call.model->nx * runner->call.model->ny;
  double largest = 0;
  for (ws_property p = 0; p < WS_PROPERTIES; p++) {
    const double relative = maps->property[p] ? largest_relative(runner, p, maps->property[p]) : 0;
    if (relative <= largest) continue;
    largest = relative;
    source->largest = p;
  }
  const double scale = source->scale = ws_power_of_two_near(WS_MIN(largest, DBL_MAX));
  for (ws_property p = 0; p < WS_PROPERTIES; p++) {
    for (int64_t i = 0; maps->property[p] && i < nodes; i++) maps->property[p][i] /= scale;
  }
}

// `host` is zeroed room for the planes, and then for the walls' losses.
static wavesim_status upload_changes(ws_scattering_source *source, const ws_property_values *maps,
                                     char *host, wavesim_error *error) {
  ws_runner *runner = source->runner;
  const ws_model *model = runner->call.model;
  const unsigned coefficients = source->job.medium.coefficients;
  double *plane[WS_COEFFICIENTS];
  const size_t bytes = ws_planes_bytes(&model->problem, coefficients);
  ws_lay_out_planes(&model->problem, coefficients, host, plane);
  ws_medium_values changes = {.wall_loss = (double *)(host + bytes)};
  memcpy((void *)changes.plane, (void *)plane, sizeof changes.plane);
  WS_TRY(ws_perturb_medium(model, maps, &changes, error));
  ws_spread_over_walls(&model->problem, changes.wall_loss, WS_FLOAT64, plane[WS_WALL_LOSS]);
  WS_TRY(ws_device_reserve(&runner->device, &source->changes, bytes, error));
  ws_lay_out_planes(&model->problem, coefficients, source->changes.memory, plane);
  memcpy((void *)source->job.change, (void *)plane, sizeof plane);
  return ws_device_copy(&runner->device, source->changes.memory, host, bytes, error);
}

static wavesim_status perturb(ws_scattering_source *source, const ws_property_values *maps,
                              wavesim_error *error) {
  ws_runner *runner = source->runner;
  const ws_model *model = runner->call.model;
  const ws_problem *problem = &model->problem;
  const unsigned coefficients =
      ws_coefficients_of(model, maps->property[WS_DENSITY] || ws_moduli_move_couplings(model));
  WS_TRY(ws_medium_view_make(problem, coefficients, true, &runner->device, &source->constants,
                             &source->job.medium, error));
  ws_tap_values *taps = &source->taps;
  taps->sources = calloc((size_t)ws_tap_count(&problem->sources.taps) + 1, sizeof(double));
  taps->receivers = calloc((size_t)ws_tap_count(&problem->receivers.taps) + 1, sizeof(double));
  const size_t plane_bytes = ws_planes_bytes(problem, coefficients);
  char *host = calloc(plane_bytes + (size_t)problem->walls.nodes.count * sizeof(double), 1);
  const wavesim_status status = host && taps->sources && taps->receivers
                                    ? upload_changes(source, maps, host, error)
                                    : WS_OUT_OF_MEMORY(error);
  free(host);
  return status == WAVESIM_OK ? ws_perturb_taps(model, maps, taps, error) : status;
}

static size_t pending_bytes_of_shot(const ws_scattering_source *source) {
  const int *size = source->job.medium.size;
  return (size_t)size[0] * size[1] * WS_PENDING_NUMBERS * sizeof(double);
}

wavesim_status ws_scattering_source_make(ws_runner *runner,
                                         const wavesim_array change[WS_PROPERTIES],
                                         const ws_raw_record *record, ws_scattering_source *source,
                                         wavesim_error *error) {
  *source = (ws_scattering_source){runner, .record = *record, .pending_step = INT64_MIN};
  ws_property_values maps = {0};
  wavesim_status status = WAVESIM_OK;
  for (ws_property p = 0; p < WS_PROPERTIES && status == WAVESIM_OK; p++) {
    if (change[p].data) status = fetch_map(runner, change[p], &maps.property[p], error);
  }
  if (status == WAVESIM_OK) {
    normalize(source, &maps);
    status = perturb(source, &maps, error);
  }
  for (ws_property p = 0; p < WS_PROPERTIES; p++) free(maps.property[p]);
  WS_TRY(status);
  WS_TRY(ws_device_reserve(&runner->device, &source->samples, ws_record_bytes(record), error));
  return ws_device_reserve(&runner->device, &source->pending,
                           runner->call.batch.count * pending_bytes_of_shot(source), error);
}

void ws_scattering_source_release(ws_scattering_source *source) {
  ws_device *device = &source->runner->device;
  ws_device_release(device, &source->constants.buffer);
  ws_device_release(device, &source->changes);
  ws_device_release(device, &source->pending);
  ws_device_release(device, &source->samples);
  ws_scattered_drift_release(&source->drift);
  free(source->taps.sources);
  free(source->taps.receivers);
}

// ---- Adding it to the state

// Where the sample of a step is taken again, once the source has been added.
static char *amended_sample(const ws_scattering_source *source, int64_t step) {
  return source->samples.memory + (ws_sample_in(&source->record, step) - source->record.memory);
}

// The steps of the frames, and the one after each.
static int64_t next_step(void *context, int64_t step) {
  const ws_scattering_source *source = context;
  if (step == source->pending_step) return step;
  const int64_t frame = ws_next_frame_step(source->frames, step - 1);
  return frame == step - 1 ? step : frame;
}

// Adds what is pending from the step before, and with `has_frame` the source of this one's frame.
static void scatter(ws_scattering_source *source, const ws_layout *layout, char *state,
                    int64_t step, bool has_frame) {
  const ws_runner *runner = source->runner;
  const ws_problem *problem = &runner->call.model->problem;
  const ws_derivative_kernels *kernels = ws_derivative_kernels_for(problem, &runner->device);
  ws_scattering job = source->job;
  job.factor = (double)source->frames->every;
  job.has_pending = step == source->pending_step;
  memcpy(job.field, layout->field, sizeof job.field);
  for (int shot = 0; shot < layout->shots; shot++) {
    if (has_frame) job.frame = ws_shot_frames_of(problem, source->frames, shot, step, false);
    job.pending = (double *)(source->pending.memory + shot * pending_bytes_of_shot(source));
    job.state = state + shot * layout->shot_bytes;
    kernels->scatter(runner->device.handle, &job);
  }
  source->pending_step = has_frame ? step + 1 : INT64_MIN;
}

static void apply(void *context, const ws_layout *layout, char *state, int64_t step) {
  ws_scattering_source *source = context;
  const ws_device *device = &source->runner->device;
  if (ws_scattered_drift_is_due(&source->drift, step) && source->status == WAVESIM_OK) {
    if (step == source->pending_step) scatter(source, layout, state, step, false);
    source->status =
        ws_scattered_drift_restore(&source->drift, device, layout, state, step, &source->error);
  }
  scatter(source, layout, state, step, ws_next_frame_step(source->frames, step) == step);
  ws_derivative_kernels_for(&source->runner->call.model->problem, device)
      ->sample(device->handle, layout, state, amended_sample(source, step));
}

ws_forcing ws_scattering_forcing(ws_scattering_source *source) {
  return (ws_forcing){source, next_step, apply};
}

void ws_scattering_amend_record(const ws_scattering_source *source) {
  const ws_device *device = &source->runner->device;
  const ws_frames *frames = source->frames;
  const size_t row = source->record.sample_bytes, pitch = (size_t)frames->every * row;
  for (int late = 0; late < WS_MIN(frames->every, 2); late++) {
    const int64_t step = frames->first_step + late;
    device->backend->copy(device->handle, ws_sample_in(&source->record, step), pitch,
                          amended_sample(source, step), pitch, row, (size_t)frames->count);
  }
}
