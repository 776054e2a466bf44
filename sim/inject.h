// Decides when the faults that a caller asked for strike. It only does damage: nothing that checks
// or recovers looks at it.
#pragma once

#include "base/basics.h"
#include "base/error.h"
#include "kernels/damage.h"

// Host arrays that a flip may strike in place of the engine's.
typedef enum {
  WS_TARGET_MEDIUM,
  WS_TARGET_INPUT,
  WS_TARGET_TRACES,
  WS_TARGET_SNAPSHOT,
  WS_TARGET_STATE,  // also takes the flips whose own target never came by
  WS_TARGETS,
} ws_target;

typedef struct {
  wavesim_fault *faults;
  int count;
  const char *backend;
  int device;
  int rank;  // faults for the others are left alone
} ws_injector;

// The damage that the engine and its twin, if there is one, suffer in a window up to `end_step`.
void ws_inject_window(ws_injector *injector, int64_t end_step, int engines, ws_damages damage[]);

// Shows the injector a host array at `step`.
void ws_inject_array(ws_injector *injector, ws_target target, int64_t step, void *data,
                     size_t bytes);
