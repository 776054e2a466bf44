#include "sim/core/velocity_traces.h"

#include "sim/model/prepared.h"
#include "sim/model/velocity.h"
#include "sim/signal/correction.h"

// One component of a batch, in the host's memory.
typedef struct {
  const ws_model *model;
  const char *raw;  // [sample][shot][receiver]
  char *finished;   // [shot][sample][receiver]
} component;

static int64_t trace_count(const ws_model *model) {
  return ws_shots(&model->problem) * model->receivers;
}

static int64_t sample_count(const ws_model *model) {
  return model->steps / model->trace_every + 1;
}

static wavesim_status read_raw(void *context, ws_trace_block block, void *numbers,
                               WS_UNUSED wavesim_error *error) {
  const component *self = context;
  const size_t size = self->model->problem.precision, row = (size_t)block.traces * size;
  char *to = numbers;
  for (int64_t sample = block.samples.first; sample < block.samples.end; sample++, to += row) {
    memcpy(to,
           self->raw + ws_component_bytes(self->model, sample) + (size_t)block.first_trace * size,
           row);
  }
  return WAVESIM_OK;
}

static wavesim_status write_finished(void *context, ws_trace_block block, void *numbers,
                                     WS_UNUSED wavesim_error *error) {
  const component *self = context;
  const int64_t receivers = self->model->receivers, samples = sample_count(self->model);
  const size_t size = self->model->problem.precision;
  const char *from = numbers;
  for (int64_t sample = block.samples.first; sample < block.samples.end; sample++) {
    for (int64_t t = block.first_trace; t < block.first_trace + block.traces; t++, from += size) {
      const int64_t index = (t / receivers * samples + sample) * receivers + t % receivers;
      memcpy(self->finished + (size_t)index * size, from, size);
    }
  }
  return WAVESIM_OK;
}

static wavesim_status finish(component self, bool is_integral, wavesim_error *error) {
  const ws_model *model = self.model;
  if (!ws_corrects_traces(model)) {
    const ws_trace_block all = {{0, sample_count(model)}, 0, trace_count(model)};
    return write_finished(&self, all, (void *)self.raw, error);
  }
  const ws_record record = {model->problem.precision,
                            trace_count(model),
                            model->steps,
                            model->trace_every,
                            0,
                            is_integral};
  const ws_trace_store store = {&self, read_raw, write_finished, NULL};
  return ws_correct_traces(&record, &store, &(uint64_t){0}, error);
}

// With an initial pressure the samples have step 0 twice; see ws_start_forward.
static void integrate(const ws_model *model, ws_step_samples steps, ws_integral *integrals,
                      char *raw) {
  if (model->has_initial_field) {
    const int64_t early = -steps.first_step;
    ws_integrate_velocity(model, &(ws_step_samples){1 - early, early, false, steps.samples},
                          integrals, raw);
    const size_t skipped = WS_WITH_VELOCITY * ws_component_bytes(model, early);
    steps = (ws_step_samples){0, steps.steps - early, true, (const char *)steps.samples + skipped};
  }
  ws_integrate_velocity(model, &steps, integrals, raw);
}

// Fills `finished`, which is [component][shot][sample][receiver].
static wavesim_status compute(const ws_model *model, const ws_step_samples *steps, char *finished,
                              wavesim_error *error) {
  const size_t raw_bytes = ws_component_bytes(model, ws_samples_among(model, steps).count);
  char *raw = malloc(WS_WITH_VELOCITY * raw_bytes);
  ws_integral *integrals = calloc((size_t)trace_count(model), sizeof *integrals);
  wavesim_status status = raw && integrals ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  if (status == WAVESIM_OK) integrate(model, *steps, integrals, raw);
  for (size_t c = 0; c < WS_WITH_VELOCITY && status == WAVESIM_OK; c++) {
    char *own = finished + c * ws_component_bytes(model, sample_count(model));
    status = finish((component){model, raw + c * raw_bytes, own}, c > 0, error);
  }
  free(raw);
  free(integrals);
  return status;
}

// The first computation goes to the caller, and the second gives the seals that it must have there.
static wavesim_status deliver(ws_runner *runner, const ws_step_samples *steps, char *finished,
                              const wavesim_output *traces, wavesim_error *error) {
  const ws_model *model = runner->call.model;
  const ws_device *home = ws_runner_home_of(runner, traces->on_device);
  const size_t bytes = ws_component_bytes(model, sample_count(model));
  const size_t pitch = (size_t)(traces->count / WS_WITH_VELOCITY) * traces->type;
  char *to = (char *)traces->data + pitch / ws_runner_shots(runner) * runner->call.batch.first;
  WS_TRY(compute(model, steps, finished, error));
  ws_inject_result(ws_solver_injector(runner->solver[WS_FORWARD_RUN]), WS_FAULT_DERIVED,
                   model->steps, finished, WS_WITH_VELOCITY * bytes);
  for (size_t c = 0; c < WS_WITH_VELOCITY; c++) {
    WS_TRY(ws_device_copy(home, to + c * pitch, finished + c * bytes, bytes, error));
  }
  if (!ws_runner_checks(runner)) return WAVESIM_OK;
  WS_TRY(compute(model, steps, finished, error));
  for (size_t c = 0; c < WS_WITH_VELOCITY; c++) {
    WS_TRY(ws_runner_require_seal(runner, home, to + c * pitch, bytes,
                                  ws_word_sum(finished + c * bytes, bytes),
                                  "the traces in the caller's array", error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_deliver_velocity(ws_runner *runner, const char *record, ws_sample_span steps,
                                   uint64_t seal, const wavesim_output *traces,
                                   wavesim_error *error) {
  const ws_model *model = runner->call.model;
  const size_t bytes = WS_WITH_VELOCITY * ws_component_bytes(model, ws_span_length(steps));
  char *samples = malloc(bytes);
  char *finished = malloc(WS_WITH_VELOCITY * ws_component_bytes(model, sample_count(model)));
  wavesim_status status = samples && finished
                              ? ws_device_copy(&runner->device, samples, record, bytes, error)
                              : WS_OUT_OF_MEMORY(error);
  if (status == WAVESIM_OK) {
    const ws_step_samples all = {steps.first, ws_span_length(steps), false, samples};
    status = deliver(runner, &all, finished, traces, error);
  }
  if (status == WAVESIM_OK) {
    status = ws_runner_require_seal(runner, &runner->host, samples, bytes, seal, "the raw traces",
                                    error);
  }
  free(samples);
  free(finished);
  return status;
}
