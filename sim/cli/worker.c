#include "sim/cli/worker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sim/cli/run_options.h"
#include "sim/cli/signals.h"

typedef struct {
  ws_shared_status *shared;
  int memory, socket;
  wavesim *simulation;
  bool started;
} worker_run;

static void send_message(const worker_run *self, const ws_worker_message *message) {
  send(self->socket, message, sizeof *message, MSG_NOSIGNAL);
}

// Saves the config for later workers, since the user may change the file meanwhile. If this fails,
// they read the file as this worker did.
static void store_config(const worker_run *self) {
  const char *text = wavesim_config_text(self->simulation);
  const size_t bytes = strlen(text) + 1;
  if (pwrite(self->memory, text, bytes, sizeof(ws_shared_status)) == (ssize_t)bytes) {
    self->shared->config_bytes = bytes;
  }
}

static wavesim_status load_stored_config(worker_run *self, const char *name, wavesim_error *error) {
  const size_t bytes = sizeof(ws_shared_status) + self->shared->config_bytes;
  char *file = mmap(NULL, bytes, PROT_READ, MAP_SHARED, self->memory, 0);
  if (file == MAP_FAILED) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status =
      wavesim_from_text(file + sizeof(ws_shared_status), name, &self->simulation, error);
  munmap(file, bytes);
  return status;
}

static bool on_progress(void *context, const wavesim_summary *summary) {
  worker_run *self = context;
  ws_shared_status *shared = self->shared;
  shared->heartbeats++;
  shared->stepped_at = ws_seconds();
  if (!self->started) {
    if (shared->started_at == 0) shared->started_at = shared->stepped_at;
    store_config(self);
    send_message(self, &(ws_worker_message){.kind = WS_WORKER_STARTED});
    self->started = true;
  }
  return !ws_should_stop(shared, summary);
}

static void on_event(void *context, const wavesim_event *event) {
  send_message(context, &(ws_worker_message){.kind = WS_WORKER_EVENT, .event = *event});
}

static void on_warning(void *context, const char *text) {
  ws_worker_message message = {.kind = WS_WORKER_WARNING};
  ws_explain(&message.warning, "%s", text);
  send_message(context, &message);
}

static void on_wait(void *context, int64_t step, double seconds) {
  ws_note_wait(((worker_run *)context)->shared, step, seconds);
}

static wavesim_status simulate(worker_run *self, const ws_call *call, wavesim_error *error) {
  ws_shared_status *shared = self->shared;
  wavesim_options options = ws_run_options(call, shared);
  options.supervised = true;
  options.context = self;
  options.on_progress = on_progress;
  options.on_event = on_event;
  options.on_warning = on_warning;
  options.on_wait = on_wait;
  if (shared->config_bytes > 0) {
    options.output = NULL;
    options.force = false;
    options.resume = options.take_over = true;
    WS_TRY(load_stored_config(self, call->operands[0], error));
  } else {
    WS_TRY(ws_load_simulation(call, &self->simulation, error));
  }
  return wavesim_run(self->simulation, &options, &shared->summary, error);
}

wavesim_status ws_run_worker(const ws_call *call, const char *descriptors, wavesim_error *error) {
  char *rest;
  worker_run self = {.memory = (int)strtol(descriptors, &rest, 10)};
  self.socket = (int)strtol(rest, NULL, 10);
  self.shared =
      mmap(NULL, sizeof(ws_shared_status), PROT_READ | PROT_WRITE, MAP_SHARED, self.memory, 0);
  if (self.shared == MAP_FAILED) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, WS_WORKER_VARIABLE " is for wavesim's own use");
  }
  prctl(PR_SET_NAME, "wavesim");  // the exec has named it "exe"
  ws_catch_stop_signals(&self.shared->stop);
  self.shared->status = simulate(&self, call, &self.shared->error);
  self.shared->finished = true;
  wavesim_free(self.simulation);
  return WAVESIM_OK;
}
