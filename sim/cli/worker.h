// `run` and `restart` are two processes: a supervisor, which never touches a GPU, and a worker that
// it executes with the same command line. The worker runs the simulation and prints nothing. It
// reports through a ws_shared_status and a socket.
#pragma once

#include "sim/cli/command.h"
#include "sim/cli/shared_status.h"

// One packet on the socket.
typedef struct {
  enum { WS_WORKER_STARTED, WS_WORKER_EVENT, WS_WORKER_WARNING } kind;
  wavesim_event event;
  wavesim_error warning;
} ws_worker_message;

// Set in a worker's environment, to the descriptors of the shared status and the socket: "4 5".
#define WS_WORKER_VARIABLE "WAVESIM_WORKER"

// The run's outcome goes into the shared status. This fails only if that cannot be mapped.
wavesim_status ws_run_worker(const ws_call *call, const char *descriptors, wavesim_error *error);
