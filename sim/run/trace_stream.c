#include "sim/run/trace_stream.h"

#include <string.h>

// ---- The integrals

static size_t integrals_bytes(const ws_integrals *integrals) {
  return integrals->at ? (size_t)integrals->count * sizeof *integrals->at : 0;
}

wavesim_status ws_integrals_copy(const ws_integrals *from, ws_integrals *to, wavesim_error *error) {
  to->count = from->count;
  to->seal = from->seal;
  if (!from->at) return WAVESIM_OK;
  if (!to->at && !(to->at = malloc(integrals_bytes(from)))) return WS_OUT_OF_MEMORY(error);
  memcpy(to->at, from->at, integrals_bytes(from));
  return WAVESIM_OK;
}

void ws_integrals_seal(ws_integrals *integrals) {
  integrals->seal = ws_word_sum(integrals->at, integrals_bytes(integrals));
}

void ws_integrals_check(const ws_integrals *integrals, ws_alarm *damage) {
  if (ws_word_sum(integrals->at, integrals_bytes(integrals)) == integrals->seal) return;
  WS_RAISE(damage, WAVESIM_SEAL, "the receivers' velocities changed in memory");
}

// ---- The stream

wavesim_status ws_trace_stream_open(ws_trace_stream *stream, ws_comm *comm, const ws_model *model,
                                    ws_injector *injector, wavesim_error *error) {
  *stream = (ws_trace_stream){.comm = comm, .model = model, .injector = injector};
  WS_TRY(ws_trace_gatherer_open(comm, model, &stream->gatherer, error));
  if (model->components == 1) return WAVESIM_OK;
  ws_integrals *integrals = &stream->integrals;
  integrals->count = ws_shots(&model->problem) * model->receivers;
  if (!ws_comm_is_root(comm)) return WAVESIM_OK;
  integrals->at = calloc((size_t)integrals->count, sizeof *integrals->at);
  return integrals->at ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

void ws_trace_stream_release(ws_trace_stream *stream) {
  ws_trace_gatherer_release(&stream->gatherer);
  free(stream->integrals.at);
  free(stream->next.at);
  free(stream->traces);
}

// Fills `next` and `traces`, and leaves the stream where it is.
static wavesim_status integrate(ws_trace_stream *stream, const ws_step_samples *steps,
                                ws_trace_samples *made, wavesim_error *error) {
  const ws_kept_samples kept = ws_samples_among(stream->model, steps);
  const size_t bytes = ws_component_bytes(stream->model, kept.count);
  if (kept.count > stream->capacity) {
    free(stream->traces);
    stream->capacity = 0;
    if (!(stream->traces = malloc(WS_WITH_VELOCITY * bytes))) return WS_OUT_OF_MEMORY(error);
    stream->capacity = kept.count;
  }
  WS_TRY(ws_integrals_copy(&stream->integrals, &stream->next, error));
  ws_integrate_velocity(stream->model, steps, stream->next.at, stream->traces);
  ws_integrals_seal(&stream->next);
  *made = (ws_trace_samples){kept.first, kept.count, stream->traces, bytes,
                             ws_word_sum(stream->traces, WS_WITH_VELOCITY * bytes)};
  return WAVESIM_OK;
}

static wavesim_status put_velocity(ws_trace_stream *stream, const ws_verified *verified,
                                   const void *all, ws_trace_consumer *consume, void *context,
                                   ws_alarm *damage, wavesim_error *error) {
  const ws_step_samples steps = {verified->first_sample, verified->samples,
                                 verified->first_sample == stream->step, all};
  ws_trace_samples made;
  WS_TRY(integrate(stream, &steps, &made, error));
  const size_t bytes = WS_WITH_VELOCITY * made.component_bytes;
  if (consume && made.samples > 0) {
    ws_inject_result(stream->injector, WS_FAULT_DERIVED, verified->step, stream->traces, bytes);
    WS_TRY(consume(context, &made, error));
  }
  if (verified->is_sealed) {
    const uint64_t consumed = ws_word_sum(stream->traces, bytes), next = stream->next.seal;
    WS_TRY(integrate(stream, &steps, &made, error));
    if (made.seal != consumed || stream->next.seal != next) {
      WS_RAISE(damage, WAVESIM_SEAL, "two integrations of the velocity differ");
    }
    ws_integrals_check(&stream->integrals, damage);
  }
  stream->step = verified->step;
  return ws_integrals_copy(&stream->next, &stream->integrals, error);
}

wavesim_status ws_trace_stream_put(ws_trace_stream *stream, const ws_verified *verified,
                                   ws_trace_consumer *consume, void *context, ws_alarm *damage,
                                   wavesim_error *error) {
  const ws_model *model = stream->model;
  const size_t bytes = ws_component_bytes(model, verified->samples);
  const void *all;
  if (bytes == 0) return WAVESIM_OK;
  WS_TRY(ws_gather_traces(stream->comm, &stream->gatherer, verified->samples, verified->traces,
                          &all, error));
  if (!ws_comm_is_root(stream->comm)) return WAVESIM_OK;
  const ws_trace_samples sampled = {verified->first_sample, verified->samples, all, bytes,
                                    verified->traces_seal};
  WS_TRY(model->components == 1
             ? consume(context, &sampled, error)
             : put_velocity(stream, verified, all, consume, context, damage, error));
  if (verified->is_sealed && all != verified->traces &&
      ws_word_sum(all, (size_t)model->components * bytes) != verified->traces_seal) {
    WS_RAISE(damage, WAVESIM_SEAL, "the traces changed on their way to the disk");
  }
  return WAVESIM_OK;
}

wavesim_status ws_trace_stream_lead_in(void *context, const ws_verified *verified, ws_alarm *damage,
                                       wavesim_error *error) {
  ws_trace_stream *stream = context;
  stream->step = verified->first_sample - 1;
  return ws_trace_stream_put(stream, verified, NULL, NULL, damage, error);
}
