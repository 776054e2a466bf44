// The memory that a process which runs a simulation shares with its parent: a worker with its
// supervisor, or under mpirun a rank with the process that the launcher started.
#pragma once

#include <stdatomic.h>

#include "base/basics.h"
#include "base/error.h"
#include "kernels/injection.h"

typedef struct {
  char backend[16];
  int device;
} ws_device_choice;

// It outlives each worker. Times are those of ws_seconds().
typedef struct {
  // Written by the supervisor.
  ws_device_choice choice;
  bool replace;     // an earlier worker had begun to write the result
  double deadline;  // at which to stop; 0 for none
  atomic_bool stop;

  // Written by the worker.
  wavesim_fault faults[WS_MAX_INJECTIONS];
  int fault_count;
  wavesim_summary summary;
  atomic_uint heartbeats;
  _Atomic double wait_seconds;  // how long the current window should take; 0 between windows
  _Atomic int64_t wait_step;    // the step at which that window ends
  _Atomic double started_at, stepped_at;  // the times of the run's first step and of its latest
  bool finished;                          // `status` and `error` are set
  wavesim_status status;
  wavesim_error error;
  size_t config_bytes;  // of the config's text, stored after this struct once the run has started
} ws_shared_status;

bool ws_should_stop(const ws_shared_status *shared, const wavesim_summary *summary);
void ws_note_wait(ws_shared_status *shared, int64_t step, double seconds);

// The event for a process that has died or hung, without its action.
wavesim_event ws_loss_event(const ws_shared_status *shared, const wavesim_error *loss);
