// Runs this rank's batches one after another, and speaks of them to the caller as one survey.
#include "sim/shots/shots.h"

#include <inttypes.h>
#include <omp.h>
#include <unistd.h>

#include "sim/shots/attempt.h"
#include "sim/shots/opening.h"

typedef struct {
  ws_run *run;             // its team is this rank alone, and its callbacks are those below
  wavesim_options caller;  // has the caller's callbacks
  ws_relay relay;
  ws_plan plan;
  int next_task;     // no task before it is due
  ws_score earlier;  // what all ranks had done before this call
  ws_score own;      // and this one since
  bool continues;
  ws_attempt *running, *finishing;
  bool needs_mending;
  wavesim_status failure;  // this rank's first
  wavesim_error why;
} driver;

// ---- Speaking to the caller

static void summarize(const driver *self, wavesim_summary latest, const ws_score *total) {
  latest.continued = self->continues;
  latest.device_failed = self->run->summary->device_failed;
  latest.shots_done = self->earlier.shots_done + total->shots_done;
  latest.work_first = self->earlier.work - total->lost;
  latest.work_done = latest.work_first + total->work;
  latest.checksum = self->earlier.checksum + total->checksum;
  latest.windows = total->windows;
  latest.rollbacks = total->rollbacks;
  latest.step_seconds = total->seconds;
  *self->run->summary = latest;
}

static void report_progress(driver *self, const wavesim_summary *latest) {
  ws_relay_tend(&self->relay, &self->own);
  const ws_score total = ws_relay_total(&self->relay, &self->own);
  summarize(self, *latest, &total);
  const wavesim_options *caller = &self->caller;
  if (caller->on_progress && !caller->on_progress(caller->context, self->run->summary)) {
    self->relay.stopping = true;
  }
}

static void on_event(void *context, const wavesim_event *event) {
  driver *self = context;
  self->own.rollbacks++;
  ws_relay_event(&self->relay, event);
}

static void on_warning(void *context, const char *message) {
  ws_relay_warning(&((driver *)context)->relay, message);
}

static void on_wait(void *context, int64_t step, double seconds) {
  const wavesim_options *caller = &((driver *)context)->caller;
  if (caller->on_wait) caller->on_wait(caller->context, step, seconds);
}

// ---- Keeping the score

// The other ranks stop too, each with a checkpoint.
static void fail(driver *self, wavesim_status status, const wavesim_error *error) {
  self->relay.stopping = true;
  if (self->failure != WAVESIM_OK) return;
  self->failure = status == WAVESIM_BAD_INPUT ? WAVESIM_FAULT : status;  // the result has changed
  self->why = *error;
}

static void note_step(driver *self, ws_task *task, int64_t step) {
  const int64_t gain = task->shots.count * (step - task->step);
  if (task->has_begun) {
    self->own.work += gain;
  } else {
    self->own.lost -= gain;
  }
  task->has_begun = true;
  task->step = step;
}

static void retire(driver *self, ws_attempt *attempt, wavesim_status status, wavesim_error *error) {
  ws_task *task = attempt->task;
  if (task->is_due) {
    self->next_task = WS_MIN(self->next_task, (int)(task - self->plan.tasks));
    self->needs_mending |= attempt->run.rebuild;
  } else if (status == WAVESIM_OK || status == WAVESIM_STOPPED || status == WAVESIM_UNSTABLE) {
    self->own.checksum += attempt->summary.checksum;
    if (status == WAVESIM_OK) self->own.shots_done += task->shots.count;
  }
  if (!task->is_due && status != WAVESIM_OK && status != WAVESIM_STOPPED) {
    const int first = task->shots.first, last = first + task->shots.count - 1;
    if (!ws_is_out_of_memory(error)) {
      self->run->summary->device_failed |= attempt->summary.device_failed;
    }
    ws_explain_where(error, first == last ? "shot %d" : "shots %d to %d", first, last);
    fail(self, status, error);
  }
  ws_attempt_close(attempt);
}

// Waits for the batch that is being written, if there is one.
static void collect(driver *self) {
  ws_attempt *attempt = self->finishing;
  if (!attempt) return;
  self->finishing = NULL;
  wavesim_error error;
  const wavesim_status status = ws_attempt_join(attempt, &error);
  if (attempt->has_event) on_event(self, &attempt->event);
  retire(self, attempt, status, &error);
}

static bool on_progress(void *context, const wavesim_summary *batch) {
  driver *self = context;
  if (self->finishing && self->finishing->done) collect(self);
  note_step(self, self->running->task, batch->steps_done);
  self->own.seconds = batch->step_seconds;
  self->own.windows = batch->windows;
  report_progress(self, batch);
  return !self->relay.stopping;
}

// ---- Running

static ws_task *next_task(driver *self) {
  for (; self->next_task < self->plan.count && !self->relay.stopping; self->next_task++) {
    ws_task *task = &self->plan.tasks[self->next_task];
    if (task->is_due) return task;
  }
  return NULL;
}

// While another batch needs the cores, writing gets one.
static int threads_for_writing(driver *self) {
  return ws_runs_on_host(self->run) && next_task(self) ? 1 : omp_get_max_threads();
}

static wavesim_status take_on(driver *self, ws_task *task, wavesim_error *error) {
  ws_run *survey = self->run;
  if (self->needs_mending) {
    collect(self);
    self->needs_mending = false;
    return ws_survey_mend(survey, error);
  }
  ws_attempt *attempt = self->running = calloc(1, sizeof *attempt);
  if (!attempt) return WS_OUT_OF_MEMORY(error);
  attempt->task = task;
  attempt->summary = *survey->summary;
  attempt->summary.windows = self->own.windows;  // so the reference goes on with its round
  wavesim_status status = ws_attempt_run(attempt, survey, error);
  survey->started_at = attempt->run.started_at;
  survey->pace = attempt->run.pace;
  if (status == WAVESIM_OK) {
    collect(self);
    status = ws_attempt_finish(attempt, threads_for_writing(self), error);
  }
  if (status == WAVESIM_OK) {
    self->finishing = attempt;
  } else {
    retire(self, attempt, status, error);
  }
  return WAVESIM_OK;
}

// Writing a batch may show damage, which makes it due again.
static void run_tasks(driver *self) {
  do {
    for (ws_task *task; (task = next_task(self));) {
      wavesim_error error;
      const wavesim_status status = take_on(self, task, &error);
      if (status != WAVESIM_OK) fail(self, status, &error);
    }
    collect(self);
  } while (next_task(self));
}

static void wait_for_others(driver *self) {
  enum { PAUSE_MICROSECONDS = 10000 };
  self->own.least_step = self->run->summary->steps;
  for (int i = 0; i < self->plan.count; i++) {
    self->own.least_step = WS_MIN(self->own.least_step, self->plan.tasks[i].step);
  }
  ws_relay_sign_off(&self->relay, &self->own);
  if (self->run->started_at == 0 && !self->failure) report_progress(self, self->run->summary);
  for (ws_relay_tend(&self->relay, &self->own); !ws_relay_is_over(&self->relay);) {
    usleep(PAUSE_MICROSECONDS);
    report_progress(self, self->run->summary);
  }
}

static wavesim_status conclude(driver *self, wavesim_error *error) {
  wavesim_summary *summary = self->run->summary;
  ws_score total = self->own;
  WS_TRY(ws_relay_conclude(&self->relay, &total, error));
  summarize(self, *summary, &total);
  if (self->failure != WAVESIM_OK) *error = self->why;
  if (!summary->device_failed) {  // else a supervisor needs to know where
    summary->steps_done = total.least_step;
    summary->checkpoint_step = -1;
    summary->batch_first = summary->batch_shots = 0;
  }
  WS_TRY(ws_comm_agree(self->relay.comm, self->failure, error));
  if (summary->shots_done == summary->shots) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_STOPPED,
                 "stopped on request with %" PRId64 " of %" PRId64 " shots done%s",
                 summary->shots_done, summary->shots,
                 self->caller.no_checkpoints ? "" : ", and checkpoints of any under way");
}

static wavesim_status drive(driver *self, ws_comm *comm, wavesim_error *error) {
  ws_run *run = self->run;
  WS_TRY(ws_relay_open(&self->relay, comm, &self->caller, error));
  WS_TRY(ws_survey_open(run, comm, &self->plan, &self->earlier, error));
  self->continues = run->rig.continues;
  run->summary->shots = run->rig.setup.description.shots;
  run_tasks(self);
  wait_for_others(self);
  return conclude(self, error);
}

wavesim_status ws_shots_run(ws_run *run, wavesim_error *error) {
  ws_comm *comm = run->comm, alone = ws_comm_self(comm);
  driver self = {.run = run, .caller = run->options};
  run->comm = &alone;
  run->options.context = &self;
  run->options.on_progress = on_progress;
  run->options.on_event = on_event;
  run->options.on_warning = on_warning;
  run->options.on_wait = on_wait;
  const wavesim_status status = drive(&self, comm, error);
  run->options = self.caller;
  run->comm = comm;
  ws_relay_close(&self.relay);
  free(self.plan.tasks);
  return status;
}
