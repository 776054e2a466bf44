#include "sim/cli/isolate.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "sim/cli/child.h"

// In memory that both processes share.
typedef struct {
  ws_isolated_task *task;
  double timeout;
  atomic_uint heartbeats;
  bool finished;  // `status` and `error` are set
  wavesim_status status;
  wavesim_error error;
  alignas(max_align_t) char data[];
} isolated_call;

static isolated_call *own_call;  // in the child

void ws_isolated_heartbeat(void) {
  own_call->heartbeats++;
}

static void run_task(void *call, WS_UNUSED int socket) {
  own_call = call;
  own_call->status = own_call->task(own_call->data, &own_call->error);
  own_call->finished = true;
}

static bool has_hung(void *context, ws_child *child) {
  const isolated_call *call = context;
  ws_watchdog_update(&child->watchdog, call->heartbeats);
  return child->watchdog.silent > call->timeout;
}

static wavesim_status run_in_child(isolated_call *call, wavesim_error *error) {
  enum { KILL_SECONDS = 10 };
  ws_child child;
  if (ws_child_start(&child, run_task, call, error) != WAVESIM_OK) return WAVESIM_BAD_INPUT;
  ws_child_wait(&child, has_hung, call, KILL_SECONDS);
  if (child.hung) {
    return WS_FAIL(error, WAVESIM_FAULT, "the test hung: no progress for %g s", call->timeout);
  }
  if (!call->finished) {
    return WS_FAIL(error, WAVESIM_FAULT, "the test crashed: it %s",
                   ws_describe_exit(child.wait_status).message);
  }
  *error = call->error;
  return call->status;
}

wavesim_status ws_isolate(ws_isolated_task *task, void *data, size_t bytes, double timeout,
                          wavesim_error *error) {
  const size_t size = sizeof(isolated_call) + bytes;
  isolated_call *call = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (call == MAP_FAILED) return WS_OUT_OF_MEMORY(error);
  call->task = task;
  call->timeout = timeout;
  memcpy(call->data, data, bytes);
  const wavesim_status status = run_in_child(call, error);
  if (call->finished) memcpy(data, call->data, bytes);
  munmap(call, size);
  return status;
}
