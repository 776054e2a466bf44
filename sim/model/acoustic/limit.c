// The longest stable time step: 2 over the root of the spatial operator's largest eigenvalue.
//
// With variable density that eigenvalue is bounded from above. Flipping the sign of every other
// node makes all entries of the operator A positive, and then for any positive u it is at most the
// largest (A u) / u. A few power iterations on u tighten the bound; each needs a wider halo.
// Cut cells are made to meet another bound, that of load.h, and the lower of the two holds.
#include "sim/model/acoustic/coefficients.h"
#include "sim/model/acoustic/load.h"
#include "sim/model/acoustic/stages.h"

typedef struct {
  int iterations;
  double unit;     // the eigenvalue in a uniform medium of the fastest speed
  double largest;  // in that unit
} eigenvalue_bound;

double ws_acoustic_uniform_limit(const ws_builder *builder) {
  const ws_problem *problem = &builder->model->problem;
  double odd_weights = 0.0;
  for (int k = 1; k <= problem->radius; k += 2) {
    odd_weights += ws_second_derivative_weight(problem, k);
  }
  return builder->spacing[0] / (builder->speed.high * sqrt(odd_weights * (1.0 + problem->aspect)));
}

// next = A u on the nodes at least `inset` from the patch's edges.
static void apply(const ws_builder *builder, const ws_acoustic_patch *patch, double unit, int inset,
                  const double *restrict u, double *restrict next) {
  const int width = patch->sampled.line[0].count, radius = builder->model->problem.radius;
  for (int j = inset; j < patch->sampled.line[1].count - inset; j++) {
    const int first = j * width + inset, end = (j + 1) * width - inset;
    for (int cell = first; cell < end; cell++) next[cell] = 0.0;
    for (int pair = 0; pair < 2 * radius; pair++) {
      const int axis = pair % 2, k = pair / 2 + 1, away = axis == 0 ? k : k * width;
      const double *coupling = patch->coupling[axis][k - 1], spacing = builder->spacing[axis];
      const double own =
          ws_second_derivative_weight(&builder->model->problem, k) / (spacing * spacing * unit);
      for (int cell = first; cell < end; cell++) {
        next[cell] += coupling[cell] * (own * u[cell] + fabs(own) * u[cell + away]) +
                      coupling[cell - away] * (own * u[cell] + fabs(own) * u[cell - away]);
      }
    }
    for (int cell = first; cell < end; cell++) next[cell] *= patch->modulus[cell];
  }
}

static double bound_by_iteration(const ws_builder *builder, ws_acoustic_patch *patch,
                                 const eigenvalue_bound *bound) {
  const int width = patch->sampled.line[0].count, radius = builder->model->problem.radius;
  const int halo = bound->iterations * radius;
  for (int cell = 0; cell < ws_patch_cells(&patch->sampled); cell++) {
    patch->sampled.scratch[0][cell] = sqrt(patch->modulus[cell]);
  }
  for (int done = 0; done < bound->iterations; done++) {
    apply(builder, patch, bound->unit, (done + 1) * radius, patch->sampled.scratch[done % 2],
          patch->sampled.scratch[(done + 1) % 2]);
  }
  const double *after = patch->sampled.scratch[bound->iterations % 2];
  const double *before = patch->sampled.scratch[1 - bound->iterations % 2];
  double largest = 0.0;
  for (int j = halo; j < patch->sampled.line[1].count - halo; j++) {
    for (int cell = j * width + halo; cell < (j + 1) * width - halo; cell++) {
      if (after[cell] > largest * before[cell]) largest = after[cell] / before[cell];
    }
  }
  return largest;
}

static ws_rect widened(ws_rect tile, int halo) {
  return (ws_rect){tile.x - halo, tile.y - halo, tile.width + 2 * halo, tile.height + 2 * halo};
}

static void bound_tile(const ws_builder *builder, ws_medium_patch *memory, ws_rect tile,
                       void *context) {
  ws_acoustic_patch *patch = (ws_acoustic_patch *)memory;
  eigenvalue_bound *bound = context;
  const int halo = bound->iterations * builder->model->problem.radius;
  ws_compute_material(builder, patch, widened(tile, halo));
  double largest = 0.0;
  if (ws_material_of(builder)->coupled) {
    largest = bound_by_iteration(builder, patch, bound);
  } else {
    for (int cell = 0; cell < ws_patch_cells(&patch->sampled); cell++) {
      largest = WS_MAX(largest, patch->modulus[cell]);
    }
    largest /= builder->speed.high * builder->speed.high;
  }
#pragma omp critical(ws_limit)
  bound->largest = WS_MAX(bound->largest, largest);
}

static void bound_tile_by_loads(const ws_builder *builder, ws_medium_patch *memory, ws_rect tile,
                                void *context) {
  ws_acoustic_patch *patch = (ws_acoustic_patch *)memory;
  eigenvalue_bound *bound = context;
  const int halo = builder->model->problem.radius, width = tile.width + 2 * halo;
  if (!ws_compute_material(builder, patch, widened(tile, halo))) ws_find_loads(builder, patch);
  double largest = 0.0;
  for (int j = halo; j < halo + tile.height; j++) {
    for (int cell = j * width + halo; cell < (j + 1) * width - halo; cell++) {
      largest = WS_MAX(largest, patch->load[cell] * patch->modulus[cell]);
    }
  }
#pragma omp critical(ws_limit)
  bound->largest = WS_MAX(bound->largest, largest / (builder->speed.high * builder->speed.high));
}

// Lowers `largest` to the bound that `visit` finds.
static wavesim_status tighten(ws_builder *builder, ws_tile_visitor *visit, double *largest,
                              wavesim_error *error) {
  const ws_rect grid = {0, 0, builder->axis[0].size, builder->axis[1].size};
  const bool large = (int64_t)grid.width * grid.height > 1 << 22;
  const double uniform = ws_acoustic_uniform_limit(builder);
  eigenvalue_bound bound = {.unit = 4.0 / (uniform * uniform), .largest = 1.0};
  if (ws_material_of(builder)->coupled)
    bound.iterations = large ? 2 : WS_LIMIT_REACH / WS_MAX_RADIUS;
  const ws_rect area = ws_own_tiles(builder, ws_representative_area(builder, grid));
  WS_TRY(ws_each_tile(builder, area, visit, &bound, error));
  WS_TRY(ws_ranks_reduce(&builder->ranks, &bound.largest, sizeof(double), ws_reduce_max, error));
  *largest = WS_MIN(*largest, bound.largest);
  return WAVESIM_OK;
}

wavesim_status ws_acoustic_limit(ws_builder *builder, double *limit, wavesim_error *error) {
  const bool coupled = ws_material_of(builder)->coupled;
  *limit = ws_acoustic_uniform_limit(builder);
  if (!coupled && !builder->attenuates) return WAVESIM_OK;
  double largest = INFINITY;
  if (coupled && ws_cuts_cells(builder)) {
    WS_TRY(tighten(builder, bound_tile_by_loads, &largest, error));
    if (largest < 1.0 + 1e-11) return WAVESIM_OK;  // the uniform limit, but for rounding
  }
  WS_TRY(tighten(builder, bound_tile, &largest, error));
  *limit /= sqrt(largest);
  return WAVESIM_OK;
}
