#include "sim/cli/watchdog.h"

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

ws_watchdog ws_watchdog_start(pid_t pid) {
  return (ws_watchdog){.pid = pid, .updated_at = ws_seconds()};
}

void ws_watchdog_update(ws_watchdog *watchdog, unsigned heartbeats) {
  const double now = ws_seconds(), used = processor_seconds_of(watchdog->pid);
  // A long gap between two updates means that the whole job was suspended.
  const double elapsed = WS_MIN(now - watchdog->updated_at, 2 * WS_TICK_SECONDS);
  const char state = state_of(watchdog->pid);
  const bool working =
      state == 'R' || state == 'D' || used - watchdog->processor_seconds > elapsed / 4;
  watchdog->updated_at = now;
  watchdog->elapsed = elapsed;
  watchdog->processor_seconds = used;
  watchdog->silent = heartbeats != watchdog->heartbeats ? 0 : watchdog->silent + elapsed;
  watchdog->idle =
      heartbeats != watchdog->heartbeats ? 0 : watchdog->idle + (working ? 0 : elapsed);
  watchdog->heartbeats = heartbeats;
  watchdog->is_stopped = state == 'T';
}

bool ws_watchdog_has_hung(const ws_watchdog *watchdog, double window, double timeout_factor) {
  // Between windows it may be building a huge model or waiting for a file server.
  const double idle_limit = window > 0 ? 5 + 20 * window : watchdog->is_stopped ? 10 : 600;
  return watchdog->idle > timeout_factor * idle_limit ||
         (window > 0 && watchdog->silent > timeout_factor * (60 + 100 * window));
}

wavesim_error ws_describe_exit(int wait_status) {
  wavesim_error how;
  if (WIFSIGNALED(wait_status)) {
    ws_explain(&how, "died of signal %d (%s)", WTERMSIG(wait_status),
               strsignal(WTERMSIG(wait_status)));
  } else {
    ws_explain(&how, "exited with code %d before it had finished", WEXITSTATUS(wait_status));
  }
  return how;
}
