// `run` and `restart` under mpirun. There is no supervisor, since MPI cannot take in a new process:
// each rank watches itself and the rank before it, and ends the job if either has hung.
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "sim/cli/journal.h"
#include "sim/cli/rank_loss.h"
#include "sim/cli/watch.h"
#include "sim/comm/job.h"
#include "sim/run.h"

typedef struct {
  ws_comm *comm;
  ws_board *board;
  ws_journal journal;  // used on rank 0
  bool started;

  double timeout;  // for which a rank may give no sign of life
  pthread_mutex_t lock;
  pthread_cond_t ending;
  bool has_ended;
} rank;

_Noreturn static void end_job(const rank *self, int culprit, const char *symptom, double seconds) {
  char detail[96];
  snprintf(detail, sizeof detail, "%s for %.0f s", symptom, seconds);
  ws_rank_report_loss(ws_comm_member(self->comm, culprit), detail, WAVESIM_FAULT);
  ws_comm_abort(self->comm, WAVESIM_FAULT);
}

// Returns false as soon as the run has ended.
static bool sleep_a_tick(rank *self) {
  struct timespec until;
  clock_gettime(CLOCK_MONOTONIC, &until);
  const long nanoseconds = until.tv_nsec + (long)(1e9 * WS_TICK_SECONDS);
  until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
  pthread_mutex_lock(&self->lock);
  if (!self->has_ended) pthread_cond_clockwait(&self->ending, &self->lock, CLOCK_MONOTONIC, &until);
  const bool goes_on = !self->has_ended;
  pthread_mutex_unlock(&self->lock);
  return goes_on;
}

static void *keep_watch(void *argument) {
  rank *self = argument;
  const ws_comm *comm = self->comm;
  ws_watch seen = {.pid = getpid(), .looked_at = ws_seconds()};
  for (double unheard = 0, stopped = 0; sleep_a_tick(self);) {
    const unsigned beats = self->board->beats + ws_comm_activity(comm);
    if (ws_watch_has_hung(&seen, beats, self->board->wait_seconds, 1)) {
      end_job(self, comm->rank, "has made no progress", seen.silent);
    }
    unheard = ws_comm_heartbeat(comm) ? 0 : unheard + seen.elapsed;
    if (unheard > self->timeout) {
      end_job(self, (comm->rank + comm->size - 1) % comm->size, "has not answered", unheard);
    }
    // The launcher would wait for ever for a parent that has been stopped by itself.
    stopped = ws_is_stopped(ws_own_rank()->parent) ? stopped + seen.elapsed : 0;
    if (stopped > self->timeout) end_job(self, comm->rank, "has not answered", stopped);
  }
  return NULL;
}

static void end_watch(rank *self, pthread_t watcher) {
  pthread_mutex_lock(&self->lock);
  self->has_ended = true;
  pthread_cond_signal(&self->ending);
  pthread_mutex_unlock(&self->lock);
  pthread_join(watcher, NULL);
}

static bool on_progress(void *context, const wavesim_summary *summary) {
  rank *self = context;
  self->board->beats++;
  if (!self->started) ws_rank_note_start(self->journal.replaces);
  if (ws_comm_is_root(self->comm)) {
    if (!self->started) ws_journal_start(&self->journal, summary);
    ws_journal_progress(&self->journal, summary);
  }
  self->started = true;
  return !ws_board_wants_stop(self->board, summary);
}

static void on_event(void *context, const wavesim_event *event) {
  rank *self = context;
  ws_journal_event(&self->journal, event, self->board->summary.backend);
}

static void on_warning(void *context, const char *message) {
  ws_journal_warning(&((rank *)context)->journal, message);
}

static void on_wait(void *context, int64_t step, double seconds) {
  ws_board_note_wait(((rank *)context)->board, step, seconds);
}

static wavesim_status simulate(rank *self, const ws_call *call, wavesim_error *error) {
  if (self->timeout < 1) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--rank-timeout must be at least 1 second");
  }
  WS_TRY(ws_board_take_orders(self->board, call, error));
  wavesim_options options = ws_board_options(self->board, call);
  options.context = self;
  options.on_progress = on_progress;
  options.on_event = on_event;
  options.on_warning = on_warning;
  options.on_wait = on_wait;
  wavesim *simulation = NULL;
  wavesim_status status = ws_describe(call, &simulation, error);
  if (status == WAVESIM_OK) {
    status = ws_run_on_ranks(self->comm, simulation, &options, &self->board->summary, error);
  }
  wavesim_free(simulation);
  return status;
}

static wavesim_status simulate_watched(rank *self, const ws_call *call, wavesim_error *error) {
  pthread_t watcher;
  if (pthread_create(&watcher, NULL, keep_watch, self) != 0) {
    return WS_FAIL(error, WAVESIM_FAULT, "cannot start a thread to watch the other ranks");
  }
  // No rank falls silent while another is still at work.
  const wavesim_status status = ws_comm_agree(self->comm, simulate(self, call, error), error);
  end_watch(self, watcher);
  return status;
}

wavesim_status ws_take_part(const ws_call *call, wavesim_error *error) {
  ws_board *board = &ws_own_rank()->board;
  ws_own_rank()->rank = call->comm->rank;
  rank self = {.comm = call->comm,
               .board = board,
               .journal = ws_journal_open(call),
               .timeout = ws_given_number(call, "rank-timeout", 20),
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .ending = PTHREAD_COND_INITIALIZER};
  ws_catch_stops(board);
  const wavesim_status status = simulate_watched(&self, call, error);
  board->finished = true;
  const bool complete = ws_journal_close(&self.journal, &board->summary, status, call->json);
  return complete || status != WAVESIM_OK ? status : WS_OUT_OF_MEMORY(error);
}
