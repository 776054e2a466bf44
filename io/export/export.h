// Writes a result's traces in other programs' formats. What a format cannot hold is
// WAVESIM_BAD_INPUT. The output appears whole or not at all. It is made again until two attempts in
// a row give the same bytes, so that a miscomputed number does not reach it.
#pragma once

#include "base/basics.h"
#include "base/error.h"

struct ws_export_format;

// By its name or by a file name's ending, such as "segy" or "sgy", in any case. Else NULL.
const struct ws_export_format *ws_export_format_named(const char *name);

typedef struct {
  const struct ws_export_format *format;
  int64_t shot;                // of a survey; -1 for all that are finished
  const char *receivers;       // numbers and ranges: "0,4-7"; NULL for all
  double rate;                 // samples a second, after stretching; 0 for the format's choice
  double stretch;              // multiplies times and lengths
  bool keep_pascals;           // in a format that is otherwise scaled to fill its range
  bool unchecked;              // make it only once
  const uint64_t *fault_seed;  // unless NULL, the first attempt miscomputes one sample
} ws_export_options;

typedef struct {
  int64_t samples, receivers;  // in each shot
  int shots, shots_left_out;   // those left out are not finished
  double start, interval;      // in seconds, after stretching
  bool resampled;
  double power_kept;       // the share that resampling left
  double gain;             // by which the pressure was multiplied
  bool unfinished;         // the run has not reached its end
  bool awaits_correction;  // and its traces are corrected for time dispersion only there
  bool attempts_differed;
} ws_export_report;

wavesim_status ws_export(const char *result, const char *output, const ws_export_options *options,
                         ws_export_report *report, wavesim_error *error);
