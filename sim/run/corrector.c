#include "sim/run/corrector.h"

#include "io/raw_traces.h"
#include "sim/model/prepared.h"
#include "sim/signal/correction.h"

static ws_record record_of(const ws_corrector *self) {
  const ws_model *model = self->writer->model;
  return (ws_record){.precision = model->problem.precision,
                     .traces = model->receivers,
                     .steps = model->steps,
                     .every = model->trace_every};
}

// ---- The extra samples

static int64_t first_extra(const ws_corrector *self) {
  const ws_record record = record_of(self);
  return ws_corrected_samples(&record);
}

static size_t sample_bytes(const ws_corrector *self) {
  return ws_component_bytes(self->writer->model, 1);
}

static size_t component_bytes(const ws_corrector *self) {
  const ws_record record = record_of(self);
  return (size_t)(ws_raw_samples(record.steps, record.every) - first_extra(self)) *
         sample_bytes(self);
}

static size_t extra_bytes(const ws_corrector *self) {
  return (size_t)self->writer->model->components * component_bytes(self);
}

static char *extra_sample(const ws_corrector *self, int component, int64_t sample) {
  return self->extra + (size_t)component * component_bytes(self) +
         (size_t)(sample - first_extra(self)) * sample_bytes(self);
}

static wavesim_status keep_samples(void *context, const ws_trace_samples *traces,
                                   WS_UNUSED wavesim_error *error) {
  ws_corrector *self = context;
  self->extra_seal += traces->seal;
  for (int c = 0; c < self->writer->model->components; c++) {
    memcpy(extra_sample(self, c, traces->first_sample),
           traces->numbers + c * traces->component_bytes, traces->component_bytes);
  }
  return WAVESIM_OK;
}

static wavesim_status take_window(void *context, const ws_verified *verified, ws_alarm *damage,
                                  wavesim_error *error) {
  ws_corrector *self = context;
  self->is_sealed = verified->is_sealed;
  return ws_trace_stream_put(&self->writer->traces, verified, keep_samples, self, damage, error);
}

wavesim_status ws_corrector_step(ws_corrector *self, ws_result_writer *writer, ws_solver *solver,
                                 wavesim_error *error) {
  if (!ws_corrects_traces(writer->model)) return WAVESIM_OK;
  bool is_due = writer->result && ws_result_has_raw_traces(writer->result);
  WS_TRY(ws_comm_broadcast(writer->comm, &is_due, sizeof is_due, error));
  if (!is_due) return WAVESIM_OK;
  self->writer = writer;
  if (writer->result && !(self->extra = malloc(extra_bytes(self)))) return WS_OUT_OF_MEMORY(error);
  self->sink = (ws_sink){.context = self, .write = take_window};
  WS_TRY(ws_solver_run_on(solver, &self->sink, ws_last_step(writer->model), error));
  self->is_ready = true;
  return WAVESIM_OK;
}

void ws_corrector_release(ws_corrector *self) {
  free(self->extra);
}

// ---- The result as a store of one shot's traces

typedef struct {
  const ws_corrector *corrector;
  ws_result *result;
  int shot, component;
  ws_file scratch;  // opened when it is first written
} shot_store;

static ws_result_block in_result(const shot_store *store, ws_trace_block block) {
  return (ws_result_block){block.samples.first, block.samples.end - block.samples.first,
                           block.first_trace, block.traces, store->component};
}

static wavesim_status read_raw(void *context, ws_trace_block block, void *numbers,
                               wavesim_error *error) {
  const shot_store *store = context;
  const ws_corrector *self = store->corrector;
  const ws_model *model = self->writer->model;
  const size_t size = model->problem.precision, bytes = (size_t)block.traces * size;
  const int64_t stored = first_extra(self),
                column = store->shot * model->receivers + block.first_trace;
  for (int64_t sample = WS_MAX(block.samples.first, stored); sample < block.samples.end; sample++) {
    memcpy((char *)numbers + (size_t)(sample - block.samples.first) * bytes,
           extra_sample(self, store->component, sample) + (size_t)column * size, bytes);
  }
  block.samples.end = WS_MIN(block.samples.end, stored);
  if (block.samples.first >= stored) return WAVESIM_OK;
  return ws_result_read_raw(store->result, store->shot, in_result(store, block), numbers, error);
}

static wavesim_status write_corrected(void *context, ws_trace_block block, void *numbers,
                                      wavesim_error *error) {
  const shot_store *store = context;
  const ws_result_writer *writer = store->corrector->writer;
  const ws_result_block written = in_result(store, block);
  ws_inject_result(
      writer->injector, WS_FAULT_DERIVED, writer->model->steps, numbers,
      (size_t)(written.samples * written.receivers) * writer->model->problem.precision);
  return ws_result_write_corrected(store->result, store->shot, written, numbers, error);
}

static wavesim_status read_scratch(void *context, int64_t offset, void *data, int64_t bytes,
                                   wavesim_error *error) {
  return ws_file_read(&((shot_store *)context)->scratch, offset, data, bytes, error);
}

static wavesim_status write_scratch(void *context, int64_t offset, const void *data, int64_t bytes,
                                    wavesim_error *error) {
  shot_store *store = context;
  if (store->scratch.descriptor < 0)
    WS_TRY(ws_result_open_scratch(store->result, &store->scratch, error));
  return ws_file_write(&store->scratch, offset, data, bytes, error);
}

// ---- Correcting

// No sentinel sees this arithmetic, so it is done twice: once for the file, and once for its seal.
static wavesim_status correct_shot(shot_store *shot, wavesim_error *error) {
  const ws_corrector *self = shot->corrector;
  ws_record record = record_of(self);
  record.first_sample = ws_result_first_sample(shot->result);
  const ws_scratch scratch = {shot, read_scratch, write_scratch};
  const ws_trace_store store = {shot, read_raw, write_corrected, &scratch};
  const ws_trace_store unwritten = {shot, read_raw, NULL, &scratch};
  ws_result_seal seal = {self->is_sealed ? ws_word_sum : NULL, 0};
  for (shot->component = 0; shot->component < self->writer->model->components; shot->component++) {
    uint64_t sum;
    record.is_integral = shot->component > 0;
    WS_TRY(ws_correct_traces(&record, &store, &sum, error));
    if (self->is_sealed) WS_TRY(ws_correct_traces(&record, &unwritten, &sum, error));
    seal.expected += sum;
  }
  if (self->is_sealed && ws_word_sum(self->extra, extra_bytes(self)) != self->extra_seal) {
    return WS_FAIL(error, WAVESIM_DIFFERENT, "the samples past the last step changed");
  }
  return ws_result_commit_corrected(shot->result, shot->shot, seal, error);
}

wavesim_status ws_corrector_finish(ws_corrector *self, ws_alarm *damage, wavesim_error *error) {
  if (!self->is_ready || !self->writer->result || damage->sentinel) return WAVESIM_OK;
  shot_store store = {self, self->writer->result, .scratch.descriptor = -1};
  wavesim_status status = WAVESIM_OK;
  for (; store.shot < ws_shots(&self->writer->model->problem) && status == WAVESIM_OK;
       store.shot++) {
    status = correct_shot(&store, error);
  }
  ws_file_close(&store.scratch);
  if (status != WAVESIM_DIFFERENT) return status;
  WS_RAISE(damage, WAVESIM_SEAL, "%.200s", error->message);
  return WAVESIM_OK;
}
