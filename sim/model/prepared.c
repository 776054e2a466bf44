// Preparing moves a wavelet's high frequencies to earlier steps, so a step's value depends on much
// of what follows it. The wavelet is cut at fixed steps into pieces of doubling length, and each
// piece that reaches the run is prepared by itself. So the run's length changes no value.
//
// A wavelet that never ends is listed only at first, and then follows its formula at leapfrog's
// frequencies. For a sine that is exact. Noise goes on as other noise of the same spectrum.
//
// The field is exact at the step from which preparing counts time. In a time reversal that is the
// refocusing step, from which time counts backward, and each wavelet is one piece.
#include "sim/model/prepared.h"

#include <omp.h>
#include <stdlib.h>

#include "kernels/host/signal_job.h"
#include "sim/model/memory.h"
#include "sim/model/resampler.h"
#include "sim/model/signals.h"
#include "sim/signal/correction.h"

enum { NOISE_STEPS = 1 << 17 };  // that are listed of endless noise

bool ws_corrects_traces(const ws_model *model) {
  const int64_t every = model->trace_every;
  const double cycles = (double)every * model->dt * model->highest_frequency;  // between samples
  // The gradient at a silent wavelet must be that at a faint one.
  const bool has_band = cycles > 0.0 || (model->sources > 0 && model->spec->traces.interval > 0.0);
  return model->corrects_time && model->receivers > 0 && model->refocusing_step == 0 &&
         (every == 1 || (has_band && cycles <= WS_CORRECTABLE_CYCLES));
}

int64_t ws_last_step(const ws_model *model) {
  const int64_t every = model->trace_every;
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
  int64_t end_step;     // of the whole list
  ws_sample_span span;  // as much of it as the run needs
  double *values;
  int64_t refocusing_step;
} listing;

// The piece that starts at `first`. It is empty if neither it nor a later one is needed.
static ws_sample_span piece_at(const listing *list, int64_t first, int64_t end_step) {
  int64_t cut = WS_FIRST_CUT;
  while (cut <= first) cut *= 2;
  const ws_sample_span piece = {first, WS_MIN(cut, end_step)};
  const bool is_needed = first < end_step && ws_prepared_span(piece).first < list->span.end;
  return is_needed ? piece : (ws_sample_span){first, first};
}

// A wavelet that is switched on at step 0 sounds for only half of that step.
static double share_at(const listing *list, int64_t step) {
  return step == 0 && list->shape.first_step == 0 ? 0.5 : 1.0;
}

// Where a step's prepared value is added to the list, or -1. The little that would ring before the
// list's first step is mirrored about it.
static int64_t index_of(const listing *list, int64_t step) {
  const int64_t index = llabs(step - list->span.first);
  return index < ws_span_length(list->span) ? index : -1;
}

static wavesim_status read_shape(void *context, ws_sample_span span, double *values,
                                 wavesim_error *error) {
  const listing *list = context;
  WS_TRY(ws_wavelet_values(&list->shape, list->samples, list->dt, span, values, error));
  for (int64_t step = span.first; step < span.end; step++) *values++ *= share_at(list, step);
  return WAVESIM_OK;
}

static wavesim_status add_values(void *context, ws_sample_span span, const double *values,
                                 WS_UNUSED wavesim_error *error) {
  const listing *list = context;
  for (int64_t step = span.first; step < span.end; step++) {
    const int64_t index = index_of(list, step);
    if (index >= 0) list->values[index] += values[step - span.first];
  }
  return WAVESIM_OK;
}

static wavesim_status add_pieces(listing *list, int64_t end_step, wavesim_error *error) {
  const ws_signals signal = {1, list, read_shape, add_values, NULL};
  const ws_sample_span sounding = ws_sounding_steps(&list->shape, list->samples, list->dt, 0.0);
  for (ws_sample_span piece = piece_at(list, list->shape.first_step, end_step);
       piece.first < piece.end; piece = piece_at(list, piece.end, end_step)) {
    if (piece.end <= sounding.first || piece.first >= sounding.end) continue;
    WS_TRY(ws_prepare_wavelets(&signal, piece, error));
  }
  return WAVESIM_OK;
}

// ---- Time reversal

// From steps to the steps that remain until the refocusing, or back.
static ws_sample_span mirrored(ws_sample_span span, int64_t refocusing_step) {
  return (ws_sample_span){refocusing_step - span.end + 1, refocusing_step - span.first + 1};
}

static wavesim_status read_backward(void *context, ws_sample_span span, double *values,
                                    wavesim_error *error) {
  const listing *list = context;
  const ws_sample_span steps = mirrored(span, list->refocusing_step);
  WS_TRY(ws_wavelet_values(&list->shape, list->samples, list->dt, steps, values, error));
  ws_reverse(values, ws_span_length(span));
  return WAVESIM_OK;
}

static wavesim_status write_backward(void *context, ws_sample_span span, const double *values,
                                     WS_UNUSED wavesim_error *error) {
  const listing *list = context;
  for (int64_t before = span.first; before < span.end; before++, values++) {
    const int64_t step = list->refocusing_step - before;
    if (step < list->span.end) list->values[step - list->span.first] = *values;
  }
  return WAVESIM_OK;
}

static ws_sample_span steps_backward(const ws_wavelet *wavelet, int64_t refocusing_step) {
  return mirrored((ws_sample_span){wavelet->first_step, wavelet->end_step}, refocusing_step);
}

static wavesim_status prepare_backward(listing *list, wavesim_error *error) {
  const ws_signals signal = {1, list, read_backward, write_backward, NULL};
  return ws_prepare_wavelets(&signal, steps_backward(&list->shape, list->refocusing_step), error);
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
    if (fabs(*value) > WS_NEGLIGIBLE_VALUE * fabs(shape->amplitude) * peak) {
      kept = (ws_sample_span){WS_MIN(kept.first, step), step + 1};
    } else {
      *value = 0.0;
    }
  }
  return kept;
}

static bool is_endless_noise(const ws_wavelet *wavelet) {
  return wavelet->wave == WS_WAVE_NOISE && isinf(wavelet->length);
}

// Its span is empty if the wavelet is silent throughout the run.
static listing plan_list(const ws_model *model, const ws_wavelet *wavelet) {
  const ws_problem *problem = &model->problem;
  const int64_t last_step = ws_last_step(model), refocusing = model->refocusing_step;
  const int64_t settling = WS_MIN(settling_step(wavelet, problem->dt), INT64_C(1) << 56);
  ws_sample_span whole =
      ws_prepared_span((ws_sample_span){WS_MIN(wavelet->first_step, settling), settling});
  whole.first = WS_MAX(whole.first, WS_MIN(wavelet->first_step, 0));
  if (is_endless_noise(wavelet)) whole.end += NOISE_STEPS;
  if (refocusing > 0) {
    whole = mirrored(ws_prepared_span(steps_backward(wavelet, refocusing)), refocusing);
    // A far delay would make the one piece huge.
    if (wavelet->first_step > WS_LAST_PREPARED_STEP) return (listing){0};
  }
  if (whole.first > last_step || wavelet->amplitude == 0.0) return (listing){0};
  return (listing){*wavelet,
                   problem->sources.samples,
                   problem->dt,
                   whole.end,
                   {whole.first, WS_MIN(whole.end, last_step + 1)},
                   NULL,
                   refocusing};
}

// Fills the list, and leaves in it the prepared wavelet and the values that are worth keeping.
static wavesim_status prepare(listing *list, wavesim_error *error) {
  if (list->span.end == list->span.first) return WAVESIM_OK;
  ws_wavelet wavelet = list->shape;
  const bool ends = !isinf(wavelet.length);
  const int64_t end_step = ends ? wavelet.end_step : ws_first_step_unfelt(list->end_step);
  WS_TRY(list->refocusing_step > 0 ? prepare_backward(list, error)
                                   : add_pieces(list, end_step, error));
  if (!ends) wavelet = at_leapfrog_frequencies(wavelet, list->dt);
  if (is_endless_noise(&wavelet)) fade_into(list, &wavelet, list->end_step);

  ws_sample_span kept = drop_negligible(list);
  if (!ends || list->span.end < list->end_step) kept.end = list->span.end;
  if (ends) wavelet.end_step = kept.end;
  wavelet.first_step = kept.first;
  wavelet.listed_steps = kept.end - kept.first;
  list->values += kept.first - list->span.first;
  list->shape = wavelet;
  return WAVESIM_OK;
}

// ---- The transpose

ws_sample_span ws_prepared_steps(const ws_model *model, const ws_wavelet *wavelet) {
  return plan_list(model, wavelet).span;
}

static ws_signal_array rows_of(double *numbers, ws_sample_span steps, int64_t count) {
  return (ws_signal_array){numbers, WS_FLOAT64, (int32_t)ws_span_length(steps), count, 0, 1, count};
}

// Sets the piece's rows of the result, which start at `by_value`.
static wavesim_status transpose_piece(const listing *list, ws_sample_span piece, int64_t count,
                                      int threads, const double *by_prepared, double *by_value,
                                      wavesim_error *error) {
  const ws_sample_span out = ws_prepared_span(piece);
  ws_plan plan = {.is_transposed = true};
  for (int64_t j = 0; j < ws_span_length(piece); j++) {
    ws_plan_entry(&plan, j, j, share_at(list, piece.first + j));
  }
  ws_plan_matrix(&plan, ws_span_length(piece), ws_span_length(piece));
  ws_plan_preparing(&plan, piece);
  for (int64_t step = out.first; step < out.end; step++) {
    const int64_t index = index_of(list, step);
    if (index >= 0) ws_plan_entry(&plan, index, step - out.first, 1.0);
  }
  ws_plan_matrix(&plan, ws_span_length(list->span), ws_span_length(out));
  const ws_signal_job job = {.signals = count,
                             .computations = 1,
                             .input = rows_of((double *)by_prepared, list->span, count),
                             .output = rows_of(by_value, piece, count),
                             .tables = plan.tables,
                             .stages = plan.stages};
  ws_signal_sums unused = {0};
  const wavesim_status status = plan.has_failed
                                    ? WS_OUT_OF_MEMORY(error)
                                    : ws_host_run_signal_job(&job, threads, &unused, error);
  ws_plan_release(&plan);
  return status;
}

wavesim_status ws_transpose_preparing(const ws_model *model, const ws_wavelet *wavelet,
                                      int64_t count, const double *by_prepared, double *by_value,
                                      wavesim_error *error) {
  const listing list = plan_list(model, wavelet);
  if (list.span.end == list.span.first) return WAVESIM_OK;
  const int given = model->builder->options.threads;
  for (ws_sample_span piece = piece_at(&list, wavelet->first_step, wavelet->end_step);
       piece.first < piece.end; piece = piece_at(&list, piece.end, wavelet->end_step)) {
    WS_TRY(transpose_piece(&list, piece, count, given > 0 ? given : omp_get_max_threads(),
                           by_prepared, by_value + (piece.first - wavelet->first_step) * count,
                           error));
  }
  return WAVESIM_OK;
}

// ---- All wavelets. Shots and the elements of arrays often repeat one, which is then listed once.

typedef struct {
  ws_wavelet *wavelet;
  int64_t list;
} use;

static int compare_bits(const void *a, const void *b) {
  const void *one = ((const use *)a)->wavelet, *other = ((const use *)b)->wavelet;
  return memcmp(one, other, sizeof(ws_wavelet));
}

typedef struct {
  use *uses;  // one for each of the problem's wavelets
  listing *lists;
  int64_t list_count, value_count;
} catalogue;

static void plan_lists(ws_model *model, catalogue *all) {
  ws_problem *problem = &model->problem;
  const int64_t count = problem->sources.count;
  for (int64_t w = 0; w < count; w++) all->uses[w].wavelet = &problem->sources.wavelets[w];
  qsort(all->uses, (size_t)count, sizeof *all->uses, compare_bits);
  for (use *next = all->uses; next < all->uses + count; next++) {
    if (next == all->uses || compare_bits(next - 1, next) != 0) {
      const listing list = all->lists[all->list_count++] = plan_list(model, next->wavelet);
      all->value_count += list.span.end - list.span.first;
    }
    next->list = all->list_count - 1;
  }
}

static bool fill_lists(catalogue *all, double *values) {
  for (listing *list = all->lists; list < all->lists + all->list_count; list++) {
    list->values = values;
    values += list->span.end - list->span.first;
  }
  bool is_done = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : is_done) if (all->list_count >= WS_MAX(2, omp_get_max_threads()))
  for (int64_t i = 0; i < all->list_count; i++) {
    wavesim_error lack_of_memory;
    is_done = is_done && prepare(&all->lists[i], &lack_of_memory) == WAVESIM_OK;
  }
  return is_done;
}

// The kept values move together, and become the problem's samples.
static void install_lists(ws_problem *problem, catalogue *all, double *values) {
  int64_t count = 0;
  for (listing *list = all->lists; list < all->lists + all->list_count; list++) {
    memmove(values + count, list->values, (size_t)list->shape.listed_steps * sizeof *values);
    list->shape.first_listed = count;
    count += list->shape.listed_steps;
  }
  for (const use *next = all->uses; next < all->uses + problem->sources.count; next++) {
    *next->wavelet = all->lists[next->list].shape;
  }
  free(problem->sources.samples);
  problem->sources.samples = values;
  problem->sources.sample_count = count;
}

static wavesim_status prepare_all(ws_model *model, catalogue *all, wavesim_error *error) {
  plan_lists(model, all);
  WS_TRY(ws_reserve_for_wavelets(model->builder, (double)all->value_count * sizeof(double), error));
  if (model->builder->options.plan_only) return WAVESIM_OK;
  double *values = calloc((size_t)all->value_count + 1, sizeof *values);
  if (!values || !fill_lists(all, values)) {
    free(values);
    return WS_OUT_OF_MEMORY(error);
  }
  install_lists(&model->problem, all, values);
  return WAVESIM_OK;
}

wavesim_status ws_prepare_sources(ws_model *model, wavesim_error *error) {
  if (!model->corrects_time) return WAVESIM_OK;
  const size_t most = (size_t)model->problem.sources.count + 1;
  catalogue all = {calloc(most, sizeof *all.uses), calloc(most, sizeof *all.lists), 0, 0};
  const wavesim_status status =
      all.uses && all.lists ? prepare_all(model, &all, error) : WS_OUT_OF_MEMORY(error);
  free(all.uses);
  free(all.lists);
  return status;
}
