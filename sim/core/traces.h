// Takes the traces of the batch in hand from a run to the caller's array, and a residual the other
// way. Those arrays are [shot][sample][receiver] over all shots of all media.
#pragma once

#include "sim/core/runner.h"

// The runner's room for the raw traces of a run. Sample 0, or the first if that is later, is
// aligned.
typedef struct {
  char *memory;
  ws_sample_span samples;
  size_t sample_bytes;
} ws_raw_record;

// For a run of `problem` from the state of one step to that of another.
wavesim_status ws_reserve_record(ws_runner *runner, const ws_problem *problem, int64_t from_step,
                                 int64_t to_step, ws_raw_record *record, wavesim_error *error);

static inline char *ws_sample_in(const ws_raw_record *record, int64_t sample) {
  return record->memory + (sample - record->samples.first) * record->sample_bytes;
}

static inline size_t ws_record_bytes(const ws_raw_record *record) {
  return (size_t)ws_span_length(record->samples) * record->sample_bytes;
}

// A recording of the traces alone.
ws_recording ws_recording_into(const ws_raw_record *record);

// Corrects a forward run's record, whose seal is `seal`, and fills its shots of `traces`.
wavesim_status ws_deliver_record(ws_runner *runner, const ws_raw_record *record, uint64_t seal,
                                 const wavesim_output *traces, wavesim_error *error);

// Where on the device to compute the batch's traces, and what then takes them to `traces`.
wavesim_status ws_place_for_traces(ws_runner *runner, const wavesim_output *traces, void **place,
                                   wavesim_error *error);
wavesim_status ws_deliver_traces(ws_runner *runner, const void *place, uint64_t seal,
                                 const wavesim_output *traces, wavesim_error *error);

// The last step at which the field is certainly at rest. It is negative, so that a run from there
// records sample 0.
int64_t ws_step_of_rest(const ws_problem *problem);

// Runs the batch, and fills its shots of `traces`.
wavesim_status ws_run_forward(ws_runner *runner, const wavesim_output *traces,
                              wavesim_error *error);

// Applies ws_reverse_residual to the batch's part of `residual`.
wavesim_status ws_signals_of_residual(ws_runner *runner, const wavesim_array *residual,
                                      const ws_band_limit *limit, ws_sample_span steps,
                                      double *signals, wavesim_error *error);
