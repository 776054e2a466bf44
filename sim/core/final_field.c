#include "sim/core/final_field.h"

#include "sim/core/start.h"

// Rows of numbers in a device's memory.
typedef struct {
  const ws_device *device;
  char *first;
  size_t pitch, bytes, count;
} rows;

static wavesim_status word_sum_of(rows part, uint64_t *sum, wavesim_error *error) {
  const ws_device *device = part.device;
  device->backend->clear(device->handle, device->sums, sizeof *sum);
  device->backend->add_rows(device->handle, part.first, part.pitch, part.bytes, part.count,
                            device->sums);
  return ws_device_copy(device, sum, device->sums, sizeof *sum, error);
}

// The user's grid within a shot's field.
static rows rows_in_frame(const ws_runner *runner, const ws_frames *frames, int shot) {
  const ws_problem *problem = &runner->call.model->problem;
  const ws_rect grid = ws_user_grid(problem);
  const size_t size = problem->precision, pitch = (size_t)problem->axis[0].size * size;
  const size_t row = (size_t)shot * problem->axis[1].size + grid.y;
  return (rows){&runner->device, frames->memory + row * pitch + grid.x * size, pitch,
                grid.width * size, (size_t)grid.height};
}

static wavesim_status deliver_shot(ws_runner *runner, const ws_frames *frames, int shot,
                                   const wavesim_output *fields, wavesim_error *error) {
  const rows from = rows_in_frame(runner, frames, shot);
  const size_t pitch = (size_t)runner->arguments.medium.nx * fields->type,
               bytes = from.count * pitch;
  const rows to = {ws_runner_home_of(runner, fields->on_device),
                   (char *)fields->data + (runner->call.batch.first + shot) * bytes, pitch, pitch,
                   from.count};
  const size_t left = (size_t)ws_model_first_column(runner->call.model, shot) * fields->type;
  if (from.bytes < to.bytes) to.device->backend->clear(to.device->handle, to.first, bytes);
  from.device->backend->copy(from.device->handle, to.first + left, to.pitch, from.first, from.pitch,
                             from.bytes, from.count);
  uint64_t sent;
  WS_TRY(word_sum_of(from, &sent, error));
  return ws_runner_require_seal(runner, to.device, to.first, bytes, sent,
                                "the field in the caller's array", error);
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
    WS_TRY(deliver_shot(runner, &frames, shot, fields, error));
  }
  WS_TRY(ws_runner_require_seal(runner, &runner->device, frames.memory, (size_t)frames.bytes,
                                seals.frames, "the final field", error));
  runner->call.checksum += ws_solver_summary(solver)->checksum;
  return WAVESIM_OK;
}
