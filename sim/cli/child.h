// A child process under a watchdog. It is killed if it hangs, or if its parent dies.
#pragma once

#include "sim/cli/watchdog.h"

typedef struct {
  ws_watchdog watchdog;  // has its pid
  int socket;            // this process's end of a packet socket between the two
  bool hung;             // and so was killed
  int wait_status;       // from waitpid
} ws_child;

// Forks, and calls `run` in the child with its end of the socket. The child exits when that
// returns. WAVESIM_FAULT if it cannot be started.
wavesim_status ws_child_start(ws_child *child, void (*run)(void *context, int socket),
                              void *context, wavesim_error *error);

// Reads whatever the child has sent, and returns whether it has hung.
typedef bool ws_child_check(void *context, ws_child *child);

// Waits for the child to end. It calls `check` at every tick, whenever a message arrives, and once
// after the end. Returns false if the child is still there `kill_seconds` after it was killed, as
// one that is stuck in a driver may be.
bool ws_child_wait(ws_child *child, ws_child_check *check, void *context, double kill_seconds);
