// Writes checkpoints, on a thread of its own, while the next windows run. Each rank's thread writes
// its rows of the one file. Rank 0's publishes that once all rows are on the disk and have matched
// their seals, and the result up to it has been synced.
//
// Every call but the last is collective over `comm`.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "sim/run/case.h"
#include "sim/run/trace_stream.h"

typedef struct {
  // The owner sets these, and zeroes the rest.
  ws_comm *comm;
  const ws_case *source;  // of the config and the inputs
  const ws_model *model;
  const char *folder;
  const ws_result *result;  // on rank 0; NULL if there is none to sync
  int64_t earlier_step;     // checkpoints up to this step are from earlier runs; -1 for none
  int64_t step;             // of the newest checkpoint, or -1
  // Those of the next checkpoint's step. The owner copies them here while none is in progress, and
  // frees them.
  ws_integrals integrals;

  // While `is_busy`, all of these belong to `thread`.
  bool is_busy;
  pthread_t thread;
  atomic_bool is_done;
  ws_comm thread_comm;
  ws_result_progress progress;
  ws_state_copy copy;
  bool owns_copy;
  wavesim_status status;
  wavesim_error error;
  ws_alarm damage;
} ws_checkpointer;

// Starts to write a checkpoint of `copy`, whose state it takes. `progress` is rank 0's. None may be
// in progress.
wavesim_status ws_checkpointer_start(ws_checkpointer *self, ws_result_progress progress,
                                     ws_state_copy *copy, wavesim_error *error);

// Waits for the one in progress, if any. On WS_RELOAD, `damage` says what broke its seal.
wavesim_status ws_checkpointer_wait(ws_checkpointer *self, ws_alarm *damage, wavesim_error *error);

// The same if all ranks have finished it; otherwise it returns at once, and `is_busy` stays set.
wavesim_status ws_checkpointer_poll(ws_checkpointer *self, ws_alarm *damage, wavesim_error *error);

// Starts one and waits for it, and leaves the caller its copy. For a copy with no fields, the
// checkpoint keeps only the config and the inputs.
wavesim_status ws_checkpointer_write(ws_checkpointer *self, ws_result_progress progress,
                                     const ws_state_copy *copy, ws_alarm *damage,
                                     wavesim_error *error);

void ws_checkpointer_join(ws_checkpointer *self);  // waits, and ignores how it went
