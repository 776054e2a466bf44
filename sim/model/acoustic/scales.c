// The scales that the sentinels need.
#include "kernels/acoustic/acoustic.h"
#include "sim/model/acoustic/stages.h"

static double largest_in(const ws_problem *problem, const void *plane) {
  const ws_rect own = ws_own_grid(problem);
  const int64_t pitch = ws_plane_pitch(own.width);
  const int64_t first = ws_plane_index(pitch, 0, own.y), end = first + own.height * pitch;
  if (problem->precision == WS_FLOAT64) {
    double largest = 0;
#pragma omp parallel for simd reduction(max : largest) if (parallel : end - first > 1 << 18)
    for (int64_t i = first; i < end; i++) largest = WS_MAX(largest, ((const double *)plane)[i]);
    return largest;
  }
  float largest = 0;
#pragma omp parallel for simd reduction(max : largest) if (parallel : end - first > 1 << 18)
  for (int64_t i = first; i < end; i++) largest = WS_MAX(largest, ((const float *)plane)[i]);
  return largest;
}

// How many times the supplied energy the engine's measure of energy can be.
static double headroom_of(const ws_builder *builder) {
  const ws_acoustic_material *material = ws_material_of(builder);
  // That measure counts v^2 / stiffness on a wall 1 + g times. Near the stability limit this term
  // can be far larger than the energy itself.
  const double share = builder->model->dt / builder->model->dt_limit;
  const double for_walls = 1.0 + material->strongest_wall / WS_MAX(1.0 - share * share, 1e-3);
  if (!builder->attenuates) return for_walls;
  const ws_loss *loss = ws_loss_of(builder);
  const double excess = ws_loss_discretize(loss, &(ws_problem){.dt = builder->model->dt});
  const double strongest = ws_loss_relaxation(loss, material->loss_amount.high).strength;
  return for_walls * ((1.0 + excess * strongest) / ws_loss_relaxed_fraction(loss));
}

wavesim_status ws_acoustic_find_scales(ws_builder *builder, ws_model_scales *scales,
                                       wavesim_error *error) {
  const ws_problem *problem = &builder->model->problem;
  struct {
    double stiffness, coupling[2];
  } largest = {.stiffness = largest_in(problem, problem->medium.plane[WS_STIFFNESS])};
  for (int axis = 0; axis < 2; axis++) {
    const void *coupling = problem->medium.plane[ws_coupling(axis, 0)];
    largest.coupling[axis] = coupling ? largest_in(problem, coupling) : 1;
  }
  WS_TRY(ws_ranks_reduce(&builder->ranks, &largest, sizeof largest, ws_reduce_max, error));
  scales->headroom = headroom_of(builder);
  if (builder->attenuates) {
    // A wave loses about this share of its amplitude in a period, where the loss is strongest.
    const double share = 1 - ws_loss_relaxed_fraction(ws_loss_of(builder));
    const double periods_per_step = builder->fit->band.peak * builder->model->dt;
    scales->fading_steps = WS_MIN(scales->fading_steps, 1 / (share * periods_per_step));
  }
  scales->stiffness = largest.stiffness;
  scales->operator_norm = 8 * (largest.coupling[0] + problem->aspect * largest.coupling[1]);
  return WAVESIM_OK;
}
