// The worker: a caller of the public API that reports to its supervisor and prints nothing.
#include "sim/cli/worker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
  ws_board *board;
  int memory, socket;
  wavesim *simulation;
  bool started;
} worker;

static void send_letter(const worker *self, const ws_letter *letter) {
  send(self->socket, letter, sizeof *letter, MSG_NOSIGNAL);
}

// For the workers that may follow: by then the user may have changed the file. If this fails, they
// begin as this one did.
static void leave_config(const worker *self) {
  const char *text = wavesim_config_text(self->simulation);
  const size_t bytes = strlen(text) + 1;
  if (pwrite(self->memory, text, bytes, sizeof(ws_board)) == (ssize_t)bytes) {
    self->board->config_bytes = bytes;
  }
}

static wavesim_status take_up_config(worker *self, const char *name, wavesim_error *error) {
  const size_t bytes = sizeof(ws_board) + self->board->config_bytes;
  char *file = mmap(NULL, bytes, PROT_READ, MAP_SHARED, self->memory, 0);
  if (file == MAP_FAILED) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status =
      wavesim_from_text(file + sizeof(ws_board), name, &self->simulation, error);
  munmap(file, bytes);
  return status;
}

static bool on_progress(void *context, const wavesim_summary *summary) {
  worker *self = context;
  ws_board *board = self->board;
  board->beats++;
  board->stepped_at = ws_seconds();
  if (!self->started) {
    if (board->started_at == 0) board->started_at = board->stepped_at;
    leave_config(self);
    send_letter(self, &(ws_letter){.kind = WS_LETTER_STARTED});
    self->started = true;
  }
  return !ws_board_wants_stop(board, summary);
}

static void on_event(void *context, const wavesim_event *event) {
  send_letter(context, &(ws_letter){.kind = WS_LETTER_EVENT, .event = *event});
}

static void on_warning(void *context, const char *message) {
  ws_letter letter = {.kind = WS_LETTER_WARNING};
  ws_explain(&letter.warning, "%s", message);
  send_letter(context, &letter);
}

static void on_wait(void *context, int64_t step, double seconds) {
  ws_board_note_wait(((worker *)context)->board, step, seconds);
}

static wavesim_status simulate(worker *self, const ws_call *call, wavesim_error *error) {
  ws_board *board = self->board;
  wavesim_options options = ws_board_options(board, call);
  options.supervised = true;
  options.context = self;
  options.on_progress = on_progress;
  options.on_event = on_event;
  options.on_warning = on_warning;
  options.on_wait = on_wait;
  if (board->config_bytes > 0) {
    options.output = NULL;
    options.force = false;
    options.resume = options.take_over = true;
    WS_TRY(take_up_config(self, call->operands[0], error));
  } else {
    WS_TRY(ws_describe(call, &self->simulation, error));
  }
  return wavesim_run(self->simulation, &options, &board->summary, error);
}

// How the run ends goes on the board. The status returned is only for a worker without one.
wavesim_status ws_work(const ws_call *call, const char *descriptors, wavesim_error *error) {
  char *rest;
  worker self = {.memory = (int)strtol(descriptors, &rest, 10)};
  self.socket = (int)strtol(rest, NULL, 10);
  self.board = mmap(NULL, sizeof(ws_board), PROT_READ | PROT_WRITE, MAP_SHARED, self.memory, 0);
  if (self.board == MAP_FAILED) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, WS_WORKER_VARIABLE " is for wavesim's own use");
  }
  prctl(PR_SET_NAME, "wavesim");  // and not "exe", as it was called
  ws_catch_stops(self.board);
  self.board->status = simulate(&self, call, &self.board->error);
  self.board->finished = true;
  wavesim_free(self.simulation);
  return WAVESIM_OK;
}
