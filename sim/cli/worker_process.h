// Starts one worker and waits for it, for the supervisor.
#pragma once

#include "sim/cli/worker.h"

typedef struct {
  char **argv;
  int memory;  // the descriptor of the file that holds `shared`
  ws_shared_status *shared;
  double timeout_factor;  // multiplies the watchdog's limits
  void *context;
  void (*on_message)(void *context, const ws_worker_message *message);
  void (*on_tick)(void *context);  // about ten times a second
} ws_worker_process;

// Returns when the worker has ended. If it did not finish, `loss` says why: it died, or it hung and
// was killed. WAVESIM_FAULT if it cannot be started or cannot be killed.
wavesim_status ws_worker_process_run(ws_worker_process *worker, bool *hung, wavesim_error *loss,
                                     wavesim_error *error);
