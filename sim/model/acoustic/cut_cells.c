// Sums here pair terms from opposite ends, so that a mirror image has the same bits. Loops run
// across the ends of rows; what they compute within WS_MATERIAL_REACH of the edges is never read.
#include "sim/model/acoustic/cut_cells.h"

#include "sim/model/acoustic/load.h"

void ws_flag_near_cuts(ws_medium_patch *patch, int reach) {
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
  ws_flag_near_cuts(sampled, 0);
  for (int cell = 0; cell < cells; cell++) {
    aperture[cell] = 1.0;
    if (!sampled->covered[cell] || !sampled->covered[cell + stride]) continue;
    const ws_face face = ws_face_after(builder, sampled, axis, cell);
    density[cell] = face.density / builder->density.high;
    aperture[cell] = face.aperture;
    any |= face.aperture != 1.0;
  }
  return any;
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
  ws_flag_near_cuts(sampled, 0);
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
  ws_flag_near_cuts(sampled, builder->model->problem.radius);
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
