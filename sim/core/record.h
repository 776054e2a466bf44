// The runner's room for the raw traces of a run.
#pragma once

#include "sim/core/runner.h"

// Sample 0, or the first if that is later, is aligned.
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
