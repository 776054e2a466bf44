// The state of step 0.
#include "kernels/reference/reference.h"
#include "sim/model/patch.h"

static void fill_tile(const ws_draft *draft, ws_patch *patch, ws_rect tile, void *pressure) {
  const ws_problem *problem = &draft->model->problem;
  const ws_config_map map = ws_initial_map(draft);
  const int64_t pitch = ws_plane_pitch(problem->axis[0].size);
  const double *value = patch->scratch[0];
  ws_patch_place(draft, patch, ws_in_whole(draft, tile), 0);
  ws_map_fill(draft, &map, patch->line, patch->scratch[0]);
  for (int y = tile.y; y < tile.y + tile.height; y++) {
    for (int x = tile.x; x < tile.x + tile.width; x++, value++) {
      const int64_t index = ws_plane_index(pitch, x, y);
      if (ws_get(problem->precision, problem->medium.stiffness, index) == 0.0) continue;
      ws_put(problem->precision, pressure, (int64_t)y * problem->axis[0].size + x, *value);
    }
  }
}

static wavesim_status fill_first_sheet(const ws_model *model, ws_state *state,
                                       wavesim_error *error) {
  ws_problem sheet = model->problem;
  sheet.sheets = 1;
  ws_rect area = ws_user_grid(&sheet);
  area.y -= sheet.axis[1].ghost[0];
  area.height += sheet.axis[1].ghost[0] + sheet.axis[1].ghost[1];
  WS_TRY(ws_each_tile(model->draft, area, fill_tile, state->field[WS_P], error));
  return ws_reference_rest(&sheet, state, error);
}

static void copy_to_other_sheets(const ws_problem *problem, int index, char *data) {
  const ws_field field = ws_field_of(problem, index);
  const size_t bytes = ws_field_bytes(&field) / (size_t)field.sheets;
  for (int sheet = 1; sheet < field.sheets; sheet++) memcpy(data + sheet * bytes, data, bytes);
}

wavesim_status ws_model_initial_state(const ws_model *model, ws_state *state,
                                      wavesim_error *error) {
  WS_TRY(ws_state_allocate(&model->problem, state, error));
  if (ws_initial_map(model->draft).kind == WS_MAP_ABSENT) return WAVESIM_OK;
  const wavesim_status status = fill_first_sheet(model, state, error);
  if (status != WAVESIM_OK) {
    ws_state_release(state);
    return status;
  }
  copy_to_other_sheets(&model->problem, WS_P, state->field[WS_P]);
  copy_to_other_sheets(&model->problem, WS_V, state->field[WS_V]);
  return WAVESIM_OK;
}
