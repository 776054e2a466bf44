// A shot gather: the chosen traces of a result, with their times and positions.
#pragma once

#include "base/array.h"
#include "io/export/options.h"
#include "io/export/wavelet.h"
#include "io/result_format.h"

typedef struct {
  double start, interval;
  int64_t count;
} ws_time_axis;

typedef enum {
  WS_TRACE_LIVE,
  WS_TRACE_DEAD,     // off the model, or marked as dead in a file of shots; it holds zeros
  WS_TRACE_PADDING,  // it has no position, as in a shot with fewer receivers than another
} ws_trace_state;

// Times and positions include the stretch. One of the chosen shots is selected at a time; a single
// run is shot 0.
typedef struct {
  const ws_reader *reader;
  ws_result_contents whole;
  const ws_quantity *quantity;
  double stretch;
  ws_time_axis stored;     // the same in every chosen shot
  bool unfinished;         // they stop short of the last step
  bool awaits_correction;  // and so are still raw
  int shot_count;
  int *shots;  // their numbers in the result
  int64_t receiver_count;
  int64_t *receivers;               // likewise
  ws_array receiver[2], source[2];  // x and y of all in the result, unstretched; a row a shot
  int64_t *live;                    // a flag for each of those receivers, or NULL if all are
  ws_recorded_wavelet wavelet;      // unstretched
  int shot;                         // the selected shot
  ws_dataset traces;                // and its traces
  const double *replacement;   // unless NULL, [stored time][chosen receiver] to take in their place
  double high_pass;            // unless 0, a visit takes out what lies below this frequency
  const uint64_t *fault_seed;  // unless NULL, a visit of the first shot miscomputes one sample
} ws_gather;

// Chooses and verifies the traces of the options' shot. With -1 it takes those of a single run, or
// of every shot whose traces are complete. Release the gather even after a failure.
wavesim_status ws_gather_open(const ws_reader *reader, const ws_export_options *options,
                              ws_gather *gather, wavesim_error *error);
void ws_gather_release(ws_gather *gather);

// Sets the stretch and computes the stored times. Call it before any of the functions below.
wavesim_status ws_gather_stretch(ws_gather *gather, double stretch, wavesim_error *error);

// A view with another of the chosen shots selected. It borrows from `gather`, and is not released.
ws_gather ws_gather_select(const ws_gather *gather, int index);

// Of a chosen receiver in the selected shot.
ws_trace_state ws_gather_state(const ws_gather *gather, int64_t index);

// Counts of traces in all chosen shots.
typedef struct {
  int64_t dead;
  int64_t gaps;  // without a position, but before a trace that has one, and so no padding
} ws_missing_traces;
ws_missing_traces ws_gather_missing(const ws_gather *gather);

// The highest frequency that the run excites, or 0 if the result does not say.
double ws_gather_highest_frequency(const ws_gather *gather);

// One coordinate of a chosen receiver, and of the mean position of the sources.
double ws_gather_receiver(const ws_gather *gather, int64_t index, int axis);
double ws_gather_source(const ws_gather *gather, int axis);
