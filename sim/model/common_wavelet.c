#include "sim/model/common_wavelet.h"

#include "sim/model/bands.h"
#include "sim/model/signals.h"

static ws_wavelet wavelet_of(const ws_builder *builder, const ws_spec_source *source) {
  return ws_signal_wavelet(builder, source, 0.0, builder->model->dt);
}

static bool emit_alike(const ws_builder *builder, const ws_spec_source *a,
                       const ws_spec_source *b) {
  ws_wavelet one = wavelet_of(builder, a), other = wavelet_of(builder, b);
  one.amplitude = other.amplitude;
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it has no padding
  return memcmp(&one, &other, sizeof one) == 0 && a->kind == b->kind &&
         ws_table_of(builder, a) == ws_table_of(builder, b);
}

static const ws_spec_source *common_source(const ws_builder *builder) {
  const ws_spec_shot first = ws_spec_shot_at(builder->spec, 0);
  for (int geometry = 0; geometry < ws_geometry_count(builder->spec); geometry++) {
    const ws_spec_shot shot = ws_spec_shot_at(builder->spec, geometry);
    if (shot.source_count == 0 || shot.sources->amplitude != first.sources->amplitude) return NULL;
    if (geometry > 0 && shot.sources == first.sources) continue;
    for (int64_t s = 0; s < shot.source_count; s++) {
      const ws_wavelet_table *table = ws_table_of(builder, &shot.sources[s]);
      if (table && (table->samples->rows > 1 || shot.sources[s].reverse)) return NULL;
      if (!emit_alike(builder, first.sources, &shot.sources[s])) return NULL;
    }
  }
  return first.sources;
}

wavesim_status ws_find_common_wavelet(const ws_model *model, ws_common_wavelet *common,
                                      wavesim_error *error) {
  const ws_builder *builder = model->builder;
  const ws_spec_source *source = common_source(builder);
  *common = (ws_common_wavelet){.source = source};
  if (!source) return WAVESIM_OK;
  const ws_band band = ws_source_band(builder, source);
  common->band[0] = band.low;
  common->band[1] = band.high;

  const ws_wavelet wavelet = wavelet_of(builder, source);
  const int64_t every = model->trace_every;
  const int64_t first = -ws_divide_up(-WS_MIN(wavelet.first_step, 0), every);
  const int64_t last = WS_MIN(wavelet.end_step, model->steps) / every;
  if (model->receivers == 0 || isinf(wavelet.length) || last - first >= WS_MAX_RECORDED_WAVELET) {
    return WAVESIM_OK;
  }
  common->samples = malloc((size_t)(last - first + 1) * sizeof(double));
  if (!common->samples) return WS_OUT_OF_MEMORY(error);
  common->first = first;
  common->count = last - first + 1;
  const ws_wavelet_table *table = ws_table_of(builder, source);
  const double *knots = table ? table->samples->data : NULL;
  for (int64_t k = 0; k < common->count; k++) {
    common->samples[k] = ws_wavelet_value(&wavelet, knots, (first + k) * every, model->dt);
  }
  return WAVESIM_OK;
}
