#include "tests/signal/survey.h"

#include <stdlib.h>

static void describe_shots(survey *made, survey_recipe recipe) {
  made->points = calloc((size_t)recipe.receivers, sizeof *made->points);
  made->receivers.points = (ws_points){.count = recipe.receivers, .at = made->points};
  for (int s = 0; s < recipe.shots; s++) {
    made->tables[s] = (ws_array){WS_ARRAY_FLOAT64, .rows = 1, .columns = recipe.samples,
                                 .data = (void *)(recipe.wavelets + s * recipe.samples)};
    made->arrays[s] = (ws_spec_array){WS_ROLE_WAVELET, NULL, &made->tables[s]};
    made->sources[s] = (ws_spec_source){.points = {.count = 1, .at = made->points},
                                        .wavelet = WS_SIGNAL_SAMPLES,
                                        .amplitude = 1.5,
                                        .array = s,
                                        .rate = 1.0 / (recipe.dt * (double)recipe.every)};
    made->shots[s] = (ws_spec_shot){.source_count = 1,
                                    .sources = &made->sources[s],
                                    .receiver_count = 1,
                                    .receivers = &made->receivers};
  }
}

survey *make_survey(survey_recipe recipe) {
  survey *made = calloc(1, sizeof *made);
  describe_shots(made, recipe);
  made->spec = (ws_spec){
      .grid = {NULL, 12, 12, 1.0, .dy = 1.0},
      .time = {.dt = recipe.dt, .steps = (recipe.samples - 1) * recipe.every},
      .scheme = {.precision = (int)recipe.precision,
                 .time_correction = recipe.corrects_time ? WS_CORRECTION_ON : WS_CORRECTION_OFF},
      .medium.property[WS_SPEED] = {WS_MAP_CONSTANT, .value = 0.4 / recipe.dt},
      .shots = {.count = recipe.shots, .list = made->shots},
      .traces.every = recipe.every,
      .array_count = recipe.shots,
      .arrays = made->arrays,
  };
  for (int s = 0; s < 4; s++) made->spec.boundary.side[s / 2][s % 2].kind = WS_SIDE_PERIODIC;
  assert_ok(ws_model_build(&made->spec, (ws_model_options){0}, &made->whole, &error));
  assert_ok(ws_model_build_batch(&made->whole, (ws_batch){0, recipe.shots}, &made->batch, &error));
  return made;
}

void release_survey(survey *made) {
  ws_model_release(&made->batch);
  ws_model_release(&made->whole);
  free(made->points);
  free(made);
}

double *random_numbers(int64_t count) {
  double *numbers = malloc((size_t)count * sizeof *numbers);
  for (int64_t i = 0; i < count; i++) numbers[i] = 2 * drand48() - 1;
  return numbers;
}

double *ricker_wavelet(double frequency, double delay, double interval, int64_t samples) {
  double *wavelet = malloc((size_t)samples * sizeof *wavelet);
  for (int64_t i = 0; i < samples; i++) {
    const double square = pow(M_PI * frequency * ((double)i * interval - delay), 2);
    wavelet[i] = (1 - 2 * square) * exp(-square);
  }
  return wavelet;
}

double dot(const double *a, const double *b, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}
