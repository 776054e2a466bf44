// A format to export to is one file that defines this struct, and one line in export.c.
#pragma once

#include "io/export/gather.h"

typedef struct {
  const ws_gather *gather;
  ws_time_axis axis;
  double gain;
} ws_export_job;

typedef struct ws_export_format {
  const char *name, *other_name;  // the second may be NULL
  bool float32;                   // holds no wider numbers
  bool many_shots;                // holds a survey
  double full_scale;              // the peak to scale to; 0 to keep pascals
  // Chooses the time axis, for a `rate` that may be 0, and refuses what the format cannot hold.
  wavesim_status (*plan)(ws_export_job *job, double rate, wavesim_error *error);
  wavesim_status (*write)(const ws_export_job *job, const char *path, wavesim_error *error);
} ws_export_format;

extern const ws_export_format ws_segy_export, ws_csv_export, ws_wav_export;
