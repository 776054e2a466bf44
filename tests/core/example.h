// A small survey for the in-memory calls, with every array different from shot to shot.
#pragma once

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include <stdlib.h>
#include <string.h>

#include "wavesim.h"

enum { NX = 48, NY = 40, SHOTS = 3, SOURCES = 2, RECEIVERS = 4, SAMPLES = 60 };
enum { TRACE_VALUES = SHOTS * SAMPLES * RECEIVERS };

// `medium` and `shots` point to the arrays. Their numbers are float64, but float32 holds the
// speeds.
typedef struct {
  double speed[NY][NX], density[NY][NX], q[NY][NX];
  float single_speed[NY][NX];
  double sources[SHOTS][SOURCES][2], receivers[SHOTS][RECEIVERS][2];
  double wavelets[SHOTS][SAMPLES][SOURCES];
  wavesim_medium medium;  // float32, without density or Q
  wavesim_shots shots;
} example;

// To be freed. Examples of different `variant` differ in every array.
example *make_example(int variant);

#define DOUBLES(array) ((wavesim_array){(array), sizeof(array) / 8, WAVESIM_FLOAT64, false})

// Room for the traces in either precision; what is not used is zero.
typedef struct {
  double values[TRACE_VALUES];
  wavesim_summary summary;
} result;

// On the backend that a test's state names. Skips the test if that cannot run here.
wavesim_solver *open_solver(void **state, wavesim_solver_options options);

// Each fails the test unless its calls succeed. `run` also requires traces that are not all zero.
void set_example(wavesim_solver *solver, const example *given);
result run(wavesim_solver *solver, const example *given);
result run_fresh(void **state, wavesim_solver_options options, const example *given);

void assert_same_result(const result *a, const result *b);

#define assert_ok(call)                                      \
  do {                                                       \
    wavesim_error error = {{0}};                             \
    if ((call) != WAVESIM_OK) fail_msg("%s", error.message); \
  } while (0)

#define assert_refused(call, start)                                                     \
  do {                                                                                  \
    wavesim_error error = {{0}};                                                        \
    assert_int_equal((call), WAVESIM_BAD_INPUT);                                        \
    if (strstr(error.message, (start)) != error.message) fail_msg("%s", error.message); \
  } while (0)

#define ON_BACKEND(test, name) \
  { #test " on " name, test, NULL, NULL, (void *)(name) }
#define ON_ALL_BACKENDS(test) \
  ON_BACKEND(test, "reference"), ON_BACKEND(test, "cpu"), ON_BACKEND(test, "cuda")
