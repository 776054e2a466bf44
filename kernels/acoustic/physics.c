#include "kernels/acoustic/acoustic.h"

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
            [WS_ZETA] = {.name = "zeta_x", .region = {WS_REGION_PML, WS_REGION_GRID}},
            [WS_ZETA + 1] = {.name = "zeta_y", .region = {WS_REGION_GRID, WS_REGION_PML}},
            [WS_MEMORY] = {.name = "memory_0", .optional = true, .plane = WS_RELAXATION},
            [WS_MEMORY + 1] = {.name = "memory_1", .optional = true, .plane = WS_RELAXATION},
            [WS_MEMORY + 2] = {.name = "memory_2", .optional = true, .plane = WS_RELAXATION},
        },
    .driven = WS_V,
    .radii_per_step = 1,
};
