// The second stage, as lists of steps. All that can refuse a config comes before all that is
// large.
#include "kernels/acoustic/acoustic.h"
#include "sim/model/builder.h"

typedef wavesim_status stage(ws_builder *builder, wavesim_error *error);

// Memory is checked twice: the survey is slow on a huge grid, but only it knows every plane.
static stage *const planning[] = {
    ws_lay_out_grid,   ws_check_memory, ws_survey_medium, ws_check_memory,
    ws_survey_initial, ws_study_tables, ws_choose_time,   ws_plan_maps,
    ws_count_points,   ws_place_points, ws_advise,
};
static stage *const making[] = {ws_make_layers, ws_make_planes, ws_make_walls, ws_find_slack,
                                ws_hash_model};
static stage *const batching[] = {ws_check_memory, ws_place_points, ws_make_layers, ws_find_slack};

static wavesim_status plan_and_make(ws_builder *builder, wavesim_error *error) {
  ws_model *model = builder->model;
  for (size_t s = 0; s < WS_COUNT(planning); s++) WS_TRY(planning[s](builder, error));
  model->lossless = !builder->lossy && !ws_has_side(builder, WS_SIDE_ABSORBING) &&
                    !ws_has_side(builder, WS_SIDE_WALL);
  if (builder->options.plan_only) {
    wavesim_error verdict;
    if (ws_require_memory(builder->spec, model->host_bytes + model->engine_bytes,
                          builder->options.memory_limit, &verdict) != WAVESIM_OK) {
      *ws_next_warning(builder) = verdict;
    }
    return WAVESIM_OK;
  }
  for (size_t s = 0; s < WS_COUNT(making); s++) WS_TRY(making[s](builder, error));
  return WAVESIM_OK;
}

wavesim_status ws_model_build(const ws_spec *spec, ws_model_options options, ws_model *model,
                              wavesim_error *error) {
  *model = (ws_model){.spec = spec, .shots = (int)spec->shots.count};
  ws_ranks ranks = ws_ranks_of(options.comm);
  ws_builder *builder = model->builder = malloc(sizeof *builder);
  if (!builder) return ws_ranks_agree(&ranks, WS_OUT_OF_MEMORY(error), error);
  *builder = (ws_builder){.spec = spec, .options = options, .model = model, .ranks = ranks};
  return ws_ranks_agree(&builder->ranks, plan_and_make(builder, error), error);
}

int ws_model_batch_size(const ws_model *survey, int first, int most) {
  const ws_builder *builder = survey->builder;
  const ws_tuning *tuning = ws_tuning_of(builder, first);
  int count = 1;
  for (; count < most && first + count < survey->shots; count++) {
    const ws_tuning *next = ws_tuning_of(builder, first + count);
    if (!ws_same_planes(builder, tuning, next)) break;
    if (ws_has_side(builder, WS_SIDE_ABSORBING) && tuning->pml_frequency != next->pml_frequency) {
      break;
    }
  }
  return count;
}

// Leaves out the arrays that each batch has of its own.
static void keep_what_is_common(ws_problem *problem) {
  problem->axis[0].damping = problem->axis[1].damping = NULL;
  problem->sources = (__typeof__(problem->sources)){0};
  problem->receivers = (__typeof__(problem->receivers)){0};
}

wavesim_status ws_model_build_batch(const ws_model *survey, ws_batch shots, ws_model *batch,
                                    wavesim_error *error) {
  *batch = (ws_model){0};
  if (shots.first < 0 || shots.first >= survey->shots ||
      ws_model_batch_size(survey, shots.first, shots.count) != shots.count) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%d shots from shot %d are no batch of this survey",
                   shots.count, shots.first);
  }
  ws_builder *builder = malloc(sizeof *builder);
  if (!builder) return WS_OUT_OF_MEMORY(error);
  *builder = *survey->builder;
  builder->model = batch;
  builder->survey = survey;
  builder->tuning = ws_tuning_of(builder, shots.first);
  *batch = *survey;
  batch->builder = builder;
  batch->warning_count = 0;
  batch->dt_limit = builder->tuning->dt_limit;
  batch->batch = shots;
  batch->problem.first_shot = shots.first;
  batch->problem.shots = shots.count;
  keep_what_is_common(&batch->problem);
  for (size_t s = 0; s < WS_COUNT(batching); s++) WS_TRY(batching[s](builder, error));
  if (ws_same_planes(builder, builder->tuning, survey->builder->tuning)) return WAVESIM_OK;
  batch->problem.medium = (ws_medium){0};
  return ws_make_planes(builder, error);
}

static void return_what_is_borrowed(ws_problem *problem, const ws_problem *lender) {
  if (problem->medium.plane[WS_STIFFNESS] == lender->medium.plane[WS_STIFFNESS])
    problem->medium = (ws_medium){0};
  problem->walls = (__typeof__(problem->walls)){0};
}

void ws_model_release(ws_model *model) {
  ws_builder *builder = model->builder;
  if (builder && builder->survey) {
    return_what_is_borrowed(&model->problem, &builder->survey->problem);
  } else if (builder) {
    free(builder->tables);
    free(builder->tunings);
    free(model->own_receivers);
  }
  free(builder);
  ws_problem_release(&model->problem);
  *model = (ws_model){0};
}
