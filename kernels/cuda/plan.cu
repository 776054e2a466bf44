#include "kernels/cuda/plan.cuh"

namespace ws {
namespace {

// The values of ws_engine_options.shape, by which tests reach every kernel on small grids.
enum { kLargeTiles = 1, kSmallTiles, kSmallCard, kWithStrips };

// For each multiprocessor. With fewer tiles, strips are too short to gain.
constexpr int kTilesForStrips = 10;

ws_shape shape_of(const TileKernel &kernel, int steps) {
  return {
      steps,
      kernel.width / kLanes,
      {{kernel.width, kSmallTile}, {kernel.height, kSmallTile}},
      {{kernel.width / kLanes, kSmallTile / kLanes}, {kernel.height / kWarps, kSmallTile / kWarps}},
      size_t{128} << 20};
}

// The clocks that a multiprocessor spends on one pass of one tile. Only ratios matter, and the
// constants are fitted to an H200.
double tile_clocks(const ws_problem &problem, const TileKernel &kernel, int steps, bool resident) {
  const bool pml = problem.axis[0].damping || problem.axis[1].damping;
  const double cells = kernel.width * kernel.height, words = problem.precision / 4;
  double instructions = kernel.instructions;
  // In a single wave all tiles wait for the corners, which in the small shape have as many cells as
  // any.
  if (resident && pml && cells == kSmallTile * kSmallTile) instructions *= 3;
  const double step = 120 + cells * instructions * words / 105;
  return 4500 + cells * kernel.arrays * words / 5 + steps * step;
}

void keep_cheaper(Plan &best, const Plan &plan) {
  if (!best.kernel.function || plan.cost < best.cost) best = plan;
}

// Sets the capacity, which stays 0 if the kernel does not fit.
cudaError_t fit(Plan &plan, int shared_limit, int multiprocessors) {
  const TileKernel &kernel = plan.kernel;
  cudaFuncAttributes attributes;
  const cudaError_t status = cudaFuncGetAttributes(&attributes, kernel.function);
  if (status != cudaSuccess) return status;
  const int room = shared_limit - int(attributes.sharedSizeBytes);
  if (kernel.shared_bytes > room) return cudaSuccess;
  plan.capacity = multiprocessors;
  plan.prefetch_fits = kernel.shared_bytes + kernel.prefetch_bytes <= room;
  return cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize, room);
}

void cut_tiles(const ws_problem &problem, int steps, Plan &plan) {
  plan.shape = shape_of(plan.kernel, steps);
  plan.tiles = ws_span_count(&problem, &plan.shape, 0) * ws_span_count(&problem, &plan.shape, 1);
  plan.leaves_room_for_twin = 2 * plan.tiles <= plan.capacity;
  const bool prefetch = plan.prefetch_fits && plan.tiles > 3 * plan.capacity;
  plan.shared_bytes = plan.kernel.shared_bytes + (prefetch ? plan.kernel.prefetch_bytes : 0);
}

// Gives a plan of large tiles its strips, if there is a kernel for them and they would pay.
cudaError_t add_strips(const ws_problem &problem, int most_steps, int shared_limit, Plan &plan) {
  const StripKernel &kernel = plan.strip_kernel;
  if (ws_has_maps(&problem) || kernel.steps == 0 || kernel.steps > most_steps) return cudaSuccess;
  cut_tiles(problem, kernel.steps, plan);
  if (plan.tiles < kTilesForStrips * plan.capacity && !plan.forces_strips) return cudaSuccess;
  // With fewer warps, too few loads would be in flight.
  if (kWarps * kernel.shared_bytes > shared_limit) return cudaSuccess;
  plan.has_strips = true;
  for (const auto function : kernel.function) {
    const cudaError_t status =
        cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_limit);
    if (status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

}  // namespace

cudaError_t make_plan(const ws_problem &problem, const KernelSet &kernels,
                      const ws_engine_options &options, Plan &best) {
  int shared_limit, multiprocessors;
  cudaError_t status = cudaDeviceGetAttribute(
      &shared_limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, options.device);
  if (status != cudaSuccess) return status;
  status = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, options.device);
  if (status != cudaSuccess) return status;
  if (options.shape == kSmallCard) shared_limit = WS_MIN(shared_limit, 64 << 10);  // as on sm_75

  best = {};
  Plan best_for_twins = {};
  for (const Size size : {kLarge, kSmall}) {
    Plan plan = {kernels.tiles[size]};
    if (!plan.kernel.function || (size == kLarge && options.shape == kSmallTiles)) continue;
    status = fit(plan, shared_limit, multiprocessors);
    if (status != cudaSuccess) return status;
    if (plan.capacity == 0) continue;
    // The halos must leave the narrowest tile at least 16 nodes of its own.
    const bool narrow = WS_MIN(plan.kernel.width, plan.kernel.height) == kSmallTile ||
                        problem.axis[0].damping || problem.axis[1].damping;
    const int most = WS_MIN(ws_max_pass_steps(&problem, &options),
                            (narrow ? (kSmallTile - 16) / 2 : WS_MAX_HALO) / ws_reach(&problem));
    if (size == kLarge && (options.shape == 0 || options.shape == kWithStrips)) {
      Plan with_strips = plan;
      with_strips.strip_kernel = kernels.strips;
      with_strips.forces_strips = options.shape == kWithStrips;
      status = add_strips(problem, most, shared_limit, with_strips);
      if (status != cudaSuccess || with_strips.has_strips) return best = with_strips, status;
    }
    for (int steps = options.max_steps > 0 ? most : 1; steps <= most; steps++) {
      cut_tiles(problem, steps, plan);
      const bool resident = plan.tiles <= multiprocessors;
      const double waves = resident ? 1 : 0.2 + 1.0 * plan.tiles / multiprocessors;
      plan.cost = waves * tile_clocks(problem, plan.kernel, steps, resident) / steps;
      keep_cheaper(best, plan);
      if (plan.leaves_room_for_twin) keep_cheaper(best_for_twins, plan);
    }
    if (options.shape == kLargeTiles) break;
  }
  if (best_for_twins.kernel.function && best_for_twins.cost < 1.2 * best.cost) {
    best = best_for_twins;
  }
  return cudaSuccess;
}

}  // namespace ws
