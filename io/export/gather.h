// A shot gather: the chosen traces of a result, read a block at a time on any time axis.
#pragma once

#include "base/array.h"
#include "io/result_format.h"

typedef struct {
  double start, interval;
  int64_t count;
} ws_time_axis;

// Times and positions include the stretch. One of the chosen shots is selected at a time; a single
// run is shot 0.
typedef struct {
  const ws_reader *reader;
  ws_result_contents whole;
  double stretch;
  ws_time_axis stored;     // the same in every chosen shot
  bool unfinished;         // they stop short of the last step
  bool awaits_correction;  // and so are still raw
  int shot_count;
  int *shots;  // their numbers in the result
  int64_t receiver_count;
  int64_t *receivers;               // likewise
  ws_array receiver[2], source[2];  // x and y of all in the result, unstretched; a row a shot
  int shot;                         // the selected shot
  ws_dataset traces;                // and its traces
  const uint64_t *fault_seed;       // unless NULL, a visit of the first shot miscomputes one sample
} ws_gather;

// Chooses and verifies the traces of `shot`. With -1 it takes those of a single run, or of every
// shot whose traces are complete. Release the gather even after a failure.
wavesim_status ws_gather_open(const ws_reader *reader, int64_t shot, const char *receivers,
                              ws_gather *gather, wavesim_error *error);
void ws_gather_release(ws_gather *gather);

// Sets the stretch and computes the stored times. Call it before any of the functions below.
wavesim_status ws_gather_stretch(ws_gather *gather, double stretch, wavesim_error *error);

// A view with another of the chosen shots selected. It borrows from `gather`, and is not released.
ws_gather ws_gather_select(const ws_gather *gather, int index);

// One coordinate of a chosen receiver, and of the mean position of the sources.
double ws_gather_receiver(const ws_gather *gather, int64_t index, int axis);
double ws_gather_source(const ws_gather *gather, int axis);

// The axis from `start` with this interval that ends within the stored samples. It is exactly the
// stored axis if it differs from that only by rounding.
ws_time_axis ws_gather_axis(const ws_gather *gather, double start, double interval);
bool ws_gather_resamples(const ws_gather *gather, const ws_time_axis *axis);

typedef struct {
  int64_t first, count;
  double *values;  // [count][receiver], which the visitor may change
} ws_samples;

typedef wavesim_status ws_visitor(void *context, const ws_samples *samples, wavesim_error *error);

// Passes all samples of `axis` to `visit`, in order. Resampling is band-limited: it keeps
// frequencies below 0.43 of the lower rate, and does not alias.
wavesim_status ws_gather_visit(const ws_gather *gather, const ws_time_axis *axis, ws_visitor *visit,
                               void *context, wavesim_error *error);
