// Preparing moves a wavelet's high frequencies to earlier steps, so a step's value depends on much
// of what follows it. The wavelet is cut at fixed steps into pieces of doubling length, and each
// piece that reaches the run is prepared by itself. So the run's length changes no value.
//
// A wavelet that never ends is listed only at first, and then follows its formula at leapfrog's
// frequencies. For a sine that is exact. Noise goes on as other noise of the same spectrum.
#include "sim/model/prepared.h"

#include <stdlib.h>

#include "sim/model/signals.h"
#include "sim/signal/correction.h"

enum {
  FIRST_CUT = 1 << 10,
  NOISE_STEPS = 1 << 17,  // that are listed of endless noise
};
#define NEGLIGIBLE 1e-10  // of the peak; the transform's own error is a little less

bool ws_corrects_traces(const ws_model *model) {
  const int64_t every = model->problem.receivers.every;
  return model->corrects_time && model->receivers > 0 &&
         (every == 1 ||
          (double)every * model->dt * model->highest_frequency <= WS_CORRECTABLE_CYCLES);
}

int64_t ws_last_step(const ws_model *model) {
  const int64_t every = model->problem.receivers.every;
  return ws_corrects_traces(model) ? (ws_raw_samples(model->steps, every) - 1) * every
                                   : model->steps;
}

// The step at which a wavelet ends, or if it never does, at which it has risen.
static int64_t settling_step(const ws_wavelet *wavelet, double dt) {
  if (!isinf(wavelet->length)) return wavelet->end_step;
  return ws_step_at(WS_MAX(0.0, wavelet->delay + wavelet->ramp), dt);
}

const ws_spec_source *ws_too_long_to_prepare(const ws_builder *builder) {
  const double dt = builder->model->dt;
  for (int geometry = 0; geometry < ws_geometry_count(builder->spec); geometry++) {
    const ws_spec_shot shot = ws_spec_shot_at(builder->spec, geometry);
    for (const ws_spec_source *source = shot.sources; source < shot.sources + shot.source_count;
         source++) {
      const ws_wavelet wavelet = ws_signal_wavelet(builder, source, 0.0, dt);
      if (source->amplitude != 0.0 && settling_step(&wavelet, dt) > WS_LAST_PREPARED_STEP)
        return source;
    }
  }
  return NULL;
}

// One wavelet's list, as it is added up.
typedef struct {
  ws_wavelet shape;  // before it is prepared
  const double *samples;
  double dt;
  ws_sample_span span;
  double *values;
} listing;

static wavesim_status read_shape(void *context, ws_sample_span span, double *values,
                                 WS_UNUSED wavesim_error *error) {
  const listing *list = context;
#pragma omp parallel for if (span.end - span.first > 1024)
  for (int64_t step = span.first; step < span.end; step++) {
    // A wavelet that is switched on at step 0 sounds for only half of that step.
    const double share = step == 0 && list->shape.first_step == 0 ? 0.5 : 1.0;
    values[step - span.first] =
        share * ws_wavelet_value(&list->shape, list->samples, step, list->dt);
  }
  return WAVESIM_OK;
}

// The little that would ring before the list's first step is mirrored about it.
static wavesim_status add_values(void *context, ws_sample_span span, const double *values,
                                 WS_UNUSED wavesim_error *error) {
  const listing *list = context;
  for (int64_t step = span.first; step < span.end; step++) {
    const int64_t index = llabs(step - list->span.first);
    if (index < list->span.end - list->span.first) list->values[index] += values[step - span.first];
  }
  return WAVESIM_OK;
}

static wavesim_status add_pieces(listing *list, int64_t end_step, wavesim_error *error) {
  const ws_signals signal = {1, list, read_shape, add_values, NULL};
  ws_sample_span piece = {.end = list->shape.first_step};
  for (int64_t cut = FIRST_CUT; piece.end < end_step; cut *= 2) {
    if (cut <= piece.end) continue;
    piece = (ws_sample_span){piece.end, WS_MIN(cut, end_step)};
    if (ws_prepared_span(piece).first >= list->span.end) break;
    WS_TRY(ws_prepare_wavelets(&signal, piece, error));
  }
  return WAVESIM_OK;
}

// ---- Wavelets that never end

static double leapfrog_frequency(double frequency, double dt) {
  return ws_leapfrog_frequency(WS_MIN(frequency, WS_LAST_FREQUENCY / (2.0 * WS_PI * dt)), dt);
}

static ws_wavelet at_leapfrog_frequencies(ws_wavelet wavelet, double dt) {
  if (wavelet.wave == WS_WAVE_TONE) {
    const double frequency = leapfrog_frequency(wavelet.frequency, dt);
    wavelet.phase += (frequency - wavelet.frequency) * wavelet.delay;
    wavelet.frequency = frequency;
    return wavelet;
  }
  const double low =
      leapfrog_frequency(WS_MAX(0.0, wavelet.frequency - 0.5 * wavelet.bandwidth), dt);
  const double high = leapfrog_frequency(wavelet.frequency + 0.5 * wavelet.bandwidth, dt);
  // Preparing spreads the power more thinly at high frequencies, by cos(w / 2).
  wavelet.smoothing = dt / sqrt(8.0);
  wavelet.amplitude *= sqrt((high - low) / wavelet.bandwidth);
  wavelet.frequency = 0.5 * (low + high);
  wavelet.bandwidth = high - low;
  wavelet.seed = ~wavelet.seed;
  return wavelet;
}

// Over the last steps before `end_step`, the listed noise gives way to `later` at a constant power.
static void fade_into(listing *list, const ws_wavelet *later, int64_t end_step) {
  const int64_t length = NOISE_STEPS / 16;
  for (int64_t step = end_step - length; step < WS_MIN(end_step, list->span.end); step++) {
    const ws_complex shares = ws_phasor(0.25 * (double)(end_step - step) / (double)length);
    double *value = &list->values[step - list->span.first];
    *value = shares.im * *value + shares.re * ws_wavelet_value(later, NULL, step, list->dt);
  }
}

// ---- One wavelet

// Zeroes the values that are only the transform's own error, and returns the steps of the others.
static ws_sample_span drop_negligible(const listing *list) {
  const ws_wavelet *shape = &list->shape;
  double peak = shape->wave == WS_WAVE_SAMPLES ? 0.0 : 1.0;
  for (int64_t i = 0; i < shape->sample_count; i++) {
    peak = WS_MAX(peak, fabs(list->samples[shape->first_sample + i]));
  }
  ws_sample_span kept = {list->span.end, list->span.end};
  for (int64_t step = list->span.first; step < list->span.end; step++) {
    double *value = &list->values[step - list->span.first];
    if (fabs(*value) > NEGLIGIBLE * fabs(shape->amplitude) * peak) {
      kept = (ws_sample_span){WS_MIN(kept.first, step), step + 1};
    } else {
      *value = 0.0;
    }
  }
  return kept;
}

// The lists of all wavelets, one after another.
typedef struct {
  double *values;
  int64_t count;
} lists;

static wavesim_status prepare(const ws_problem *problem, int64_t last_step, ws_wavelet *wavelet,
                              lists *all, wavesim_error *error) {
  const bool ends = !isinf(wavelet->length),
             has_other_noise = !ends && wavelet->wave == WS_WAVE_NOISE;
  const int64_t settling = WS_MIN(settling_step(wavelet, problem->dt), INT64_C(1) << 56);
  ws_sample_span whole =
      ws_prepared_span((ws_sample_span){WS_MIN(wavelet->first_step, settling), settling});
  whole.first = WS_MAX(whole.first, WS_MIN(wavelet->first_step, 0));
  if (has_other_noise) whole.end += NOISE_STEPS;
  if (whole.first > last_step || wavelet->amplitude == 0.0) {
    *wavelet = (ws_wavelet){0};
    return WAVESIM_OK;
  }

  listing list = {*wavelet,
                  problem->sources.samples,
                  problem->dt,
                  {whole.first, WS_MIN(whole.end, last_step + 1)},
                  NULL};
  const size_t count = (size_t)(list.span.end - list.span.first);
  double *grown = reallocarray(all->values, (size_t)all->count + count, sizeof *grown);
  if (!grown) return WS_OUT_OF_MEMORY(error);
  all->values = grown;
  list.values = memset(grown + all->count, 0, count * sizeof *grown);
  WS_TRY(add_pieces(&list, ends ? wavelet->end_step : ws_first_step_unfelt(whole.end), error));
  if (!ends) *wavelet = at_leapfrog_frequencies(*wavelet, problem->dt);
  if (has_other_noise) fade_into(&list, wavelet, whole.end);

  ws_sample_span kept = drop_negligible(&list);
  if (!ends || list.span.end < whole.end) kept.end = list.span.end;
  if (ends) wavelet->end_step = kept.end;
  wavelet->first_step = kept.first;
  wavelet->first_listed = all->count;
  wavelet->listed_steps = kept.end - kept.first;
  memmove(list.values, list.values + (kept.first - list.span.first),
          (size_t)wavelet->listed_steps * sizeof *grown);
  all->count += wavelet->listed_steps;
  return WAVESIM_OK;
}

static bool have_same_bits(const void *a, const void *b, size_t bytes) {
  return memcmp(a, b, bytes) == 0;
}

// Shots and the elements of arrays often repeat a wavelet, which is then listed once.
static wavesim_status prepare_all(ws_problem *problem, int64_t last_step, ws_wavelet (*done)[2],
                                  lists *all, wavesim_error *error) {
  int64_t distinct = 0;
  for (int64_t w = 0; w < problem->sources.count; w++) {
    ws_wavelet *wavelet = &problem->sources.wavelets[w];
    int64_t same = distinct - 1;
    while (same >= 0 && !have_same_bits(&done[same][0], wavelet, sizeof *wavelet)) same--;
    if (same < 0) {
      same = distinct++;
      done[same][0] = done[same][1] = *wavelet;
      WS_TRY(prepare(problem, last_step, &done[same][1], all, error));
    }
    *wavelet = done[same][1];
  }
  return WAVESIM_OK;
}

wavesim_status ws_prepare_sources(ws_model *model, wavesim_error *error) {
  if (!model->corrects_time) return WAVESIM_OK;
  ws_problem *problem = &model->problem;
  lists all = {0};
  ws_wavelet(*done)[2] = calloc((size_t)problem->sources.count + 1, sizeof *done);
  if (!done) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status = prepare_all(problem, ws_last_step(model), done, &all, error);
  free(done);
  free(problem->sources.samples);
  problem->sources.samples = all.values;
  problem->sources.sample_count = all.count;
  return status;
}
