#include "sim/cli/ranks.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "sim/cli/rank_loss.h"
#include "sim/cli/run_options.h"
#include "sim/cli/run_report.h"
#include "sim/cli/signals.h"
#include "sim/cli/watchdog.h"
#include "sim/comm/job.h"
#include "sim/run/run.h"

typedef struct {
  ws_comm *comm;
  ws_shared_status *shared;
  ws_run_report report;  // used on rank 0
  bool started;

  double timeout;  // seconds for which a rank may send no heartbeat
  pthread_mutex_t lock;
  pthread_cond_t ended;
  bool has_ended;
} rank_run;

_Noreturn static void end_job(const rank_run *self, int lost, const char *symptom, double seconds) {
  char detail[96];
  snprintf(detail, sizeof detail, "%s for %.0f s", symptom, seconds);
  ws_rank_report_loss(ws_comm_member(self->comm, lost), detail, WAVESIM_FAULT);
  ws_comm_abort(self->comm, WAVESIM_FAULT);
}

// Returns false as soon as the run has ended.
static bool sleep_a_tick(rank_run *self) {
  struct timespec until;
  clock_gettime(CLOCK_MONOTONIC, &until);
  const long nanoseconds = until.tv_nsec + (long)(1e9 * WS_TICK_SECONDS);
  until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
  pthread_mutex_lock(&self->lock);
  if (!self->has_ended) pthread_cond_clockwait(&self->ended, &self->lock, CLOCK_MONOTONIC, &until);
  const bool goes_on = !self->has_ended;
  pthread_mutex_unlock(&self->lock);
  return goes_on;
}

static void *watch_ranks(void *argument) {
  rank_run *self = argument;
  const ws_comm *comm = self->comm;
  ws_watchdog watchdog = ws_watchdog_start(getpid());
  for (double no_heartbeat = 0, stopped = 0; sleep_a_tick(self);) {
    ws_watchdog_update(&watchdog, self->shared->heartbeats + ws_comm_activity(comm));
    if (ws_watchdog_has_hung(&watchdog, self->shared->wait_seconds, 1)) {
      end_job(self, comm->rank, "has made no progress", watchdog.silent);
    }
    no_heartbeat = ws_comm_heartbeat(comm) ? 0 : no_heartbeat + watchdog.elapsed;
    if (no_heartbeat > self->timeout) {
      end_job(self, (comm->rank + comm->size - 1) % comm->size, "has not answered", no_heartbeat);
    }
    // If only the parent has been stopped by a signal, the launcher would wait for it for ever.
    stopped = ws_is_stopped(ws_own_rank()->parent) ? stopped + watchdog.elapsed : 0;
    if (stopped > self->timeout) end_job(self, comm->rank, "has not answered", stopped);
  }
  return NULL;
}

static void stop_watching(rank_run *self, pthread_t watcher) {
  pthread_mutex_lock(&self->lock);
  self->has_ended = true;
  pthread_cond_signal(&self->ended);
  pthread_mutex_unlock(&self->lock);
  pthread_join(watcher, NULL);
}

static bool on_progress(void *context, const wavesim_summary *summary) {
  rank_run *self = context;
  self->shared->heartbeats++;
  if (!self->started) ws_rank_note_start(self->report.replaces);
  if (ws_comm_is_root(self->comm)) {
    if (!self->started) ws_run_report_start(&self->report, summary);
    ws_run_report_progress(&self->report, summary);
  }
  self->started = true;
  return !ws_should_stop(self->shared, summary);
}

static void on_event(void *context, const wavesim_event *event) {
  rank_run *self = context;
  ws_run_report_event(&self->report, event, self->shared->summary.backend);
}

static void on_warning(void *context, const char *message) {
  ws_run_report_warning(&((rank_run *)context)->report, message);
}

static void on_wait(void *context, int64_t step, double seconds) {
  ws_note_wait(((rank_run *)context)->shared, step, seconds);
}

static wavesim_status simulate(rank_run *self, const ws_call *call, wavesim_error *error) {
  if (self->timeout < 1) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--rank-timeout must be at least 1 second");
  }
  WS_TRY(ws_share_run_options(call, self->shared, error));
  wavesim_options options = ws_run_options(call, self->shared);
  options.context = self;
  options.on_progress = on_progress;
  options.on_event = on_event;
  options.on_warning = on_warning;
  options.on_wait = on_wait;
  wavesim *simulation = NULL;
  wavesim_status status = ws_load_simulation(call, &simulation, error);
  if (status == WAVESIM_OK) {
    status = ws_run_on_ranks(self->comm, simulation, &options, &self->shared->summary, error);
  }
  wavesim_free(simulation);
  return status;
}

static wavesim_status simulate_watched(rank_run *self, const ws_call *call, wavesim_error *error) {
  pthread_t watcher;
  if (pthread_create(&watcher, NULL, watch_ranks, self) != 0) {
    return WS_FAIL(error, WAVESIM_FAULT, "cannot start a thread to watch the other ranks");
  }
  // Keep sending heartbeats until every rank has finished.
  const wavesim_status status = ws_comm_agree(self->comm, simulate(self, call, error), error);
  stop_watching(self, watcher);
  return status;
}

wavesim_status ws_run_rank(const ws_call *call, wavesim_error *error) {
  ws_shared_status *shared = &ws_own_rank()->shared;
  ws_own_rank()->rank = call->comm->rank;
  rank_run self = {.comm = call->comm,
                   .shared = shared,
                   .report = ws_run_report_open(call),
                   .timeout = ws_given_number(call, "rank-timeout", 20),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .ended = PTHREAD_COND_INITIALIZER};
  ws_catch_stop_signals(&shared->stop);
  const wavesim_status status = simulate_watched(&self, call, error);
  shared->finished = true;
  const bool complete = ws_run_report_close(&self.report, &shared->summary, status, call->json);
  return complete || status != WAVESIM_OK ? status : WS_OUT_OF_MEMORY(error);
}
