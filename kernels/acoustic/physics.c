#include "kernels/acoustic/acoustic.h"

extern const struct ws_reference_physics ws_acoustic_reference_f32, ws_acoustic_reference_f64;
extern const struct ws_cpu_physics ws_acoustic_cpu;
extern const struct ws_cuda_physics ws_acoustic_cuda;

#define MEMORY(text) \
  { .name = (text), .optional = true, .plane = WS_RELAXATION, .units = WS_UNITS_FORCE }

const ws_physics ws_acoustic = {
    .name = "acoustic",
    .field =
        {
            [WS_P] = {.name = "p", .has_stencil = true, .is_held = true},
            [WS_V] = {.name = "v", .units = WS_UNITS_CHANGE, .is_held = true},
            [WS_PSI] = {.name = "psi_x",
                        .region = {WS_REGION_PML, WS_REGION_GRID},
                        .has_stencil = true},
            [WS_PSI + 1] = {.name = "psi_y",
                            .region = {WS_REGION_GRID, WS_REGION_PML},
                            .has_stencil = true},
            [WS_ZETA] = {.name = "zeta_x", .region = {WS_REGION_PML, WS_REGION_GRID}},
            [WS_ZETA + 1] = {.name = "zeta_y", .region = {WS_REGION_GRID, WS_REGION_PML}},
            [WS_MEMORY] = MEMORY("memory_0"),
            [WS_MEMORY + 1] = MEMORY("memory_1"),
            [WS_MEMORY + 2] = MEMORY("memory_2"),
        },
    .driven = WS_V,
    .stiffness = WS_STIFFNESS,
    .radii_per_step = 1,
    .reference = {&ws_acoustic_reference_f32, &ws_acoustic_reference_f64},
    .cpu = &ws_acoustic_cpu,
#ifdef WAVESIM_HAVE_CUDA
    .cuda = &ws_acoustic_cuda,
#endif
};
