#include "sim/solver/build_twice.h"

wavesim_status ws_build_twice(ws_solver *solver, ws_batch batch, ws_build *build, void *context,
                              wavesim_error *error) {
  const ws_solver_options *options = ws_solver_options_in_use(solver);
  ws_reloads reloads = {.batch = batch};
  wavesim_status status;
  do {
    uint64_t first, second;
    WS_TRY(build(context, &first, error));
    if (options->sentinels_off & WAVESIM_SEAL) return WAVESIM_OK;
    WS_TRY(build(context, &second, error));
    ws_alarm damage = {0};
    if (first != second) WS_RAISE(&damage, WAVESIM_SEAL, "two builds of the model differ");
    status = ws_alarm_reload(options->comm, 0, &damage, error);
    if (status == WS_RELOAD) status = ws_solver_report_damage(solver, &reloads, &damage, error);
  } while (status == WS_RELOAD);
  return status;
}

uint64_t ws_hash_new_model(ws_solver *solver, ws_model *model) {
  ws_inject_coefficient(ws_solver_injector(solver), model);
  return ws_model_fingerprint(model);
}

typedef struct {
  ws_solver *solver;
  const ws_model *survey;
  ws_batch shots;
  ws_model *batch;
} batch_job;

static wavesim_status build_batch(void *context, uint64_t *hash, wavesim_error *error) {
  const batch_job *job = context;
  ws_model_release(job->batch);
  WS_TRY(ws_model_build_batch(job->survey, job->shots, job->batch, error));
  *hash = ws_hash_new_model(job->solver, job->batch);
  return WAVESIM_OK;
}

wavesim_status ws_build_batch_twice(ws_solver *solver, const ws_model *survey, ws_batch shots,
                                    ws_model *batch, wavesim_error *error) {
  return ws_build_twice(solver, shots, build_batch, &(batch_job){solver, survey, shots, batch},
                        error);
}

typedef struct {
  ws_solver *solver;
  const ws_model *model;
  ws_state *state;
  uint64_t *checksum;
} state_job;

static wavesim_status build_state(void *context, uint64_t *hash, wavesim_error *error) {
  const state_job *job = context;
  ws_state_release(job->state);
  WS_TRY(ws_model_initial_state(job->model, job->state, error));
  ws_inject_initial_state(ws_solver_injector(job->solver), job->model, job->state);
  *job->checksum = *hash = ws_state_checksum(&job->model->problem, job->state);
  return WAVESIM_OK;
}

// A state of zeros is not computed, and the engine checks its checksum.
wavesim_status ws_build_state_twice(ws_solver *solver, const ws_model *model, ws_state *state,
                                    uint64_t *checksum, wavesim_error *error) {
  state_job job = {solver, model, state, checksum};
  if (!model->has_initial_field) return build_state(&job, checksum, error);
  return ws_build_twice(solver, model->batch, build_state, &job, error);
}
