// Runs a task in a child process, and watches over it.
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/cli/doctor.h"
#include "sim/cli/throwaway.h"

// Memory that both processes share.
typedef struct {
  _Atomic double alive_at;  // on the clock
  bool finished;            // the rest is set
  wavesim_status status;
  wavesim_error error;
  char data[];
} mailbox;

static mailbox *own_mailbox;  // in the child

void ws_sign_of_life(void) {
  own_mailbox->alive_at = ws_seconds();
}

static bool has_ended(pid_t child, int *how) {
  enum { PAUSE_MICROSECONDS = 10000 };
  usleep(PAUSE_MICROSECONDS);
  return waitpid(child, how, WNOHANG) != 0;
}

// A process that is stuck in a driver may never go, so the wait has an end.
static void kill_child(pid_t child) {
  const double deadline = ws_seconds() + 10;
  kill(child, SIGKILL);
  while (!has_ended(child, NULL) && ws_seconds() < deadline) continue;
}

static wavesim_status watch(pid_t child, const mailbox *box, double patience,
                            wavesim_error *error) {
  int how = 0;
  while (!has_ended(child, &how)) {
    if (ws_seconds() - box->alive_at < patience && !ws_throwaway_interrupted()) continue;
    kill_child(child);
    return WS_FAIL(error, WAVESIM_FAULT, "the test hung: no sign of life for %g s", patience);
  }
  if (box->finished) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_FAULT, "the test crashed: %s",
                 WIFSIGNALED(how) ? strsignal(WTERMSIG(how)) : "it exited unfinished");
}

static wavesim_status isolate_in(const ws_path *folder, mailbox *box, ws_task *task, void *data,
                                 size_t bytes, double patience, wavesim_error *error) {
  const pid_t parent = getpid();
  box->alive_at = ws_seconds();
  const pid_t child = fork();
  if (child < 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "cannot start a process: %s", strerror(errno));
  }
  if (child == 0) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
    own_mailbox = box;
    box->status = task(data, folder, &box->error);
    memcpy(box->data, data, bytes);
    box->finished = true;
    _exit(0);
  }
  WS_TRY(watch(child, box, patience, error));
  memcpy(data, box->data, bytes);
  *error = box->error;
  return box->status;
}

wavesim_status ws_isolate(ws_task *task, void *data, size_t bytes, double patience,
                          wavesim_error *error) {
  const size_t size = sizeof(mailbox) + bytes;
  mailbox *box = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (box == MAP_FAILED) return WS_OUT_OF_MEMORY(error);
  ws_path folder;
  wavesim_status status = ws_throwaway_open(&folder, error);
  if (status == WAVESIM_OK) {
    status = isolate_in(&folder, box, task, data, bytes, patience, error);
    status = ws_throwaway_close(&folder, status, error);
  }
  munmap(box, size);
  return status;
}
