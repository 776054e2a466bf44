#include "kernels/cuda/plan.cuh"

namespace ws {
namespace {

PassKernel find_kernel(const ws_problem &problem, Size size) {
  static constexpr PassKernel (*kernels[2][WS_MAX_RADIUS])(Size, bool, bool) = {
      {pass_kernel<32, 1>, pass_kernel<32, 2>, pass_kernel<32, 3>, pass_kernel<32, 4>},
      {pass_kernel<64, 1>, pass_kernel<64, 2>, pass_kernel<64, 3>, pass_kernel<64, 4>},
  };
  return kernels[problem.precision == WS_FLOAT64][problem.radius - 1](
      size, problem.medium.coupling[0][0] != nullptr, problem.medium.relaxation != nullptr);
}

ws_shape shape_of(const PassKernel &kernel, int steps) {
  ws_shape shape = {steps, kernel.extent[0][0] / kLanes};
  for (int layered = 0; layered < 2; layered++) {
    shape.extent[0][layered] = kernel.extent[0][layered];
    shape.extent[1][layered] = kernel.extent[1][layered];
    shape.patch[0][layered] = kernel.extent[0][layered] / kLanes;
    shape.patch[1][layered] = kernel.extent[1][layered] / kernel.warps;
  }
  shape.table_bytes = size_t{128} << 20;
  return shape;
}

// The clocks that a multiprocessor spends on one pass of one tile. Only ratios matter, and the
// constants are fitted to an H100.
double tile_clocks(const ws_problem &problem, const PassKernel &kernel, int steps, bool resident) {
  const bool dense = problem.medium.coupling[0][0], viscous = problem.medium.relaxation;
  const bool layers = problem.axis[0].damping || problem.axis[1].damping;
  const double cells = kernel.extent[0][0] * kernel.extent[1][0], words = problem.precision / 4;
  double instructions = 3 + (dense ? 9 : 5.5) * problem.radius + (viscous ? 10 : 0);
  // With one wave, everyone waits for the corners, which in the small shape are no smaller.
  if (resident && layers && kernel.extent[0][0] == 64) instructions *= 3;
  const double fields = 3 + (dense ? 2 : 0) + (viscous ? 6 : 0);
  const double step = 120 + cells * instructions * words / 128;
  return 2500 + cells * fields * words / 8 + steps * step;
}

void keep_cheaper(Plan &best, const Plan &plan) {
  if (!best.kernel.function || plan.cost < best.cost) best = plan;
}

// Sets the shared memory and the capacity, which stays 0 if the kernel does not fit.
cudaError_t fit(Plan &plan, int shared_limit, int multiprocessors) {
  cudaFuncAttributes attributes;
  cudaError_t status = cudaFuncGetAttributes(&attributes, plan.kernel.function);
  const int buffer = plan.kernel.buffer_bytes;
  const int room = shared_limit - int(attributes.sharedSizeBytes) - plan.kernel.medium_bytes;
  if (status != cudaSuccess || buffer > room) return status;
  plan.second_buffer = 2 * buffer <= room ? buffer : 0;
  plan.shared_bytes = plan.kernel.medium_bytes + buffer + plan.second_buffer;
  status = cudaFuncSetAttribute(
      plan.kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize, plan.shared_bytes);
  if (status != cudaSuccess) return status;
  status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&plan.capacity, plan.kernel.function,
                                                         plan.kernel.warps * kLanes, plan.shared_bytes);
  plan.capacity *= multiprocessors;
  return status;
}

}  // namespace

cudaError_t make_plan(const ws_problem &problem, const ws_engine_options &options, Plan &best) {
  int shared_limit, multiprocessors;
  cudaError_t status = cudaDeviceGetAttribute(
      &shared_limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, options.device);
  if (status != cudaSuccess) return status;
  status = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, options.device);
  if (status != cudaSuccess) return status;
  if (options.shape == kSizes + 1) shared_limit = WS_MIN(shared_limit, 64 << 10);  // as on sm_75

  best = {};
  Plan best_for_twins = {};
  for (const Size size : {kLarge, kSmall}) {
    Plan plan = {find_kernel(problem, size)};
    if (!plan.kernel.function || (size == kLarge && options.shape == 1 + kSmall)) continue;
    status = fit(plan, shared_limit, multiprocessors);
    if (status != cudaSuccess) return status;
    if (plan.capacity == 0) continue;
    // The halos must leave the smallest tile some nodes of its own.
    const int least = WS_MIN(plan.kernel.extent[0][problem.axis[0].damping != nullptr],
                             plan.kernel.extent[1][problem.axis[1].damping != nullptr]);
    const int most =
        WS_MIN(ws_max_pass_steps(&problem, &options), (least - 8) / 2 / ws_reach(&problem));
    for (int steps = options.max_steps > 0 ? most : 1; steps <= most; steps++) {
      plan.shape = shape_of(plan.kernel, steps);
      plan.tiles = ws_span_count(&problem, &plan.shape, 0) * ws_span_count(&problem, &plan.shape, 1);
      const bool resident = plan.tiles <= multiprocessors;
      const double waves = resident ? 1 : 0.2 + 1.0 * plan.tiles / multiprocessors;
      plan.cost = waves * tile_clocks(problem, plan.kernel, steps, resident) / steps;
      plan.leaves_room_for_twin = 2 * plan.tiles <= multiprocessors;
      keep_cheaper(best, plan);
      if (plan.leaves_room_for_twin) keep_cheaper(best_for_twins, plan);
    }
    if (options.shape == 1 + kLarge) break;
  }
  if (best_for_twins.kernel.function && best_for_twins.cost < 1.2 * best.cost) best = best_for_twins;
  return cudaSuccess;
}

}  // namespace ws
