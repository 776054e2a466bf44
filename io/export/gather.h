// The chosen traces of a result on a time axis of the caller's choice, a block at a time.
#pragma once

#include "io/array.h"
#include "io/result_format.h"

typedef struct {
  double start, interval;
  int64_t count;
} ws_time_axis;

// Times and positions have been stretched.
typedef struct {
  const ws_reader *reader;
  ws_result_contents run;
  double stretch;
  ws_time_axis stored;
  int64_t receiver_count;
  int64_t *receivers;               // their numbers in the result
  ws_array receiver[2], source[2];  // x and y of all in the result
} ws_gather;

// Verifies the traces. Release the gather even after a failure.
wavesim_status ws_gather_open(const ws_reader *reader, const char *receivers, double stretch,
                              ws_gather *gather, wavesim_error *error);
void ws_gather_release(ws_gather *gather);

// The samples from `start` at this interval that the stored ones span. It is exactly the stored
// axis if it differs from that only by rounding.
ws_time_axis ws_gather_axis(const ws_gather *gather, double start, double interval);
bool ws_gather_resamples(const ws_gather *gather, const ws_time_axis *axis);

typedef struct {
  int64_t first, count;
  double *values;  // [count][receiver], which the visitor may change
} ws_samples;

typedef wavesim_status ws_visitor(void *context, const ws_samples *samples, wavesim_error *error);

// Hands over all samples of `axis`, in order. Resampling is band-limited: it keeps what lies below
// 0.43 of the lower rate, and lets nothing fold back.
wavesim_status ws_gather_visit(const ws_gather *gather, const ws_time_axis *axis, ws_visitor *visit,
                               void *context, wavesim_error *error);
