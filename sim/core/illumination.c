// The illumination correlates each forward field with itself. The record ends abruptly, so that sum
// needs every step, and takes a run of its own. Each shot has its own set of sums, so that the
// order of the terms depends on neither the batch nor the chunks.
#include "sim/core/gradients.h"

// Runs the batch through a chunk of steps from `first_step`.
static wavesim_status add_chunk(ws_gradient_memory *memory, ws_runner *runner, int64_t first_step,
                                wavesim_error *error) {
  const ws_model *model = runner->call.model;
  const ws_problem *problem = &model->problem;
  const unsigned fields =
      problem->physics->derivatives->forward_fields(memory->planes.coefficients);
  ws_frames frames = ws_frames_of(problem, fields);
  frames.first_step = first_step;
  frames.every = 1;
  frames.count = WS_MIN(memory->wavefields.plan.chunk_frames, model->steps + 1 - first_step);
  ws_held_frames held;
  WS_TRY(ws_record_transient_frames(&memory->wavefields, runner, WS_FORWARD_RUN, frames, &held,
                                    error));
  for (int shot = 0; shot < ws_shots(problem); shot++) {
    const ws_shot_frames own = ws_shot_frames_of(problem, &held.frames, shot, first_step, false);
    ws_plane_sums_add(&memory->planes, runner, shot, own, own, frames.count, 1 / model->dt);
  }
  return ws_check_frames(runner, &held, error);
}

// The sums weigh each node by its share of a cell.
static void add_to_map(const ws_problem *problem, const double *plane, ws_map_part part,
                       double *map) {
  const ws_rect grid = ws_user_grid(problem);
  const int64_t pitch = ws_plane_pitch(problem->axis[0].size);
  for (int y = grid.y; y < grid.y + grid.height; y++) {
    double *to = map + part.first + (y - grid.y) * part.pitch;
    for (int x = grid.x; x < grid.x + grid.width; x++) {
      *to++ += plane[ws_plane_index(pitch, x, y)] / ws_cell_share(problem, (ws_node){x, y, 0});
    }
  }
}

static wavesim_status add_batch(const ws_summation *sum, ws_runner *runner, wavesim_error *error) {
  ws_gradient_memory *memory = sum->memory;
  const ws_wavefield_plan *plan = &memory->wavefields.plan;
  const ws_model *model = runner->call.model;
  const unsigned coefficient = model->problem.physics->derivatives->illumination;
  const int shots = runner->call.batch.count;
  WS_TRY(ws_plane_sums_prepare(&memory->planes, runner, 1U << coefficient, error));
  WS_TRY(ws_plane_sums_clear(&memory->planes, runner, shots, error));
  WS_TRY(ws_solver_start_at_rest(ws_runner_solver(runner, WS_FORWARD_RUN), model,
                                 ws_chunk_start(plan, 0), &runner->call.reloads, error));
  for (int64_t step = 1; step <= model->steps; step += plan->chunk_frames) {
    WS_TRY(add_chunk(memory, runner, step, error));
  }
  const ws_map_part part = ws_runner_map_part(runner, sum->outputs->count);
  for (int lane = 0; lane < ws_runner_lanes(runner); lane++) {
    for (int shot = 0; shot < shots; shot++) {
      double *plane[WS_COEFFICIENTS];
      WS_TRY(ws_plane_sums_fetch(&memory->planes, runner, lane, shot, plane, error));
      add_to_map(&model->problem, plane[coefficient], part, ws_result_lane(memory->result, lane));
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_illuminate(ws_gradient_memory *memory, ws_runner *runner,
                             const wavesim_output *map, wavesim_error *error) {
  return ws_sum_over_shots(runner, (ws_summation){memory, NULL, {*map}, add_batch}, error);
}
