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

// What the source emits at each step.
typedef struct {
  ws_wavelet wavelet;
  const double *knots;
  double dt;
  double jump;  // the value with which it starts, as a share of its peak
  bool is_cut_off;
  bool is_halved;  // at step 0
} emission;

// The time correction and a pressure source's derivative both switch a formula on in mid-step.
static emission emission_of(const ws_model *model, const ws_spec_source *source) {
  const ws_wavelet_table *table = ws_table_of(model->builder, source);
  const ws_wavelet wavelet = wavelet_of(model->builder, source);
  const double *knots = table ? table->samples->data : NULL;
  const double peak = fabs(source->amplitude) * (table ? table->peak : 1.0);
  const double first = ws_wavelet_value(&wavelet, knots, wavelet.first_step, model->dt);
  const double jump = peak > 0.0 ? fabs(first) / peak : 0.0;
  const bool is_cut_off = wavelet.delay < 0.0 || jump > 1e-6;
  const bool is_derivative = source->kind == WS_SOURCE_PRESSURE && !table;
  const bool is_halved =
      is_cut_off && wavelet.first_step == 0 && (model->corrects_time || is_derivative);
  return (emission){wavelet, knots, model->dt, jump, is_cut_off, is_halved};
}

static double value_at(const emission *self, int64_t step) {
  const double share = step == 0 && self->is_halved ? 0.5 : 1.0;
  return share * ws_wavelet_value(&self->wavelet, self->knots, step, self->dt);
}

// By leapfrog's dispersion relation, sin(pi f dt) = dt / dt_limit.
static double highest_grid_frequency(const ws_model *model) {
  const double sine = WS_MIN(model->dt / model->dt_limit, 1.0);
  return ws_angle(sine, sqrt(1.0 - sine * sine)) / (WS_PI * model->dt);
}

// Without what would alias among samples that are `every` steps apart.
static double low_passed(const emission *self, int64_t step, int64_t every) {
  const int64_t reach = WS_KNOT_REACH * every;
  const int64_t end = WS_MIN(step + reach, self->wavelet.end_step);
  double sum = 0.0;
  for (int64_t other = WS_MAX(step - reach + 1, self->wavelet.first_step); other < end; other++) {
    sum += ws_knot_weight((double)(other - step) / (double)every) * value_at(self, other);
  }
  return sum / (double)every;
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

  const emission emitted = emission_of(model, source);
  const ws_wavelet *wavelet = &emitted.wavelet;
  const int64_t every = model->trace_every;
  const int64_t start = -ws_divide_up(-WS_MIN(wavelet->first_step, 0), every);
  if (emitted.jump > 0.05) common->jump_frequency = highest_grid_frequency(model);
  // The jump of a wavelet that is cut off is filtered, so it rings for this many samples each way.
  const int64_t ringing = every > 1 && emitted.is_cut_off ? WS_KNOT_REACH : 0;
  const int64_t first = start - ringing;
  const int64_t last =
      WS_MIN(WS_MIN(wavelet->end_step, model->steps) / every + ringing, model->steps / every);
  if (model->receivers == 0 || isinf(wavelet->length) || last - first >= WS_MAX_RECORDED_WAVELET) {
    return WAVESIM_OK;
  }
  common->samples = malloc((size_t)(last - first + 1) * sizeof(double));
  if (!common->samples) return WS_OUT_OF_MEMORY(error);
  common->first = first;
  common->count = last - first + 1;
  for (int64_t k = first; k <= last; k++) {
    common->samples[k - first] = ringing > 0 && k <= start + ringing
                                     ? low_passed(&emitted, k * every, every)
                                     : value_at(&emitted, k * every);
  }
  return WAVESIM_OK;
}
