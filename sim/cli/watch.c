#include "sim/cli/watch.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

// 'R' for running or ready to, 'D' for waiting on a disk, 'T' for stopped, 'S' for asleep.
static char state_of(pid_t pid) {
  char text[256];
  snprintf(text, sizeof text, "/proc/%d/stat", (int)pid);
  FILE *file = fopen(text, "re");
  if (!file) return 'S';
  const char *name_end = fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
  fclose(file);
  return name_end ? name_end[2] : 'S';
}

bool ws_is_stopped(pid_t pid) {
  return state_of(pid) == 'T';
}

static double processor_seconds_of(pid_t pid) {
  clockid_t clock;
  struct timespec used;
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) return 0;
  return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

bool ws_watch_has_hung(ws_watch *seen, unsigned beats, double window, double leniency) {
  const double now = ws_seconds(), used = processor_seconds_of(seen->pid);
  // A long gap between two looks means that the whole job was suspended.
  const double elapsed = WS_MIN(now - seen->looked_at, 2 * WS_TICK_SECONDS);
  const char state = state_of(seen->pid);
  const bool working = state == 'R' || state == 'D' || used - seen->processor_seconds > elapsed / 4;
  seen->looked_at = now;
  seen->elapsed = elapsed;
  seen->processor_seconds = used;
  seen->silent = beats != seen->beats ? 0 : seen->silent + elapsed;
  seen->idle = beats != seen->beats ? 0 : seen->idle + (working ? 0 : elapsed);
  seen->beats = beats;

  // Between windows it may be building a huge model or waiting for a file server.
  const double idle_limit = window > 0 ? 5 + 20 * window : state == 'T' ? 10 : 600;
  return seen->idle > leniency * idle_limit ||
         (window > 0 && seen->silent > leniency * (60 + 100 * window));
}

wavesim_error ws_describe_ending(int ending) {
  wavesim_error how;
  if (WIFSIGNALED(ending)) {
    ws_explain(&how, "died of signal %d (%s)", WTERMSIG(ending), strsignal(WTERMSIG(ending)));
  } else {
    ws_explain(&how, "left with code %d before its work was done", WEXITSTATUS(ending));
  }
  return how;
}
