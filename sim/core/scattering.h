// The source of a scattered field: what a change of the medium makes of the forward frames.
#pragma once

#include "kernels/derivatives.h"
#include "sim/core/scattered_drift.h"
#include "sim/core/traces.h"
#include "sim/model/derivatives.h"

typedef struct {
  ws_runner *runner;
  double scale;             // a power of two that the change is divided by, to suit the precision
  ws_property largest;      // the map with the largest relative change
  ws_tap_values taps;       // the change of the batch's taps
  const ws_frames *frames;  // of the chunk that is being run; the caller sets it

  ws_scattering job;
  ws_constants constants;
  ws_buffer changes, pending;
  ws_raw_record record;  // of the run
  ws_buffer samples;     // laid out like that, and written at the steps when the source is added
  int64_t pending_step;

  ws_scattered_drift drift;  // the caller starts it
  wavesim_status status;     // of restoring that during a run
  wavesim_error error;
} ws_scattering_source;

// For the batch in hand; `change` is as for ws_born_batch. Release it even after a failure.
wavesim_status ws_scattering_source_make(ws_runner *runner,
                                         const wavesim_array change[WS_PROPERTIES],
                                         const ws_raw_record *record, ws_scattering_source *source,
                                         wavesim_error *error);
void ws_scattering_source_release(ws_scattering_source *source);

ws_forcing ws_scattering_forcing(ws_scattering_source *source);

// A run samples a step before the source is added there. This replaces the chunk's samples of
// those steps in the record, once it has been run.
void ws_scattering_amend_record(const ws_scattering_source *source);
