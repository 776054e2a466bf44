// A model built from a config's text.
#pragma once

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include "sim/model/model.h"

typedef struct {
  ws_config *config;
  ws_inputs inputs;  // may be filled in before the build
  ws_model model;
} built;

// Fails the test if the config is refused.
void build(built *run, int threads, const char *format, ...) __attribute__((format(printf, 3, 4)));
void release(built *run);

#define assert_near(found, expected, tolerance)                 \
  do {                                                          \
    if (!(fabs((found) - (expected)) <= (tolerance))) {         \
      fail_msg("%.17g is not near %.17g", (found), (expected)); \
    }                                                           \
  } while (0)
