// Runs through the public API, in a folder that lasts as long as the test program.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "wavesim.h"

// For cmocka's group set-up and tear-down.
int enter_scratch(void **state);
int leave_scratch(void **state);

#define WITH_BACKENDS(test)                     \
  {#test " on cpu", test, NULL, NULL, "cpu"}, { \
#test " on cuda", test, NULL, NULL, "cuda"  \
  }

// Options for the backend that a test's state names. Skips the test if that cannot run here.
wavesim_options options_for(void **state);

typedef struct {
  wavesim_status status;
  wavesim_error error;
  wavesim_summary summary;
  int events;
  wavesim_event first_event;
} outcome;

// A lossless box full of noise, with one override unless that is NULL.
enum { NX = 70, NY = 50, STEPS = 200, RECEIVERS = 2 };
wavesim *noisy_box(const char *override);

// Runs it, with `fault` injected unless that is NULL.
outcome run_with(wavesim *simulation, wavesim_options options, const char *fault);
outcome run_and_free(wavesim *simulation, wavesim_options options, const char *fault);
