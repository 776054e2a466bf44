#include "sim/cli/signals.h"

#include <signal.h>

#include "base/basics.h"

static const int stops[] = {SIGINT, SIGTERM, SIGUSR1};
static atomic_bool *stop_flag;

static void ask_to_stop(int number) {
  // A second Ctrl-C ends the process at once. A repeat within a second is ignored, because some
  // tools send the signal twice.
  static _Atomic double interrupted_at;
  if (number == SIGINT && interrupted_at == 0) interrupted_at = ws_seconds();
  if (number == SIGINT && ws_seconds() - interrupted_at > 1) {
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
  }
  *stop_flag = true;
}

static void mask_stops(int how) {
  sigset_t set;
  sigemptyset(&set);
  for (size_t i = 0; i < WS_COUNT(stops); i++) sigaddset(&set, stops[i]);
  sigprocmask(how, &set, NULL);
}

void ws_block_stop_signals(void) {
  mask_stops(SIG_BLOCK);
}

void ws_catch_stop_signals(atomic_bool *stop) {
  stop_flag = stop;
  const struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
  for (size_t i = 0; i < WS_COUNT(stops); i++) sigaction(stops[i], &action, NULL);
  mask_stops(SIG_UNBLOCK);
  signal(SIGPIPE, SIG_IGN);  // a closed terminal or pager must not end the run
  signal(SIGXFSZ, SIG_IGN);  // a quota is reported like a full disk
}
