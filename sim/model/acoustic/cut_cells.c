// Sums here pair terms from opposite ends, so that a mirror image has the same bits. Loops run
// across the ends of rows; what they compute within WS_MATERIAL_REACH of the edges is never read.
#include "sim/model/acoustic/cut_cells.h"

#include "sim/model/acoustic/load.h"

// Flags in `covered` the nodes in each cut cell's row and column that are within `reach` of its
// 3 x 3 block, but none within two rows of the patch's edges.
static void flag_near_cuts(ws_medium_patch *patch, int reach) {
  const int width = patch->line[0].count, cells = ws_patch_cells(patch);
  memset(patch->covered, 0, (size_t)cells);
  for (int c = 0; c < patch->cut_count; c++) {
    for (int along = -1 - reach; along <= 1 + reach; along++) {
      for (int n = 0; n < 6; n++) {
        const int aside = n / 2 - 1;
        const int cell =
            patch->cut[c].cell + (n % 2 ? along * width + aside : aside * width + along);
        if (cell >= 2 * width && cell < cells - 2 * width) patch->covered[cell] = 1;
      }
    }
  }
}

bool ws_cut_faces(const ws_builder *builder, ws_acoustic_patch *patch, int axis, double *density) {
  ws_medium_patch *sampled = &patch->sampled;
  const int stride = axis == 0 ? 1 : sampled->line[0].count, cells = ws_patch_cells(sampled);
  double *aperture = patch->work;
  bool any = false;
  flag_near_cuts(sampled, 0);
  for (int cell = 0; cell < cells; cell++) {
    aperture[cell] = 1.0;
    if (!sampled->covered[cell] || !sampled->covered[cell + stride]) continue;
    const ws_face face = ws_face_after(builder, sampled, axis, cell);
    density[cell] = face.density / ws_material_of(builder)->density.high;
    aperture[cell] = face.aperture;
    any |= face.aperture != 1.0;
  }
  return any;
}

// ---- apertures ----

// The stencil's energy is a sum of squared m-th differences, each of which spans m faces. Scaling
// each by the least aperture of those faces keeps the operator's sign, and its second order at an
// outline. part[k - 1][m - 1][i] is what the m-th difference that starts i nodes before a pair adds
// to the magnitude of w_k.
typedef struct {
  double part[WS_MAX_RADIUS][WS_MAX_RADIUS][WS_MAX_RADIUS];
} difference_parts;

static double choose(int n, int k) {
  double ways = 1.0;
  for (int i = 0; i < k; i++) ways = ways * (n - i) / (i + 1);
  return ways;
}

static difference_parts split_stencil(const ws_problem *problem) {
  difference_parts parts = {0};
  double factor[WS_MAX_RADIUS + 1];
  for (int k = problem->radius; k >= 1; k--) {
    factor[k] = fabs(ws_second_derivative_weight(problem, k));
    for (int m = k + 1; m <= problem->radius; m++) factor[k] -= factor[m] * choose(2 * m, m + k);
    for (int m = k; m <= problem->radius; m++) {
      for (int i = 0; i <= m - k; i++) {
        parts.part[k - 1][m - 1][i] = factor[m] * (choose(m, i) * choose(m, i + k));
      }
    }
  }
  return parts;
}

// least[m - 1][i] is the least of the m apertures that start i faces before the pair.
static double pair_aperture(const difference_parts *parts, int radius, int k,
                            double least[WS_MAX_RADIUS][WS_MAX_RADIUS]) {
  double sum = 0.0, whole = 0.0;
  for (int m = k; m <= radius; m++) {
    for (int i = 0; 2 * i <= m - k; i++) {
      const double part = parts->part[k - 1][m - 1][i] * (2 * i == m - k ? 0.5 : 1.0);
      sum += part * (least[m - 1][i] + least[m - 1][m - k - i]);
      whole += part * 2.0;
    }
  }
  return sum / whole;
}

void ws_apply_apertures(const ws_builder *builder, ws_acoustic_patch *patch, int axis) {
  const int stride = axis == 0 ? 1 : patch->sampled.line[0].count;
  const int radius = builder->model->problem.radius, margin = radius * stride;
  const difference_parts parts = split_stencil(&builder->model->problem);
  const double *aperture = patch->work;
  flag_near_cuts(&patch->sampled, radius);
  for (int cell = margin; cell < ws_patch_cells(&patch->sampled) - margin; cell++) {
    if (!patch->sampled.covered[cell]) continue;
    double least[WS_MAX_RADIUS][WS_MAX_RADIUS];
    for (int i = 0; i < radius; i++) {
      double running = INFINITY;
      for (int m = 1; m <= radius; m++) {
        running = least[m - 1][i] = WS_MIN(running, aperture[cell + (m - 1 - i) * stride]);
      }
    }
    for (int k = 1; k <= radius; k++) {
      patch->coupling[axis][k - 1][cell] *= pair_aperture(&parts, radius, k, least);
    }
  }
}

// ---- volumes ----

static double sum_of_block(const double *values, int width) {
  const double *above = values - width, *below = values + width;
  return values[0] + ((values[-1] + values[1]) + (above[0] + below[0])) +
         ((above[-1] + below[1]) + (above[1] + below[-1]));
}

// Next to a node that is held at zero the pressure is small, so added compliance does no harm.
static bool touches_free_node(const ws_medium_patch *patch, int cell) {
  const int width = patch->line[0].count;
  const uint8_t *here = patch->obstacle + cell;
  return here[-1] == WS_OBSTACLE_FREE || here[1] == WS_OBSTACLE_FREE ||
         here[-width] == WS_OBSTACLE_FREE || here[width] == WS_OBSTACLE_FREE;
}

// The squared speed whose time step a node must allow. Loss can raise its own above the fastest.
static double top_speed_squared(const ws_builder *builder, const ws_acoustic_patch *patch,
                                int cell) {
  const double own = patch->modulus[cell] / ws_relative_density(builder, &patch->sampled, cell);
  return WS_MAX(builder->speed.high * builder->speed.high, own);
}

// Divides the moduli by the volumes, and sets the loads. Sets `excess` to the compliance that each
// node has beyond what its load needs.
static void find_excess(const ws_builder *builder, ws_acoustic_patch *patch, double *excess) {
  ws_medium_patch *sampled = &patch->sampled;
  const int cells = ws_patch_cells(sampled);
  double *top = sampled->scratch[0];
  flag_near_cuts(sampled, 0);
  for (int cell = 0; cell < cells; cell++) {
    if (sampled->obstacle[cell]) continue;
    top[cell] = top_speed_squared(builder, patch, cell);
    if (sampled->covered[cell]) patch->modulus[cell] /= ws_volume_of(sampled, cell);
  }
  ws_find_loads(builder, patch);
  for (int cell = 0; cell < cells; cell++) {
    excess[cell] = 0.0;
    if (sampled->obstacle[cell]) continue;
    const double compliance = 1.0 / patch->modulus[cell];
    const double beyond = compliance - patch->load[cell] / top[cell];
    if (fabs(beyond) > 1e-12 * compliance) excess[cell] = beyond;  // more than rounding
  }
}

// A node with too little compliance for its load would shorten the time step. It is given what it
// lacks, and its neighbours give up as much if they can spare it, so that the total stays right.
void ws_apply_volumes(const ws_builder *builder, ws_acoustic_patch *patch) {
  ws_medium_patch *sampled = &patch->sampled;
  const int width = sampled->line[0].count, cells = ws_patch_cells(sampled);
  double *excess = sampled->scratch[1], *spare = sampled->scratch[0], *taken = patch->work;
  find_excess(builder, patch, excess);
  for (int cell = 0; cell < cells; cell++) {
    spare[cell] = WS_MAX(excess[cell], 0.0);
    taken[cell] = 0.0;
  }
  flag_near_cuts(sampled, builder->model->problem.radius);
  for (int cell = 0; cell < cells; cell++) {
    if (!sampled->covered[cell] || !(excess[cell] < 0.0)) continue;
    patch->modulus[cell] = 1.0 / (1.0 / patch->modulus[cell] - excess[cell]);
    const double offered = sum_of_block(spare + cell, width);
    if (offered > 0.0 && !touches_free_node(sampled, cell)) taken[cell] = -excess[cell] / offered;
  }
  for (int cell = 2 * width; cell < cells - 2 * width; cell++) {
    const double share = spare[cell] > 0.0 ? sum_of_block(taken + cell, width) : 0.0;
    if (share == 0.0) continue;
    // It keeps a little, in case it has no couplings and so could spare everything.
    patch->modulus[cell] = 1.0 / (1.0 / patch->modulus[cell] - WS_MIN(share, 0.999) * spare[cell]);
  }
}
