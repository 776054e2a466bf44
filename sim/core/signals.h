// The linear maps in time between what a solver records and the caller's traces, and their
// transposes. They run on the backend's device, with the same bits on all.
//
// A trace is numbered by its shot in the batch and then by its receiver. If `damage` is not NULL, a
// call computes everything twice, reads its output back, and raises the alarm on any difference.
// It then still returns WAVESIM_OK, and may be made again. A call waits for the device.
#pragma once

#include "kernels/engine/device.h"
#include "sim/model/band_limit.h"
#include "sim/signal/warp.h"
#include "sim/solver/alarm.h"
#include "sim/solver/inject.h"

// Keeps tables and scratch memory from call to call. `device` and `injector` must outlive it;
// `injector` may be NULL.
typedef struct ws_signal_maps ws_signal_maps;
wavesim_status ws_signal_maps_open(ws_device *device, ws_injector *injector, ws_signal_maps **maps,
                                   wavesim_error *error);
void ws_signal_maps_close(ws_signal_maps *maps);  // takes NULL too

// The ws_word_sum of the last call's output, from its second computation.
uint64_t ws_signal_maps_seal(const ws_signal_maps *maps);

// Samples in the device's memory and the run's precision, as [sample][trace].
typedef struct {
  const void *numbers;
  uint64_t seal;  // the ws_word_sum that they must have
} ws_raw_traces;

// `raw` has the samples of steps 0 to ws_last_step(model). Corrects them if the model does, and
// writes `traces`, which is [shot][sample][receiver] in the device's memory.
wavesim_status ws_finish_traces(ws_signal_maps *maps, const ws_model *model, ws_raw_traces raw,
                                void *traces, ws_alarm *damage, wavesim_error *error);

// The same from a sample at each of `steps`, and zeros at all others. They first pass the filter.
wavesim_status ws_finish_filtered_traces(ws_signal_maps *maps, const ws_model *model,
                                         const ws_band_limit *limit, ws_sample_span steps,
                                         ws_raw_traces raw, void *traces, ws_alarm *damage,
                                         wavesim_error *error);

// The transpose of that, in float64. `residual` is like `traces`, but of any precision. `signals`
// is in the host's memory, as [trace][step], with the last of `steps` first. A `limit` of NULL is
// no filter. Refuses a residual that is not finite or is too large, and takes a shot's as zero if
// it is close to float64's underflow.
wavesim_status ws_reverse_residual(ws_signal_maps *maps, const ws_model *model,
                                   const ws_band_limit *limit, ws_sample_span steps,
                                   const void *residual, ws_precision precision, double *signals,
                                   ws_alarm *damage, wavesim_error *error);
