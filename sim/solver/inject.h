// Decides when the faults that a caller has asked for strike. It only does damage: no code that
// checks or recovers reads it.
#pragma once

#include "kernels/injection.h"
#include "kernels/options.h"
#include "sim/model/model.h"

// Host arrays that a flip may strike in place of the engine's.
typedef enum {
  WS_TARGET_MEDIUM,
  WS_TARGET_INPUT,
  WS_TARGET_TRACES,
  WS_TARGET_SNAPSHOT,
  WS_TARGET_STATE,  // also takes the flips whose own target was never used
  WS_TARGETS,
} ws_target;

typedef struct {
  wavesim_fault *faults;
  int count;
  const char *backend;
  int device;
  int rank;  // faults for the others are left alone
} ws_injector;

// Refuses faults that cannot strike a job of `ranks`, or without `has_halos` a grid that is not
// split.
wavesim_status ws_check_faults(const wavesim_fault *faults, int count, int ranks, bool has_halos,
                               wavesim_error *error);

// The faults to inject into each engine in a segment up to `end_step`.
void ws_inject_segment(ws_injector *injector, int64_t end_step, int engines,
                       ws_injections faults[]);

// Lets the faults that are due by `step` strike the model's arrays, or one other array on the host.
void ws_inject_model(ws_injector *injector, int64_t step, const ws_model *model);
void ws_inject_array(ws_injector *injector, ws_target target, int64_t step, void *data,
                     size_t bytes);

// Lets a fault of `kind` that is due by `step` strike an array that the host has just computed.
// With WS_FAULT_DERIVED, one other thread may call this.
void ws_inject_result(ws_injector *injector, ws_fault_kind kind, int64_t step, void *data,
                      size_t bytes);

// A WS_FAULT_COEFFICIENT strikes one of these, whatever its step: a model that has just been built,
// which is then sealed again; its initial state; or the tables of an engine opened with `options`.
void ws_inject_coefficient(ws_injector *injector, ws_model *model);
void ws_inject_initial_state(ws_injector *injector, const ws_model *model, ws_state *state);
void ws_inject_constant(ws_injector *injector, const ws_model *model, ws_engine_options *options);

// Each lets a WS_FAULT_DERIVED strike what the host has just computed between two windows. Only
// those with an odd seed strike the sums.
void ws_inject_sums(ws_injector *injector, ws_room_sums *sums);
void ws_inject_amendment(ws_injector *injector, const ws_problem *problem, ws_state *state);
