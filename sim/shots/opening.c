#include "sim/shots/opening.h"

#include <inttypes.h>
#include <stdio.h>

#include "io/survey.h"

static wavesim_status check_restart(const ws_run *run, wavesim_error *error) {
  if (!run->simulation->from_checkpoint) return WAVESIM_OK;
  if (run->options.output) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "a survey goes on only in its own result; leave out --output, or if that "
                   "result is lost, run the config anew");
  }
  if (run->rig.origin.progress.batch.count == 0) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s is of one batch of a survey; to continue the survey, restart from %s",
                 run->simulation->path, run->folder.text);
}

static wavesim_status check_faults(const wavesim_options *options, wavesim_error *error) {
  for (int i = 0; i < options->fault_count; i++) {
    if (options->faults[i].kind != WS_DAMAGE_HALO) continue;
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "cannot inject 'halo' in a survey, whose ranks exchange none");
  }
  return WAVESIM_OK;
}

static wavesim_status build(ws_run *run, wavesim_error *error) {
  WS_TRY(ws_rig_build(run, error));
  return ws_rig_identify(run, error);
}

wavesim_status ws_survey_mend(ws_run *run, wavesim_error *error) {
  ws_rig_close(run);
  WS_TRY(ws_origin_find(run, error));
  return build(run, error);
}

static wavesim_status read_finished_shots(ws_run *run, ws_standing *standing,
                                          wavesim_error *error) {
  const ws_model *model = &run->rig.setup.model;
  ws_survey_progress found;
  WS_TRY(ws_survey_file_read(run->output.text, true, &found, error));
  const bool fits = found.shots == model->shots && found.steps == model->steps;
  for (int i = 0; i < found.shots && fits; i++) {
    const ws_shot_progress *shot = &found.shot[i];
    if (shot->finished) standing[i] = (ws_standing){true, shot->step, shot->checksum, 0};
    if (shot->damaged)
      ws_warn(run, "shot %d of %s is damaged; it is run again", i, run->output.text);
  }
  free(found.shot);
  if (fits) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s is a survey of %d shots of %" PRId64
                 " steps, and neither number can change; keep them, or begin again with "
                 "'wavesim run --force'",
                 run->output.text, found.shots, found.steps);
}

// A kill can leave the checkpoints of a batch that has finished, or finish only some of its shots.
static bool is_under_way(const ws_standing *standing, int shots, ws_batch batch) {
  if (batch.count > shots - batch.first) return false;
  for (int i = 0; i < batch.count; i++) {
    if (!standing[batch.first + i].finished) return true;
  }
  return false;
}

static wavesim_status read_batch(const ws_run *run, ws_batch batch, ws_standing *standing,
                                 wavesim_error *error) {
  if (!is_under_way(standing, run->rig.setup.description.shots, batch)) return WAVESIM_OK;
  ws_path folder;
  int64_t *steps, count;
  WS_TRY(ws_checkpoint_batch_folder(run->folder.text, batch, &folder, error));
  WS_TRY(ws_checkpoint_list(folder.text, &steps, &count, error));
  for (int i = 0; i < batch.count && count > 0; i++) {
    standing[batch.first + i] =
        (ws_standing){.step = steps[count - 1], .begun_batch = i == 0 ? batch.count : 0};
  }
  free(steps);
  return WAVESIM_OK;
}

static wavesim_status remove_if_stale(const ws_run *run, ws_batch batch, ws_standing *standing,
                                      wavesim_error *error) {
  const bool is_planned = batch.first < run->rig.setup.description.shots &&
                          standing[batch.first].begun_batch == batch.count;
  if (is_planned) return WAVESIM_OK;
  ws_path folder;
  WS_TRY(ws_checkpoint_batch_folder(run->folder.text, batch, &folder, error));
  return ws_checkpoint_remove_after(folder.text, -1, error);
}

typedef wavesim_status visitor(const ws_run *, ws_batch, ws_standing *, wavesim_error *);

static wavesim_status visit_batch_folders(const ws_run *run, visitor *visit, ws_standing *standing,
                                          wavesim_error *error) {
  ws_batch *batches;
  int count;
  WS_TRY(ws_checkpoint_list_batches(run->folder.text, &batches, &count, error));
  wavesim_status status = WAVESIM_OK;
  for (int i = 0; i < count && status == WAVESIM_OK; i++) {
    status = visit(run, batches[i], standing, error);
  }
  free(batches);
  return status;
}

// Rank 0 speaks for all, since each comes to the same warnings.
static wavesim_status look_around(ws_run *run, bool leads, ws_standing *standing,
                                  wavesim_error *error) {
  void (*const on_warning)(void *, const char *) = run->options.on_warning;
  if (!leads) run->options.on_warning = NULL;
  const wavesim_status status = build(run, error);
  run->options.on_warning = on_warning;
  if (status != WAVESIM_OK || !leads || !run->rig.continues) return status;
  WS_TRY(ws_on_old_run(run, read_finished_shots(run, standing, error)));
  return visit_batch_folders(run, read_batch, standing, error);
}

static int most_shots(const ws_run *run) {
  if (run->options.batch_shots > 0) return run->options.batch_shots;
  const ws_engine_options options = {.device = run->summary->device,
                                     .threads = run->options.threads};
  return ws_backend_batch_size(ws_backend_named(run->summary->backend),
                               &run->rig.setup.model.problem, &options);
}

static ws_task largest_task(const ws_plan *plan) {
  ws_task largest = {.shots = {0, 1}};
  for (int i = 0; i < plan->count; i++) {
    if (plan->tasks[i].shots.count > largest.shots.count) largest = plan->tasks[i];
  }
  return largest;
}

// Opens engines for a batch, so that one which cannot fit is refused in good time.
static wavesim_status try_engines(ws_run *run, ws_batch shots, wavesim_error *error) {
  ws_run *trial = malloc(sizeof *trial);
  if (!trial) return WS_OUT_OF_MEMORY(error);
  *trial = (ws_run){.comm = run->comm, .options = run->options, .summary = run->summary};
  trial->rig.config = run->rig.config;
  wavesim_status status =
      ws_model_build_batch(&run->rig.setup.model, shots, &trial->rig.setup.model, error);
  if (status == WAVESIM_OK) status = ws_engines_add(trial, error);
  if (status == WAVESIM_OK) ws_engines_describe(trial);  // even if no shot is left to run
  if (status == WAVESIM_BAD_INPUT && shots.count > 1) {
    ws_explain_where(error, "a batch of %d shots", shots.count);
  }
  trial->rig.config = NULL;
  ws_rig_close(trial);
  free(trial);
  return status;
}

// New batches are halved until they fit.
static wavesim_status make_plan(ws_run *run, const ws_comm *comm, const ws_standing *standing,
                                ws_plan *plan, wavesim_error *error) {
  for (ws_plan_options options = {comm->rank, comm->size, most_shots(run)};;) {
    WS_TRY(ws_plan_make(&run->rig.setup.model, standing, options, plan, error));
    const ws_task largest = largest_task(plan);
    const wavesim_status status = try_engines(run, largest.shots, error);
    const bool can_shrink = largest.shots.count > 1 && !largest.may_continue;
    if (status != WAVESIM_BAD_INPUT || !can_shrink) return status;
    options.most_shots = (int)ws_divide_up(largest.shots.count, 2);
    ws_warn(run, "%s; trying %d at a time", error->message, options.most_shots);
    free(plan->tasks);
  }
}

static wavesim_status save_model(const ws_run *run, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  char notes[WS_NOTES_BYTES];
  if (!ws_saver_write_notes(run, notes)) return WS_OUT_OF_MEMORY(error);
  ws_checkpoint checkpoint = {.numerics_version = WS_NUMERICS_VERSION,
                              .problem_hash = rig->setup.model.hash,
                              .config = rig->config->text,
                              .notes = notes,
                              .input_count = rig->setup.inputs.count,
                              .inputs = rig->setup.inputs.list};
  ws_result_progress progress;
  WS_TRY(ws_result_peek_batch(run->output.text, (ws_batch){0, 1}, &progress, error));
  checkpoint.progress.run_id = progress.run_id;
  ws_path staged;
  WS_TRY(ws_checkpoint_stage(run->folder.text, &checkpoint, &staged, error));
  ws_alarm alarm = {0};
  ws_seal_host(run, NULL, &alarm);
  if (!alarm.sentinel) return ws_checkpoint_publish(run->folder.text, staged.text, 0, error);
  ws_checkpoint_abandon(run->folder.text);
  return WS_FAIL(error, WAVESIM_FAULT, "%s", alarm.why.message);
}

// The old checkpoints go before the old result, as in a single run.
static wavesim_status begin_result(ws_run *run, wavesim_error *error) {
  const ws_result_description description = ws_rig_describe(run);
  ws_file file;
  WS_TRY(ws_survey_file_stage(run->output.text, &description, &file, error));
  const wavesim_status status = ws_checkpoint_remove_after(run->folder.text, -1, error);
  if (status == WAVESIM_OK) return ws_file_deliver(&file, error);
  ws_file_discard(&file);
  return status;
}

static wavesim_status prepare_disk(ws_run *run, ws_standing *standing, wavesim_error *error) {
  if (run->rig.continues) return visit_batch_folders(run, remove_if_stale, standing, error);
  WS_TRY(ws_on_old_run(run, ws_check_keeps_steps(run, error)));
  WS_TRY(begin_result(run, error));
  WS_TRY(ws_rig_note_beginning(run, error));
  return run->options.no_checkpoints ? WAVESIM_OK : save_model(run, error);
}

static ws_score score_of(const ws_standing *standing, int shots) {
  ws_score score = {0};
  for (int i = 0; i < shots; i++) {
    score.work += standing[i].step;
    score.shots_done += standing[i].finished;
    score.checksum += standing[i].checksum;
  }
  return score;
}

static wavesim_status open_with(ws_run *run, ws_comm *comm, ws_standing *standing, ws_plan *plan,
                                wavesim_error *error) {
  const bool leads = ws_comm_is_root(comm);
  const size_t bytes = (size_t)run->rig.config->spec.shots.count * sizeof *standing;
  WS_TRY(look_around(run, leads, standing, error));
  WS_TRY(ws_comm_broadcast(comm, standing, bytes, error));
  WS_TRY(ws_comm_agree(comm, make_plan(run, comm, standing, plan, error), error));
  WS_TRY(ws_comm_agree(comm, leads ? prepare_disk(run, standing, error) : WAVESIM_OK, error));
  return run->begun ? WAVESIM_OK : ws_rig_note_beginning(run, error);
}

wavesim_status ws_survey_open(ws_run *run, ws_comm *comm, ws_plan *plan, ws_score *earlier,
                              wavesim_error *error) {
  WS_TRY(check_restart(run, error));
  WS_TRY(check_faults(&run->options, error));
  const int shots = (int)run->rig.config->spec.shots.count;
  ws_standing *standing = calloc((size_t)shots, sizeof *standing);
  if (!standing) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status = open_with(run, comm, standing, plan, error);
  *earlier = score_of(standing, shots);
  free(standing);
  const int left = shots - (int)earlier->shots_done;
  if (status == WAVESIM_OK && ws_comm_is_root(comm) && left > 0 && left < comm->size) {
    ws_warn(run, "only %d of the %d ranks can have a shot to run", left, comm->size);
  }
  return status;
}
