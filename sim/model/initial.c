// The state of step 0.
#include "kernels/reference/reference.h"
#include "sim/model/patch.h"

static void fill_tile(const ws_draft *draft, ws_patch *patch, ws_rect tile, void *pressure) {
  const ws_problem *problem = &draft->model->problem;
  const ws_config_map map = ws_initial_map(draft);
  const int64_t pitch = ws_plane_pitch(problem->axis[0].size);
  const double *value = patch->scratch[0];
  ws_patch_place(draft, patch, tile, 0);
  ws_map_fill(draft, &map, patch->line, patch->scratch[0]);
  for (int y = tile.y; y < tile.y + tile.height; y++) {
    for (int x = tile.x; x < tile.x + tile.width; x++, value++) {
      const int64_t index = ws_plane_index(pitch, x, y);
      if (ws_get(problem->precision, problem->medium.stiffness, index) == 0.0) continue;
      ws_put(problem->precision, pressure, (int64_t)y * problem->axis[0].size + x, *value);
    }
  }
}

wavesim_status ws_model_initial_state(const ws_model *model, ws_state *state,
                                      wavesim_error *error) {
  const ws_problem *problem = &model->problem;
  WS_TRY(ws_state_allocate(problem, state, error));
  if (ws_initial_map(model->draft).kind == WS_MAP_ABSENT) return WAVESIM_OK;
  wavesim_status status =
      ws_each_tile(model->draft, ws_user_grid(problem), fill_tile, state->field[WS_P], error);
  if (status == WAVESIM_OK) status = ws_reference_rest(problem, state, error);
  if (status != WAVESIM_OK) ws_state_release(state);
  return status;
}
