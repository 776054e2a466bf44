// Writes a result's traces in other programs' formats. What a format cannot hold is
// WAVESIM_BAD_INPUT. The output appears whole or not at all. It is made again until two attempts in
// a row give the same bytes, so that a miscomputed number does not reach it.
#pragma once

#include "base/error.h"
#include "io/export/impulse.h"
#include "io/export/options.h"

// By its name or by a file name's ending, such as "segy" or "sgy", in any case. Else NULL.
const struct ws_export_format *ws_export_format_named(const char *name);

typedef struct {
  int64_t samples, receivers;  // in each shot
  int shots, shots_left_out;   // those left out are not finished
  double start, interval;      // in seconds, after stretching
  bool resampled;
  double power_kept;                // the share that resampling left
  double gain;                      // by which the samples were multiplied
  int64_t traces_left_out;          // dead ones without a position
  int64_t dead_traces;              // that are written
  const char *dead_traces_written;  // such as "as silence"
  double high_pass;                 // the frequency below which an offset was taken out, or 0
  double bin;                       // the size of a CDP bin, or 0 in a format that has none
  int fold;                         // the most traces in one
  double delay;                     // of the wavelet, in a format that records it
  ws_impulse_report impulse;        // all 0 unless it is an impulse response
  bool unfinished;                  // the run has not reached its end
  bool awaits_correction;           // and its traces are corrected for time dispersion only there
  bool attempts_differed;
} ws_export_report;

wavesim_status ws_export(const char *result, const char *output, const ws_export_options *options,
                         ws_export_report *report, wavesim_error *error);
