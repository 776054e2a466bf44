// The scales that the energy sentinel needs.
#include <float.h>

#include "kernels/acoustic/acoustic.h"
#include "sim/model/builder.h"

static double largest_in(const ws_problem *problem, const void *plane) {
  const ws_rect own = ws_own_grid(problem);
  const int64_t pitch = ws_plane_pitch(own.width);
  const int64_t first = ws_plane_index(pitch, 0, own.y), end = first + own.height * pitch;
  const bool single = problem->precision == WS_FLOAT32;
  double largest = 0;
#pragma omp parallel for simd reduction(max : largest) if (end - first > 1 << 20)
  for (int64_t i = first; i < end; i++) {
    const double value = single ? ((const float *)plane)[i] : ((const double *)plane)[i];
    largest = WS_MAX(largest, value);
  }
  return largest;
}

wavesim_status ws_model_energy_scales(const ws_model *model, ws_energy_scales *scales,
                                      wavesim_error *error) {
  const ws_problem *problem = &model->problem;
  const bool single = problem->precision == WS_FLOAT32;
  struct {
    double stiffness, coupling[2];
  } largest = {.stiffness = largest_in(problem, problem->medium.plane[WS_STIFFNESS])};
  for (int axis = 0; axis < 2; axis++) {
    const void *coupling = problem->medium.plane[ws_coupling(axis, 0)];
    largest.coupling[axis] = coupling ? largest_in(problem, coupling) : 1;
  }
  WS_TRY(ws_ranks_reduce(&model->builder->ranks, &largest, sizeof largest, ws_reduce_max, error));
  const double width = problem->axis[0].size;
  const double height = ws_is_slab(problem) ? problem->whole.size : problem->axis[1].size;
  // A wave much longer than the grid dies within a few cells of a layer. The steep slope that it
  // has there counts as energy, by a factor that can grow with the grid's extent.
  *scales = (ws_energy_scales){
      .lossless = model->lossless,
      .headroom = WS_MAX(model->builder->energy_slack, width + height),
      .epsilon = single ? FLT_EPSILON : DBL_EPSILON,
      .least_peak = single ? 1e-22 : 1e-120,
      .nodes = width * height * ws_shots(problem),
      .stiffness = largest.stiffness,
      .curvature = 8 * (largest.coupling[0] + problem->aspect * largest.coupling[1]),
  };
  return WAVESIM_OK;
}
