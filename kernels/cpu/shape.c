#include "kernels/cpu/shape.h"

#include <math.h>
#include <unistd.h>

enum { COLUMN_MULTIPLE = 16 };

// The costs of moving a number to or from main memory, of starting a row, and of the barrier after
// a pass. The unit is the time of one node's step at order 2.
static const double transfer_cost = 1.25, row_cost = 48, barrier_cost = 8000;

typedef struct {
  int steps;
  int own[2];  // a tile's columns and rows
  int threads;
} cut;

// The tiles that ws_engine_options.shape selects. They are small, so that even a test's grid has
// many.
static const int fixed_tiles[][2] = {{32, 24}, {48, 200}};

static int halo_of(const ws_problem *problem, int steps) {
  return steps * ws_reach(problem);
}

static ws_cpu_profile profile_of(const ws_problem *problem) {
  return problem->physics->cpu->profile(problem);
}

static int ring_rows(const ws_problem *problem, int steps) {
  return profile_of(problem).block_rows + halo_of(problem, steps + 1);
}

static int ring_planes(const ws_problem *problem) {
  const ws_physics *physics = problem->physics;
  int planes = 0;
  for (int m = 0; profile_of(problem).steps_strips && m < WS_MAX_PLANES; m++) {
    planes += problem->medium.plane[m] != NULL;
  }
  for (int f = 0; f < WS_EVOLVED_FIELDS && physics->field[f].name; f++) {
    planes += 1 + ws_has_stencil(&physics->field[f], problem->transposed);
  }
  return planes;
}

// The L2 cache. Below this minimum, narrower tiles would lose more than they gain.
static int64_t core_cache_bytes(void) {
  return WS_MAX(sysconf(_SC_LEVEL2_CACHE_SIZE), 512 << 10);
}

// The most columns that a tile may load, so that its ring stays in cache. Order 2 is limited
// even by the L2 cache, so there the rows of one block should also fit in L1, unless the tile would
// then be mostly halo.
static int most_columns(const ws_problem *problem, int steps) {
  enum { FEWEST = 256, USUAL_MOST = 1024, ZEN_1_RING_BYTES = 1 << 20 };
  const int64_t node_bytes = (int64_t)profile_of(problem).live_arrays * problem->precision;
  const int64_t column_bytes = ring_rows(problem, steps) * node_bytes;
  // Zen 1 takes two cycles for each vector, so even its L3 cache keeps up with the steps.
  if (__builtin_cpu_is("znver1")) {
    return (int)WS_MIN(ZEN_1_RING_BYTES / column_bytes, WS_MOST_COLUMNS);
  }
  const int64_t for_sweep = WS_MIN(core_cache_bytes() / column_bytes, USUAL_MOST);
  const int64_t first_cache_bytes = WS_MAX(sysconf(_SC_LEVEL1_DCACHE_SIZE), 32 << 10);
  const int64_t for_block = WS_MAX(first_cache_bytes / ((WS_SHORT_BLOCK + 2) * node_bytes), FEWEST);
  return (int)(problem->radius == 1 ? WS_MIN(for_sweep, for_block) : for_sweep);
}

static int widest_tile(const ws_problem *problem, int steps) {
  const int halo = (int)ws_round_up(halo_of(problem, steps), COLUMN_MULTIPLE);
  return WS_MAX((most_columns(problem, steps) - 2 * halo) / COLUMN_MULTIPLE, 2) * COLUMN_MULTIPLE;
}

// The positions along an axis that a tile steps, on average over the steps of a pass.
static double stepped_length(const ws_problem *problem, const cut *plan, int a) {
  const ws_axis *axis = &problem->axis[a];
  const ws_cpu_profile profile = profile_of(problem);
  int64_t halos = ws_divide_up(axis->size, plan->own[a]) - 1;
  for (int end = 0; end < 2; end++) {
    halos += !ws_steps_stop_at(axis->edge[end], &profile);
  }
  return plan->own[a] + (double)WS_MIN(halos, 2) * halo_of(problem, plan->steps) / 2;
}

static double cost_of_step(const ws_problem *problem, const cut *plan, int64_t tiles) {
  const double halo = halo_of(problem, plan->steps), width = plan->own[0], height = plan->own[1];
  const double node_cost = (problem->radius + 1) * (4 + profile_of(problem).live_arrays) / 16.0;
  const double row = stepped_length(problem, plan, 0) * node_cost + row_cost;
  const double tile =
      plan->steps * stepped_length(problem, plan, 1) * row +
      transfer_cost * profile_of(problem).live_arrays * (height + 2 * halo) * (width + 2 * halo);
  const double rounds = (double)ws_divide_up(tiles, plan->threads);
  return (rounds * tile + (plan->threads > 1 ? barrier_cost : 0)) / plan->steps;
}

// Tries the fewest tiles that fit, and as many more as could even out the threads' shares.
static void try_cuts(const ws_problem *problem, int steps, int threads, cut *best, double *lowest) {
  const int width = problem->axis[0].size, height = problem->axis[1].size;
  const int64_t fewest_columns = ws_divide_up(width, widest_tile(problem, steps));
  const int64_t fewest_rows = ws_divide_up(height, WS_MOST_ROWS - 2 * halo_of(problem, steps));
  for (int64_t across = fewest_columns; across < fewest_columns + threads; across++) {
    for (int64_t down = fewest_rows; down < fewest_rows + threads; down++) {
      cut plan = {.steps = steps,
                  .own = {(int)ws_round_up(ws_divide_up(width, across), COLUMN_MULTIPLE),
                          (int)ws_divide_up(height, down)}};
      const int64_t tiles = ws_divide_up(width, plan.own[0]) * ws_divide_up(height, plan.own[1]);
      plan.threads = (int)WS_MIN(threads, tiles);
      const double cost = cost_of_step(problem, &plan, tiles);
      if (cost >= *lowest) continue;
      *lowest = cost;
      *best = plan;
    }
  }
}

static cut choose_cut(const ws_problem *problem, const ws_engine_options *options, int threads) {
  const int most_steps = ws_max_pass_steps(problem, options);
  if (options->shape >= 1 && options->shape <= (int)WS_COUNT(fixed_tiles)) {
    const int *own = fixed_tiles[options->shape - 1];
    return (cut){WS_MIN(most_steps, 8), {own[0], own[1]}, threads};
  }
  cut best = {0};
  double lowest = INFINITY;
  for (int steps = most_steps; steps >= 1; steps = steps * 3 / 4) {
    try_cuts(problem, steps, threads, &best, &lowest);
  }
  return best;
}

void ws_cpu_choose_shape(const ws_problem *problem, const ws_engine_options *options, int lanes,
                         int *threads, ws_shape *shape, ws_sweep *sweep) {
  const cut plan = choose_cut(problem, options, *threads);
  const int halo = halo_of(problem, plan.steps);
  const int width = plan.own[0] + 2 * (int)ws_round_up(halo, lanes);
  const int height = plan.own[1] + 2 * halo;
  *threads = plan.threads;
  *shape = (ws_shape){
      .steps = plan.steps,
      .align = lanes,
      .extent = {{width, width}, {height, height}},
      .block = {{width, width}, {1, 1}},
      .table_bytes = WS_HOST_TABLE_BYTES,
  };
  // The most that lay_out_ring in pass.simd.c gives a row of one plane.
  const int spare = WS_MAX(problem->radius * WS_STRIP_VECTOR_BYTES, WS_CACHE_LINE);
  const int64_t lines =
      ws_divide_up((int64_t)width * problem->precision + spare, WS_CACHE_LINE) | 1;
  const int rows = ring_rows(problem, plan.steps);
  const int64_t pass_bytes = 2 * (int64_t)ws_plane_bytes(problem) * profile_of(problem).live_arrays;
  *sweep = (ws_sweep){
      .profile = profile_of(problem),
      .ring_rows = rows,
      .ring_bytes = (size_t)(lines * ring_planes(problem) * rows + 1) * WS_CACHE_LINE,
      .prefetch = pass_bytes > core_cache_bytes() * plan.threads,
  };
}
