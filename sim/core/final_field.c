#include "sim/core/final_field.h"

#include "sim/core/planes.h"
#include "sim/core/start.h"

// The user's grid within a shot's field.
static ws_plane_source plane_in_frame(const ws_runner *runner, const ws_frames *frames, int shot) {
  const ws_problem *problem = &runner->call.model->problem;
  const ws_rect grid = ws_user_grid(problem);
  const size_t size = problem->precision, pitch = (size_t)problem->axis[0].size * size;
  const size_t row = (size_t)shot * problem->axis[1].size + grid.y;
  return (ws_plane_source){&runner->device, frames->memory + row * pitch + grid.x * size, pitch,
                           shot};
}

wavesim_status ws_run_to_final_field(ws_runner *runner, const wavesim_output *fields,
                                     wavesim_error *error) {
  const ws_model *model = runner->call.model;
  ws_solver *solver = ws_runner_solver(runner, WS_FORWARD_RUN);
  ws_frames frames = ws_frames_of(&model->problem, 1U << WS_PRIMARY);
  WS_TRY(ws_device_reserve(&runner->device, &runner->raw, (size_t)frames.bytes, error));
  frames.memory = runner->raw.memory;
  frames.first_step = model->steps;
  frames.every = frames.count = 1;
  ws_recording_seals seals = {0};
  WS_TRY(ws_start_forward(runner, NULL, NULL, error));
  WS_TRY(ws_solver_record(solver, &(ws_recording){.frames = frames}, model->steps, &seals, error));
  WS_TRY(ws_runner_inject(runner, &runner->device, WS_TARGET_STATE, frames.memory,
                          (size_t)frames.bytes, error));
  for (int shot = 0; shot < runner->call.batch.count; shot++) {
    WS_TRY(ws_deliver_plane(runner, plane_in_frame(runner, &frames, shot), fields,
                            runner->call.batch.first + shot, &(uint64_t){0}, error));
  }
  WS_TRY(ws_runner_require_seal(runner, &runner->device, frames.memory, (size_t)frames.bytes,
                                seals.frames, "the final field", error));
  runner->call.checksum += ws_solver_summary(solver)->checksum;
  return WAVESIM_OK;
}
