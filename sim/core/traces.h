// Takes the traces of the batch in hand from a run to the caller's array, and a residual the other
// way. Those arrays are [shot][sample][receiver] over all shots of all media.
#pragma once

#include "sim/core/record.h"

// Corrects a forward run's record, whose seal is `seal`, and fills its shots of `traces`.
wavesim_status ws_deliver_record(ws_runner *runner, const ws_raw_record *record, uint64_t seal,
                                 const wavesim_output *traces, wavesim_error *error);

// Where on the device to compute the batch's traces, and what then takes them to `traces`.
wavesim_status ws_place_for_traces(ws_runner *runner, const wavesim_output *traces, void **place,
                                   wavesim_error *error);
wavesim_status ws_deliver_traces(ws_runner *runner, const void *place, uint64_t seal,
                                 const wavesim_output *traces, wavesim_error *error);

// Runs the batch, and fills its shots of `traces`.
wavesim_status ws_run_forward(ws_runner *runner, const wavesim_output *traces,
                              wavesim_error *error);

// Applies ws_reverse_residual to the batch's part of `residual`.
wavesim_status ws_signals_of_residual(ws_runner *runner, const wavesim_array *residual,
                                      const ws_band_limit *limit, ws_sample_span steps,
                                      double *signals, wavesim_error *error);
