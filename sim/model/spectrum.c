// Finds the peak, hash and band of each sampled wavelet. The band comes from the mean spectrum of
// overlapping blocks.
#include <xxhash.h>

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

// The squares of the blocks' sine windows add up to 1, so every sample counts alike. `block` has
// room for `count` values and half as many twiddle factors.
static void add_up_power(const ws_array *table, int count, phasor *block, double *power) {
  phasor *twiddles = block + count;
  for (int k = 0; k < count / 2; k++) {
    ws_turn(-(double)k / count, &twiddles[k].real, &twiddles[k].imaginary);
  }
  for (int64_t start = -count / 2; start < table->columns; start += count / 2) {
    memset(block, 0, (size_t)count * sizeof *block);
    for (int64_t i = WS_MAX(0, -start); i < WS_MIN(count, table->columns - start); i++) {
      block[i].real = ws_array_get(table, start + i) * ws_sine_of_turns(0.5 * (double)i / count);
    }
    transform(block, count, twiddles);
    for (int bin = 0, at = 0; bin < count / 2; bin++, at = next_reversed(at, count)) {
      power[bin] += block[at].real * block[at].real + block[at].imaginary * block[at].imaginary;
    }
  }
}

static double quantile(const double *cumulative, int bins, double share) {
  int bin = 0;
  while (bin + 1 < bins && cumulative[bin] < share * cumulative[bins - 1]) bin++;
  return WS_MAX(bin, 0.5) / (2.0 * bins);
}

// The band is the 0.1%, 50% and 99.9% quantiles of the power spectrum.
static wavesim_status find_band(const ws_array *table, ws_band *band, wavesim_error *error) {
  int count = 1024;
  while (count < LONGEST_BLOCK && count < 8 * table->columns) count *= 2;
  const int bins = count / 2;
  phasor *block = malloc((size_t)(count + bins) * sizeof *block);
  double *power = calloc((size_t)bins, sizeof *power);
  const bool allocated = block && power;
  if (allocated) {
    add_up_power(table, count, block, power);
    for (int bin = 1; bin < bins; bin++) power[bin] += power[bin - 1];
    *band = (ws_band){quantile(power, bins, 1e-3), quantile(power, bins, 0.5),
                      quantile(power, bins, 1.0 - 1e-3)};
    if (power[bins - 1] == 0.0) *band = (ws_band){0};
  }
  free(block);
  free(power);
  return allocated ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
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
  }
  return WAVESIM_OK;
}
