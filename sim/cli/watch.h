// Watches a process: tells a slow one from a hung one by what it does while it is silent, and says
// how one has ended.
#pragma once

#include <sys/types.h>

#include "base/basics.h"
#include "base/error.h"

#define WS_TICK_SECONDS 0.1  // between two looks

// Start it with `pid`, and with the clock in `looked_at`.
typedef struct {
  pid_t pid;
  double looked_at;
  double elapsed;  // between the last two looks, less any time for which the job was suspended
  unsigned beats;
  double processor_seconds;
  double silent, idle;  // seconds since the last beat, and those of them that it spent asleep
} ws_watch;

// `beats` counts its signs of life. `window` is how long what it is computing should take, or 0
// between windows. `leniency` is a factor, from 1 up, on the time that silence may last.
bool ws_watch_has_hung(ws_watch *seen, unsigned beats, double window, double leniency);

bool ws_is_stopped(pid_t pid);  // by a signal

// How a process ended before its work was done, from waitpid's status: "died of signal 9 (Killed)".
wavesim_error ws_describe_ending(int ending);
