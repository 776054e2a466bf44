#include "sim/run/survey.h"

#include <inttypes.h>

#include "io/survey.h"
#include "sim/run/checkpointer.h"
#include "sim/run/overwrite.h"

wavesim_status ws_survey_check(const ws_run_request *request, const ws_restart *restart,
                               wavesim_error *error) {
  if (!request->simulation->from_checkpoint) return WAVESIM_OK;
  if (request->options.output) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "a survey goes on only in its own result; leave out --output, or if that "
                   "result is lost, run the config anew");
  }
  if (restart->point.checkpoint.progress.batch.count == 0) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s is of one batch of a survey; to continue the survey, restart from %s",
                 request->simulation->path, request->folder.text);
}

typedef struct {
  ws_run_request *request;
  const ws_case *shared;
  const ws_model *model;
  ws_solver *solver;
  ws_comm *all;
  ws_shot_status *shots;  // [shot]
} survey;

// ---- What is on the disk

static wavesim_status read_finished_shots(const survey *self, wavesim_error *error) {
  const char *path = self->request->result.text;
  ws_survey_progress found;
  WS_TRY(ws_survey_file_read(path, true, &found, error));
  const bool fits = found.shots == self->model->shots && found.steps == self->model->steps;
  for (int i = 0; i < found.shots && fits; i++) {
    const ws_shot_progress *shot = &found.shot[i];
    if (shot->finished) self->shots[i] = (ws_shot_status){true, shot->step, shot->checksum, 0};
    if (shot->damaged) ws_warn(self->request, "shot %d of %s is damaged; it is run again", i, path);
  }
  free(found.shot);
  if (fits) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s is a survey of %d shots of %" PRId64
                 " steps, and neither number can change; keep them, or begin again with "
                 "'wavesim run --force'",
                 path, found.shots, found.steps);
}

// A kill can leave the checkpoints of a batch that has finished, or finish only some of its shots.
static bool is_under_way(const survey *self, ws_batch batch) {
  if (batch.count > self->model->shots - batch.first) return false;
  for (int i = 0; i < batch.count; i++) {
    if (!self->shots[batch.first + i].finished) return true;
  }
  return false;
}

static wavesim_status read_batch(const survey *self, ws_batch batch, const char *folder,
                                 wavesim_error *error) {
  if (!is_under_way(self, batch)) return WAVESIM_OK;
  int64_t *steps, count;
  WS_TRY(ws_checkpoint_list(folder, &steps, &count, error));
  for (int i = 0; i < batch.count && count > 0; i++) {
    self->shots[batch.first + i] =
        (ws_shot_status){.step = steps[count - 1], .begun_batch = i == 0 ? batch.count : 0};
  }
  free(steps);
  return WAVESIM_OK;
}

static wavesim_status remove_if_stale(const survey *self, ws_batch batch, const char *folder,
                                      wavesim_error *error) {
  const bool is_planned =
      batch.first < self->model->shots && self->shots[batch.first].begun_batch == batch.count;
  return is_planned ? WAVESIM_OK : ws_checkpoint_remove_after(folder, -1, error);
}

typedef wavesim_status visitor(const survey *, ws_batch, const char *folder, wavesim_error *);

static wavesim_status visit_batch_folders(const survey *self, visitor *visit,
                                          wavesim_error *error) {
  const char *outer = self->request->folder.text;
  ws_batch *batches;
  int count;
  WS_TRY(ws_checkpoint_list_batches(outer, &batches, &count, error));
  wavesim_status status = WAVESIM_OK;
  for (int i = 0; i < count && status == WAVESIM_OK; i++) {
    ws_path folder;
    status = ws_checkpoint_batch_folder(outer, batches[i], &folder, error);
    if (status == WAVESIM_OK) status = visit(self, batches[i], folder.text, error);
  }
  free(batches);
  return status;
}

// ---- The plan

static ws_task largest_task(const ws_plan *plan) {
  ws_task largest = {.shots = {0, 1}};
  for (int i = 0; i < plan->count; i++) {
    if (plan->tasks[i].shots.count > largest.shots.count) largest = plan->tasks[i];
  }
  return largest;
}

// Opens the solver's engines, so that a batch which cannot fit is refused before the disk changes.
static wavesim_status try_batch(const survey *self, ws_batch shots, wavesim_error *error) {
  ws_model batch;
  wavesim_status status = ws_model_build_batch(self->model, shots, &batch, error);
  if (status == WAVESIM_OK) status = ws_solver_set_model(self->solver, &batch, error);
  ws_model_release(&batch);
  if (status == WAVESIM_BAD_INPUT && shots.count > 1) {
    ws_explain_where(error, "a batch of %d shots", shots.count);
  }
  return status;
}

// New batches are halved until they fit.
static wavesim_status make_plan(const survey *self, ws_plan *plan, wavesim_error *error) {
  ws_plan_options options = {self->all->rank, self->all->size, self->request->options.batch_shots};
  if (options.max_shots <= 0) options.max_shots = ws_solver_batch_size(self->solver, self->model);
  for (;;) {
    WS_TRY(ws_plan_make(self->model, self->shots, options, plan, error));
    const ws_task largest = largest_task(plan);
    const wavesim_status status = try_batch(self, largest.shots, error);
    const bool can_shrink = largest.shots.count > 1 && !largest.may_continue;
    if (status != WAVESIM_BAD_INPUT || !can_shrink) return status;
    options.max_shots = (int)ws_divide_up(largest.shots.count, 2);
    ws_warn(self->request, "%s; trying %d at a time", error->message, options.max_shots);
    free(plan->tasks);
  }
}

// ---- A new survey

// The old checkpoints go before the old result does, as in a single run.
static wavesim_status create_result(const survey *self, wavesim_error *error) {
  const ws_run_request *request = self->request;
  ws_file file;
  WS_TRY(
      ws_survey_file_stage(request->result.text, &self->shared->setup.description, &file, error));
  const wavesim_status status = ws_checkpoint_remove_after(request->folder.text, -1, error);
  if (status == WAVESIM_OK) return ws_file_deliver(&file, error);
  ws_file_discard(&file);
  return status;
}

static wavesim_status save_model(const survey *self, wavesim_error *error) {
  const ws_run_request *request = self->request;
  ws_result_progress first;
  WS_TRY(ws_result_peek_batch(request->result.text, (ws_batch){0, 1}, &first, error));
  ws_checkpointer checkpointer = {.comm = request->comm,
                                  .source = self->shared,
                                  .model = self->model,
                                  .folder = request->folder.text,
                                  .earlier_step = -1};
  const ws_state_copy no_state = {.is_sealed = !(request->options.sentinels_off & WAVESIM_SEAL)};
  ws_alarm damage;
  const wavesim_status status = ws_checkpointer_write(
      &checkpointer, (ws_result_progress){.run_id = first.run_id}, &no_state, &damage, error);
  return status == WS_RELOAD ? WAVESIM_FAULT : status;
}

static wavesim_status begin(const survey *self, wavesim_error *error) {
  ws_run_request *request = self->request;
  const ws_restart *restart = &self->shared->restart;
  WS_TRY(
      ws_refuse_resume(request, ws_check_keeps_steps(request, restart, self->model->steps, error)));
  WS_TRY(create_result(self, error));
  WS_TRY(ws_request_begin(request, self->shared->setup.as_run, error));
  return request->options.no_checkpoints ? WAVESIM_OK : save_model(self, error);
}

static wavesim_status go_on(const survey *self, wavesim_error *error) {
  WS_TRY(
      ws_survey_file_upgrade(self->request->result.text, &self->shared->setup.description, error));
  return visit_batch_folders(self, remove_if_stale, error);
}

static wavesim_status open_survey(const survey *self, ws_plan *plan, wavesim_error *error) {
  const bool is_root = ws_comm_is_root(self->all);
  const bool continues = self->shared->restart.mode == WS_CONTINUE_RESULT;
  if (is_root && continues) {
    WS_TRY(ws_refuse_resume(self->request, read_finished_shots(self, error)));
    WS_TRY(visit_batch_folders(self, read_batch, error));
  }
  const size_t bytes = (size_t)self->model->shots * sizeof *self->shots;
  WS_TRY(ws_comm_broadcast(self->all, self->shots, bytes, error));
  WS_TRY(ws_comm_agree(self->all, make_plan(self, plan, error), error));
  if (is_root) {
    WS_TRY(continues ? go_on(self, error) : begin(self, error));
  }
  WS_TRY(ws_comm_agree(self->all, WAVESIM_OK, error));  // the result is there for all to write
  return ws_request_begin(self->request, self->shared->setup.as_run, error);
}

wavesim_status ws_survey_open(ws_run_request *request, const ws_case *shared, ws_solver *solver,
                              ws_comm *all, ws_plan *plan, ws_counts *earlier,
                              wavesim_error *error) {
  const ws_model *model = &shared->setup.model;
  ws_shot_status *shots = calloc((size_t)model->shots, sizeof *shots);
  if (!shots) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status =
      open_survey(&(survey){request, shared, model, solver, all, shots}, plan, error);
  for (int i = 0; i < model->shots; i++) {
    earlier->work += shots[i].step;
    earlier->shots_done += shots[i].finished;
    earlier->checksum += shots[i].checksum;
  }
  free(shots);
  const int left = model->shots - (int)earlier->shots_done;
  if (status == WAVESIM_OK && ws_comm_is_root(all) && left > 0 && left < all->size) {
    ws_warn(request, "only %d of the %d ranks can have a shot to run", left, all->size);
  }
  return status;
}
