// The longest stable time step: 2 over the root of the spatial operator's largest eigenvalue.
//
// With variable density that eigenvalue is bounded from above. Flipping the sign of every other
// node makes all entries of the operator A positive, and then for any positive u it is at most the
// largest (A u) / u. A few power iterations on u tighten the bound; each needs a wider halo.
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
  ws_compute_couplings(builder, patch);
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

static void bound_tile(const ws_builder *builder, ws_medium_patch *memory, ws_rect tile,
                       void *context) {
  ws_acoustic_patch *patch = (ws_acoustic_patch *)memory;
  eigenvalue_bound *bound = context;
  ws_patch_place(builder, &patch->sampled, tile,
                 bound->iterations * builder->model->problem.radius);
  ws_patch_sample(builder, &patch->sampled, NULL);
  ws_compute_moduli(builder, patch);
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

wavesim_status ws_acoustic_limit(ws_builder *builder, double *limit, wavesim_error *error) {
  *limit = ws_acoustic_uniform_limit(builder);
  if (!ws_material_of(builder)->coupled && !builder->attenuates) return WAVESIM_OK;
  const ws_rect grid = {0, 0, builder->axis[0].size, builder->axis[1].size};
  const bool large = (int64_t)grid.width * grid.height > 1 << 22;
  eigenvalue_bound bound = {.unit = 4.0 / (*limit * *limit), .largest = 1.0};
  if (ws_material_of(builder)->coupled)
    bound.iterations = large ? 2 : WS_PATCH_HALO / WS_MAX_RADIUS;
  const ws_rect area = ws_own_tiles(builder, ws_representative_area(builder, grid));
  WS_TRY(ws_each_tile(builder, area, bound_tile, &bound, error));
  WS_TRY(ws_ranks_reduce(&builder->ranks, &bound.largest, sizeof(double), ws_reduce_max, error));
  *limit /= sqrt(bound.largest);
  return WAVESIM_OK;
}
