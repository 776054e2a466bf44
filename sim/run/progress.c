#include "sim/run/progress.h"

#include <string.h>
#include <unistd.h>

void ws_progress_count(ws_run_progress *progress, ws_task *task, int64_t step) {
  const int64_t gain = task->shots.count * (step - task->step);
  if (task->has_begun) {
    progress->own.work += gain;
  } else {
    progress->own.lost -= gain;
    progress->request->summary->first_step = step;
  }
  task->has_begun = true;
  task->step = step;
}

// The members that concern files and batches are set where those change, and are kept here.
static void summarize(const ws_run_progress *self, const ws_counts *total) {
  wavesim_summary *summary = self->request->summary;
  wavesim_summary next = *ws_solver_summary(self->solver);
  memcpy(next.output, summary->output, sizeof next.output);
  next.ranks = summary->ranks;
  next.continued = summary->continued;
  next.checkpoint_step = summary->checkpoint_step;
  next.first_step = summary->first_step;
  next.batch_first = summary->batch_first;
  next.batch_shots = summary->batch_shots;
  if (self->shots > 0) {
    next.shots = self->shots;
    next.shots_done = self->earlier.shots_done + total->shots_done;
    next.work_first = self->earlier.work - total->lost;
    next.work_done = next.work_first + total->work;
    next.checksum = self->earlier.checksum + total->checksum;
    next.windows = total->windows;
    next.rollbacks = total->rollbacks;
    next.step_seconds = total->seconds;
  }
  *summary = next;
}

void ws_progress_update(ws_run_progress *progress) {
  const wavesim_summary *solver = ws_solver_summary(progress->solver);
  progress->own.windows = solver->windows;
  progress->own.rollbacks = solver->rollbacks;
  progress->own.seconds = solver->step_seconds;
  const ws_counts total = ws_reporter_total(progress->request->reporter, &progress->own);
  summarize(progress, &total);
}

void ws_progress_report(ws_run_progress *progress) {
  const ws_run_request *request = progress->request;
  const wavesim_options *options = &request->options;
  ws_reporter_poll(request->reporter, &progress->own);
  ws_progress_update(progress);
  if (options->on_progress && !options->on_progress(options->context, request->summary)) {
    request->reporter->stopping = true;
  }
}

wavesim_status ws_progress_conclude(ws_run_progress *progress, const ws_plan *plan,
                                    wavesim_status ending, wavesim_error *error) {
  enum { POLL_MICROSECONDS = 10000 };
  ws_reporter *reporter = progress->request->reporter;
  wavesim_summary *summary = progress->request->summary;
  ws_counts *own = &progress->own;
  bool has_reported = false;
  own->least_step = summary->steps;
  for (int i = 0; i < plan->count; i++) {
    own->least_step = WS_MIN(own->least_step, plan->tasks[i].step);
    has_reported |= plan->tasks[i].has_begun;
  }
  ws_reporter_send_last(reporter, own);
  if (!has_reported && ending == WAVESIM_OK) ws_progress_report(progress);
  for (ws_reporter_poll(reporter, own); !ws_reporter_is_done(reporter);) {
    usleep(POLL_MICROSECONDS);
    ws_progress_report(progress);
  }
  ws_counts total = *own;
  WS_TRY(ws_reporter_conclude(reporter, &total, error));
  summarize(progress, &total);
  if (ending == WS_DEVICE_FAILED) return WAVESIM_OK;  // a supervisor needs to know where it failed
  summary->steps_done = total.least_step;
  summary->checkpoint_step = -1;
  summary->batch_first = summary->batch_shots = 0;
  return WAVESIM_OK;
}
