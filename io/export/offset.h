// Finds an offset that would take up the range of a sound file: the mean pressure that a closed
// room keeps, or gains steadily, after a wavelet whose mean is not zero.
#pragma once

#include "io/export/gather.h"

// The frequency of a high-pass filter that takes it out and leaves the waves, or 0 if the selected
// shot has no offset.
wavesim_status ws_offset_cutoff(const ws_gather *gather, double *cutoff, wavesim_error *error);
