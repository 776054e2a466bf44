// Tells a slow process from a hung one, by its heartbeats and by whether it uses the processor
// between them.
#pragma once

#include <sys/types.h>

#include "base/basics.h"
#include "base/error.h"

#define WS_TICK_SECONDS 0.1  // between two updates

typedef struct {
  pid_t pid;
  double updated_at;  // in ws_seconds()
  double elapsed;     // between the last two updates, without time for which the job was suspended
  unsigned heartbeats;
  double processor_seconds;
  bool is_stopped;      // by a signal
  double silent, idle;  // seconds since the last heartbeat, and how many of them it slept
} ws_watchdog;

ws_watchdog ws_watchdog_start(pid_t pid);

// `heartbeats` is a count that the process raises as it makes progress.
void ws_watchdog_update(ws_watchdog *watchdog, unsigned heartbeats);

// For a process that runs a simulation. `window` is the time that its current window should take,
// or 0 between windows. `timeout_factor` multiplies every limit.
bool ws_watchdog_has_hung(const ws_watchdog *watchdog, double window, double timeout_factor);

bool ws_is_stopped(pid_t pid);  // by a signal

// Describes an early exit from waitpid's status, as in "died of signal 9 (Killed)".
wavesim_error ws_describe_exit(int wait_status);
