// Runs a task in a child process, so that the caller survives a GPU that crashes or hangs.
#pragma once

#include "base/basics.h"
#include "base/error.h"

typedef wavesim_status ws_isolated_task(void *data, wavesim_error *error);

// Returns the task's status, and copies its changes to `data` back. WAVESIM_FAULT if the task dies,
// or sends no heartbeat for `timeout` seconds. The caller must never have started CUDA or OpenMP,
// since neither survives a fork.
wavesim_status ws_isolate(ws_isolated_task *task, void *data, size_t bytes, double timeout,
                          wavesim_error *error);

void ws_isolated_heartbeat(void);  // for the task to call
