// From a source's settings to its wavelet and its frequency band.
#pragma once

#include "sim/model/builder.h"

// A wavelet without its amplitude, delay and steps.
typedef struct {
  ws_wavelet wavelet;
  ws_interval span;  // the times, relative to the delay, at which it is not zero
  ws_band band;      // where its spectrum is above a few percent of the peak
} ws_signal_form;

// Only a sampled wavelet's form depends on `dt`, and it has no band.
ws_signal_form ws_signal_form_of(const ws_builder *builder, const ws_spec_source *source,
                                 double dt);

// The step at which a reversed source plays its file's first sample: the first one that lets the
// last sample play no earlier than `delay`.
int64_t ws_refocusing_step(const ws_builder *builder, const ws_spec_source *source, double dt);

// `extra_delay` adds to the source's own. The caller sets `first_sample`.
ws_wavelet ws_signal_wavelet(const ws_builder *builder, const ws_spec_source *source,
                             double extra_delay, double dt);
