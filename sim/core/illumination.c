// The illumination correlates each forward field with itself, up to the record's end.
#include "sim/core/gradients.h"

static wavesim_status add_chunk(ws_gradient_memory *memory, ws_runner *runner, int64_t chunk,
                                wavesim_error *error) {
  const ws_model *model = runner->call.model;
  ws_held_frames *held;
  WS_TRY(ws_wavefields_get(&memory->wavefields, runner, chunk, &held, error));
  const ws_frames *frames = &held->frames;
  const int64_t in_record = ws_divide_down(model->steps - frames->first_step, frames->every) + 1;
  for (int shot = 0; shot < ws_shots(&model->problem); shot++) {
    const ws_shot_frames own =
        ws_shot_frames_of(&model->problem, frames, shot, frames->first_step, false);
    ws_plane_sums_add(&memory->planes, runner, own, own, WS_MIN(frames->count, in_record),
                      (double)frames->every / model->dt);
  }
  return ws_check_frames(runner, held, error);
}

// The sums weigh each node by its share of a cell.
static void crop(const ws_problem *problem, const double *plane, double *map) {
  const ws_rect grid = ws_user_grid(problem);
  const int64_t pitch = ws_plane_pitch(problem->axis[0].size);
  for (int y = grid.y; y < grid.y + grid.height; y++) {
    for (int x = grid.x; x < grid.x + grid.width; x++) {
      *map++ = plane[ws_plane_index(pitch, x, y)] / ws_cell_share(problem, (ws_node){x, y, 0});
    }
  }
}

static wavesim_status add_batch(const ws_summation *sum, ws_runner *runner, wavesim_error *error) {
  ws_gradient_memory *memory = sum->memory;
  const ws_model *model = runner->call.model;
  const unsigned coefficient = model->problem.physics->derivatives->illumination;
  WS_TRY(ws_plane_sums_prepare(&memory->planes, runner, 1U << coefficient, error));
  for (int64_t chunk = 0; chunk < ws_chunk_count(&memory->wavefields.plan); chunk++) {
    WS_TRY(add_chunk(memory, runner, chunk, error));
  }
  for (int lane = 0; ws_runner_ends_medium(runner) && lane < ws_runner_lanes(runner); lane++) {
    double *plane[WS_COEFFICIENTS];
    WS_TRY(ws_plane_sums_fetch(&memory->planes, runner, lane, plane, error));
    const int64_t before = ws_runner_map_offset(runner, sum->outputs->count);
    crop(&model->problem, plane[coefficient], ws_result_lane(memory->result, lane) + before);
  }
  return WAVESIM_OK;
}

wavesim_status ws_illuminate(ws_gradient_memory *memory, ws_runner *runner,
                             const wavesim_output *map, wavesim_error *error) {
  return ws_sum_over_shots(runner, (ws_summation){memory, NULL, {*map}, add_batch}, error);
}
