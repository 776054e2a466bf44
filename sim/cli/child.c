#include "sim/cli/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

wavesim_status ws_child_start(ws_child *child, void (*run)(void *context, int socket),
                              void *context, wavesim_error *error) {
  signal(SIGCHLD, SIG_DFL);  // if it is ignored, waitpid gives no status
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    return WS_FAIL(error, WAVESIM_FAULT, "cannot make a socket: %s", strerror(errno));
  }
  const pid_t parent = getpid(), pid = fork();
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent) run(context, ends[1]);
    _exit(WAVESIM_FAULT);
  }
  if (pid < 0) ws_explain(error, "cannot start a process: %s", strerror(errno));
  close(ends[1]);
  if (pid < 0) close(ends[0]);
  *child = (ws_child){.watchdog = ws_watchdog_start(pid), .socket = ends[0]};
  return pid < 0 ? WAVESIM_FAULT : WAVESIM_OK;
}

// The socket closes a moment before the child can be reaped.
static void await_event(const ws_child *child) {
  struct pollfd socket = {.fd = child->socket, .events = POLLIN};
  poll(&socket, 1, (int)(1000 * WS_TICK_SECONDS));
  if (socket.revents & POLLHUP) usleep(1000);
}

bool ws_child_wait(ws_child *child, ws_child_check *check, void *context, double kill_seconds) {
  const pid_t pid = child->watchdog.pid;
  bool ended = false;
  for (double killed_at = 0; !ended && !(child->hung && ws_seconds() > killed_at + kill_seconds);) {
    await_event(child);
    ended = waitpid(pid, &child->wait_status, WNOHANG) != 0;
    if (!check(context, child) || ended || child->hung) continue;
    kill(pid, SIGKILL);
    child->hung = true;
    killed_at = ws_seconds();
  }
  close(child->socket);
  return ended;
}
