// The signal that all sources of a run emit, which its result records.
#pragma once

#include "sim/model/model.h"

enum { WS_MAX_RECORDED_WAVELET = 1 << 22 };  // samples

typedef struct {
  const ws_spec_source *source;  // the first; NULL unless all emit its signal, in any strength
  double band[2];
  // If it starts with a jump that matters: the highest frequency that the grid has. Otherwise 0.
  double jump_frequency;
  // Its amplitude times its wavelet, with no time correction, at the traces' samples from `first`
  // on, for as long as it sounds within the run. The jump of one that is cut off is as the steps
  // emit it, low-pass filtered to suit those samples. A wavelet that never ends or has too many
  // samples has none here, and nor has that of a run without receivers.
  int64_t first, count;
  double *samples;  // from malloc
} ws_common_wavelet;

// The first source has the same amplitude in every shot, or else there is no common wavelet.
wavesim_status ws_find_common_wavelet(const ws_model *model, ws_common_wavelet *common,
                                      wavesim_error *error);
