#include "sim/run/batches.h"

#include <inttypes.h>
#include <omp.h>

#include "base/machine.h"
#include "sim/run/batch.h"
#include "sim/run/progress.h"
#include "sim/run/survey.h"

typedef struct {
  ws_run_request *request;
  ws_comm *all, alone;
  ws_reporter reporter;
  ws_solver *solver;
  ws_case shared;
  bool needs_reload;  // of `shared`, before another batch starts

  int shots;  // 0 unless it is a survey
  ws_plan plan;
  int next_task;  // no task before it is due
  ws_run_progress progress;

  ws_batch_run *running;
  ws_batch_run *finishing;  // a survey's last batch, which belongs to `thread` until that is joined
  pthread_t thread;
  atomic_bool is_finished;
  int finishing_threads;

  wavesim_status ending;  // this rank's first status other than WAVESIM_OK
  wavesim_error why;
} driver;

// ---- How a batch ends

// In a survey, the other ranks then stop too, each with a checkpoint.
static void end_run(driver *self, wavesim_status status, const wavesim_error *error) {
  self->reporter.stopping = true;
  if (self->ending != WAVESIM_OK) return;
  self->ending = status;
  self->why = *error;
}

static void run_again(driver *self, ws_task *task) {
  task->is_due = true;
  self->next_task = WS_MIN(self->next_task, (int)(task - self->plan.tasks));
}

static void count_survey_batch(driver *self, ws_batch_run *batch) {
  ws_task *task = batch->task;
  const int first = task->shots.first, last = first + task->shots.count - 1;
  if (batch->status == WS_CANNOT_RESUME) {
    ws_warn(self->request, "%s; running shots %d to %d again from step 0", batch->error.message,
            first, last);
    task->may_continue = false;
    run_again(self, task);
    return;
  }
  if (batch->status == WAVESIM_OK) self->progress.own.shots_done += task->shots.count;
  const bool is_sound = batch->status == WAVESIM_OK || batch->status == WAVESIM_STOPPED;
  if (is_sound || batch->status == WAVESIM_UNSTABLE)
    self->progress.own.checksum += batch->last.checksum;
  if (is_sound) return;
  ws_explain_where(&batch->error, first == last ? "shot %d" : "shots %d to %d", first, last);
  end_run(self, batch->status, &batch->error);
}

static void retire(driver *self, ws_batch_run *batch) {
  ws_batch_end(batch);
  if (batch->status == WS_RELOAD) {
    self->needs_reload = true;
    run_again(self, batch->task);
  } else if (self->shots > 0) {
    count_survey_batch(self, batch);
  } else if (batch->status != WAVESIM_OK) {
    end_run(self, batch->status, &batch->error);
  }
  ws_progress_update(&self->progress);
  if (batch == self->running && batch->writer.is_open) {
    wavesim_summary *summary = self->request->summary;
    summary->checkpoint_step = batch->checkpointer.step;
    if (batch->writer.result) summary->steps_done = ws_result_writer_progress(&batch->writer).step;
  }
  ws_batch_close(batch);
  free(batch);
}

static void *finish_in_background(void *argument) {
  driver *self = argument;
  ws_unbind_thread();
  omp_set_num_threads(self->finishing_threads);
  ws_batch_finish(self->finishing);
  self->is_finished = true;
  return NULL;
}

static void wait_for_finishing(driver *self) {
  if (!self->finishing) return;
  pthread_join(self->thread, NULL);
  ws_batch_run *batch = self->finishing;
  self->finishing = NULL;
  retire(self, batch);
}

// ---- The solver's observer

static bool on_progress(void *context) {
  driver *self = context;
  if (self->finishing && self->is_finished) wait_for_finishing(self);
  ws_progress_count(&self->progress, self->running->task,
                    ws_solver_summary(self->solver)->steps_done);
  self->request->summary->checkpoint_step = self->running->checkpointer.step;
  ws_progress_report(&self->progress);
  return !self->reporter.stopping;
}

static void on_event(void *context, const wavesim_event *event) {
  driver *self = context;
  ws_progress_update(&self->progress);
  ws_report_event(&self->reporter, event);
}

static void on_warning(void *context, const char *message) {
  ws_report_warning(&((driver *)context)->reporter, message);
}

static void on_wait(void *context, int64_t step, double seconds) {
  const wavesim_options *options = &((driver *)context)->request->options;
  if (options->on_wait) options->on_wait(options->context, step, seconds);
}

// ---- Running the batches

// A batch that has met damage runs again even after a request to stop, to end on a sound state.
static ws_task *next_task(driver *self) {
  for (; self->next_task < self->plan.count && self->ending == WAVESIM_OK; self->next_task++) {
    ws_task *task = &self->plan.tasks[self->next_task];
    if (task->is_due && (task->has_begun || !self->reporter.stopping)) return task;
  }
  return NULL;
}

// Returns whether the thread has started. It gets one core if the next batch needs the others.
static bool start_finishing(driver *self, ws_batch_run *batch) {
  wait_for_finishing(self);
  const bool cores_are_busy =
      ws_backend_is_host(ws_solver_backend(self->solver)) && next_task(self);
  self->finishing_threads = cores_are_busy ? 1 : omp_get_max_threads();
  self->is_finished = false;
  self->finishing = batch;
  if (pthread_create(&self->thread, NULL, finish_in_background, self) != 0) self->finishing = NULL;
  return self->finishing != NULL;
}

static wavesim_status run_task(driver *self, ws_task *task, wavesim_error *error) {
  ws_batch_run *batch = self->running = calloc(1, sizeof *batch);
  if (!batch) return WS_OUT_OF_MEMORY(error);
  *batch = (ws_batch_run){
      .request = self->request, .shared = &self->shared, .solver = self->solver, .task = task};
  task->is_due = false;
  self->request->summary->batch_first = task->shots.first;
  self->request->summary->batch_shots = task->shots.count;
  ws_batch_run_steps(batch);
  const bool can_overlap = self->shots > 0 && batch->status == WAVESIM_OK;
  if (!can_overlap || !start_finishing(self, batch)) {
    if (batch->needs_finishing) ws_batch_finish(batch);
    retire(self, batch);
  }
  self->running = NULL;
  return WAVESIM_OK;
}

static wavesim_status reload(driver *self, wavesim_error *error) {
  wait_for_finishing(self);
  self->needs_reload = false;
  ws_case_release(&self->shared);
  WS_TRY(ws_restart_find(self->request, &self->shared.restart, error));
  return ws_case_build(&self->shared, self->request, self->solver, error);
}

// Finishing a batch can show damage, which makes it due again.
static void run_tasks(driver *self) {
  do {
    for (ws_task *task; (task = next_task(self));) {
      wavesim_error error;
      const wavesim_status status =
          self->needs_reload ? reload(self, &error) : run_task(self, task, &error);
      if (status != WAVESIM_OK) end_run(self, status, &error);
    }
    wait_for_finishing(self);
  } while (next_task(self));
}

static wavesim_status conclude_survey(driver *self, wavesim_error *error) {
  const wavesim_summary *summary = self->request->summary;
  WS_TRY(ws_progress_conclude(&self->progress, &self->plan, self->ending, error));
  *error = self->why;
  WS_TRY(ws_comm_agree(self->all, self->ending, error));
  if (summary->shots_done == summary->shots) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_STOPPED,
                 "stopped on request with %" PRId64 " of %" PRId64 " shots done%s",
                 summary->shots_done, summary->shots,
                 self->request->options.no_checkpoints ? "" : ", and checkpoints of any under way");
}

static wavesim_status open_solver(driver *self, wavesim_error *error) {
  ws_solver_options options =
      ws_solver_options_of(self->shared.restart.config, &self->request->options);
  options.comm = self->request->comm;
  options.job_size = self->all->size;
  options.observer = (ws_observer){self, on_progress, on_event, on_warning, on_wait};
  WS_TRY(ws_solver_open(&options, &self->solver, error));
  self->progress =
      (ws_run_progress){.request = self->request, .solver = self->solver, .shots = self->shots};
  ws_progress_update(&self->progress);
  return WAVESIM_OK;
}

static wavesim_status drive(driver *self, wavesim_error *error) {
  ws_run_request *request = self->request;
  const ws_restart *restart = &self->shared.restart;
  WS_TRY(ws_restart_find(request, &self->shared.restart, error));
  self->shots = (int)restart->config->spec.shots.count;
  if (self->shots > 0) {
    request->comm = &self->alone;
    WS_TRY(ws_reporter_join(&self->reporter, self->all, error));
    WS_TRY(ws_survey_check(request, restart, error));
  }
  WS_TRY(open_solver(self, error));
  WS_TRY(ws_case_build(&self->shared, request, self->solver, error));
  self->shots = self->progress.shots = self->shared.setup.model.shots;  // a file may give them
  request->summary->continued = restart->mode == WS_CONTINUE_RESULT;
  WS_TRY(self->shots > 0 ? ws_survey_open(request, &self->shared, self->solver, self->all,
                                          &self->plan, &self->progress.earlier, error)
                         : ws_plan_single(&self->plan, error));
  ws_progress_update(&self->progress);
  run_tasks(self);
  if (self->shots > 0) return conclude_survey(self, error);
  *error = self->why;
  return self->ending;
}

wavesim_status ws_run_batches(ws_run_request *request, ws_comm *all, wavesim_error *error) {
  driver self = {.request = request, .all = all, .alone = ws_comm_self(all)};
  self.reporter = (ws_reporter){.options = &request->options, .comm = &self.alone};
  request->reporter = &self.reporter;
  const wavesim_status status = ws_agree_on_outcome(all, drive(&self, error), error);
  request->comm = all;
  request->reporter = NULL;
  ws_solver_close(self.solver);
  ws_case_release(&self.shared);
  ws_reporter_release(&self.reporter);
  free(self.plan.tasks);
  return status;
}
