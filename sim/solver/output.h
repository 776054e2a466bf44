// Holds the output of the last verified window until the sink can take it, and checks its seals
// once the sink has.
#pragma once

#include "sim/solver/engines.h"
#include "sim/solver/inject.h"
#include "sim/solver/sink.h"

typedef struct {
  const ws_engines *engines;
  ws_injector *injector;
  const ws_sink *sink;

  bool is_pending;
  ws_verified verified;
  uint64_t own_traces_seal;   // of this rank's traces
  const void *primary;        // the copy of the primary field that was used, or NULL
  uint64_t primary_checksum;  // that it must have

  void *snapshot;  // memory for one, from malloc
} ws_output;

// Holds the window that has just become the engines' base, which `stats` describe.
wavesim_status ws_output_hold(ws_output *output, ws_verified verified, uint64_t own_traces_seal,
                              const ws_state_stats *stats, wavesim_error *error);

// Collective. Gives the sink what is pending, if anything. On WS_RELOAD, `damage` says why.
wavesim_status ws_output_flush(ws_output *output, ws_alarm *damage, wavesim_error *error);

// Collective. Holds and flushes the output of a newly loaded `state`.
wavesim_status ws_output_first(ws_output *output, ws_verified verified, ws_state *state,
                               const ws_state_stats *stats, ws_alarm *damage, wavesim_error *error);

void ws_output_release(ws_output *output);  // drops what is pending
