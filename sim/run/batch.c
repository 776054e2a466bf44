#include "sim/run/batch.h"

#include "io/earlier_traces.h"
#include "kernels/range.h"
#include "sim/run/checkpoint_contents.h"
#include "sim/run/overwrite.h"
#include "sim/run/upgrade.h"
#include "sim/solver/build_twice.h"

static bool is_in_survey(const ws_batch_run *batch) {
  return batch->task->shots.count > 0;
}

// ---- The sink

static wavesim_status write_window(void *batch, const ws_verified *verified, ws_alarm *damage,
                                   wavesim_error *error) {
  return ws_result_writer_write(&((ws_batch_run *)batch)->writer, verified, damage, error);
}

static wavesim_status commit_window(void *batch, const ws_verified *verified,
                                    wavesim_error *error) {
  return ws_result_writer_commit(&((ws_batch_run *)batch)->writer, verified, error);
}

// Passes on the status of a call that may have completed a checkpoint.
static wavesim_status note_checkpoint(ws_batch_run *batch, wavesim_status status) {
  if (batch->checkpointer.step >= 0) batch->task->reloads.restart_step = batch->checkpointer.step;
  return status;
}

static wavesim_status wait_for_checkpoint(ws_batch_run *batch, ws_alarm *damage,
                                          wavesim_error *error) {
  return note_checkpoint(batch, ws_checkpointer_wait(&batch->checkpointer, damage, error));
}

static wavesim_status copy_integrals(ws_batch_run *batch, wavesim_error *error) {
  return ws_integrals_copy(&batch->writer.traces.integrals, &batch->checkpointer.integrals, error);
}

static wavesim_status start_checkpoint(void *context, ws_alarm *damage, wavesim_error *error) {
  ws_batch_run *batch = context;
  WS_TRY(wait_for_checkpoint(batch, damage, error));
  WS_TRY(copy_integrals(batch, error));
  ws_state_copy copy;
  wavesim_status status =
      WS_IN_RANGE("checkpoint copy", ws_solver_copy_state(batch->solver, &copy, error));
  if (status == WAVESIM_OK) {
    status = ws_checkpointer_start(&batch->checkpointer, ws_result_writer_progress(&batch->writer),
                                   &copy, error);
  }
  ws_state_release(&copy.state);
  return status;
}

static wavesim_status poll_checkpoint(void *context, bool *is_writing, ws_alarm *damage,
                                      wavesim_error *error) {
  ws_batch_run *batch = context;
  WS_TRY(note_checkpoint(batch, ws_checkpointer_poll(&batch->checkpointer, damage, error)));
  *is_writing = batch->checkpointer.is_busy;
  return WAVESIM_OK;
}

static ws_sink sink_of(ws_batch_run *batch) {
  const ws_config *config = batch->shared->restart.config;
  ws_sink sink = {.context = batch,
                  .snapshot_every = config->output.snapshot_every,
                  .snapshot_nodes = batch->shared->setup.description.snapshot_region,
                  .write = write_window,
                  .commit = commit_window};
  const ws_model *model = batch->model;
  // The result's writer picks the nodes of an aperture, which differ from shot to shot.
  if (model->aperture_columns > 0)
    sink.snapshot_nodes = (ws_lattice){0, 0, model->nx, model->ny, 1};
  batch->lead_in = (ws_sink){.context = &batch->writer.traces, .write = ws_trace_stream_lead_in};
  if (batch->model->components > 1) sink.lead_in = &batch->lead_in;
  if (batch->request->options.no_checkpoints) return sink;
  sink.checkpoints =
      (ws_checkpoint_times){config->checkpoint.every_steps, config->checkpoint.keep_every_steps,
                            config->checkpoint.every_seconds};
  sink.checkpoint = start_checkpoint;
  sink.poll = poll_checkpoint;
  return sink;
}

// ---- Starting. The disk is left alone until the solver is loaded, so a refusal changes nothing.

static wavesim_status choose_model_and_point(ws_batch_run *batch, wavesim_error *error) {
  const ws_run_request *request = batch->request;
  if (!is_in_survey(batch)) {
    batch->model = &batch->shared->setup.model;
    batch->point = &batch->shared->restart.point;
    batch->folder = request->folder;
    return WAVESIM_OK;
  }
  ws_task *task = batch->task;
  batch->model = &batch->own_model;
  batch->point = &batch->own_point;
  WS_TRY(ws_checkpoint_batch_folder(request->folder.text, task->shots, &batch->folder, error));
  WS_TRY(ws_build_batch_twice(batch->solver, &batch->shared->setup.model, task->shots,
                              &batch->own_model, error));
  if (task->may_continue) {
    ws_result_progress result;
    WS_TRY(ws_result_peek_batch(request->result.text, task->shots, &result, error));
    WS_TRY(ws_restart_point_find(request, batch->folder.text, &result, &batch->own_point, error));
  }
  task->may_continue = true;
  return WAVESIM_OK;
}

static wavesim_status start_traces(ws_batch_run *batch, wavesim_error *error) {
  const ws_restart_point *point = batch->point;
  ws_result_writer *writer = &batch->writer;
  *writer = (ws_result_writer){.comm = batch->request->comm,
                               .model = batch->model,
                               .injector = ws_solver_injector(batch->solver),
                               .description = batch->shared->setup.description};
  WS_TRY(
      ws_trace_stream_open(&writer->traces, writer->comm, writer->model, writer->injector, error));
  if (!point->exists) return WAVESIM_OK;
  writer->traces.step = point->checkpoint.progress.step;
  const wavesim_status status =
      ws_integrals_read(point->path.text, &point->checkpoint, &writer->traces.integrals, error);
  return ws_refuse_resume(batch->request, status);
}

static wavesim_status load_solver(ws_batch_run *batch, ws_state *state, wavesim_error *error) {
  ws_case *shared = batch->shared;
  const ws_problem *problem = &batch->model->problem;
  ws_notes notes;
  ws_start start = {.state = state, .sink = &batch->sink, .reloads = &batch->task->reloads};
  if (batch->point->exists) {
    WS_TRY(ws_notes_read(batch->point->checkpoint.notes, &notes, error));
    start.notes = &notes.sentinels;
    const wavesim_status status = ws_restart_point_load(batch->point, problem, batch->request->comm,
                                                        state, &start.checksum, error);
    WS_TRY(ws_refuse_resume(batch->request, status));
    WS_TRY(ws_upgrade_state(batch->point, batch->model, state, &start.checksum, error));
  } else if (is_in_survey(batch)) {
    WS_TRY(ws_build_state_twice(batch->solver, batch->model, state, &start.checksum, error));
  } else {
    *state = shared->initial;
    shared->initial = (ws_state){0};
    start.checksum = shared->own_initial_checksum;
  }
  start.reloads->restart_step = state->step;
  WS_TRY(ws_solver_set_model(batch->solver, batch->model, error));
  WS_TRY(ws_solver_load(batch->solver, &start, error));
  // The model and the state were sealed as they were built, perhaps from damaged inputs.
  if (ws_solver_summary(batch->solver)->sentinels & WAVESIM_SEAL) {
    ws_case_check_inputs(shared, &batch->damage);
  }
  return ws_alarm_reload(batch->request->comm, state->step, &batch->damage, error);
}

static wavesim_status continue_result(ws_batch_run *batch, wavesim_error *error) {
  const ws_run_request *request = batch->request;
  const ws_result_progress *progress = &batch->point->checkpoint.progress;
  WS_TRY(ws_result_writer_open(&batch->writer, request->result.text, progress, error));
  if (!ws_comm_is_root(request->comm)) return WAVESIM_OK;
  ws_request_name_result(request, batch->shared->restart.config);
  WS_TRY(ws_checkpoint_remove_after(batch->folder.text, progress->step, error));
  ws_path path;
  WS_TRY(ws_checkpoint_path(batch->folder.text, progress->step, &path, error));
  if (ws_exists(path.text)) batch->checkpointer.step = progress->step;
  return WAVESIM_OK;
}

// A result that starts from another run's checkpoint needs that run's raw traces to correct its
// own.
static wavesim_status find_earlier_traces(ws_batch_run *batch, ws_earlier_traces **earlier,
                                          wavesim_error *error) {
  ws_result_description *description = &batch->writer.description;
  if (!description->corrects_traces || description->first_step == 0) return WAVESIM_OK;
  ws_path result;
  wavesim_status status = ws_restart_point_result(batch->point, &result, error);
  if (status == WAVESIM_OK) {
    status =
        ws_earlier_traces_open(result.text, &batch->point->checkpoint.progress, earlier, error);
  }
  description->earlier_traces = *earlier;
  if (status != WAVESIM_BAD_INPUT) return status;
  description->corrects_traces = false;
  description->trace_error = WS_MAX(description->trace_error, description->snapshot_error);
  ws_warn(batch->request,
          "%s. Without those from step 0 on, the new traces cannot be corrected for time "
          "dispersion; for that, run the config anew",
          error->message);
  return WAVESIM_OK;
}

static wavesim_status begin_result(ws_batch_run *batch, ws_state *state, wavesim_error *error) {
  const ws_run_request *request = batch->request;
  const bool is_root = ws_comm_is_root(request->comm);
  if (is_root) ws_request_name_result(request, batch->shared->restart.config);
  ws_earlier_traces *earlier = NULL;
  wavesim_status status = is_root ? find_earlier_traces(batch, &earlier, error) : WAVESIM_OK;
  if (status == WAVESIM_OK)
    status = ws_result_writer_open(&batch->writer, request->result.text, NULL, error);
  ws_earlier_traces_close(earlier);
  batch->writer.description.earlier_traces = NULL;
  WS_TRY(status);
  // The old checkpoints go before the old result does, or a kill could leave them with the new one.
  if (is_root) WS_TRY(ws_checkpoint_remove_after(batch->folder.text, -1, error));
  return ws_solver_write_first(batch->solver, state, error);
}

static wavesim_status open_result(ws_batch_run *batch, ws_state *state, wavesim_error *error) {
  ws_run_request *request = batch->request;
  const ws_restart *restart = &batch->shared->restart;
  ws_result_writer *writer = &batch->writer;
  writer->description.batch = batch->task->shots;
  writer->description.first_step = state->step;
  writer->description.changes_numerics = ws_has_old_numerics(batch->point);
  if (!is_in_survey(batch) && ws_comm_is_root(request->comm)) {
    const wavesim_status status =
        ws_check_keeps_steps(request, restart, batch->model->steps, error);
    WS_TRY(ws_refuse_resume(request, status));
  }
  WS_TRY(ws_comm_agree(request->comm, WAVESIM_OK, error));  // no rank has refused the run
  const bool continues =
      is_in_survey(batch) ? batch->point->exists : restart->mode == WS_CONTINUE_RESULT;
  WS_TRY(continues ? ws_refuse_resume(request, continue_result(batch, error))
                   : begin_result(batch, state, error));
  if (writer->result && (ws_has_old_numerics(batch->point) || !batch->point->exists)) {
    WS_TRY(ws_result_note_change_of_numerics(writer->result, state->step, error));
  }
  batch->checkpointer.result = writer->result;
  WS_TRY(ws_comm_broadcast(request->comm, &batch->checkpointer.step, sizeof(int64_t), error));
  return ws_request_begin(request, batch->shared->setup.as_run, error);
}

static wavesim_status start(ws_batch_run *batch, wavesim_error *error) {
  batch->checkpointer.step = -1;
  WS_TRY(choose_model_and_point(batch, error));
  const ws_restart_point *point = batch->point;
  batch->checkpointer =
      (ws_checkpointer){.comm = batch->request->comm,
                        .source = batch->shared,
                        .model = batch->model,
                        .folder = batch->folder.text,
                        .earlier_step = point->exists ? point->checkpoint.progress.step : -1,
                        .step = -1};
  batch->sink = sink_of(batch);
  WS_TRY(start_traces(batch, error));
  ws_state state = {0};
  wavesim_status status = load_solver(batch, &state, error);
  if (status == WAVESIM_OK) status = open_result(batch, &state, error);
  ws_state_release(&state);
  if (status != WAVESIM_OK || !point->exists || batch->checkpointer.step >= 0) return status;

  // A result that starts from another run's checkpoint needs one of its own to go back to.
  WS_TRY(start_checkpoint(batch, &batch->damage, error));
  return wait_for_checkpoint(batch, &batch->damage, error);
}

static bool leaves_sound_state(wavesim_status ending) {
  return ending == WAVESIM_OK || ending == WAVESIM_STOPPED || ending == WAVESIM_UNSTABLE;
}

static wavesim_status warn_if_unsettled(ws_batch_run *batch, wavesim_error *error) {
  if (batch->shared->has_unsettled_maps) return WAVESIM_OK;
  WS_TRY(ws_model_is_unsettled(batch->model, &batch->last.state, &batch->shared->has_unsettled_maps,
                               error));
  if (batch->shared->has_unsettled_maps) {
    ws_warn(batch->request,
            "output.maps: the run is too short for a steady value: something in the model still "
            "rings after %.4g s, when the maps began. Run for longer, and give a later start",
            batch->model->maps_start);
  }
  return WAVESIM_OK;
}

void ws_batch_run_steps(ws_batch_run *batch) {
  batch->status = WS_IN_RANGE("batch set-up", start(batch, &batch->error));
  if (batch->status != WAVESIM_OK) return;
  batch->status = ws_solver_run(batch->solver, &batch->error);
  if (!leaves_sound_state(batch->status)) return;
  wavesim_error error;
  wavesim_status status = wait_for_checkpoint(batch, &batch->damage, &error);
  if (status == WAVESIM_OK) status = copy_integrals(batch, &error);
  if (status == WAVESIM_OK) status = ws_solver_copy_state(batch->solver, &batch->last, &error);
  if (status == WAVESIM_OK && batch->status == WAVESIM_OK) {
    status = warn_if_unsettled(batch, &error);
  }
  if (status == WAVESIM_OK && batch->status == WAVESIM_OK) {
    status = ws_corrector_step(&batch->corrector, &batch->writer, batch->solver, &error);
  }
  batch->needs_finishing = leaves_sound_state(status);
  if (status == WAVESIM_OK) return;
  batch->status = status;
  batch->error = error;
}

// ---- Ending

static wavesim_status write_final_output(ws_batch_run *batch, wavesim_error *error) {
  if (batch->last.is_sealed) ws_case_check_inputs(batch->shared, &batch->damage);
  WS_TRY(WS_IN_RANGE("time correction",
                     ws_corrector_finish(&batch->corrector, &batch->damage, error)));
  return ws_result_writer_finish(&batch->writer, &batch->last, &batch->damage, error);
}

// The checkpoint comes first, so that a finished result has one even after a kill. The result is
// still completed if there is no room for the checkpoint.
static wavesim_status finish_with_checkpoint(ws_batch_run *batch, wavesim_error *error) {
  const wavesim_status saved =
      ws_checkpointer_write(&batch->checkpointer, ws_result_writer_progress(&batch->writer),
                            &batch->last, &batch->damage, error);
  if (saved == WS_RELOAD) return saved;
  if (saved == WAVESIM_OK) return write_final_output(batch, error);
  wavesim_error later;
  const wavesim_status written = write_final_output(batch, &later);
  if (written == WS_RELOAD) return WS_FAIL(error, WS_RELOAD, "%s", later.message);
  if (written == WAVESIM_OK && batch->status == WAVESIM_OK) {
    ws_explain_where(error, "the result is complete, but its last checkpoint failed");
  }
  return saved;
}

static wavesim_status finish(ws_batch_run *batch, wavesim_error *error) {
  if (is_in_survey(batch) && batch->status == WAVESIM_OK) {  // finished shots are never continued
    WS_TRY(write_final_output(batch, error));
    return ws_checkpoint_remove_after(batch->folder.text, -1, error);
  }
  const bool saves = batch->sink.checkpoint && batch->status != WAVESIM_UNSTABLE &&
                     batch->checkpointer.step != batch->last.state.step;
  return saves ? finish_with_checkpoint(batch, error) : write_final_output(batch, error);
}

void ws_batch_finish(ws_batch_run *batch) {
  wavesim_error error;
  const wavesim_status status = WS_IN_RANGE("final output", finish(batch, &error));
  ws_state_release(&batch->last.state);
  if (status != WAVESIM_OK) {
    batch->status = status;
    batch->error = error;
  } else if (batch->status == WAVESIM_STOPPED && batch->sink.checkpoint) {
    error = batch->error;
    ws_explain(&batch->error, "%s, with a checkpoint", error.message);
  }
}

static wavesim_status end(ws_batch_run *batch, wavesim_status status, wavesim_error *error) {
  if (status == WS_RELOAD && batch->damage.sentinel) {
    status = ws_solver_report_damage(batch->solver, &batch->task->reloads, &batch->damage, error);
  }
  status = ws_agree_on_outcome(batch->request->comm, status, error);
  ws_checkpointer_join(&batch->checkpointer);
  if (status == WS_RELOAD || status == WS_DEVICE_FAILED) {
    WS_TRY(ws_result_writer_discard(&batch->writer, status == WS_DEVICE_FAILED, error));
  }
  return status;
}

void ws_batch_end(ws_batch_run *batch) {
  batch->status = end(batch, note_checkpoint(batch, batch->status), &batch->error);
}

void ws_batch_close(ws_batch_run *batch) {
  ws_state_release(&batch->last.state);
  free(batch->checkpointer.integrals.at);
  ws_corrector_release(&batch->corrector);
  ws_result_writer_close(&batch->writer);
  ws_restart_point_release(&batch->own_point);
  ws_model_release(&batch->own_model);
}
