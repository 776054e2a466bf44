// Each lane makes the source, runs the scattered field and finishes its traces. The last lane comes
// first, and leaves only the seal that the other's traces must have.
#include "sim/core/born.h"

#include "sim/core/node_values.h"
#include "sim/core/scattering.h"
#include "sim/core/traces.h"
#include "sim/model/derived.h"

typedef struct {
  ws_wavefields *fields;
  int first_shot;
  const wavesim_array *change;
  const wavesim_output *traces;
} born_job;

// What one lane holds.
typedef struct {
  ws_scattering_source source;
  ws_derived_model scattered;
} lane;

// Density moves the weights of some receivers, which then hear more or less of the forward field.
static void add_receiver_changes(const ws_problem *problem, const double *changes,
                                 const double *field, double factor, void *sample) {
  const ws_taps *taps = &problem->receivers.taps;
  for (int64_t receiver = 0; receiver < taps->rows; receiver++) {
    double sum = 0;
    for (int64_t t = taps->first[receiver]; t < taps->first[receiver + 1]; t++) {
      sum += changes[t] * field[taps->taps[t].index];
    }
    ws_put(problem->precision, sample, receiver,
           ws_get(problem->precision, sample, receiver) + factor * sum);
  }
}

// `samples` has room for one at each frame.
static wavesim_status amend_samples(ws_runner *runner, const lane *own, const double *values,
                                    char *samples, wavesim_error *error) {
  const ws_problem *problem = &runner->call.model->problem;
  const ws_frames *frames = own->source.frames;
  const ws_device *device = &runner->device;
  const size_t row = own->source.record.sample_bytes, pitch = (size_t)frames->every * row;
  char *first = ws_sample_in(&own->source.record, frames->first_step);
  device->backend->copy(device->handle, samples, row, first, pitch, row, (size_t)frames->count);
  WS_TRY(device->backend->wait(device->handle, error));
  for (int64_t k = 0; k < frames->count; k++) {
    add_receiver_changes(problem, own->source.taps.receivers,
                         values + k * problem->receivers.nodes.count, (double)frames->every,
                         samples + k * row);
  }
  device->backend->copy(device->handle, first, pitch, samples, row, row, (size_t)frames->count);
  return device->backend->wait(device->handle, error);
}

static wavesim_status move_receivers(ws_runner *runner, const lane *own, wavesim_error *error) {
  const ws_frames *frames = own->source.frames;
  double *values;
  wavesim_status status = ws_fetch_node_values(
      runner, frames, &runner->call.model->problem.receivers.nodes, &values, error);
  char *samples = malloc((size_t)frames->count * own->source.record.sample_bytes);
  if (status == WAVESIM_OK) {
    status = samples ? amend_samples(runner, own, values, samples, error) : WS_OUT_OF_MEMORY(error);
  }
  free(values);
  free(samples);
  return status;
}

static wavesim_status run_chunk(const born_job *job, ws_runner *runner, lane *own, int64_t chunk,
                                wavesim_error *error) {
  const ws_wavefield_plan *plan = &job->fields->plan;
  ws_held_frames *held;
  WS_TRY(ws_wavefields_get(job->fields, runner, chunk, &held, error));
  own->source.frames = &held->frames;
  ws_recording recording = ws_recording_into(&own->source.record);
  recording.forcing = ws_scattering_forcing(&own->source);
  // A frame's source is added as the step from it begins, so this run is a step ahead of the chunk.
  const int64_t end_step = ws_chunk_start(plan, chunk + 1) + 1;
  WS_TRY(ws_solver_record(ws_runner_solver(runner, WS_SCATTERED_RUN), &recording, end_step,
                          &(ws_recording_seals){0}, error));
  if (own->source.status != WAVESIM_OK) {
    return WS_FAIL(error, own->source.status, "%s", own->source.error.message);
  }
  ws_scattering_amend_record(&own->source);
  if (job->change[WS_DENSITY].data) WS_TRY(move_receivers(runner, own, error));
  return ws_check_frames(runner, held, error);
}

// The filter also undoes the scaling of the source.
static wavesim_status finish(ws_runner *runner, const ws_wavefield_plan *plan,
                             const ws_scattering_source *source, void *place, uint64_t *seal,
                             wavesim_error *error) {
  ws_raw_traces raw = {source->record.memory, 0};
  const size_t bytes = (size_t)ws_span_length(plan->steps) * source->record.sample_bytes;
  WS_TRY(ws_device_word_sum(&runner->device, raw.numbers, bytes, &raw.seal, error));
  ws_band_limit filter = plan->limit;
  filter.taps = malloc((size_t)(2 * filter.reach + 1) * sizeof *filter.taps);
  if (!filter.taps) return WS_OUT_OF_MEMORY(error);
  for (int64_t t = 0; t <= 2 * filter.reach; t++) {
    filter.taps[t] = source->scale * plan->limit.taps[t];
  }
  ws_alarm damage = {0};
  const wavesim_status status =
      ws_finish_filtered_traces(runner->maps, runner->call.model, &filter, plan->steps, raw, place,
                                ws_runner_checks(runner) ? &damage : NULL, error);
  free(filter.taps);
  *seal = ws_signal_maps_seal(runner->maps);
  return status == WAVESIM_OK ? ws_runner_report(runner, damage, error) : status;
}

static wavesim_status run_lane(const born_job *job, ws_runner *runner, lane *own, void *place,
                               uint64_t *seal, wavesim_error *error) {
  const ws_model *model = runner->call.model;
  const ws_wavefield_plan *plan = &job->fields->plan;
  const int64_t rest = ws_chunk_start(plan, 0);
  ws_problem every_step = model->problem;
  every_step.receivers.every = 1;
  ws_raw_record record;
  WS_TRY(ws_reserve_record(runner, &every_step, rest, plan->steps.end, &record, error));
  WS_TRY(ws_scattering_source_make(runner, job->change, &record, &own->source, error));
  WS_TRY(ws_derive_scattered(model, own->source.taps.sources, &own->scattered, error));
  if (!job->change[WS_Q].data) {
    WS_TRY(ws_scattered_drift_start(&own->source.drift, runner, &own->scattered.model, rest,
                                    plan->limit.stride, error));
  }
  WS_TRY(ws_solver_start_at_rest(ws_runner_solver(runner, WS_SCATTERED_RUN), &own->scattered.model,
                                 rest, &runner->call.reloads, error));
  for (int64_t chunk = 0; chunk < ws_chunk_count(plan); chunk++) {
    WS_TRY(run_chunk(job, runner, own, chunk, error));
  }
  return finish(runner, plan, &own->source, place, seal, error);
}

// The run itself is scaled, so only undoing a large scale can overflow.
static wavesim_status require_finite(const ws_runner *runner, const wavesim_output *traces,
                                     double scale, ws_property largest, wavesim_error *error) {
  if (scale <= 1) return WAVESIM_OK;
  const int64_t numbers = traces->count / ws_runner_shots(runner);
  const ws_batch batch = runner->call.batch;
  const wavesim_array part = {(char *)traces->data + batch.first * numbers * traces->type,
                              batch.count * numbers, traces->type, traces->on_device};
  ws_array copy = {0};
  wavesim_status status = ws_copy_argument(&runner->arrays, part, numbers, &copy, error);
  if (status == WAVESIM_OK && ws_first_invalid(&copy, false) >= 0) {
    wavesim_error name;
    ws_explain(&name, "perturbation.%s", ws_properties[largest].name);
    status = ws_refuse_overflow(name.message, traces->type, error);
  }
  ws_array_release(&copy);
  return status;
}

static wavesim_status take_batch(ws_runner *runner, void *context, wavesim_error *error) {
  const born_job *job = context;
  WS_TRY(ws_wavefields_build(job->fields, runner, job->first_shot, error));
  void *place;
  WS_TRY(ws_place_for_traces(runner, job->traces, &place, error));
  uint64_t seal[WS_LANES] = {0};
  lane own = {0};
  for (int i = ws_runner_lanes(runner) - 1; i >= 0; i--) {
    own = (lane){.source.runner = runner};
    const wavesim_status status = run_lane(job, runner, &own, place, &seal[i], error);
    ws_scattering_source_release(&own.source);
    ws_derived_model_release(&own.scattered);
    WS_TRY(status);
  }
  WS_TRY(ws_wavefields_require_inputs(job->fields, runner, error));
  WS_TRY(ws_deliver_traces(runner, place, seal[1], job->traces, error));
  return require_finite(runner, job->traces, own.source.scale, own.source.largest, error);
}

wavesim_status ws_born_batch(ws_wavefields *fields, ws_runner *runner, int first_shot,
                             const wavesim_array change[WS_PROPERTIES],
                             const wavesim_output *traces, wavesim_error *error) {
  return ws_runner_try(runner, take_batch, &(born_job){fields, first_shot, change, traces}, error);
}
