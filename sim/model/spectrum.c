// Analyses wavelets. A spectrum is the mean of those of overlapping blocks.
#include "sim/model/spectrum.h"

#include <xxhash.h>

#include "sim/model/bands.h"
#include "sim/model/signals.h"
#include "sim/model/stages.h"
#include "sim/signal/fourier.h"

enum { LONGEST_BLOCK = 1 << 18 };

// A power, and its products with the time and with the time's square, in samples.
typedef struct {
  double of[3];
} moments;

static double dot(ws_complex a, ws_complex b) {
  return a.re * b.re + a.im * b.im;
}

// The squares of the blocks' sine windows add up to 1, so every sample counts alike. A second lane
// has the samples times their time. `block` has room for twice `count` rows.
static void add_up_power(const ws_array *table, int64_t count, int lanes, ws_complex *block,
                         moments *power) {
  for (int64_t start = -count / 2; start < table->columns; start += count / 2) {
    memset(block, 0, (size_t)(count * lanes) * sizeof *block);
    for (int64_t i = WS_MAX(0, -start); i < WS_MIN(count, table->columns - start); i++) {
      const double window = ws_sine_of_turns(0.5 * (double)i / (double)count);
      block[i * lanes].re = ws_array_get(table, start + i) * window;
      if (lanes > 1) block[i * lanes + 1].re = block[i * lanes].re * (double)(start + i);
    }
    ws_fourier(block, block + count * lanes, count, lanes);
    for (int64_t bin = 0; bin < count / 2; bin++) {
      const ws_complex plain = block[bin * lanes], timed = block[bin * lanes + lanes - 1];
      power[bin].of[0] += dot(plain, plain);
      power[bin].of[1] += dot(plain, timed);
      power[bin].of[2] += dot(timed, timed);
    }
  }
}

static ws_array row_of(const ws_array *table, int64_t row) {
  ws_array one = *table;
  one.rows = 1;
  one.data = (char *)table->data + (size_t)row * ws_array_bytes(&one);
  return one;
}

// Of all of a table's signals together, in `bins` equal steps up to half the sample rate, from
// malloc; or NULL. Unless `is_timed`, only the power means anything.
static moments *power_spectrum(const ws_array *table, bool is_timed, int *bins) {
  int count = 1024;
  const int64_t padding = table->rows > 1 ? 1 : 8;  // many signals would take long
  while (count < LONGEST_BLOCK && count < padding * table->columns) count *= 2;
  *bins = count / 2;
  const int lanes = is_timed ? 2 : 1;
  ws_complex *block = malloc(2 * (size_t)count * lanes * sizeof *block);
  moments *power = block ? calloc((size_t)*bins, sizeof *power) : NULL;
  for (int64_t row = 0; power && row < table->rows; row++) {
    const ws_array signal = row_of(table, row);
    add_up_power(&signal, count, lanes, block, power);
  }
  free(block);
  return power;
}

static moments sum_of(const moments *power, int first, int end) {
  moments sum = {0};
  for (int bin = first; bin < end; bin++) {
    for (int m = 0; m < 3; m++) sum.of[m] += power[bin].of[m];
  }
  return sum;
}

// ---- Tables

static double quantile(const moments *power, int bins, double wanted) {
  int bin = 0;
  for (double below = power[0].of[0]; bin + 1 < bins && below < wanted;)
    below += power[++bin].of[0];
  return WS_MAX(bin, 0.5) / (2.0 * bins);
}

// The band is the 0.1%, 50% and 99.9% quantiles of the power spectrum.
static wavesim_status find_band(const ws_array *table, ws_band *band, wavesim_error *error) {
  int bins;
  moments *power = power_spectrum(table, false, &bins);
  if (!power) return WS_OUT_OF_MEMORY(error);
  const double total = sum_of(power, 0, bins).of[0];
  *band = (ws_band){quantile(power, bins, 1e-3 * total), quantile(power, bins, 0.5 * total),
                    quantile(power, bins, (1.0 - 1e-3) * total)};
  if (total == 0.0) *band = (ws_band){0};
  free(power);
  return WAVESIM_OK;
}

// Whether it has several periods, and each quarter has about the same power and pitch.
static bool is_steady(const ws_array *samples, ws_band band) {
  const int64_t quarter = (samples->columns - 1) / 4;
  if ((double)quarter * band.peak < 2.0) return false;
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
    int64_t loudest = 0;
    for (int64_t i = 0; i < ws_array_count(samples); i++) {
      if (fabs(ws_array_get(samples, i)) > table->peak) loudest = i;
      table->peak = fabs(ws_array_get(samples, loudest));
    }
    WS_TRY(find_band(samples, &table->band, error));
    const ws_array signal = row_of(samples, loudest / samples->columns);
    table->is_steady = is_steady(&signal, table->band);
  }
  return WAVESIM_OK;
}

// ---- Components

// The interval over which a constant power would have the same mean time and spread.
static ws_interval sounding(moments sums, double rate) {
  const double mean = sums.of[1] / sums.of[0], variance = sums.of[2] / sums.of[0] - mean * mean;
  const double half = sqrt(3.0 * WS_MAX(variance, 0.0) + 0.25);
  return (ws_interval){(mean - half) / rate, (mean + half) / rate};
}

// A component lasts at least a period.
static void append(ws_spectrum *spectrum, double frequency, double energy, double middle,
                   double length) {
  const double half = 0.5 * WS_MAX(length, 1.0 / frequency);
  spectrum->component[spectrum->count++] =
      (ws_component){frequency, 0.5 * energy / half, {middle - half, middle + half}, 0.0};
}

// Energy that is spread too widely to be even comes from both ends of the wavelet, and makes two
// components with the same mean time and variance. A period longer than the whole has no own time.
static void add_components(ws_spectrum *spectrum, double frequency, double energy,
                           ws_interval time) {
  const ws_interval whole = spectrum->time;
  const double middle = 0.5 * (time.low + time.high), length = time.high - time.low;
  if (1.0 / frequency > whole.high - whole.low) {
    spectrum->component[spectrum->count++] =
        (ws_component){frequency, energy / (whole.high - whole.low), whole, 0.0};
  } else if (time.low >= whole.low && time.high <= whole.high) {
    append(spectrum, frequency, energy, middle, length);
  } else {
    const bool is_early = middle - whole.low < whole.high - middle;
    const double far = (is_early ? whole.high : whole.low) - middle;
    const double variance = WS_MIN(length * length / 12.0, far * far);
    const double share = variance / (variance + far * far);
    append(spectrum, frequency, share * energy, middle + far, 0.0);
    append(spectrum, frequency, (1.0 - share) * energy, middle - variance / far, 0.0);
  }
}

// The bins are gathered by about a sixth of an octave, so even the longest block has under 100
// sums.
static wavesim_status find_components(const ws_array *samples, double rate, ws_spectrum *spectrum,
                                      wavesim_error *error) {
  int bins;
  moments *power = power_spectrum(samples, true, &bins);
  if (!power) return WS_OUT_OF_MEMORY(error);
  for (int m = 0; m < 3; m++) power[0].of[m] *= 0.5;  // half of this bin lies below zero
  const moments total = sum_of(power, 0, bins);
  *spectrum = (ws_spectrum){.time = sounding(total, rate)};
  for (int first = 0, end = 1; first < bins; first = end, end = WS_MIN(bins, end + 1 + end / 9)) {
    const moments sum = sum_of(power, first, end);
    if (!(sum.of[0] > 1e-14 * total.of[0])) continue;
    double mean_bin = 0.0;
    for (int bin = first; bin < end; bin++)
      mean_bin += power[bin].of[0] / sum.of[0] * WS_MAX(bin, 0.25);
    add_components(spectrum, rate * mean_bin / (2.0 * bins),
                   sum.of[0] / (bins * rate * (double)samples->rows), sounding(sum, rate));
  }
  free(power);
  return WAVESIM_OK;
}

// An infinite `stretch` makes a sound that has begun go on for ever.
static void move_interval(ws_interval *time, double stretch, double delay) {
  time->low = time->low * (isinf(stretch) ? 1.0 : stretch) + delay;
  time->high = time->high * stretch + delay;
}

static void move_times(ws_spectrum *spectrum, double stretch, double delay) {
  for (int c = 0; c < spectrum->count; c++) {
    ws_component *one = &spectrum->component[c];
    if (isinf(stretch)) {
      one->power *= (one->time.high - one->time.low) / (spectrum->time.high - spectrum->time.low);
      one->time = spectrum->time;
    }
    move_interval(&one->time, stretch, delay);
  }
  move_interval(&spectrum->time, stretch, delay);
}

void ws_delay_spectrum(ws_spectrum *spectrum, double delay) {
  move_times(spectrum, 1.0, delay);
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
  move_times(spectrum, stretch, form.span.low);
  return WAVESIM_OK;
}

static void reverse_times(ws_spectrum *spectrum, double length) {
  for (int c = 0; c <= spectrum->count; c++) {
    ws_interval *time = c < spectrum->count ? &spectrum->component[c].time : &spectrum->time;
    *time = (ws_interval){length - time->high, length - time->low};
  }
}

// A force, and a cell's length of a face under pressure, radiate as a monopole of the wavelet's
// derivative does.
static void convert_to_monopole(const ws_builder *builder, ws_source_kind kind,
                                ws_spectrum *spectrum) {
  const double length = kind == WS_SOURCE_PRESSURE ? 2.0 * builder->spacing[0] : 1.0;
  for (int c = 0; c < spectrum->count && kind != WS_SOURCE_MONOPOLE; c++) {
    ws_component *one = &spectrum->component[c];
    const double gain = length * 2.0 * WS_PI * one->frequency / builder->speed.low;
    one->power *= gain * gain;
  }
}

wavesim_status ws_source_spectrum(const ws_builder *builder, const ws_spec_source *source,
                                  ws_spectrum *spectrum, wavesim_error *error) {
  const ws_wavelet_table *table = ws_table_of(builder, source);
  WS_TRY(table ? find_components(table->samples, ws_sample_rate(builder, source), spectrum, error)
               : analyse_formula(ws_signal_form_of(builder, source, 0.0), spectrum, error));
  if (table && source->reverse) {
    reverse_times(spectrum, (double)table->samples->columns / ws_sample_rate(builder, source));
  }
  convert_to_monopole(builder, source->kind, spectrum);
  ws_delay_spectrum(spectrum, source->delay);
  return WAVESIM_OK;
}
