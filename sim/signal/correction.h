// Corrects a record of raw traces for the dispersion of the time steps. A trace's bits depend on
// its own samples and on their number, and on nothing else.
#pragma once

#include "kernels/problem.h"
#include "sim/signal/warp.h"

typedef struct {
  ws_precision precision;
  int64_t traces;
  int64_t steps, every;  // the run's length, and the steps between samples
  int64_t first_sample;  // of the corrected ones that are wanted
  bool is_integral;      // as for ws_unwarp_integrals, but with any value at step 0
} ws_record;

static inline int64_t ws_corrected_samples(const ws_record *record) {
  return record->steps / record->every + 1;
}

// How many raw samples the correction needs. The last of them lie past the run's end.
int64_t ws_raw_samples(int64_t steps, int64_t every);

// Some adjacent traces over some samples. Its numbers are dense, as [sample][trace].
typedef struct {
  ws_sample_span samples;
  int64_t first_trace, traces;
} ws_trace_block;

// Only the calling thread uses it.
typedef struct {
  void *context;
  wavesim_status (*read_raw)(void *context, ws_trace_block block, void *numbers,
                             wavesim_error *error);
  // NULL to compute only the seal.
  wavesim_status (*write_corrected)(void *context, ws_trace_block block, void *numbers,
                                    wavesim_error *error);
  const ws_scratch *scratch;  // without one, memory grows with the record's length
} ws_trace_store;

// `seal` gets the ws_word_sum of the corrected samples.
wavesim_status ws_correct_traces(const ws_record *record, const ws_trace_store *store,
                                 uint64_t *seal, wavesim_error *error);

// Adds the same correction to a plan, with the same bits, for a record that is no integral.
void ws_plan_correction(ws_plan *plan, int64_t steps, int64_t every);
