// Reads a gather's samples a block at a time, on any time axis.
#pragma once

#include "io/export/gather.h"

// The axis from `start` with this interval that ends within the stored samples. It is exactly the
// stored axis if it differs from that only by rounding.
ws_time_axis ws_gather_axis(const ws_gather *gather, double start, double interval);
bool ws_gather_resamples(const ws_gather *gather, const ws_time_axis *axis);

typedef struct {
  int64_t first, count;
  double *values;  // [count][receiver], which the visitor may change
} ws_samples;

// Fills `samples` on the stored axis.
wavesim_status ws_gather_read(const ws_gather *gather, const ws_samples *samples,
                              wavesim_error *error);

typedef wavesim_status ws_visitor(void *context, const ws_samples *samples, wavesim_error *error);

// Passes all samples of `axis` to `visit`, in order. Resampling is band-limited: it keeps
// frequencies below 0.43 of the lower rate, and does not alias.
wavesim_status ws_gather_visit(const ws_gather *gather, const ws_time_axis *axis, ws_visitor *visit,
                               void *context, wavesim_error *error);
