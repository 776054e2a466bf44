// One try at one batch: an ordinary run on the survey's medium. If it gets to the last step, a
// thread writes its final fields while the next batch is set up and run.
#pragma once

#include "sim/run.h"
#include "sim/shots/plan.h"

typedef struct {
  ws_task *task;
  ws_run run;
  ws_comm comm;
  wavesim_summary summary;

  // Once it is `finishing`, all of it belongs to `thread` until that has been joined.
  bool finishing;
  pthread_t thread;
  atomic_bool done;
  ws_copy copy;
  wavesim_status status;
  wavesim_error error;
  bool has_event;  // kept for the caller's thread
  wavesim_event event;
} ws_attempt;

// `attempt` holds only its task and the summary so far. Sets up the task from its newest sound
// checkpoint, and runs it with the options of `survey`. Returns as ws_loop_end does, but WAVESIM_OK
// only with the last state in `copy`, still to be written. After any other status, if the task is
// due again, it is for a new attempt; and if `run.rebuild` is set, that needs the survey mended.
wavesim_status ws_attempt_run(ws_attempt *attempt, const ws_run *survey, wavesim_error *error);

// Starts the thread. Joining it tells how the writing went, in the same way as above.
wavesim_status ws_attempt_finish(ws_attempt *attempt, int threads, wavesim_error *error);
wavesim_status ws_attempt_join(ws_attempt *attempt, wavesim_error *error);

void ws_attempt_close(ws_attempt *attempt);  // and frees it
