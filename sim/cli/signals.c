// The signals that ask a run to stop. A batch system may send them to either process or to both.
#include <signal.h>

#include "sim/cli/worker.h"

static const int stops[] = {SIGINT, SIGTERM, SIGUSR1};
static ws_board *signalled_board;

static void ask_to_stop(int number) {
  // A person who presses Ctrl-C again will not wait. Tools that repeat a signal do so at once.
  static _Atomic double interrupted_at;
  if (number == SIGINT && interrupted_at == 0) interrupted_at = ws_seconds();
  if (number == SIGINT && ws_seconds() - interrupted_at > 1) {
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
  }
  signalled_board->stop = true;
}

static void mask_stops(int how) {
  sigset_t set;
  sigemptyset(&set);
  for (size_t i = 0; i < WS_COUNT(stops); i++) sigaddset(&set, stops[i]);
  sigprocmask(how, &set, NULL);
}

void ws_block_stops(void) {
  mask_stops(SIG_BLOCK);
}

void ws_catch_stops(ws_board *board) {
  signalled_board = board;
  const struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
  for (size_t i = 0; i < WS_COUNT(stops); i++) sigaction(stops[i], &action, NULL);
  mask_stops(SIG_UNBLOCK);
  signal(SIGPIPE, SIG_IGN);  // a closed terminal or pager must not end the run
  signal(SIGXFSZ, SIG_IGN);  // a quota is reported like a full disk
}
