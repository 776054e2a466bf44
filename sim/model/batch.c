// Builds the batches of a survey. Their shots share its planes, or with apertures each has its own.
#include "sim/model/aperture.h"
#include "sim/model/cached.h"
#include "sim/model/memory.h"
#include "sim/model/stack.h"
#include "sim/model/stages.h"

// Obstacles give apertures different walls and closed rooms, so those cannot be stacked.
int ws_model_batch_size(const ws_model *survey, int first, int most) {
  if (survey->aperture_columns > 0 && survey->has_obstacles) return 1;
  const ws_builder *builder = survey->builder;
  const bool has_pml = ws_has_side(builder, WS_SIDE_ABSORBING);
  const ws_geometry_fit *fit = ws_fit_of(builder, first);
  int count = 1;
  for (; count < most && first + count < survey->shots; count++) {
    if (has_pml && ws_fit_of(builder, first + count)->pml_frequency != fit->pml_frequency) break;
  }
  return count;
}

// A shallow copy of the survey, without sources, receivers or PML.
static wavesim_status copy_survey(const ws_model *survey, ws_batch shots, struct ws_cache *cache,
                                  ws_model *batch, wavesim_error *error) {
  ws_builder *builder = malloc(sizeof *builder);
  if (!builder) return WS_OUT_OF_MEMORY(error);
  *builder = *survey->builder;
  builder->model = batch;
  builder->survey = survey;
  builder->options.cache = cache;
  builder->first_shot = shots.first;
  builder->fit = ws_fit_of(builder, shots.first);
  *batch = *survey;
  batch->builder = builder;
  batch->warning_count = 0;
  batch->batch = (ws_batch){builder->options.shots_before + shots.first, shots.count};

  ws_problem *problem = &batch->problem;
  problem->first_shot = batch->batch.first;
  problem->shots = shots.count;
  problem->axis[0].damping = problem->axis[1].damping = NULL;
  problem->sources = (__typeof__(problem->sources)){0};
  problem->receivers = (__typeof__(problem->receivers)){.every = survey->problem.receivers.every};
  return WAVESIM_OK;
}

static wavesim_status place_shots(ws_builder *builder, wavesim_error *error) {
  WS_TRY(ws_check_memory(builder, error));
  WS_TRY(ws_place_points(builder, error));
  return ws_cached_preparation(builder, error);
}

static wavesim_status build_on_whole_grid(const ws_model *survey, ws_batch shots,
                                          struct ws_cache *cache, ws_model *batch,
                                          wavesim_error *error) {
  WS_TRY(copy_survey(survey, shots, cache, batch, error));
  WS_TRY(place_shots(batch->builder, error));
  WS_TRY(ws_make_pml(batch->builder, error));
  batch->seal = ws_seal_of_planes(survey) + ws_tables_hash(&batch->problem);
  return WAVESIM_OK;
}

static wavesim_status build_on_aperture(const ws_model *survey, int shot, struct ws_cache *cache,
                                        ws_model *batch, wavesim_error *error) {
  WS_TRY(copy_survey(survey, (ws_batch){shot, 1}, cache, batch, error));
  ws_builder *builder = batch->builder;
  WS_TRY(ws_narrow_to_aperture(builder, error));
  WS_TRY(place_shots(builder, error));
  WS_TRY(ws_make_planes(builder, error));
  WS_TRY(ws_make_pml(builder, error));
  batch->seal = ws_problem_hash(&batch->problem);
  return WAVESIM_OK;
}

static wavesim_status stack_apertures(const ws_model *survey, ws_batch shots,
                                      struct ws_cache *cache, ws_model *batch,
                                      wavesim_error *error) {
  ws_model *parts = calloc((size_t)shots.count, sizeof *parts);
  const ws_model **list = (const ws_model **)calloc((size_t)shots.count, sizeof(ws_model *));
  wavesim_status status = parts && list ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (int p = 0; p < shots.count && status == WAVESIM_OK; p++) {
    list[p] = &parts[p];
    status = build_on_aperture(survey, shots.first + p, cache, &parts[p], error);
  }
  if (status == WAVESIM_OK) status = ws_model_stack(list, shots.count, true, batch, error);
  free((void *)list);
  if (status == WAVESIM_OK) {
    batch->builder->own_parts = parts;
  } else {
    ws_models_free(parts, shots.count);
  }
  return status;
}

wavesim_status ws_model_build_batch(const ws_model *survey, ws_batch shots, ws_model *batch,
                                    wavesim_error *error) {
  return ws_model_build_batch_with(survey, shots, NULL, batch, error);
}

wavesim_status ws_model_build_batch_with(const ws_model *survey, ws_batch shots,
                                         struct ws_cache *cache, ws_model *batch,
                                         wavesim_error *error) {
  *batch = (ws_model){0};
  if (shots.first < 0 || shots.first >= survey->shots ||
      ws_model_batch_size(survey, shots.first, shots.count) != shots.count) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%d shots from shot %d are no batch of this survey",
                   shots.count, shots.first);
  }
  if (survey->aperture_columns == 0) return build_on_whole_grid(survey, shots, cache, batch, error);
  return shots.count == 1 ? build_on_aperture(survey, shots.first, cache, batch, error)
                          : stack_apertures(survey, shots, cache, batch, error);
}
