// Holds the output of a window from when it is computed until it is verified, and then until the
// sink can take it. Checks its seals once the sink has.
#pragma once

#include <sys/queue.h>

#include "sim/solver/attempt.h"
#include "sim/solver/inject.h"
#include "sim/solver/sink.h"
#include "sim/solver/snapshot.h"

// The output of one segment. Its arrays follow it in the same allocation.
typedef struct ws_held {
  STAILQ_ENTRY(ws_held) link;
  size_t bytes;  // of the allocation
  ws_verified verified;
  void *traces, *snapshot;              // those of `verified`
  uint64_t traces_seal, snapshot_seal;  // of this rank's part
} ws_held;
typedef STAILQ_HEAD(ws_held_list, ws_held) ws_held_list;

void ws_held_release(ws_held_list *list);

// It must not be moved.
typedef struct {
  const ws_engines *engines;
  ws_injector *injector;
  const ws_sink *sink;
  ws_snapshot_part snapshot;
  ws_held_list attempted, verified;
  ws_held_list spare;  // kept for reuse, since new memory is slow to touch
} ws_output;

void ws_output_open(ws_output *output, const ws_engines *engines, ws_injector *injector);
void ws_output_close(ws_output *output);

// For the engines' present model.
void ws_output_set_sink(ws_output *output, const ws_sink *sink);

// Drops all that is held, or only that of the last attempt.
void ws_output_drop(ws_output *output);
void ws_output_drop_attempt(ws_output *output);

// The most steps whose output a window may hold.
int64_t ws_output_max_steps(const ws_output *output);

bool ws_output_wants_snapshot(const ws_output *output, int64_t step);

// Adds room for the output of the steps after `first_step`, up to `end_step`, to the attempt's.
wavesim_status ws_output_add(ws_output *output, int64_t first_step, int64_t end_step,
                             ws_held **held, wavesim_error *error);

// The attempt is verified. `last` describes its end, without traces or snapshot.
void ws_output_verify(ws_output *output, ws_verified last);

// Collective. Gives the sink what is verified: all of it, or as much as it takes in `seconds`,
// which must be INFINITY among ranks. On WS_RELOAD, `damage` says why.
wavesim_status ws_output_flush(ws_output *output, double seconds, ws_alarm *damage,
                               wavesim_error *error);

// Collective. Gives the sink the output of a newly loaded `state`, which `stats` describe.
wavesim_status ws_output_first(ws_output *output, ws_verified verified, const ws_state *state,
                               const ws_state_stats *stats, ws_alarm *damage, wavesim_error *error);
