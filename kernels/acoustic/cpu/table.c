// The acoustic kernels of the CPU backend, and how they behave.
#include "kernels/acoustic/fields.h"
#include "kernels/cpu/cpu.h"

ws_cpu_step WS_EACH_SIMD(ws_acoustic_step);
ws_row_energy WS_EACH_SIMD(ws_acoustic_row_energy);

static ws_cpu_profile profile(const ws_problem *problem) {
  const bool density = ws_has_density(&problem->medium), loss = ws_attenuates(&problem->medium);
  const bool plain = ws_is_plain(&problem->medium);
  const int radius = problem->radius;
  const bool tall_fits_l1 = plain && (int64_t)problem->axis[0].size * problem->precision <= 1024;
  return (ws_cpu_profile){
      .block_rows = radius > 1 || tall_fits_l1 ? WS_TALL_BLOCK : WS_SHORT_BLOCK,
      .live_arrays = 4 + (density ? 2 * radius : 0) + (loss ? 1 + WS_MECHANISMS : 0),
      .prefetched_fields = WS_V + 1,
      .prefetches_per_block = plain && radius == 1,
      // At order 2 only the side's own nodes read those positions, and they have no stiffness.
      // Their memory variables would still depend on what they read.
      .skips_free_halo = radius == 1 && !loss,
      .steps_strips = plain,
      .effort = 1 + density + loss,
  };
}

#define KERNELS(variant) \
  { ws_acoustic_step_##variant, ws_acoustic_row_energy_##variant }

const ws_cpu_physics ws_acoustic_cpu = {
    .profile = profile,
    .kernels = {{KERNELS(portable_f32), KERNELS(portable_f64)},
                {KERNELS(avx2_f32), KERNELS(avx2_f64)},
                {KERNELS(avx512_f32), KERNELS(avx512_f64)}},
};
