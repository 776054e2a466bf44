// The filter is a windowed sinc that cuts off at the stride's Nyquist frequency, pi / stride. A
// wavelet's frequency w then errs in two ways, each by the share that the filter loses at w: the
// residual is weakened at w, and what is left of it at 2 pi / stride - w aliases onto w.
//
// The stride is the longest for which the RMS of these errors is within the tolerance, as a share
// of the RMS gradient, if the residual is white noise. A smoother residual errs less.
#include "sim/model/band_limit.h"

#include <float.h>
#include <stdlib.h>
#include <xxhash.h>

#include "sim/model/prepared.h"
#include "sim/model/resampler.h"
#include "sim/model/signals.h"

enum {
  LONGEST_STRIDE = 64,  // beyond this, frames cost next to nothing, and the filter only grows
  LONGEST_WAVELET = 1 << 22,
  CELLS = 1024,      // of a spectrum; cell c ends at pi (c / CELLS)^2 radians a step
  LOSS_POINTS = 64,  // of the filter's response, up to its cut-off
};

typedef struct {
  double tolerance;
  // Q changes the modulus most at the top of the band, where dispersion adds to the loss and the
  // stride errs. So its gradient errs about three times as much as the speed's.
  double tolerance_with_q;
  int lobes;     // of the sinc, on either side
  double taper;  // of its window, which sets the ripple: 3e-5, and 1e-10
  // Rounding in a wavelet, as a share of its values. The run's own adds as much to the fields.
  double noise;
} filter_design;

static const filter_design single_design = {7e-4, 1.75e-4, 8, 9.5, 32 * FLT_EPSILON};
static const filter_design double_design = {2e-8, 2e-8, 24, 22.0, 32 * DBL_EPSILON};

// ---- The wavelets' spectra

// The power of a wavelet's increments, over that of its second differences.
typedef struct {
  double power[CELLS + 1];
} spectrum;

// What a difference between two steps multiplies a wave by, at `frequency` radians a step.
static double difference_gain(double frequency) {
  return 2.0 * ws_sine_of_turns(0.25 / WS_PI * frequency);
}

static double cell_end(int cell) {
  return WS_PI * cell * cell / (CELLS * CELLS);
}

// The sum of the squares of the jumps that preparing gives a wavelet whose peak is 1. It drops the
// negligible values at both ends, and all past the last step. Those may have moved to earlier
// steps.
static double squared_jumps(const ws_model *model, const double *values, ws_sample_span steps) {
  if (!model->corrects_time) return 0.0;
  double last = WS_NEGLIGIBLE_VALUE;
  for (int64_t step = WS_MAX(steps.first, ws_last_step(model)); step < steps.end; step++) {
    last = WS_MAX(last, fabs(values[step - steps.first]));
  }
  return WS_NEGLIGIBLE_VALUE * WS_NEGLIGIBLE_VALUE + last * last;
}

// `values` is a wavelet's transform, of `size`. Powers below `noise` are its rounding, and `jumps`
// add theirs to the increments at all frequencies.
static void fill_cells(const ws_model *model, const ws_complex *values, int64_t size, double noise,
                       double jumps, spectrum *found) {
  double total = 0.0;
  for (int64_t bin = 1; bin <= size / 2; bin++) {
    double frequency = 2.0 * WS_PI * (double)bin / (double)size;
    double power = values[bin].re * values[bin].re + values[bin].im * values[bin].im;
    if (power < noise) power = 0.0;
    double gain = difference_gain(frequency);
    if (model->corrects_time && power > 0.0) {
      // Preparing thins the spectrum out by cos(w / 2), which is left out to be safe.
      const double kept = ws_prepared_gain(frequency);
      power *= kept * kept;
      if (kept > 0.0) {
        gain = frequency;
        frequency = ws_to_leapfrog(frequency);
      }
    }
    const double increments = power * gain * gain + jumps;
    found->power[(int)WS_MIN(ceil(CELLS * sqrt(frequency / WS_PI)), CELLS)] += increments;
    total += increments * gain * gain;
  }
  for (int cell = 0; cell <= CELLS && total > 0.0; cell++) found->power[cell] /= total;
}

// Leaves `found` zero for a silent wavelet, and puts all of an endless one in the last cell.
static wavesim_status find_spectrum(const ws_model *model, const filter_design *design,
                                    const ws_spec_source *source, spectrum *found,
                                    wavesim_error *error) {
  ws_wavelet wavelet = ws_signal_wavelet(model->builder, source, 0.0, model->dt);
  const ws_wavelet_table *table = ws_table_of(model->builder, source);
  const double *samples = table ? table->samples->data : NULL, peak = table ? table->peak : 1.0;
  if (wavelet.amplitude == 0.0 || peak < DBL_MIN) return WAVESIM_OK;
  wavelet.amplitude = 1.0 / peak;
  const ws_sample_span steps =
      ws_sounding_steps(&wavelet, samples, model->dt, 1e-3 * design->noise * peak);
  const int64_t length = ws_span_length(steps);
  if (length > LONGEST_WAVELET) {
    found->power[CELLS] = 1.0;
    return WAVESIM_OK;
  }
  const int64_t size = ws_fourier_size(WS_MAX(2 * length, 256));
  ws_complex *values = calloc(2 * (size_t)size, sizeof *values);
  if (!values) return WS_OUT_OF_MEMORY(error);
  double *real = (double *)(values + size), energy = 0.0;
  const wavesim_status status = ws_wavelet_values(&wavelet, samples, model->dt, steps, real, error);
  for (int64_t j = 0; j < length; j++) {
    values[j].re = real[j];
    energy += real[j] * real[j];
  }
  const double jumps = squared_jumps(model, real, steps);
  ws_fourier(values, values + size, size, 1);
  fill_cells(model, values, size, design->noise * design->noise * energy, jumps, found);
  free(values);
  return status;
}

// ---- All shots. Each wavelet counts relative to its own size, since so may its shot's residual.

typedef struct {
  uint64_t key;  // the same for wavelets that are the same
  const ws_spec_source *source;
} keyed_source;

static int compare_keys(const void *a, const void *b) {
  const uint64_t one = ((const keyed_source *)a)->key, other = ((const keyed_source *)b)->key;
  return (one > other) - (one < other);
}

// Returns how many sources all geometries have, and lists them unless `list` is NULL.
static int64_t list_sources(const ws_model *model, keyed_source *list) {
  const ws_builder *builder = model->builder;
  int64_t count = 0;
  for (int geometry = 0; geometry < ws_geometry_count(builder->spec); geometry++) {
    const ws_spec_shot shot = ws_spec_shot_at(builder->spec, geometry);
    for (int64_t s = 0; s < shot.source_count && list; s++) {
      const ws_spec_source *source = &shot.sources[s];
      const ws_wavelet wavelet = ws_signal_wavelet(builder, source, 0.0, model->dt);
      const ws_wavelet_table *table = ws_table_of(builder, source);
      const uint64_t key = XXH3_64bits_withSeed(&wavelet, sizeof wavelet, table ? table->hash : 0);
      list[count + s] = (keyed_source){key, source};
    }
    count += shot.source_count;
  }
  return count;
}

// Sets each cell to the most that any wavelet has there.
static wavesim_status find_envelope(const ws_model *model, const filter_design *design,
                                    spectrum *envelope, wavesim_error *error) {
  const int64_t sources = list_sources(model, NULL);
  keyed_source *list = malloc((size_t)(sources + 1) * sizeof *list);
  if (!list) return WS_OUT_OF_MEMORY(error);
  list_sources(model, list);
  qsort(list, (size_t)sources, sizeof *list, compare_keys);
  int64_t count = 0;
  for (int64_t i = 0; i < sources; i++) {
    if (count == 0 || list[i].key != list[count - 1].key) list[count++] = list[i];
  }
  bool is_done = true;
  double *most = envelope->power;
#pragma omp parallel for num_threads(ws_threads_for(model->builder, 8 * count)) schedule(dynamic) \
    reduction(&& : is_done) reduction(max : most[ : CELLS + 1])
  for (int64_t i = 0; i < count; i++) {
    spectrum own = {0};
    wavesim_error lack_of_memory;
    is_done &= find_spectrum(model, design, list[i].source, &own, &lack_of_memory) == WAVESIM_OK;
    for (int cell = 0; cell <= CELLS; cell++) most[cell] = WS_MAX(most[cell], own.power[cell]);
  }
  free(list);
  return is_done ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

// ---- The filter

static double tap_at(const filter_design *design, int64_t stride, int64_t distance) {
  return ws_windowed_sinc((double)distance / (double)stride, design->lobes, design->taper) /
         (double)stride;
}

// The most that the filter loses up to each frequency, in shares of its cut-off. All strides have
// the same but for the ripple, so this uses a stride of 2, whose even taps are zero.
static void find_losses(const filter_design *design, double loss[LOSS_POINTS + 1]) {
  for (int point = 0; point <= LOSS_POINTS; point++) loss[point] = 0.5;
  for (int distance = 1; distance < 2 * design->lobes; distance += 2) {
    const double tap = tap_at(design, 2, distance);
    for (int point = 0; point <= LOSS_POINTS; point++) {
      loss[point] -= 2.0 * tap * ws_phasor(0.25 * distance * point / LOSS_POINTS).re;
    }
  }
  for (int point = 1; point <= LOSS_POINTS; point++) {
    loss[point] = WS_MAX(fabs(loss[point]), fabs(loss[point - 1]));
  }
}

static double squared_error(const spectrum *envelope, const double *loss, int64_t stride) {
  const double cut_off = WS_PI / (double)stride;
  double sum = 0.0;
  for (int cell = 1; cell <= CELLS; cell++) {
    const double frequency = cell_end(cell), point = ceil(LOSS_POINTS * frequency / cut_off);
    const double lost = point <= LOSS_POINTS ? loss[(int)point] : 1.0;
    const double own = WS_MIN(frequency, 2.0), alias = WS_MAX(2.0 * cut_off - frequency, cut_off);
    sum += envelope->power[cell] * lost * lost * (own * own + alias * alias);
  }
  return sum;
}

// It is 1 if all wavelets are silent.
static int64_t longest_stride(const filter_design *design, double tolerance,
                              const spectrum *envelope) {
  double loss[LOSS_POINTS + 1];
  find_losses(design, loss);
  int64_t good = 1, bad = LONGEST_STRIDE + 1;
  while (bad - good > 1) {
    const int64_t tried = (good + bad) / 2;
    const double square = squared_error(envelope, loss, tried);
    if (square > 0.0 && square <= tolerance * tolerance) {
      good = tried;
    } else {
      bad = tried;
    }
  }
  return good;
}

wavesim_status ws_find_band_limit(const ws_model *model, ws_band_limit *limit,
                                  wavesim_error *error) {
  const filter_design *design =
      model->problem.precision == WS_FLOAT32 ? &single_design : &double_design;
  *limit = (ws_band_limit){0};
  spectrum envelope = {0};
  WS_TRY(find_envelope(model, design, &envelope, error));
  const double tolerance = model->has_property[WS_Q] ? design->tolerance_with_q : design->tolerance;
  const int64_t stride = longest_stride(design, tolerance, &envelope);
  const int64_t reach = stride > 1 ? design->lobes * stride - 1 : 0;
  double *taps = malloc((size_t)(2 * reach + 1) * sizeof *taps);
  if (!taps) return WS_OUT_OF_MEMORY(error);
  for (int64_t distance = 0; distance <= reach; distance++) {
    taps[reach - distance] = taps[reach + distance] = tap_at(design, stride, distance);
  }
  *limit = (ws_band_limit){stride, reach, taps};
  return WAVESIM_OK;
}
