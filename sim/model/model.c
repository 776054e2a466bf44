// The second stage, as a list of steps. All that can refuse a config comes before all that is
// large.
#include "sim/model/draft.h"

typedef wavesim_status stage(ws_draft *draft, wavesim_error *error);

// Memory is checked twice: the survey is slow on a huge grid, but only it knows every plane.
static stage *const planning[] = {
    ws_lay_out_grid, ws_check_memory, ws_survey_medium, ws_check_memory,    ws_survey_initial,
    ws_choose_time,  ws_plan_output,  ws_place_sources, ws_place_receivers, ws_advise,
};
static stage *const making[] = {ws_make_layers, ws_make_planes, ws_make_walls, ws_draw_pictures};

wavesim_status ws_model_build(const ws_config *config, const ws_inputs *inputs,
                              ws_model_options options, ws_model *model, wavesim_error *error) {
  *model = (ws_model){.energy_slack = 1.0};
  ws_draft *draft = model->draft = malloc(sizeof *draft);
  if (!draft) return WS_OUT_OF_MEMORY(error);
  *draft = (ws_draft){.config = config, .inputs = inputs, .options = options, .model = model};
  for (size_t s = 0; s < WS_COUNT(planning); s++) WS_TRY(planning[s](draft, error));
  model->lossless =
      !draft->lossy && !ws_has_side(draft, WS_SIDE_ABSORBING) && !ws_has_side(draft, WS_SIDE_WALL);
  if (options.plan_only) {
    wavesim_error verdict;
    if (ws_require_memory(config, model->host_bytes + model->engine_bytes, &verdict) !=
        WAVESIM_OK) {
      *ws_next_warning(draft) = verdict;
    }
    return WAVESIM_OK;
  }
  for (size_t s = 0; s < WS_COUNT(making); s++) WS_TRY(making[s](draft, error));
  return WAVESIM_OK;
}

void ws_model_release(ws_model *model) {
  if (model->draft) {
    free(model->draft->source_xy);
    free(model->draft->receiver_xy);
    free(model->draft->pictures);
    free(model->draft);
  }
  ws_problem_release(&model->problem);
  *model = (ws_model){0};
}
