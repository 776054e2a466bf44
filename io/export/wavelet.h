// What a result records of the signal that its sources emit.
#pragma once

#include "io/reader.h"

// In the run's own seconds and hertz. Without /wavelet, only `has_initial_field` is set.
typedef struct {
  char description[256], source_kind[16];
  double delay, band[2];
  double jump_frequency;         // up to which the jump of a cut-off wavelet reaches, or 0
  double points_per_wavelength;  // at the top of the band
  double order;                  // of the scheme
  bool has_initial_field;        // the traces then hold more than the wavelet's response
} ws_recorded_wavelet;

wavesim_status ws_recorded_wavelet_read(const ws_reader *reader, ws_recorded_wavelet *wavelet,
                                        wavesim_error *error);

// Fails with the possible causes if the result records none.
wavesim_status ws_recorded_wavelet_require(const ws_reader *reader,
                                           const ws_recorded_wavelet *wavelet,
                                           wavesim_error *error);

// Its samples, and the time of the first. Fails if there are none. Release them even after that.
wavesim_status ws_recorded_wavelet_samples(const ws_reader *reader, ws_array *samples,
                                           wavesim_error *error);
