#include "kernels/cuda/tiles/plan.cuh"

namespace ws {
namespace {

ws_shape shape_of(const TileKernel &kernel, int steps) {
  return {
      steps,
      kernel.width / kLanes,
      {{kernel.width, kSmallTile}, {kernel.height, kSmallTile}},
      {{kernel.width / kLanes, kSmallTile / kLanes}, {kernel.height / kWarps, kSmallTile / kWarps}},
      kTableBytes};
}

bool has_pml(const ws_problem &problem) {
  return problem.axis[0].damping || problem.axis[1].damping;
}

// About what share of the tiles have PML nodes.
double pml_share(const ws_problem &problem, const ws_shape &shape) {
  const int halo = shape.steps * ws_reach(&problem);
  double plain = 1;
  for (int a = 0; a < 2; a++) {
    double spans = 0;
    for (const int pml : problem.axis[a].pml) {
      if (pml > 0) spans += double(ws_divide_up(pml + halo, kSmallTile - 2 * halo));
    }
    plain *=
        1 -
        WS_MIN(spans * (a == 1 ? ws_shots(&problem) : 1) / ws_span_count(&problem, &shape, a), 1.0);
  }
  return 1 - plain;
}

// The clocks that a multiprocessor spends on one pass of one tile.
double tile_clocks(const ws_problem &problem, const TilePlan &plan, bool one_wave) {
  const TileKernel &kernel = plan.kernel;
  const double cells = kernel.width * kernel.height, words = problem.precision / 4;
  double instructions = kernel.instructions;
  // In the small shape a tile with PML nodes has as many cells as any. In a single wave all tiles
  // wait for those.
  if (has_pml(problem) && cells == kSmallTile * kSmallTile) {
    instructions *= one_wave ? 3 : 1 + 2 * pml_share(problem, plan.shape);
  }
  const double step = 120 + cells * instructions * words / 105;
  return 4500 + cells * kernel.arrays * words / 5 + plan.shape.steps * step;
}

// `room` is the dynamic shared memory that the kernel can have.
TilePlan plan_of(const Request &request, const TileKernel &kernel, int steps, int room) {
  const ws_problem &problem = request.problem;
  const int capacity = request.card.multiprocessors;
  TilePlan plan = {kernel, shape_of(kernel, steps)};
  plan.tiles = ws_span_count(&problem, &plan.shape, 0) * ws_span_count(&problem, &plan.shape, 1);
  const int with_prefetch = kernel.shared_bytes + kernel.prefetch_bytes;
  plan.shared_bytes =
      with_prefetch <= room && plan.tiles > 3 * capacity ? with_prefetch : kernel.shared_bytes;
  plan.leaves_room_for_twin = 2 * plan.tiles <= capacity;
  const bool one_wave = plan.tiles <= capacity;
  const double waves = one_wave ? 1 : 0.2 + 1.0 * plan.tiles / capacity;
  plan.step_clocks = waves * tile_clocks(problem, plan, one_wave) / steps;
  return plan;
}

void keep_cheaper(TilePlan &best, const TilePlan &plan) {
  if (!best.kernel.function || plan.step_clocks < best.step_clocks) best = plan;
}

}  // namespace

TilePlan plan_tiles(const Request &request) {
  const ws_problem &problem = request.problem;
  const ws_engine_options &options = request.options;
  TilePlan best = {}, best_for_twins = {};
  for (const Size size : {kLarge, kSmall}) {
    const TileKernel &kernel = request.kernels.tiles[size];
    if (!kernel.function || (size == kLarge && options.shape == kSmallTiles)) continue;
    const int room = allow_shared_memory(request.queue, request.card, address_of(kernel.function));
    if (kernel.shared_bytes > room) continue;
    // The halos must leave the narrowest tile at least 16 nodes of its own.
    const bool narrow = WS_MIN(kernel.width, kernel.height) == kSmallTile || has_pml(problem);
    const int most = WS_MIN(ws_max_pass_steps(&problem, &options),
                            (narrow ? (kSmallTile - 16) / 2 : WS_MAX_HALO) / ws_reach(&problem));
    for (int steps = options.max_steps > 0 ? most : 1; steps <= most; steps++) {
      const TilePlan plan = plan_of(request, kernel, steps, room);
      keep_cheaper(best, plan);
      if (plan.leaves_room_for_twin) keep_cheaper(best_for_twins, plan);
    }
    if (options.shape == kLargeTiles) break;
  }
  const bool suits_twins =
      best_for_twins.kernel.function && best_for_twins.step_clocks < 1.2 * best.step_clocks;
  return suits_twins ? best_for_twins : best;
}

}  // namespace ws
