#include "sim/core/scattered_drift.h"

// How often the rate is restored in one period of the room.
enum { RESTORATIONS = 32 };

wavesim_status ws_scattered_drift_start(ws_scattered_drift *drift, const ws_runner *runner,
                                        const ws_model *scattered, int64_t first_step,
                                        int64_t stride, wavesim_error *error) {
  const ws_problem *problem = &scattered->problem;
  if (problem->precision != WS_FLOAT32 || problem->walls.nodes.count > 0 ||
      !ws_may_have_rooms(scattered)) {
    return WAVESIM_OK;
  }
  ws_comm alone = ws_comm_single();
  WS_TRY(ws_rooms_find(runner->call.model, &alone, &drift->rooms, error));
  if (drift->rooms.count == 0) return WAVESIM_OK;
  drift->model = scattered;
  // With no obstacles, the one room is the whole grid.
  drift->period = ws_round_up(drift->rooms.room->period / RESTORATIONS, stride);
  drift->wavelets = calloc((size_t)problem->sources.count + 1, sizeof *drift->wavelets);
  if (!drift->wavelets) return WS_OUT_OF_MEMORY(error);
  WS_TRY(ws_room_sums_copy(&(ws_room_sums){.step = first_step},
                           ws_shots(problem) * drift->rooms.count, &drift->sums, error));
  return ws_state_allocate(problem, &drift->state, error);
}

void ws_scattered_drift_release(ws_scattered_drift *drift) {
  ws_rooms_release(&drift->rooms);
  free(drift->sums.row);
  free(drift->wavelets);
  ws_state_release(&drift->state);
}

// A change of the medium also changes the weights of the sources.
static wavesim_status follow_wavelets(ws_scattered_drift *drift, ws_comm *comm, int64_t end_step,
                                      wavesim_error *error) {
  const ws_problem *problem = &drift->model->problem;
  for (int64_t w = 0; w < problem->sources.count; w++) {
    drift->wavelets[w].rate = 0;
    for (int64_t step = drift->sums.step; step < end_step; step++) {
      drift->wavelets[w].rate += ws_wavelet_value(&problem->sources.wavelets[w],
                                                  problem->sources.samples, step, problem->dt);
    }
  }
  return ws_room_sums_advance(drift->model, comm, &drift->rooms, end_step - drift->sums.step,
                              drift->wavelets, &drift->sums, error);
}

// Queues the copy of a field from the device's state to the host's, or back.
static void copy_field(const ws_device *device, const ws_layout *layout, int field, char *state,
                       const ws_state *copy, bool to_host) {
  const ws_field_layout *place = &layout->field[field];
  const size_t row = (size_t)place->width * place->size, pitch = (size_t)place->pitch * place->size;
  const size_t rows = (size_t)place->height;
  for (int shot = 0; shot < layout->shots; shot++) {
    char *dense = (char *)copy->field[field] + shot * rows * row;
    char *padded = state + shot * layout->shot_bytes + place->offset;
    if (to_host) {
      device->backend->copy(device->handle, dense, row, padded, pitch, row, rows);
    } else {
      device->backend->copy(device->handle, padded, pitch, dense, row, row, rows);
    }
  }
}

wavesim_status ws_scattered_drift_restore(ws_scattered_drift *drift, const ws_device *device,
                                          const ws_layout *layout, char *state, int64_t step,
                                          wavesim_error *error) {
  ws_comm alone = ws_comm_single();
  WS_TRY(follow_wavelets(drift, &alone, step, error));
  for (int field = 0; field < WS_EVOLVED_FIELDS; field++) {
    if (drift->state.field[field]) copy_field(device, layout, field, state, &drift->state, true);
  }
  WS_TRY(device->backend->wait(device->handle, error));
  WS_TRY(ws_room_rates_restore(drift->model, &alone, &drift->rooms, &drift->sums, &drift->state,
                               error));
  copy_field(device, layout, layout->driven, state, &drift->state, false);
  return device->backend->wait(device->handle, error);
}
