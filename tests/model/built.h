// A model built from a config's text.
#pragma once

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include "sim/setup/setup.h"

typedef struct {
  ws_config *config;
  ws_array replacements[WS_REPLACEABLE_MAPS];  // may be filled in before the build
  ws_setup setup;
} built;

// Fails the test if the config is refused.
void build(built *run, int threads, const char *format, ...) __attribute__((format(printf, 3, 4)));
void release(built *run);

// Fails the test unless row `row` of `a` and row `other` of `b` add up the same weights in the same
// order. Returns how many.
int64_t assert_same_weights(const ws_taps *a, int64_t row, const ws_taps *b, int64_t other);

// Likewise for the force on one source node of each problem, wavelets and their tables included.
void assert_same_force(const ws_problem *a, int64_t node, const ws_problem *b, int64_t other);

// Likewise for a row of every plane, margins included.
void assert_same_medium(const ws_problem *a, int y, const ws_problem *b, int other);

#define assert_near(found, expected, tolerance)                 \
  do {                                                          \
    if (!(fabs((found) - (expected)) <= (tolerance))) {         \
      fail_msg("%.17g is not near %.17g", (found), (expected)); \
    }                                                           \
  } while (0)
