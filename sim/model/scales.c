// Finds what the sentinels need to know of the whole grid.
#include <float.h>
#include <math.h>

#include "sim/model/builder.h"
#include "sim/model/rooms.h"

static wavesim_status find_pulses(ws_builder *builder, ws_model_scales *scales,
                                  wavesim_error *error) {
  const ws_problem *problem = &builder->model->problem;
  double latest[2] = {0};
  for (int64_t i = 0; i < problem->sources.count; i++) {
    const ws_wavelet *wavelet = &problem->sources.wavelets[i];
    const bool sounds = wavelet->amplitude != 0 && wavelet->first_step < builder->model->steps;
    if (!sounds || isinf(wavelet->length)) continue;
    latest[0] = fmax(latest[0], (double)wavelet->first_step);
    latest[1] = fmax(latest[1], (double)wavelet->end_step);
  }
  WS_TRY(ws_ranks_reduce(&builder->ranks, latest, sizeof latest, ws_reduce_max, error));
  scales->last_pulse_start = latest[0];
  scales->last_pulse_end = latest[1];
  return WAVESIM_OK;
}

// A push on one node moves a room's mean in proportion to the steps that it lasts, over the room's
// nodes. In float32 it lasts only until the room's sums are restored.
static bool push_can_grow(const ws_problem *problem, const ws_room *room) {
  return problem->precision != WS_FLOAT32 || 16 * room->period > room->nodes;
}

static wavesim_status find_drift(const ws_model *model, bool is_box, ws_model_scales *scales,
                                 wavesim_error *error) {
  const double steps_per_node = (double)model->steps / model->nx / model->ny;
  const bool is_long = steps_per_node > (is_box ? 1.0 / 16 : 1.0 / 4);
  if (!is_long || !(is_box || model->has_obstacles)) return WAVESIM_OK;
  ws_comm alone = ws_comm_single(), *comm = model->builder->ranks.comm;
  ws_rooms rooms;
  const wavesim_status status = ws_rooms_find(model, comm ? comm : &alone, &rooms, error);
  for (int64_t i = 0; i < rooms.count; i++) {
    scales->drifts |= push_can_grow(&model->problem, &rooms.room[i]);
  }
  ws_rooms_release(&rooms);
  return status;
}

static wavesim_status find_in_one_medium(const ws_model *model, ws_model_scales *scales,
                                         wavesim_error *error) {
  ws_builder *builder = model->builder;
  const bool single = model->problem.precision == WS_FLOAT32;
  const double width = builder->axis[0].size, height = builder->axis[1].size;
  *scales = (ws_model_scales){.lossless = model->lossless,
                              .epsilon = single ? FLT_EPSILON : DBL_EPSILON,
                              .least_peak = single ? 1e-22 : 1e-120,
                              .nodes = width * height * ws_shots(&model->problem)};
  const bool absorbs = ws_boundaries_absorb(builder);
  WS_TRY(find_drift(model, !absorbs && !ws_has_side(builder, WS_SIDE_FREE), scales, error));
  scales->courant = model->fastest * model->dt / WS_MIN(builder->spacing[0], builder->spacing[1]);
  const double half_crossing = 0.5 * WS_MAX(model->nx, model->ny) / scales->courant;
  scales->fading_steps = absorbs ? half_crossing : INFINITY;
  WS_TRY(find_pulses(builder, scales, error));
  WS_TRY(builder->physics->find_scales(builder, scales, error));
  // A wave much longer than the grid decays within a few cells of the PML. Its steep gradient there
  // counts as energy, by a factor that can grow with the grid's extent.
  scales->headroom = WS_MAX(scales->headroom, width + height);
  return WAVESIM_OK;
}

// The other members are the same in all parts of a stack.
static void add_part(ws_model_scales *scales, const ws_model_scales *part) {
  scales->nodes += part->nodes;
  scales->headroom = WS_MAX(scales->headroom, part->headroom);
  scales->fading_steps = WS_MIN(scales->fading_steps, part->fading_steps);
  scales->courant = WS_MAX(scales->courant, part->courant);
  scales->stiffness = WS_MAX(scales->stiffness, part->stiffness);
  scales->operator_norm = WS_MAX(scales->operator_norm, part->operator_norm);
}

wavesim_status ws_model_find_scales(const ws_model *model, ws_model_scales *scales,
                                    wavesim_error *error) {
  const ws_model **parts = model->builder->parts;
  WS_TRY(find_in_one_medium(parts ? parts[0] : model, scales, error));
  bool is_done = true;
#pragma omp parallel for reduction(&& : is_done) if (parts)
  for (int m = 1; m < (parts ? model->problem.media : 1); m++) {
    ws_model_scales part;
    wavesim_error lack_of_memory;
    is_done = find_in_one_medium(parts[m], &part, &lack_of_memory) == WAVESIM_OK && is_done;
#pragma omp critical(ws_scales)
    add_part(scales, &part);
  }
  return is_done ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}
