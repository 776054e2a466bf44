// What the acoustic derivatives read, and the table of their kernels.
#include "kernels/derivatives.h"

#include "kernels/acoustic/fields.h"

extern const ws_derivative_kernels ws_acoustic_host_derivatives_f32,
    ws_acoustic_host_derivatives_f64, ws_acoustic_cuda_derivatives_f32,
    ws_acoustic_cuda_derivatives_f64;

enum {
  STIFFNESS = 1 << WS_STIFFNESS,
  RELAXATION = 1 << WS_RELAXATION,
  COUPLINGS = 1 << WS_COUPLING,  // the first stands for all
  WALLS = 1 << WS_WALL_LOSS,
  MEMORY_FIELDS = ((1 << WS_MECHANISMS) - 1) << WS_MEMORY,
  PML_FIELDS = 3 << WS_PSI | 3 << WS_ZETA,
};

static unsigned coefficients_of(const ws_problem *problem, bool with_density) {
  unsigned set = STIFFNESS;
  if (ws_attenuates(&problem->medium)) set |= RELAXATION;
  if (problem->walls.nodes.count > 0) set |= WALLS;
  for (int k = 0; with_density && k < problem->radius; k++) {
    set |= 1U << ws_coupling(0, k) | 1U << ws_coupling(1, k);
  }
  return set;
}

static unsigned forward_fields(unsigned coefficients) {
  return 1 << WS_V | (coefficients & RELAXATION ? MEMORY_FIELDS : 0) |
         (coefficients & COUPLINGS ? 1 << WS_P | PML_FIELDS : 0);
}

static unsigned adjoint_fields(unsigned coefficients) {
  return 1 << WS_V | (coefficients & RELAXATION ? MEMORY_FIELDS : 0) |
         (coefficients != STIFFNESS ? 1 << WS_P : 0);
}

static unsigned planes(unsigned coefficients, bool for_scattering) {
  const unsigned buoyancies = 1U << ws_coupling(0, 0) | 1U << ws_coupling(1, 0);
  const unsigned own = coefficients & (RELAXATION | WALLS);
  return own | (own || for_scattering ? STIFFNESS : 0) | (own & WALLS ? buoyancies : 0);
}

WS_INLINE void divide(double *sums, const void *plane, ws_precision precision, int64_t count,
                      bool twice) {
#pragma omp parallel for simd if (parallel : count > 1 << 16)
  for (int64_t i = 0; i < count; i++) {
    const double stiffness =
        precision == WS_FLOAT32 ? ((const float *)plane)[i] : ((const double *)plane)[i];
    // A node without stiffness never moves, so its sum is 0.
    sums[i] /= (twice ? stiffness * stiffness : stiffness) + (stiffness == 0);
  }
}

static void finish(const ws_problem *problem, double *const sum[WS_COEFFICIENTS]) {
  const int64_t count = (int64_t)(ws_plane_bytes(problem) / problem->precision);
  const void *stiffness = problem->medium.plane[WS_STIFFNESS];
  divide(sum[WS_STIFFNESS], stiffness, problem->precision, count, true);
  if (sum[WS_WALL_LOSS]) divide(sum[WS_WALL_LOSS], stiffness, problem->precision, count, false);
}

const ws_derivative_physics ws_acoustic_derivatives = {
    .coefficients_of = coefficients_of,
    .illumination = WS_STIFFNESS,
    .forward_fields = forward_fields,
    .adjoint_fields = adjoint_fields,
    .planes = planes,
    .finish = finish,
    .host = {&ws_acoustic_host_derivatives_f32, &ws_acoustic_host_derivatives_f64},
#ifdef WAVESIM_HAVE_CUDA
    .cuda = {&ws_acoustic_cuda_derivatives_f32, &ws_acoustic_cuda_derivatives_f64},
#endif
};
