#include "sim/model/wavelet_gradient.h"

#include <stdlib.h>

#include "sim/model/prepared.h"
#include "sim/model/resampler.h"
#include "sim/model/signals.h"

// All wavelets are like this one but for their samples. It is not prepared.
static ws_wavelet common_wavelet(const ws_model *model) {
  const ws_spec_source *source = ws_spec_shot_at(model->builder->spec, 0).sources;
  return ws_signal_wavelet(model->builder, source, 0.0, model->dt);
}

ws_sample_span ws_wavelet_steps(const ws_model *model) {
  const ws_wavelet wavelet = common_wavelet(model);
  if (model->corrects_time) return ws_prepared_steps(model, &wavelet);
  const int64_t end = WS_MIN(wavelet.end_step, ws_last_step(model) + 1);
  return (ws_sample_span){WS_MIN(wavelet.first_step, end), end};
}

wavesim_status ws_wavelet_gradient(const ws_model *model, const double *by_step, double *by_sample,
                                   wavesim_error *error) {
  const ws_wavelet wavelet = common_wavelet(model);
  const int64_t count = model->problem.sources.count;
  if (!model->corrects_time) {
    return ws_transpose_resampling(&wavelet, model->dt, ws_wavelet_steps(model), count, by_step,
                                   by_sample, error);
  }
  const ws_sample_span own = {wavelet.first_step, wavelet.end_step};
  double *by_value = calloc((size_t)(ws_span_length(own) * count), sizeof *by_value);
  if (!by_value) return WS_OUT_OF_MEMORY(error);
  wavesim_status status = ws_transpose_preparing(model, &wavelet, count, by_step, by_value, error);
  if (status == WAVESIM_OK) {
    status = ws_transpose_resampling(&wavelet, model->dt, own, count, by_value, by_sample, error);
  }
  free(by_value);
  return status;
}
