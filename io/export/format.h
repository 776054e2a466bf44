// A format to export to is one file that defines this struct, and one line in export.c.
#pragma once

#include "io/export/cdp.h"
#include "io/export/impulse.h"
#include "io/export/options.h"
#include "io/export/samples.h"

typedef struct {
  const ws_gather *gather;
  const ws_export_options *options;
  ws_time_axis axis;
  double time_zero;  // the time on that axis which the file calls 0
  double gain;
  const ws_impulse_report *impulse;  // if it is an impulse response
  const ws_cdp_bins *bins;           // in a format of many shots
} ws_export_job;

typedef struct ws_export_format {
  const char *name, *other_name;  // the second may be NULL
  const char *dead_traces;        // how it shows them, for a warning
  bool float32;                   // holds no wider numbers
  bool many_shots;                // holds a survey, with its geometry
  double full_scale;              // the peak to scale sound to; 0 to keep pascals
  // Chooses the time axis, and refuses what the format cannot hold.
  wavesim_status (*plan)(ws_export_job *job, wavesim_error *error);
  wavesim_status (*write)(const ws_export_job *job, const char *path, wavesim_error *error);
} ws_export_format;

extern const ws_export_format ws_segy_export, ws_csv_export, ws_wav_export;
