// Replaces a worker that dies, hangs or has a faulty device, and decides where the next one runs:
// on the same device, then on each other GPU, then on the CPU, then on the reference.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/machine.h"
#include "kernels/engine.h"
#include "sim/cli/journal.h"
#include "sim/cli/shift.h"
#include "sim/cli/work.h"

// A lost worker is one strike, and a verdict against the device two. Strikes are forgotten when a
// worker gets past the failure, so the run always moves on: in steps, or down the list of posts.
enum { STRIKES_TO_LEAVE = 3 };

typedef struct {
  ws_shift shift;
  ws_journal journal;
  wavesim_summary total;  // of all workers so far
  bool started;           // some worker has reached its first step
  bool stepping;          // the present one has
  int64_t rollbacks, earlier_windows;

  int strikes, gpus_left_behind;
  int64_t failed_work;

  // Why the present worker is giving up, if a sentinel has said so.
  bool has_verdict;
  wavesim_event verdict;

  // A lost worker, whose verdict depends on how the next one fares.
  bool has_open_case;
  wavesim_event open_case;
  ws_post open_post;
} supervisor;

static void record(supervisor *self, const wavesim_event *event, const ws_post *post) {
  self->rollbacks++;
  ws_journal_event(&self->journal, event, post->backend);
}

static void close_case(supervisor *self, const char *verdict) {
  if (!self->has_open_case) return;
  snprintf(self->open_case.verdict, sizeof self->open_case.verdict, "%s", verdict);
  record(self, &self->open_case, &self->open_post);
  self->has_open_case = false;
}

// Takes in what the worker has put on the board.
static void catch_up(supervisor *self) {
  const ws_board *board = self->shift.board;
  if (!self->stepping) return;
  const wavesim_summary before = self->total;
  self->total = board->summary;
  self->total.first_step = before.first_step;
  self->total.work_first = WS_MIN(before.work_first, self->total.work_first);
  self->total.windows += self->earlier_windows;
  self->total.step_seconds = board->stepped_at - board->started_at;
  if (ws_work_done(&self->total) >= self->failed_work) {
    close_case(self, "transient");
    self->strikes = 0;
  }
}

static void on_tick(void *context) {
  supervisor *self = context;
  catch_up(self);
  if (self->stepping) ws_journal_progress(&self->journal, &self->total);
}

// Until a worker says otherwise, an automatic choice is taken for the first that it would try.
static ws_post present_post(const supervisor *self) {
  const ws_board *board = self->shift.board;
  ws_post post = board->post;
  const char *name = board->summary.backend[0] ? board->summary.backend : post.backend;
  if (!ws_backend_named(name)) name = ws_backend_named("cuda") ? "cuda" : "cpu";
  if (name != post.backend) snprintf(post.backend, sizeof post.backend, "%s", name);
  return post;
}

static void on_letter(void *context, const ws_letter *letter) {
  supervisor *self = context;
  const wavesim_summary *summary = &self->shift.board->summary;
  if (letter->kind == WS_LETTER_WARNING) {
    ws_journal_warning(&self->journal, letter->warning.message);
  } else if (letter->kind == WS_LETTER_STARTED) {
    if (!self->started) {
      self->total.first_step = summary->first_step;
      self->total.work_first = summary->work_first;
    }
    self->started = self->stepping = true;
    ws_journal_start(&self->journal, summary);
  } else if (strcmp(letter->event.action, "stop") == 0 &&
             strcmp(letter->event.verdict, "model") != 0) {
    self->verdict = letter->event;  // its action is still to be decided
    self->has_verdict = true;
  } else {
    const ws_post post = present_post(self);
    catch_up(self);
    record(self, &letter->event, &post);
  }
}

// Moves `post` down the list, and says where to. Returns false at the end of the list.
static bool move_on(supervisor *self, ws_post *post, wavesim_event *event) {
  const int devices = WS_MAX(self->shift.board->summary.device_count, self->total.device_count);
  const bool on_gpu = strcmp(post->backend, "cuda") == 0;
  if (on_gpu && ++self->gpus_left_behind < devices) {
    post->device = (post->device + 1) % devices;
    snprintf(event->action, sizeof event->action, "switch to GPU %d", post->device);
  } else if (strcmp(post->backend, "reference") != 0) {
    *post = on_gpu ? (ws_post){"cpu", 0} : (ws_post){"reference", 0};
    snprintf(event->action, sizeof event->action, "switch to %s", post->backend);
  } else {
    snprintf(event->action, sizeof event->action, "stop");
    return false;
  }
  self->strikes = 0;
  return true;
}

// Records why the worker failed, and posts the next one. Returns false if there is nowhere left.
static bool reassign(supervisor *self, const wavesim_error *loss, int strikes) {
  const ws_post failed = present_post(self);
  ws_post next = failed;
  wavesim_event event = self->has_verdict ? self->verdict : ws_board_loss(self->shift.board, loss);
  close_case(self, "device");
  // One step more, unless a window was under way: getting back to a verified step proves nothing.
  const int64_t failed_step = WS_MAX(event.step, event.verified_step + 1);
  self->failed_work =
      WS_MAX(self->failed_work, ws_work_at(&self->shift.board->summary, failed_step));
  self->strikes += strikes;
  const bool stays = self->strikes < STRIKES_TO_LEAVE;
  snprintf(event.action, sizeof event.action, "fresh process");
  const bool goes_on = stays || move_on(self, &next, &event);
  if (stays && !self->has_verdict) {
    wavesim_error warning;
    ws_explain(&warning, "%s; starting a fresh one", event.detail);
    ws_journal_warning(&self->journal, warning.message);
    self->open_case = event;
    self->open_post = failed;
    self->has_open_case = true;
  } else {
    record(self, &event, &failed);
  }
  if (!stays || self->started) self->shift.board->post = next;
  return goes_on;
}

static void clear_board(supervisor *self) {
  ws_board *board = self->shift.board;
  board->replace |= board->summary.output[0] != '\0';
  board->summary = (wavesim_summary){0};
  board->wait_seconds = 0;
  board->wait_step = 0;
  board->finished = false;
  self->earlier_windows = self->total.windows;
  self->stepping = self->has_verdict = false;
}

// The strikes that the worker's ending has earned its post; none if the run ends with it.
static int strikes_for(const supervisor *self, bool is_first) {
  const ws_board *board = self->shift.board;
  if (self->has_verdict) return strcmp(self->verdict.verdict, "device") == 0 ? 2 : 1;
  if (!board->finished) return 1;
  if (board->status == WAVESIM_FAULT && board->summary.device_failed) return 1;
  // A GPU that is gone, or too small, refuses the run as it would bad input.
  const bool refused = board->status == WAVESIM_BAD_INPUT && !is_first;
  return refused && strcmp(board->post.backend, "cuda") == 0 ? STRIKES_TO_LEAVE : 0;
}

// Another program may have taken the memory for a while, so one more worker is tried. No other
// device would help.
static wavesim_status allow_one_lack_of_memory(const supervisor *self, wavesim_error *loss,
                                               wavesim_error *error) {
  ws_explain(loss, "the worker was killed for lack of memory, of which this machine or job has %s",
             ws_bytes_text(ws_machine_memory()).text);
  if (!self->has_open_case) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_FAULT, "%s; resume with more", loss->message);
}

static wavesim_status run_workers(supervisor *self, wavesim_error *error) {
  const ws_board *board = self->shift.board;
  for (bool is_first = true;; is_first = false) {
    bool hung;
    wavesim_error loss;
    clear_board(self);
    const int64_t oom_kills = ws_own_cgroup().oom_kills;
    WS_TRY(ws_shift_run(&self->shift, &hung, &loss, error));
    catch_up(self);
    if (!board->finished && !hung && ws_own_cgroup().oom_kills > oom_kills) {
      WS_TRY(allow_one_lack_of_memory(self, &loss, error));
    }
    if (board->finished) loss = *error = board->error;
    if (hung) self->shift.leniency *= 2;  // in case it was only slow
    const int strikes = strikes_for(self, is_first);
    if (strikes == 0) {
      return board->status == WAVESIM_BAD_INPUT && self->started ? WAVESIM_FAULT : board->status;
    }
    if (!reassign(self, &loss, strikes)) {
      return WS_FAIL(error, WAVESIM_FAULT, "%s, and no backend is left to try", loss.message);
    }
  }
}

// The board lasts as long as the process, since signals write to it.
static wavesim_status put_up_board(ws_shift *shift, wavesim_error *error) {
  signal(SIGXFSZ, SIG_IGN);
  shift->memory = memfd_create("wavesim", MFD_CLOEXEC);
  if (shift->memory >= 0 && ftruncate(shift->memory, sizeof(ws_board)) == 0) {
    shift->board =
        mmap(NULL, sizeof(ws_board), PROT_READ | PROT_WRITE, MAP_SHARED, shift->memory, 0);
    if (shift->board != MAP_FAILED) return WAVESIM_OK;
  }
  return WS_FAIL(error, WAVESIM_FAULT, "cannot share memory with a worker: %s", strerror(errno));
}

wavesim_status ws_supervise(const ws_call *call, wavesim_error *error) {
  supervisor self = {.total.checkpoint_step = -1};
  self.shift = (ws_shift){.argv = call->argv,
                          .leniency = 1,
                          .context = &self,
                          .on_letter = on_letter,
                          .on_tick = on_tick};
  signal(SIGCHLD, SIG_DFL);  // if it came ignored, a worker's ending could not be learnt
  WS_TRY(put_up_board(&self.shift, error));
  WS_TRY(ws_board_take_orders(self.shift.board, call, error));
  self.journal = ws_journal_open(call);
  const wavesim_status status = run_workers(&self, error);
  close_case(&self, status == WAVESIM_OK ? "transient" : "undecided");
  self.total.rollbacks = self.rollbacks;
  const bool complete = ws_journal_close(&self.journal, &self.total, status, call->json);
  return complete || status != WAVESIM_OK ? status : WS_OUT_OF_MEMORY(error);
}
