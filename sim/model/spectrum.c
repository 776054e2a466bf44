// Analyses wavelets. A spectrum is the mean of those of overlapping blocks.
#include "sim/model/spectrum.h"

#include <xxhash.h>

#include "sim/model/bands.h"
#include "sim/model/signals.h"
#include "sim/model/stages.h"

enum { LONGEST_BLOCK = 1 << 18 };

typedef struct {
  double real, imaginary;
} phasor;

// An FFT in place; `count` is a power of two. The result is in bit-reversed order.
static void transform(phasor *values, int count, const phasor *twiddles) {
  for (int half = count / 2, stride = 1; half > 0; half /= 2, stride *= 2) {
    for (int k = 0, angle = 0; k < half; k++, angle += stride) {
      const double cosine = twiddles[angle].real, sine = twiddles[angle].imaginary;
      for (int at = k; at < count; at += 2 * half) {
        const phasor a = values[at], b = values[at + half];
        const phasor rest = {a.real - b.real, a.imaginary - b.imaginary};
        values[at] = (phasor){a.real + b.real, a.imaginary + b.imaginary};
        values[at + half] = (phasor){rest.real * cosine - rest.imaginary * sine,
                                     rest.real * sine + rest.imaginary * cosine};
      }
    }
  }
}

// The index after `index` in bit-reversed counting.
static int next_reversed(int index, int count) {
  int bit = count / 2;
  for (; index & bit; bit /= 2) index ^= bit;
  return index | bit;
}

static void make_twiddles(int count, phasor *twiddles) {
  for (int k = 0; k < count / 2; k++) {
    ws_turn(-(double)k / count, &twiddles[k].real, &twiddles[k].imaginary);
  }
}

static double squared_magnitude(phasor value) {
  return value.real * value.real + value.imaginary * value.imaginary;
}

void ws_window_power(ws_window_values *values) {
  enum { SIDE = WS_WINDOW_SIDE };
  phasor twiddles[SIDE / 2], rows[SIDE][SIDE], column[SIDE];
  make_twiddles(SIDE, twiddles);
  for (int j = 0; j < SIDE; j++) {
    for (int i = 0; i < SIDE; i++) rows[j][i] = (phasor){values->at[j][i] / SIDE, 0.0};
    transform(rows[j], SIDE, twiddles);
  }
  for (int i = 0, x = 0; i < SIDE; i++, x = next_reversed(x, SIDE)) {
    for (int j = 0; j < SIDE; j++) column[j] = rows[j][x];
    transform(column, SIDE, twiddles);
    for (int j = 0, y = 0; j < SIDE; j++, y = next_reversed(y, SIDE)) {
      values->at[j][i] = squared_magnitude(column[y]);
    }
  }
}

// The squares of the blocks' sine windows add up to 1, so every sample counts alike. `block` has
// room for `count` values and half as many twiddle factors.
static void add_up_power(const ws_array *table, int count, phasor *block, double *power) {
  phasor *twiddles = block + count;
  make_twiddles(count, twiddles);
  for (int64_t start = -count / 2; start < table->columns; start += count / 2) {
    memset(block, 0, (size_t)count * sizeof *block);
    for (int64_t i = WS_MAX(0, -start); i < WS_MIN(count, table->columns - start); i++) {
      block[i].real = ws_array_get(table, start + i) * ws_sine_of_turns(0.5 * (double)i / count);
    }
    transform(block, count, twiddles);
    for (int bin = 0, at = 0; bin < count / 2; bin++, at = next_reversed(at, count)) {
      power[bin] += squared_magnitude(block[at]);
    }
  }
}

// The power in `bins` equal steps up to half the sample rate, from malloc; or NULL.
static double *power_spectrum(const ws_array *table, int *bins) {
  int count = 1024;
  while (count < LONGEST_BLOCK && count < 8 * table->columns) count *= 2;
  *bins = count / 2;
  phasor *block = malloc((size_t)(count + *bins) * sizeof *block);
  double *power = block ? calloc((size_t)*bins, sizeof *power) : NULL;
  if (power) add_up_power(table, count, block, power);
  free(block);
  return power;
}

// ---- Tables

static double quantile(const double *cumulative, int bins, double share) {
  int bin = 0;
  while (bin + 1 < bins && cumulative[bin] < share * cumulative[bins - 1]) bin++;
  return WS_MAX(bin, 0.5) / (2.0 * bins);
}

// The band is the 0.1%, 50% and 99.9% quantiles of the power spectrum.
static wavesim_status find_band(const ws_array *table, ws_band *band, wavesim_error *error) {
  int bins;
  double *power = power_spectrum(table, &bins);
  if (!power) return WS_OUT_OF_MEMORY(error);
  for (int bin = 1; bin < bins; bin++) power[bin] += power[bin - 1];
  *band = (ws_band){quantile(power, bins, 1e-3), quantile(power, bins, 0.5),
                    quantile(power, bins, 1.0 - 1e-3)};
  if (power[bins - 1] == 0.0) *band = (ws_band){0};
  free(power);
  return WAVESIM_OK;
}

// Whether it has several periods, and each quarter has about the same power and pitch.
static bool is_steady(const ws_wavelet_table *table) {
  const ws_array *samples = table->samples;
  const int64_t quarter = (samples->columns - 1) / 4;
  if ((double)quarter * table->band.peak < 2.0) return false;
  ws_interval powers = {INFINITY, 0.0}, pitches = {INFINITY, 0.0};
  for (int64_t first = 0; first < 4 * quarter; first += quarter) {
    double squares = 0.0, slopes = 0.0;
    for (int64_t i = first; i < first + quarter; i++) {
      const double value = ws_array_get(samples, i), rise = ws_array_get(samples, i + 1) - value;
      squares += value * value;
      slopes += rise * rise;
    }
    if (squares == 0.0) return false;
    ws_widen(&powers, (ws_interval){squares, squares});
    ws_widen(&pitches, (ws_interval){slopes / squares, slopes / squares});
  }
  return powers.high < 2.0 * powers.low && pitches.high < 1.4 * pitches.low;
}

wavesim_status ws_analyse_wavelets(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  builder->tables = calloc((size_t)spec->array_count + 1, sizeof *builder->tables);
  if (!builder->tables) return WS_OUT_OF_MEMORY(error);
  for (int64_t f = 0; f < spec->array_count; f++) {
    if (spec->arrays[f].role != WS_ROLE_WAVELET) continue;
    ws_wavelet_table *table = &builder->tables[f];
    const ws_array *samples = table->samples = spec->arrays[f].values;
    table->hash = XXH3_64bits(samples->data, ws_array_bytes(samples));
    for (int64_t i = 0; i < samples->columns; i++) {
      table->peak = WS_MAX(table->peak, fabs(ws_array_get(samples, i)));
    }
    WS_TRY(find_band(samples, &table->band, error));
    table->is_steady = is_steady(table);
  }
  return WAVESIM_OK;
}

// ---- Components

// The interval over which a constant power would have the same mean time and spread, in samples.
static ws_interval sounding(const ws_array *samples, double *energy) {
  double moment[3] = {0};
  for (int64_t i = 0; i < samples->columns; i++) {
    const double value = ws_array_get(samples, i), time = (double)i;
    moment[0] += value * value;
    moment[1] += value * value * time;
    moment[2] += value * value * time * time;
  }
  const double mean = moment[1] / moment[0], variance = moment[2] / moment[0] - mean * mean;
  const double half = sqrt(3.0 * WS_MAX(variance, 0.0) + 0.25);
  *energy = moment[0];
  return (ws_interval){mean - half, mean + half};
}

// Each component is about a sixth of an octave wide, which the longest block leaves room for.
static wavesim_status find_components(const ws_array *samples, double rate, ws_spectrum *spectrum,
                                      wavesim_error *error) {
  int bins;
  double *power = power_spectrum(samples, &bins), energy, total = 0.0;
  if (!power) return WS_OUT_OF_MEMORY(error);
  const ws_interval time = sounding(samples, &energy);
  *spectrum = (ws_spectrum){.time = {time.low / rate, time.high / rate}};
  power[0] *= 0.5;  // half of this bin lies below zero
  for (int bin = 0; bin < bins; bin++) total += power[bin];
  for (int first = 0, end = 1; first < bins; first = end, end = WS_MIN(bins, end + 1 + end / 9)) {
    double sum = 0.0, moment = 0.0;
    for (int bin = first; bin < end; bin++) {
      sum += power[bin];
      moment += power[bin] * WS_MAX(bin, 0.25);
    }
    if (!(sum > 1e-14 * total)) continue;
    spectrum->component[spectrum->count++] =
        (ws_component){.frequency = rate * moment / sum / (2.0 * bins),
                       .power = sum / total * energy / (time.high - time.low)};
  }
  free(power);
  return WAVESIM_OK;
}

// A long wavelet is analysed as a shorter one of the same band.
static wavesim_status analyse_formula(ws_signal_form form, ws_spectrum *spectrum,
                                      wavesim_error *error) {
  enum { MOST_SAMPLES = 1024 };
  ws_wavelet *wavelet = &form.wavelet;
  const double rate = 8.0 * form.band.high, length = form.span.high - form.span.low;
  const double kept = WS_MIN(length, MOST_SAMPLES / rate), stretch = length / kept;
  if (kept < length) {
    wavelet->length = kept;
    wavelet->ramp = isinf(length) ? WS_MIN(wavelet->ramp, 0.5 * kept) : wavelet->ramp / stretch;
    wavelet->sweep *= isinf(length) ? 0.0 : stretch;
  }
  double values[MOST_SAMPLES];
  const ws_array samples = {WS_ARRAY_FLOAT64, .rows = 1, .data = values,
                            .columns = (int64_t)WS_MIN(kept * rate + 1.0, MOST_SAMPLES)};
  for (int i = 0; i < samples.columns; i++) {
    values[i] = ws_wavelet_shape(wavelet, NULL, form.span.low + i / rate, 1.0 / rate);
  }
  WS_TRY(find_components(&samples, rate, spectrum, error));
  spectrum->time.low = form.span.low + spectrum->time.low * (isinf(length) ? 1.0 : stretch);
  spectrum->time.high = form.span.low + spectrum->time.high * stretch;
  return WAVESIM_OK;
}

wavesim_status ws_source_spectrum(const ws_builder *builder, const ws_spec_source *source,
                                  ws_spectrum *spectrum, wavesim_error *error) {
  const ws_wavelet_table *table = ws_table_of(builder, source);
  WS_TRY(table ? find_components(table->samples, ws_sample_rate(builder, source), spectrum, error)
               : analyse_formula(ws_signal_form_of(builder, source, 0.0), spectrum, error));
  spectrum->time.low += source->delay;
  spectrum->time.high += source->delay;
  for (int c = 0; c < spectrum->count; c++) {
    spectrum->component[c].power *= source->amplitude * source->amplitude;
  }
  return WAVESIM_OK;
}
