#include "sim/core/models.h"

#include "sim/solver/build_twice.h"

typedef struct {
  ws_models *models;
  ws_solver *solver;
  ws_arguments *arguments;
} survey_job;

static wavesim_status build_survey(void *context, uint64_t *hash, wavesim_error *error) {
  const survey_job *job = context;
  ws_models_release(job->models);
  WS_TRY(ws_arguments_describe(job->arguments, error));
  const ws_model_options options = {.threads = ws_solver_options_in_use(job->solver)->threads};
  WS_TRY(ws_model_build(&job->arguments->spec, options, &job->models->survey, error));
  *hash = ws_hash_new_model(job->solver, &job->models->survey);
  return WAVESIM_OK;
}

static int batch_size(const ws_model *survey, const ws_solver *solver, ws_batch_request request) {
  const int left = survey->shots - request.first;
  if (left == 1) return 1;
  const int most = request.most ? request.most : ws_solver_batch_size(solver, survey);
  return ws_model_batch_size(survey, request.first, ws_even_batch_size(left, most));
}

wavesim_status ws_models_build(ws_models *models, ws_solver *solver, ws_arguments *arguments,
                               ws_batch_request request, ws_built_batch *built,
                               wavesim_error *error) {
  *built = (ws_built_batch){&models->batch, &models->survey, {request.first, 0}};
  if (!models->survey.spec) {
    WS_TRY(ws_build_twice(solver, built->shots, build_survey,
                          &(survey_job){models, solver, arguments}, error));
  }
  built->shots.count = batch_size(&models->survey, solver, request);
  const ws_batch last = models->batch.batch;
  if (last.first == built->shots.first && last.count == built->shots.count) return WAVESIM_OK;
  return ws_build_batch_twice(solver, &models->survey, built->shots, &models->batch, error);
}

void ws_models_forget_medium(ws_models *models) {
  ws_models_release(models);
}

void ws_models_release(ws_models *models) {
  ws_model_release(&models->batch);
  ws_model_release(&models->survey);
}
