// Gathers output on rank 0, which alone writes the result. These calls are collective.
#pragma once

#include "io/result.h"
#include "sim/comm/comm.h"
#include "sim/model/model.h"

// Which rank owns each receiver, and memory for the samples of all.
typedef struct {
  int64_t receivers;
  size_t sample_bytes;  // of one receiver, with all its components
  int64_t *owner;       // NULL with one rank
  int64_t capacity;
  char *whole, *part;
} ws_trace_gatherer;

// Release it even after a failure.
wavesim_status ws_trace_gatherer_open(ws_comm *comm, const ws_model *model,
                                      ws_trace_gatherer *gatherer, wavesim_error *error);
void ws_trace_gatherer_release(ws_trace_gatherer *gatherer);

// `own` is [samples][this rank's receivers]. On rank 0, `whole` is set to those of all ranks, which
// last until the next call.
wavesim_status ws_gather_traces(ws_comm *comm, ws_trace_gatherer *gatherer, int64_t samples,
                                const void *own, const void **whole, wavesim_error *error);

typedef struct {
  int width;  // the numbers in a row, without padding
  size_t number_size;
  wavesim_status (*write)(const void *context, const ws_result_band *band, wavesim_error *error);
  const void *context;
} ws_band_sink;

// Rank 0 writes every rank's band, from top to bottom and a few megabytes at a time. There,
// `damaged_from` is set to a rank whose rows changed between its memory and the disk, or -1.
wavesim_status ws_gather_bands(ws_comm *comm, const ws_result_band *own, const ws_band_sink *sink,
                               int *damaged_from, wavesim_error *error);
