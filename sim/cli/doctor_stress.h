// The stress test of one device. A few small models, which between them use every order, both
// precisions and each kind of medium and side, must end with the reference backend's bits. Then a
// large model keeps the device busy under all the sentinels, the twin included, and none may fire.
#pragma once

#include "base/error.h"

typedef enum {
  WS_STRESS_PASSED,
  WS_STRESS_ERRATIC,   // it gave a wrong result, and the right one on replay
  WS_STRESS_WRONG,     // it disagrees with the reference
  WS_STRESS_FAILED,    // it reported an error, crashed or hung
  WS_STRESS_UNTESTED,  // for lack of memory, for example
} ws_stress_outcome;

typedef struct {
  ws_stress_outcome outcome;
  wavesim_error detail;
} ws_stress;

// Tests the backend and device of `options`, under load for `seconds`. It fails only if it cannot
// start a process; whatever the device does is an outcome.
wavesim_status ws_stress_test(const wavesim_options *options, double seconds, double timeout,
                              ws_stress *stress, wavesim_error *error);
