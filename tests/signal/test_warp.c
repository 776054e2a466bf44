// The Fourier transforms and the time-dispersion transforms, against their definitions.
// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
// clang-format on
#include <omp.h>
#include <stdlib.h>

#include "kernels/state.h"
#include "sim/signal/correction.h"

static wavesim_error error;

static void assert_near(double found, double wanted, double tolerance) {
  if (!(fabs(found - wanted) <= tolerance)) fail_msg("%.12g, not %.12g", found, wanted);
}

static void the_fourier_transform_is_the_sum_that_defines_it(WS_UNUSED void **state) {
  enum { LANES = 3 };
  srand48(1);
  const int64_t long_sizes[] = {5 << 14, 3 << 15, 1 << 17};
  for (int64_t i = 0, size = 0; i < 21; i++) {
    size = i < 18 ? ws_fourier_size(size + 1) : long_sizes[i - 18];
    ws_workspace space = ws_workspace_open(size, LANES, NULL, &error);
    ws_complex *given = ws_workspace_rows(&space, size);
    for (int64_t j = 0; j < size * LANES; j++) given[j] = (ws_complex){drand48(), drand48()};
    ws_workspace_put(&space, 1, 0, size, given);
    ws_workspace_transform(&space, 1);
    for (int trial = 0; trial < 4; trial++) {
      const int64_t k = lrand48() % size, lane = trial % LANES;
      ws_complex found[LANES], wanted = {0};
      ws_workspace_get(&space, 1, k, 1, found);
      for (int64_t j = 0; j < size; j++) {
        const double angle = -2 * M_PI * (double)(j * k % size) / (double)size;
        const ws_complex term =
            ws_times(given[j * LANES + lane], (ws_complex){cos(angle), sin(angle)});
        wanted = (ws_complex){wanted.re + term.re, wanted.im + term.im};
      }
      assert_near(found[lane].re, wanted.re, 1e-14 * (double)size);
      assert_near(found[lane].im, wanted.im, 1e-14 * (double)size);
    }
    free(given);
    assert_int_equal(ws_workspace_close(&space), WAVESIM_OK);
  }
}

// ---- Traces

// Trace t is a sum of waves that leapfrog has stepped, times t + 1. Only the corrected samples of
// one trace are kept.
typedef struct {
  ws_record record;
  double frequency[2];  // true, in radians a step
  int64_t kept_trace;
  double *corrected;
  char *scratch;
  int64_t scratch_bytes;
} waves;

static wavesim_status read_waves(void *context, ws_trace_block block, void *numbers,
                                 WS_UNUSED wavesim_error *unused) {
  const waves *self = context;
  double *to = numbers;
  for (int64_t sample = block.samples.first; sample < block.samples.end; sample++) {
    const double step = (double)(sample * self->record.every);
    const double value =
        cos(2 * asin(self->frequency[0] / 2) * step) + cos(2 * asin(self->frequency[1] / 2) * step);
    for (int64_t i = 0; i < block.traces; i++) *to++ = value * (double)(block.first_trace + i + 1);
  }
  return WAVESIM_OK;
}

static wavesim_status keep_trace(void *context, ws_trace_block block, void *numbers,
                                 WS_UNUSED wavesim_error *unused) {
  const waves *self = context;
  const int64_t column = self->kept_trace - block.first_trace;
  if (column < 0 || column >= block.traces) return WAVESIM_OK;
  for (int64_t sample = block.samples.first; sample < block.samples.end; sample++) {
    self->corrected[sample] =
        ((double *)numbers)[(sample - block.samples.first) * block.traces + column];
  }
  return WAVESIM_OK;
}

static wavesim_status read_scratch(void *context, int64_t offset, void *data, int64_t bytes,
                                   WS_UNUSED wavesim_error *unused) {
  const waves *self = context;
  assert_true(offset + bytes <= self->scratch_bytes);
  memcpy(data, self->scratch + offset, (size_t)bytes);
  return WAVESIM_OK;
}

static wavesim_status write_scratch(void *context, int64_t offset, const void *data, int64_t bytes,
                                    WS_UNUSED wavesim_error *unused) {
  waves *self = context;
  if (offset + bytes > self->scratch_bytes) {
    self->scratch_bytes = offset + bytes;
    self->scratch = realloc(self->scratch, (size_t)self->scratch_bytes);
  }
  memcpy(self->scratch + offset, data, (size_t)bytes);
  return WAVESIM_OK;
}

static double *correct(waves self, bool has_scratch) {
  const ws_scratch scratch = {&self, read_scratch, write_scratch};
  const ws_trace_store store = {&self, read_waves, keep_trace, has_scratch ? &scratch : NULL};
  const size_t samples = (size_t)ws_corrected_samples(&self.record);
  self.corrected = calloc(samples, sizeof(double));
  uint64_t seal;
  assert_int_equal(ws_correct_traces(&self.record, &store, &seal, &error), WAVESIM_OK);
  if (self.record.traces == 1) assert_int_equal(seal, ws_word_sum(self.corrected, 8 * samples));
  assert_int_equal(self.scratch != NULL, has_scratch);
  free(self.scratch);
  return self.corrected;
}

static void assert_true_waves(const waves *self, const double *corrected, double tolerance) {
  for (int64_t sample = 0; sample < ws_corrected_samples(&self->record); sample++) {
    const double step = (double)(sample * self->record.every);
    assert_near(corrected[sample] / (double)(self->kept_trace + 1),
                cos(self->frequency[0] * step) + cos(self->frequency[1] * step), tolerance);
  }
}

static void waves_get_their_true_frequency_up_to_the_last_sample(WS_UNUSED void **state) {
  srand48(2);
  for (int trial = 0; trial < 60; trial++) {
    const int64_t every = trial % 2 ? 1 : 1 + lrand48() % 9, steps = (int64_t)exp(8.5 * drand48());
    const double highest = 1.2 / (double)every;
    const waves self = {{WS_FLOAT64, 1, steps, every, 0, false},
                        .frequency = {highest * drand48(), 0.02 * highest * drand48()}};
    double *corrected = correct(self, false);
    assert_true_waves(&self, corrected, 1e-7);
    free(corrected);
  }
}

static void a_wave_at_the_aliasing_limit_is_still_right(WS_UNUSED void **state) {
  const waves self = {{WS_FLOAT64, 1, 5000, 5, 0, false}, .frequency = {0.8 * M_PI / 5, 0}};
  double *corrected = correct(self, false);
  assert_true_waves(&self, corrected, 1e-3);
  free(corrected);
}

static void a_trace_has_the_same_bits_among_any_others(WS_UNUSED void **state) {
  waves self = {{WS_FLOAT64, 3, 700, 1, 0, false}, {0.3, 0.7}, .kept_trace = 2};
  double *among_few = correct(self, false);
  self.record.traces = 75;
  for (int threads = 1; threads <= 3; threads += 2) {
    omp_set_num_threads(threads);
    double *among_many = correct(self, false);
    assert_memory_equal(among_few, among_many, sizeof(double[701]));
    free(among_many);
  }
  free(among_few);
}

static void a_long_record_has_the_same_bits_through_a_scratch_file(WS_UNUSED void **state) {
  const waves self = {{WS_FLOAT64, 2, 70000, 1, 0, false}, {0.004, 0.9}, .kept_trace = 1};
  double *in_memory = correct(self, false), *through_file = correct(self, true);
  assert_true_waves(&self, in_memory, 1e-7);
  assert_memory_equal(in_memory, through_file, sizeof(double[70001]));
  free(in_memory);
  free(through_file);
}

// ---- Wavelets

typedef struct {
  double middle, width, frequency;  // of a Gaussian burst
  double worst;
} burst;

static wavesim_status read_burst(void *context, ws_sample_span span, double *values,
                                 WS_UNUSED wavesim_error *unused) {
  const burst *self = context;
  for (int64_t step = span.first; step < span.end; step++) {
    const double time = (double)step - self->middle;
    *values++ = exp(-0.5 * pow(time / self->width, 2)) * cos(self->frequency * time);
  }
  return WAVESIM_OK;
}

// The burst's spectrum is a Gaussian too, whose waves are summed here at leapfrog's frequencies.
static wavesim_status compare_burst(void *context, ws_sample_span span, const double *values,
                                    WS_UNUSED wavesim_error *unused) {
  burst *self = context;
  for (int64_t step = span.first; step < span.end; step += 7) {
    double wanted = 0;
    for (int i = -700; i <= 700; i++) {
      const double away = 0.01 * i, frequency = self->frequency + away / self->width;
      wanted += 0.01 / sqrt(2 * M_PI) * exp(-0.5 * away * away) *
                cos(2 * asin(frequency / 2) * (double)step - frequency * self->middle);
    }
    self->worst = fmax(self->worst, fabs(values[step - span.first] - wanted));
  }
  return WAVESIM_OK;
}

static void a_wavelet_gets_the_frequencies_of_leapfrog(WS_UNUSED void **state) {
  const double middles[] = {-30.5, 0, 99.3, 3000};
  for (size_t i = 0; i < WS_COUNT(middles); i++) {
    burst self = {middles[i], 12, 0.3 * (double)i, 0};
    const ws_signals signal = {1, &self, read_burst, compare_burst, NULL};
    const ws_sample_span span = {(int64_t)self.middle - 90, (int64_t)self.middle + 90};
    assert_int_equal(ws_prepare_wavelets(&signal, span, &error), WAVESIM_OK);
    assert_near(self.worst, 0, 1e-9);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_fourier_transform_is_the_sum_that_defines_it),
      cmocka_unit_test(waves_get_their_true_frequency_up_to_the_last_sample),
      cmocka_unit_test(a_wave_at_the_aliasing_limit_is_still_right),
      cmocka_unit_test(a_trace_has_the_same_bits_among_any_others),
      cmocka_unit_test(a_long_record_has_the_same_bits_through_a_scratch_file),
      cmocka_unit_test(a_wavelet_gets_the_frequencies_of_leapfrog),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
