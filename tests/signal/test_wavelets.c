// What gradients need of sampled wavelets: their transposed resampling, and a stride.
#include <stdlib.h>

#include "sim/model/band_limit.h"
#include "sim/model/prepared.h"
#include "sim/model/resampler.h"
#include "sim/model/wavelet_gradient.h"
#include "tests/signal/survey.h"

static double value_at(const ws_model *model, int64_t wavelet, int64_t step) {
  const ws_problem *problem = &model->problem;
  return ws_wavelet_value(&problem->sources.wavelets[wavelet], problem->sources.samples, step,
                          model->dt);
}

static void cached_weights_change_no_bit(WS_UNUSED void **state) {
  enum { SAMPLES = 300, STEPS = 1500 };
  srand48(1);
  double *samples = random_numbers(SAMPLES), values[STEPS];
  memset(samples, 0, 40 * sizeof *samples);
  memset(samples + SAMPLES - 90, 0, 90 * sizeof *samples);
  const double dt = 0.6e-3, steps_a_sample[] = {1, 2, 3, 4.37, 0.5, 0.013};
  for (size_t trial = 0; trial < 2 * WS_COUNT(steps_a_sample); trial++) {
    const ws_wavelet wavelet = {WS_WAVE_SAMPLES,
                                -80,
                                STEPS - 110,
                                .amplitude = -0.7,
                                .delay = trial % 2 ? 0.0123 : 0,
                                .sample_count = SAMPLES,
                                .sample_rate = 1 / (dt * steps_a_sample[trial / 2])};
    const ws_sample_span steps = {-100, STEPS - 100};
    const ws_sample_span sounding = ws_sounding_steps(&wavelet, samples, dt, 0);
    assert_ok(ws_wavelet_values(&wavelet, samples, dt, steps, values, &error));
    for (int64_t step = steps.first; step < steps.end; step++) {
      const double expected = ws_wavelet_value(&wavelet, samples, step, dt);
      assert_true(values[step - steps.first] == expected);
      assert_true(expected == 0 || (step >= sounding.first && step < sounding.end));
    }
  }
  free(samples);
}

static void assert_gradient_is_transpose(survey_recipe recipe) {
  double *wavelets = random_numbers(recipe.shots * recipe.samples);
  recipe.wavelets = wavelets;
  survey *made = make_survey(recipe);
  const ws_model *model = &made->batch;
  const ws_sample_span steps = ws_wavelet_steps(model);
  double *by_step = random_numbers(ws_span_length(steps) * recipe.shots);
  double *by_sample = random_numbers(recipe.shots * recipe.samples);
  assert_ok(ws_wavelet_gradient(model, by_step, by_sample, &error));
  for (int w = 0; w < recipe.shots; w++) {
    double product = 0;
    for (int64_t step = steps.first - 300; step <= ws_last_step(model); step++) {
      const double value = value_at(model, w, step);
      if (value == 0) continue;
      assert_true(step >= steps.first && step < steps.end);
      product += value * by_step[(step - steps.first) * recipe.shots + w];
    }
    const int64_t row = w * recipe.samples;
    assert_at_most(fabs(product - dot(wavelets + row, by_sample + row, recipe.samples)), 1e-8);
  }
  free(by_step);
  free(by_sample);
  release_survey(made);
  free(wavelets);
}

static void the_wavelets_gradient_is_the_transpose(WS_UNUSED void **state) {
  srand48(2);
  const int64_t samples[] = {2, 150, 2500, 700}, every[] = {1, 4, 1, 3};
  for (int trial = 0; trial < 8; trial++) {
    assert_gradient_is_transpose((survey_recipe){WS_FLOAT64, trial % 2, 1 + trial % 3, 1,
                                                 samples[trial / 2], every[trial / 2], .dt = 1e-3});
  }
}

// ---- The stride

typedef enum { WHITE, LIKE_THE_WAVELET } residual_kind;

// The error of sums over every stride-th step, as a share of the full sums. The source's field is
// the wavelet of `shot` after each of many delays, and the adjoint field is the residual. A
// residual that is like the wavelet has echoes of it all through the record, whose end cuts them.
static double stride_error(const ws_model *model, int shot, const ws_band_limit *limit,
                           residual_kind kind) {
  const int64_t margin = limit->reach + 400, length = model->steps + 2 * margin;
  double *wavelet = calloc(4 * (size_t)length, sizeof *wavelet), *residual = wavelet + length;
  double *filtered = residual + length, *field = filtered + length, *noise = random_numbers(length);
  for (int64_t n = 0; n < length; n++) wavelet[n] = value_at(model, shot, n - margin);
  for (int64_t n = 0; n <= model->steps; n += model->problem.receivers.every) {
    residual[margin + n] = kind == WHITE ? noise[n] : dot(wavelet + margin, noise + n, 800);
  }
  for (int64_t n = limit->reach; n < length - limit->reach; n++) {
    filtered[n] = dot(limit->taps, residual + n - limit->reach, 2 * limit->reach + 1);
  }
  double errors = 0, sums = 0;
  for (int64_t delay = 0; delay < model->steps; delay += 7) {
    memcpy(field + delay, wavelet, (size_t)(length - delay) * sizeof *field);
    double full = 0, sparse = 0;
    for (int64_t n = delay + 1; n < length; n++) {
      const double increment = field[n] - field[n - 1];
      full += increment * (residual[n] - residual[n - 1]);
      if (n % limit->stride == 0) sparse += increment * (filtered[n] - filtered[n - 1]);
    }
    errors += pow(full - (double)limit->stride * sparse, 2);
    sums += full * full;
  }
  free(wavelet);
  free(noise);
  return sqrt(errors / sums);
}

// Checks the error for every shot, and returns the filter without its taps.
static ws_band_limit checked_limit(survey_recipe recipe) {
  survey *made = make_survey(recipe);
  ws_band_limit limit;
  assert_ok(ws_find_band_limit(&made->batch, &limit, &error));
  const bool is_single = recipe.precision == WS_FLOAT32;
  for (int shot = 0; shot < recipe.shots; shot++) {
    const double white = stride_error(&made->batch, shot, &limit, WHITE);
    const double usual = stride_error(&made->batch, shot, &limit, LIKE_THE_WAVELET);
    assert_at_most(white, is_single ? 1e-3 : 1e-7);
    // Samples that are steps apart have images at high frequencies, as white noise has.
    assert_at_most(usual, !is_single ? 1e-7 : recipe.every == 1 ? 1e-4 : 1e-3);
  }
  release_survey(made);
  free(limit.taps);
  return (ws_band_limit){limit.stride, limit.reach, NULL};
}

static void the_strides_error_is_within_its_bound(WS_UNUSED void **state) {
  srand48(3);
  for (int trial = 0; trial < 24; trial++) {
    const int64_t every = 1 + trial % 3 * 2, samples = 1500 / every;
    const double frequency = (double[]){25, 5}[trial / 12], dt = 1e-3;
    double *wavelet = ricker_wavelet(frequency, 2 / frequency, dt * (double)every, samples);
    const survey_recipe recipe = {
        trial / 3 % 2 ? WS_FLOAT64 : WS_FLOAT32, trial / 6 % 2, 1, 1, samples, every, dt, wavelet};
    const int64_t stride = checked_limit(recipe).stride;
    if (every == 1 || recipe.precision == WS_FLOAT32)
      assert_true((double)stride * frequency * dt > 0.07);
    free(wavelet);
  }
}

static void rounding_in_a_wavelet_does_not_shorten_the_stride(WS_UNUSED void **state) {
  enum { SAMPLES = 4000 };
  static double wavelet[SAMPLES];
  srand48(4);
  for (int i = 0; i < SAMPLES; i++) {
    const float root = (float)M_PI * 10 * ((float)i * 0.6e-3F - 0.15F);
    wavelet[i] = (1 - 2 * root * root) * expf(-root * root);
  }
  const ws_band_limit limit =
      checked_limit((survey_recipe){WS_FLOAT32, true, 1, 1, SAMPLES, 1, 0.6e-3, wavelet});
  assert_true(limit.stride >= 20 && limit.reach <= 200);
}

static void a_faint_shot_counts_as_much_as_a_loud_one(WS_UNUSED void **state) {
  enum { SAMPLES = 900 };
  srand48(5);
  double *both = ricker_wavelet(6, 0.3, 1e-3, 2 * (int64_t)SAMPLES);
  double *sharp = ricker_wavelet(30, 0.1, 1e-3, SAMPLES);
  for (int i = 0; i < SAMPLES; i++) both[SAMPLES + i] = 1e-6 * sharp[i];
  assert_true(
      checked_limit((survey_recipe){WS_FLOAT32, true, 2, 1, SAMPLES, 1, 1e-3, both}).stride > 1);
  free(both);
  free(sharp);
}

static void a_wavelet_that_starts_abruptly_gets_no_filter(WS_UNUSED void **state) {
  srand48(6);
  double *wavelet = ricker_wavelet(10, 0.05, 1e-3, 500);
  const ws_band_limit limit =
      checked_limit((survey_recipe){WS_FLOAT32, false, 1, 1, 500, 1, 1e-3, wavelet});
  assert_true(limit.stride == 1 && limit.reach == 0);
  free(wavelet);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(cached_weights_change_no_bit),
      cmocka_unit_test(the_wavelets_gradient_is_the_transpose),
      cmocka_unit_test(the_strides_error_is_within_its_bound),
      cmocka_unit_test(rounding_in_a_wavelet_does_not_shorten_the_stride),
      cmocka_unit_test(a_faint_shot_counts_as_much_as_a_loud_one),
      cmocka_unit_test(a_wavelet_that_starts_abruptly_gets_no_filter),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
