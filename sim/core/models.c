#include "sim/core/models.h"

#include "base/machine.h"
#include "sim/solver/build_twice.h"

typedef struct {
  ws_models *models;
  ws_solver *solver;
  ws_arguments *arguments;
  int medium;
} survey_job;

static wavesim_status build_survey(void *context, uint64_t *hash, wavesim_error *error) {
  const survey_job *job = context;
  ws_models *models = job->models;
  ws_models_release(models);
  models->medium = job->medium;
  WS_TRY(ws_arguments_describe(job->arguments, job->medium, &models->description, error));
  const ws_model_options options = {
      .threads = ws_solver_options_in_use(job->solver)->threads,
      .memory_limit = models->memory_limit,
      .host_engines = ws_backend_is_host(ws_solver_backend(job->solver)),
      .shots_before = job->medium * (int)job->arguments->shots.count};
  WS_TRY(ws_model_build(&models->description.spec, options, &models->survey, error));
  *hash = ws_hash_new_model(job->solver, &models->survey);
  return WAVESIM_OK;
}

static int batch_size(const ws_model *survey, const ws_solver *solver, int first, int most) {
  const int left = survey->shots - first;
  if (left == 1) return 1;
  if (most == 0) most = ws_solver_batch_size(solver, survey);
  return ws_model_batch_size(survey, first, ws_even_batch_size(left, most));
}

static wavesim_status build(const survey_job *job, ws_batch_request request, ws_batch *shots,
                            wavesim_error *error) {
  ws_models *models = job->models;
  if (!models->survey.spec || models->medium != job->medium) {
    WS_TRY(ws_build_twice(job->solver, *shots, build_survey, (void *)job, error));
  }
  const int first = request.first % models->survey.shots;
  shots->count = batch_size(&models->survey, job->solver, first, request.most);
  const ws_batch last = models->batch.batch;
  if (last.first == shots->first && last.count == shots->count) return WAVESIM_OK;
  return ws_build_batch_twice(job->solver, &models->survey, (ws_batch){first, shots->count},
                              &models->batch, error);
}

wavesim_status ws_models_build(ws_models *models, ws_solver *solver, ws_arguments *arguments,
                               ws_batch_request request, ws_built_batch *built,
                               wavesim_error *error) {
  *built = (ws_built_batch){&models->batch, &models->survey, {request.first, 0}};
  if (ws_arguments_media(arguments) * arguments->shots.count > INT32_MAX) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "medium.models * shots.count: must be at most %d",
                   INT32_MAX);
  }
  if (models->memory_limit == 0.0) models->memory_limit = ws_machine_memory();
  const survey_job job = {models, solver, arguments, request.first / (int)arguments->shots.count};
  const wavesim_status status = build(&job, request, &built->shots, error);
  if (status == WAVESIM_BAD_INPUT && arguments->medium.models > 0) {
    ws_explain_where(error, "model %d", job.medium);
  }
  return status;
}

void ws_models_forget_medium(ws_models *models) {
  ws_models_release(models);
}

void ws_models_release(ws_models *models) {
  ws_model_release(&models->batch);
  ws_model_release(&models->survey);
  ws_description_release(&models->description);
}
