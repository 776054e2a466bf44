// Passes on the warnings of many media without repeating them.
#pragma once

#include "sim/core/arguments.h"
#include "sim/model/model.h"
#include "sim/solver/options.h"

typedef enum { WS_TRACES_RESULT, WS_FIELD_RESULT, WS_MAPS_RESULT, WS_RESULT_KINDS } ws_result_kind;

// What has been said of one version of the arguments. Starts zeroed.
typedef struct {
  int64_t version;
  bool of[WS_RESULT_KINDS];  // that its predicted error is large
  int count;
  uint64_t kind[WS_MAX_WARNINGS];
} ws_warned;

typedef struct {
  ws_warned *warned;
  const ws_arguments *arguments;
  const ws_observer *observer;
} ws_warner;

// Takes the warnings out of a spec's survey. Those that differ from an earlier one only in their
// numbers are dropped.
void ws_pass_warnings(ws_warner warner, int spec, ws_model *survey);

// Warns if a result's predicted error is large, unless that has been done for another spec.
wavesim_status ws_warn_of_error(ws_warner warner, ws_result_kind result, int spec, ws_model *survey,
                                wavesim_error *error);
