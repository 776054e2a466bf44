// Turns what the solver has verified into samples of the traces, on rank 0: it gathers them from
// all ranks, and integrates the velocity if that is recorded. No sentinel sees that arithmetic, so
// it is done twice.
#pragma once

#include "sim/model/velocity.h"
#include "sim/run/gather.h"
#include "sim/solver/inject.h"
#include "sim/solver/sink.h"

// The state of the velocity's integration, which checkpoints keep.
typedef struct {
  int64_t count;    // 0 without velocity
  ws_integral *at;  // [shot][receiver], from malloc; only on rank 0
  uint64_t seal;
} ws_integrals;

// `to` is zeroed or an earlier copy.
wavesim_status ws_integrals_copy(const ws_integrals *from, ws_integrals *to, wavesim_error *error);
void ws_integrals_seal(ws_integrals *integrals);
void ws_integrals_check(const ws_integrals *integrals, ws_alarm *damage);

typedef struct {
  ws_comm *comm;
  const ws_model *model;
  ws_injector *injector;
  ws_trace_gatherer gatherer;
  int64_t step;  // of the integrals; the owner sets it when it replaces them
  ws_integrals integrals, next;
  void *traces;  // with velocity, room for `capacity` samples
  int64_t capacity;
} ws_trace_stream;

// Collective. It stands at step 0. Release it even after a failure.
wavesim_status ws_trace_stream_open(ws_trace_stream *stream, ws_comm *comm, const ws_model *model,
                                    ws_injector *injector, wavesim_error *error);
void ws_trace_stream_release(ws_trace_stream *stream);

typedef struct {
  int64_t first_sample, samples;
  const char *numbers;  // [component][sample][shot][receiver]
  size_t component_bytes;
  uint64_t seal;  // the ws_word_sum of all the numbers
} ws_trace_samples;

typedef wavesim_status ws_trace_consumer(void *context, const ws_trace_samples *samples,
                                         wavesim_error *error);

// Collective. Rank 0 passes the samples, if there are any, to `consume`, and then checks them.
wavesim_status ws_trace_stream_put(ws_trace_stream *stream, const ws_verified *verified,
                                   ws_trace_consumer *consume, void *context, ws_alarm *damage,
                                   wavesim_error *error);

// The `write` of a sink for a lead-in, whose context is a stream with velocity.
wavesim_status ws_trace_stream_lead_in(void *context, const ws_verified *verified, ws_alarm *damage,
                                       wavesim_error *error);
