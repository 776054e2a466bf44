#include "kernels/acoustic/acoustic.h"
#include "kernels/engine/stencil.h"

extern const struct ws_reference_physics ws_acoustic_reference_f32, ws_acoustic_reference_f64;
extern const struct ws_cpu_physics ws_acoustic_cpu;
extern const struct ws_derivative_physics ws_acoustic_derivatives;
extern const struct ws_cuda_physics ws_acoustic_cuda;

// A wrong zeta goes on acting for several steps, and a wrong memory variable for 1 / rate steps.
// The factors are from the fault campaign.
static ws_field_effect effect_of(const ws_problem *problem, int field, double courant) {
  if (field == WS_V) return (ws_field_effect){1, .is_held = true};
  if (field == WS_P) return (ws_field_effect){(float)courant, .is_held = true};
  if (problem->transposed && field >= WS_ZETA && field < WS_MEMORY) {
    return (ws_field_effect){.factor = (float)courant};  // there it is added to p
  }
  if (field < WS_MEMORY) {
    const double unit = ws_stencil_of(problem).unit[0];
    return (ws_field_effect){.factor = (float)((field < WS_ZETA ? 1 : 5) * unit * courant)};
  }
  const double rate = problem->mechanism[field - WS_MEMORY].rate;  // 0 if the fit has no use for it
  const double lasting = rate > 0 ? 0.4 / WS_MAX(rate, 1e-6) : 1;
  return (ws_field_effect){(float)WS_MAX(lasting, 1), .is_force = true};
}

const ws_physics ws_acoustic = {
    .name = "acoustic",
    .field =
        {
            [WS_P] = {.name = "p", .has_stencil = true},
            [WS_V] = {.name = "v"},
            [WS_PSI] = {.name = "psi_x",
                        .region = {WS_REGION_PML, WS_REGION_GRID},
                        .has_stencil = true},
            [WS_PSI + 1] = {.name = "psi_y",
                            .region = {WS_REGION_GRID, WS_REGION_PML},
                            .has_stencil = true},
            [WS_ZETA] = {.name = "zeta_x",
                         .region = {WS_REGION_PML, WS_REGION_GRID},
                         .transposed_has_stencil = true},
            [WS_ZETA + 1] = {.name = "zeta_y",
                             .region = {WS_REGION_GRID, WS_REGION_PML},
                             .transposed_has_stencil = true},
            [WS_MEMORY] = {.name = "memory_0", .optional = true, .plane = WS_RELAXATION},
            [WS_MEMORY + 1] = {.name = "memory_1", .optional = true, .plane = WS_RELAXATION},
            [WS_MEMORY + 2] = {.name = "memory_2", .optional = true, .plane = WS_RELAXATION},
        },
    .driven = WS_V,
    .stiffness = WS_STIFFNESS,
    .radii_per_step = 1,
    .effect_of = effect_of,
    .reference = {&ws_acoustic_reference_f32, &ws_acoustic_reference_f64},
    .cpu = &ws_acoustic_cpu,
    .derivatives = &ws_acoustic_derivatives,
#ifdef WAVESIM_HAVE_CUDA
    .cuda = &ws_acoustic_cuda,
#endif
};
