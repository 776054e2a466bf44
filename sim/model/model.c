// The second stage, as lists of steps. All that can refuse a config comes before all that is
// large.
#include "kernels/acoustic/acoustic.h"
#include "sim/model/draft.h"

typedef wavesim_status stage(ws_draft *draft, wavesim_error *error);

// Memory is checked twice: the survey is slow on a huge grid, but only it knows every plane.
static stage *const planning[] = {
    ws_lay_out_grid,   ws_check_memory, ws_survey_medium, ws_check_memory,
    ws_survey_initial, ws_study_tables, ws_choose_time,   ws_plan_output,
    ws_describe_shots, ws_place_points, ws_advise,
};
static stage *const making[] = {ws_make_layers, ws_make_planes,   ws_make_walls,
                                ws_find_slack,  ws_draw_pictures, ws_hash_model};
static stage *const batching[] = {ws_check_memory, ws_place_points, ws_make_layers, ws_find_slack};

static wavesim_status plan_and_make(ws_draft *draft, wavesim_error *error) {
  ws_model *model = draft->model;
  for (size_t s = 0; s < WS_COUNT(planning); s++) WS_TRY(planning[s](draft, error));
  model->lossless =
      !draft->lossy && !ws_has_side(draft, WS_SIDE_ABSORBING) && !ws_has_side(draft, WS_SIDE_WALL);
  if (draft->options.plan_only) {
    wavesim_error verdict;
    if (ws_require_memory(draft->config, model->host_bytes + model->engine_bytes, &verdict) !=
        WAVESIM_OK) {
      *ws_next_warning(draft) = verdict;
    }
    return WAVESIM_OK;
  }
  for (size_t s = 0; s < WS_COUNT(making); s++) WS_TRY(making[s](draft, error));
  return WAVESIM_OK;
}

wavesim_status ws_model_build(const ws_config *config, const ws_inputs *inputs,
                              ws_model_options options, ws_model *model, wavesim_error *error) {
  *model = (ws_model){.energy_slack = 1.0};
  ws_pool pool = {.share = inputs->share};
  ws_draft *draft = model->draft = malloc(sizeof *draft);
  if (!draft) return ws_pool_agree(&pool, WS_OUT_OF_MEMORY(error), error);
  *draft = (ws_draft){
      .config = config, .inputs = inputs, .options = options, .model = model, .pool = pool};
  return ws_pool_agree(&draft->pool, plan_and_make(draft, error), error);
}

int ws_model_batch_size(const ws_model *survey, int first, int most) {
  const ws_draft *draft = survey->draft;
  const ws_tuning *tuning = ws_tuning_of(draft, first);
  int count = 1;
  for (; count < most && first + count < survey->result.shots; count++) {
    const ws_tuning *next = ws_tuning_of(draft, first + count);
    if (!ws_same_planes(draft, tuning, next)) break;
    if (ws_has_side(draft, WS_SIDE_ABSORBING) && tuning->pml_frequency != next->pml_frequency) {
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
  if (shots.first < 0 || shots.first >= survey->result.shots ||
      ws_model_batch_size(survey, shots.first, shots.count) != shots.count) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%d shots from shot %d are no batch of this survey",
                   shots.count, shots.first);
  }
  ws_draft *draft = malloc(sizeof *draft);
  if (!draft) return WS_OUT_OF_MEMORY(error);
  *draft = *survey->draft;
  draft->model = batch;
  draft->survey = survey;
  draft->tuning = ws_tuning_of(draft, shots.first);
  *batch = *survey;
  batch->draft = draft;
  batch->warning_count = 0;
  batch->dt_limit = draft->tuning->dt_limit;
  batch->result.batch = shots;
  batch->problem.first_shot = shots.first;
  batch->problem.shots = shots.count;
  keep_what_is_common(&batch->problem);
  for (size_t s = 0; s < WS_COUNT(batching); s++) WS_TRY(batching[s](draft, error));
  if (ws_same_planes(draft, draft->tuning, survey->draft->tuning)) return WAVESIM_OK;
  batch->problem.medium = (ws_medium){0};
  return ws_make_planes(draft, error);
}

static void return_what_is_borrowed(ws_problem *problem, const ws_problem *lender) {
  if (problem->medium.plane[WS_STIFFNESS] == lender->medium.plane[WS_STIFFNESS])
    problem->medium = (ws_medium){0};
  problem->walls = (__typeof__(problem->walls)){0};
}

void ws_model_release(ws_model *model) {
  ws_draft *draft = model->draft;
  if (draft && draft->survey) {
    return_what_is_borrowed(&model->problem, &draft->survey->problem);
  } else if (draft) {
    free(draft->tables);
    free(draft->tunings);
    free(draft->coordinates);
    free(draft->pictures);
    free(model->own_receivers);
  }
  free(draft);
  ws_problem_release(&model->problem);
  *model = (ws_model){0};
}
