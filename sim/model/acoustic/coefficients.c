#include "sim/model/acoustic/coefficients.h"

#include "sim/model/acoustic/cut_cells.h"
#include "sim/model/acoustic/differences.h"
#include "sim/model/wall_lengths.h"

// Neighbouring nodes usually have the same loss, so the last result is reused.
static void relax(const ws_builder *builder, ws_acoustic_patch *patch) {
  double amount = 0.0;
  ws_relaxation relaxation = ws_loss_relaxation(ws_loss_of(builder), amount);
  for (int cell = 0; cell < ws_patch_cells(&patch->sampled); cell++) {
    const double here = ws_loss_amount(builder, &patch->sampled, cell);
    if (here != amount) relaxation = ws_loss_relaxation(ws_loss_of(builder), amount = here);
    patch->modulus[cell] *= relaxation.stiffening;
    patch->strength[cell] = relaxation.strength;
  }
}

static void compute_moduli(const ws_builder *builder, ws_acoustic_patch *patch) {
  const int cells = ws_patch_cells(&patch->sampled);
  const double *speed = patch->sampled.property[WS_SPEED];
  for (int cell = 0; cell < cells; cell++) patch->modulus[cell] = speed[cell] * speed[cell];
  if (ws_material_of(builder)->coupled) {
    for (int cell = 0; cell < cells; cell++) {
      patch->modulus[cell] *= ws_relative_density(builder, &patch->sampled, cell);
    }
  }
  if (builder->attenuates) relax(builder, patch);
  if (!builder->model->has_obstacles) return;
  for (int cell = 0; cell < cells; cell++) {
    if (patch->sampled.obstacle[cell]) patch->modulus[cell] = 0.0;
  }
}

// The density of a face that touches an obstacle. No flux crosses a face of a rigid node, and a
// free node takes its neighbour's density.
static double obstacle_face(const ws_acoustic_patch *patch, const double *density, int near,
                            int far) {
  const int one = patch->sampled.obstacle[near], other = patch->sampled.obstacle[far];
  if (one == WS_OBSTACLE_RIGID || other == WS_OBSTACLE_RIGID) return INFINITY;
  return one && other ? 1.0 : density[one ? far : near];
}

// The density of the face between each node and the one `stride` further on.
static void find_faces(const ws_builder *builder, const ws_acoustic_patch *patch,
                       const double *restrict density, int stride, double *restrict face) {
  const int count = ws_patch_cells(&patch->sampled) - stride;
  for (int cell = 0; cell < count; cell++) {
    face[cell] = 0.5 * (density[cell] + density[cell + stride]);
  }
  if (!builder->model->has_obstacles) return;
  for (int cell = 0; cell < count; cell++) {
    if (!patch->sampled.obstacle[cell] && !patch->sampled.obstacle[cell + stride]) continue;
    face[cell] = obstacle_face(patch, density, cell, cell + stride);
  }
}

// One over the mean of k faces, summed from both ends inward so that a mirror image has the same
// bits.
static void invert_means(const double *restrict face, int count, int k, ptrdiff_t stride,
                         double *restrict coupling) {
  const double *middle = face + k / 2 * stride;
  for (int cell = 0; cell < count; cell++) coupling[cell] = k % 2 ? middle[cell] : 0.0;
  for (int inset = 0; inset < k / 2; inset++) {
    const double *near = face + inset * stride, *far = face + (k - 1 - inset) * stride;
    for (int cell = 0; cell < count; cell++) coupling[cell] += near[cell] + far[cell];
  }
  for (int cell = 0; cell < count; cell++) coupling[cell] = k / coupling[cell];
}

// No pair of nodes may be coupled across a free node, or waves would leak through thin obstacles.
// The pair that ends on the free node is strengthened instead, so that the stencil stays exact for
// a field that rises linearly from there.
static void stop_at_free_nodes(const ws_acoustic_patch *patch, const ws_problem *problem, int k,
                               int stride, double *coupling) {
  double moments = 0.0;
  for (int far = k; far <= problem->radius; far++) {
    moments += far * ws_second_derivative_weight(problem, far);
  }
  const double boost = moments / (k * ws_second_derivative_weight(problem, k));
  for (int cell = 0; cell + k * stride < ws_patch_cells(&patch->sampled); cell++) {
    for (int along = 0; along <= k; along++) {
      if (patch->sampled.obstacle[cell + along * stride] != WS_OBSTACLE_FREE) continue;
      coupling[cell] *= along == 0 || along == k ? boost : 0.0;
    }
  }
}

// The loops run across the ends of rows. The values that they compute there are never read.
static void compute_couplings(const ws_builder *builder, ws_acoustic_patch *patch) {
  const int cells = ws_patch_cells(&patch->sampled), radius = builder->model->problem.radius;
  double *face = patch->sampled.scratch[0], *density = patch->sampled.scratch[1];
  for (int cell = 0; cell < cells; cell++)
    density[cell] = ws_relative_density(builder, &patch->sampled, cell);
  for (int axis = 0; axis < 2; axis++) {
    const int stride = axis == 0 ? 1 : patch->sampled.line[0].count;
    find_faces(builder, patch, density, stride, face);
    const bool has_apertures = patch->sampled.cut_count && ws_cut_faces(builder, patch, axis, face);
    for (int k = 1; k <= radius; k++) {
      double *coupling = patch->coupling[axis][k - 1];
      invert_means(face, cells - k * stride, k, stride, coupling);
      if (builder->has_free_obstacles)
        stop_at_free_nodes(patch, &builder->model->problem, k, stride, coupling);
    }
    if (has_apertures || ws_may_have_soft_nodes(builder)) {
      ws_scale_differences(builder, patch, axis, has_apertures ? patch->work : NULL);
    }
  }
}

static void crop(const ws_builder *builder, ws_acoustic_patch *patch, int halo) {
  const int radius = ws_material_of(builder)->coupled ? builder->model->problem.radius : 0;
  ws_crop_values(&patch->sampled, halo, patch->modulus, sizeof(double));
  if (builder->attenuates) ws_crop_values(&patch->sampled, halo, patch->strength, sizeof(double));
  for (int pair = 0; pair < 2 * radius; pair++) {
    ws_crop_values(&patch->sampled, halo, patch->coupling[pair % 2][pair / 2], sizeof(double));
  }
  ws_patch_crop(builder, &patch->sampled, halo);
}

// The volumes change the moduli, and the walls' admittances must change in proportion.
static void apply_volumes(const ws_builder *builder, ws_acoustic_patch *patch, bool with_walls) {
  const int cells = with_walls ? ws_patch_cells(&patch->sampled) : 0;
  for (int cell = 0; cell < cells; cell++) {
    if (patch->modulus[cell] > 0.0) patch->admittance[cell] /= patch->modulus[cell];
  }
  ws_apply_volumes(builder, patch);
  for (int cell = 0; cell < cells; cell++) patch->admittance[cell] *= patch->modulus[cell];
}

static bool compute(const ws_builder *builder, ws_acoustic_patch *patch, ws_rect area,
                    bool with_walls) {
  const bool coupled = ws_material_of(builder)->coupled;
  const int halo = coupled ? WS_MATERIAL_REACH : 1;
  const bool has_halo = ws_sample_cells(builder, &patch->sampled, area, halo,
                                        with_walls || ws_may_have_soft_nodes(builder));
  if (with_walls) ws_measure_walls(builder, &patch->sampled, patch->admittance);
  compute_moduli(builder, patch);
  if (coupled) compute_couplings(builder, patch);
  const bool has_loads = coupled && patch->sampled.cut_count;
  if (has_loads) {
    apply_volumes(builder, patch, with_walls);
    ws_crop_values(&patch->sampled, halo, patch->load, sizeof(double));
  }
  if (with_walls) ws_crop_values(&patch->sampled, halo, patch->admittance, sizeof(double));
  if (has_halo) crop(builder, patch, halo);
  return has_loads;
}

bool ws_compute_material(const ws_builder *builder, ws_acoustic_patch *patch, ws_rect area) {
  return compute(builder, patch, area, false);
}

void ws_compute_material_and_walls(const ws_builder *builder, ws_acoustic_patch *patch,
                                   ws_rect area) {
  // An obstacle that later shapes cover entirely leaves the material uncoupled.
  const bool with_walls = builder->has_absorbing_obstacles && ws_material_of(builder)->coupled;
  compute(builder, patch, area, with_walls);
  if (with_walls || !ws_has_walls(builder)) return;
  memset(patch->admittance, 0, (size_t)ws_patch_cells(&patch->sampled) * sizeof(double));
}
