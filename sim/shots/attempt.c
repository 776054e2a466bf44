#include "sim/shots/attempt.h"

#include <omp.h>

#include "base/machine.h"
#include "kernels/range.h"

static void inherit(ws_attempt *attempt, const ws_run *survey) {
  attempt->comm = *survey->comm;
  attempt->summary.checkpoint_step = -1;
  attempt->summary.batch_first = attempt->task->shots.first;
  attempt->summary.batch_shots = attempt->task->shots.count;
  ws_run *run = &attempt->run;
  *run = (ws_run){.comm = &attempt->comm,
                  .simulation = survey->simulation,
                  .options = survey->options,
                  .summary = &attempt->summary,
                  .output = survey->output,
                  .injector = survey->injector,
                  .pace = survey->pace,
                  .started_at = survey->started_at,
                  .rebuilds = attempt->task->rebuilds,
                  .rebuilt_at = attempt->task->rebuilt_at};
  run->options.take_over = true;  // the survey has judged the model
  run->rig.config = survey->rig.config;
}

static wavesim_status open_rig(ws_attempt *attempt, const ws_run *survey, wavesim_error *error) {
  ws_run *run = &attempt->run;
  ws_task *task = attempt->task;
  WS_TRY(ws_checkpoint_batch_folder(survey->folder.text, task->shots, &run->folder, error));
  WS_TRY(ws_model_build_batch(&survey->rig.setup.model, task->shots, &run->rig.setup.model, error));
  run->rig.setup.description = survey->rig.setup.description;
  run->rig.setup.description.batch = task->shots;
  WS_TRY(ws_rig_seal(run, error));
  if (task->may_continue) WS_TRY(ws_origin_of_batch(run, error));
  task->may_continue = true;
  WS_TRY(ws_rig_start(run, error));

  // The batch's seals say only that nothing changes from here on.
  ws_alarm alarm = {0};
  ws_seal_host(survey, NULL, &alarm);
  if (!alarm.sentinel) return WAVESIM_OK;
  WS_TRY(ws_alarm_agree(run->comm, &alarm, error));
  return ws_rebuild(run, run->rig.step, &alarm, error);
}

// Whether the engines took the checkpoint, and the result then did not match it.
static bool has_lost_its_past(const ws_rig *rig, wavesim_status status) {
  return status == WAVESIM_BAD_INPUT && rig->continues && rig->max_window > 0 && !rig->is_open;
}

static wavesim_status note_ending(ws_attempt *attempt, wavesim_status status) {
  const ws_run *run = &attempt->run;
  attempt->task->is_due |= run->rebuild;
  attempt->task->rebuilds = run->rebuilds;
  attempt->task->rebuilt_at = run->rebuilt_at;
  return status;
}

static wavesim_status step_through(ws_attempt *attempt, wavesim_error *error) {
  ws_run *run = &attempt->run;
  const wavesim_status status = ws_loop_windows(run, error);
  if (status != WAVESIM_OK || run->rig.step < run->rig.setup.model.steps) {
    return ws_loop_end(run, status, error);
  }
  return ws_loop_last_copy(run, &attempt->copy, error);
}

wavesim_status ws_attempt_run(ws_attempt *attempt, const ws_run *survey, wavesim_error *error) {
  ws_run *run = &attempt->run;
  ws_task *task = attempt->task;
  task->is_due = false;
  inherit(attempt, survey);
  wavesim_status status = WS_IN_RANGE("batch set-up", open_rig(attempt, survey, error));
  if (has_lost_its_past(&run->rig, status)) {
    ws_warn(run, "%s; running shots %d to %d again from step 0", error->message, task->shots.first,
            task->shots.first + task->shots.count - 1);
    task->may_continue = false;
    task->is_due = true;
  }
  if (status == WAVESIM_OK) status = step_through(attempt, error);
  return note_ending(attempt, status);
}

static void keep_event(void *context, const wavesim_event *event) {
  ws_attempt *attempt = context;
  attempt->event = *event;
  attempt->has_event = true;
}

static void *finish_in_background(void *argument) {
  ws_attempt *attempt = argument;
  ws_run *run = &attempt->run;
  ws_unbind_thread();
  omp_set_num_threads(run->options.threads);
  attempt->status =
      WS_IN_RANGE("final output", ws_output_last(run, &attempt->copy, &attempt->error));
  ws_state_release(&attempt->copy.state);
  if (attempt->status == WAVESIM_OK) {
    attempt->status = ws_checkpoint_remove_after(run->folder.text, -1, &attempt->error);
  }
  attempt->done = true;
  return NULL;
}

wavesim_status ws_attempt_finish(ws_attempt *attempt, int threads, wavesim_error *error) {
  ws_run *run = &attempt->run;
  while (run->rig.engines > 0) ws_engine_close(run->rig.engine[--run->rig.engines]);
  run->options = (wavesim_options){.threads = threads, .context = attempt, .on_event = keep_event};
  attempt->finishing = pthread_create(&attempt->thread, NULL, finish_in_background, attempt) == 0;
  if (attempt->finishing) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_FAULT, "cannot start a thread to write a batch of shots");
}

wavesim_status ws_attempt_join(ws_attempt *attempt, wavesim_error *error) {
  pthread_join(attempt->thread, NULL);
  attempt->finishing = false;
  if (attempt->status != WAVESIM_OK) *error = attempt->error;
  return note_ending(attempt, attempt->status);
}

void ws_attempt_close(ws_attempt *attempt) {
  ws_saver_join(&attempt->run);  // which may still be reading the survey's config
  attempt->run.rig.config = NULL;
  ws_rig_close(&attempt->run);
  ws_state_release(&attempt->copy.state);
  free(attempt);
}
