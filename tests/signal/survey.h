// The model of a small survey with sampled wavelets.
#pragma once

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include "sim/model/model.h"

enum { MOST_SHOTS = 3 };

typedef struct {
  ws_precision precision;
  bool corrects_time;
  int shots;  // each has one source
  int64_t receivers, samples, every;
  double dt;
  const double *wavelets;  // [shot][sample]
} survey_recipe;

typedef struct {
  ws_array tables[MOST_SHOTS];
  ws_spec_array arrays[MOST_SHOTS];
  ws_spec_source sources[MOST_SHOTS];
  ws_spec_receiver receivers;
  ws_spec_shot shots[MOST_SHOTS];
  ws_point *points;
  ws_spec spec;
  ws_model whole, batch;  // the batch has all the shots
} survey;

survey *make_survey(survey_recipe recipe);
void release_survey(survey *made);

// From malloc.
double *random_numbers(int64_t count);
double *ricker_wavelet(double frequency, double delay, double interval, int64_t samples);

double dot(const double *a, const double *b, int64_t count);

#define assert_ok(call)                                      \
  do {                                                       \
    wavesim_error error = {{0}};                             \
    if ((call) != WAVESIM_OK) fail_msg("%s", error.message); \
  } while (0)

#define assert_at_most(found, limit)                                          \
  do {                                                                        \
    if (!((found) <= (limit))) fail_msg("%.3g is over %.3g", (found), limit); \
  } while (0)
