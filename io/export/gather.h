// The chosen traces of a result on a time axis of the caller's choice, a block at a time.
#pragma once

#include "base/array.h"
#include "io/result_format.h"

typedef struct {
  double start, interval;
  int64_t count;
} ws_time_axis;

// Times and positions have been stretched. It shows one of the chosen shots; a plain run is shot 0.
typedef struct {
  const ws_reader *reader;
  ws_result_contents whole;
  double stretch;
  ws_time_axis stored;  // the same in every chosen shot
  bool unfinished;      // they stop short of the last step
  int shot_count;
  int *shots;  // their numbers in the result
  int64_t receiver_count;
  int64_t *receivers;               // likewise
  ws_array receiver[2], source[2];  // x and y of all in the result, with a row for each shot
  int shot;                         // the one shown
  ws_dataset traces;                // and its traces
} ws_gather;

// Verifies the traces of `shot`, or with -1 those of a plain run or of every shot that has all of
// its own. Release the gather even after a failure.
wavesim_status ws_gather_open(const ws_reader *reader, int64_t shot, const char *receivers,
                              double stretch, ws_gather *gather, wavesim_error *error);
void ws_gather_release(ws_gather *gather);

// The gather showing another of the chosen shots. It borrows from `gather`, and is not released.
ws_gather ws_gather_turn(const ws_gather *gather, int index);

// Along an axis: where a chosen receiver is, and the middle of the sources.
double ws_gather_receiver(const ws_gather *gather, int64_t index, int axis);
double ws_gather_source(const ws_gather *gather, int axis);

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
