#include "sim/cli/worker_process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/machine.h"
#include "sim/cli/child.h"
#include "sim/cli/signals.h"

// CUDA is undefined in a child that has only been forked, so the program is executed afresh.
static void execute_worker(void *context, int socket) {
  const ws_worker_process *worker = context;
  ws_unbind_thread();
  // These copies stay open across the exec, and cannot collide with the standard streams.
  char descriptors[32];
  snprintf(descriptors, sizeof descriptors, "%d %d", fcntl(worker->memory, F_DUPFD, 3),
           fcntl(socket, F_DUPFD, 3));
  // Only the supervisor prints on standard output.
  if (freopen("/dev/null", "w", stdout) && setenv(WS_WORKER_VARIABLE, descriptors, 1) == 0) {
    execv("/proc/self/exe", worker->argv);
    perror("wavesim: /proc/self/exe");
  }
}

static bool check_worker(void *context, ws_child *child) {
  const ws_worker_process *worker = context;
  ws_worker_message message;
  while (recv(child->socket, &message, sizeof message, MSG_DONTWAIT) == sizeof message) {
    worker->on_message(worker->context, &message);
  }
  worker->on_tick(worker->context);
  if (!child->hung) ws_watchdog_update(&child->watchdog, worker->shared->heartbeats);
  return ws_watchdog_has_hung(&child->watchdog, worker->shared->wait_seconds,
                              worker->timeout_factor);
}

wavesim_status ws_worker_process_run(ws_worker_process *worker, bool *hung, wavesim_error *loss,
                                     wavesim_error *error) {
  enum { KILL_SECONDS = 120 };
  ws_child child;
  ws_block_stop_signals();  // the worker inherits the mask, and lifts it once it has its handler
  const wavesim_status status = ws_child_start(&child, execute_worker, worker, error);
  ws_catch_stop_signals(&worker->shared->stop);
  WS_TRY(status);
  const bool ended = ws_child_wait(&child, check_worker, worker, KILL_SECONDS);
  *hung = child.hung;
  if (child.hung) {
    ws_explain(loss, "the worker made no progress for %.0f s", child.watchdog.silent);
    if (ended) return WAVESIM_OK;
    return WS_FAIL(error, WAVESIM_FAULT, "%s and cannot be killed; the machine needs a reset",
                   loss->message);
  }
  if (WIFEXITED(child.wait_status) && WEXITSTATUS(child.wait_status) == WAVESIM_FAULT) {
    return WS_FAIL(error, WAVESIM_FAULT, "cannot start a worker");  // it has printed the cause
  }
  ws_explain(loss, "the worker %s", ws_describe_exit(child.wait_status).message);
  return WAVESIM_OK;
}
