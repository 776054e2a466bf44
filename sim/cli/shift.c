#include "sim/cli/shift.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/machine.h"
#include "sim/cli/watch.h"

// Returns false once the worker has closed its end, which it does by ending.
static bool read_letters(const ws_shift *shift, int socket) {
  ws_letter letter;
  ssize_t size;
  while ((size = recv(socket, &letter, sizeof letter, MSG_DONTWAIT)) == sizeof letter) {
    shift->on_letter(shift->context, &letter);
  }
  return size < 0 && (errno == EAGAIN || errno == EINTR);
}

static wavesim_status attend(const ws_shift *shift, pid_t pid, int socket, bool *hung,
                             wavesim_error *loss, wavesim_error *error) {
  enum { SECONDS_TO_DIE = 120 };
  const ws_board *board = shift->board;
  ws_watch seen = {.pid = pid, .looked_at = ws_seconds()};
  double killed_at = 0;
  while (read_letters(shift, socket)) {
    shift->on_tick(shift->context);
    if (!*hung && ws_watch_has_hung(&seen, board->beats, board->wait_seconds, shift->leniency)) {
      ws_explain(loss, "the worker made no progress for %.0f s", seen.silent);
      *hung = true;
      kill(pid, SIGKILL);
      killed_at = ws_seconds();
    }
    if (*hung && ws_seconds() - killed_at > SECONDS_TO_DIE) {
      return WS_FAIL(error, WAVESIM_FAULT, "%s and cannot be killed; the machine needs a reset",
                     loss->message);
    }
    poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, (int)(1000 * WS_TICK_SECONDS));
  }
  int ending = 0;
  waitpid(pid, &ending, 0);
  if (*hung) return WAVESIM_OK;
  if (WIFEXITED(ending) && WEXITSTATUS(ending) == WAVESIM_FAULT) {
    return WS_FAIL(error, WAVESIM_FAULT, "cannot start a worker");  // which has said why
  }
  ws_explain(loss, "the worker %s", ws_describe_ending(ending).message);
  return WAVESIM_OK;
}

// CUDA is undefined in a child that has only been forked, so the program is executed afresh.
_Noreturn static void become_worker(const ws_shift *shift, pid_t supervisor, int socket) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  ws_unbind_thread();
  // Copies that are clear of the standard streams, and stay open across the exec.
  char descriptors[32];
  snprintf(descriptors, sizeof descriptors, "%d %d", fcntl(shift->memory, F_DUPFD, 3),
           fcntl(socket, F_DUPFD, 3));
  // Standard output is for the supervisor's one report.
  if (getppid() == supervisor && freopen("/dev/null", "w", stdout) &&
      setenv(WS_WORKER_VARIABLE, descriptors, 1) == 0) {
    execv("/proc/self/exe", shift->argv);
    perror("wavesim: /proc/self/exe");
  }
  _exit(WAVESIM_FAULT);
}

wavesim_status ws_shift_run(const ws_shift *shift, bool *hung, wavesim_error *loss,
                            wavesim_error *error) {
  int ends[2];
  *hung = false;
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    return WS_FAIL(error, WAVESIM_FAULT, "cannot talk to a worker: %s", strerror(errno));
  }
  const pid_t supervisor = getpid();
  ws_block_stops();  // until the worker is ready for them
  const pid_t pid = fork();
  if (pid == 0) become_worker(shift, supervisor, ends[1]);
  if (pid < 0) ws_explain(error, "cannot start a worker: %s", strerror(errno));
  ws_catch_stops(shift->board);
  close(ends[1]);
  const wavesim_status status =
      pid < 0 ? WAVESIM_FAULT : attend(shift, pid, ends[0], hung, loss, error);
  close(ends[0]);
  return status;
}
