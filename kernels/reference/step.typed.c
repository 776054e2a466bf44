// One time step, as plainly as it can be written.
#include "kernels/acoustic/fields.h"
#include "kernels/acoustic/update.h"
#include "kernels/engine/maps.h"
#include "kernels/host/float_mode.h"
#include "kernels/reference/subgrid.h"

// Without the instruction, a fused multiply-add is a library call.
#define WITH_FMA_IF_PRESENT __attribute__((target_clones("fma", "default")))

// A node of the patch.
typedef struct {
  int index[2], node[2];
  int64_t cell;   // in the patch's fields
  int64_t plane;  // in the medium's planes
} site;

WS_INLINE site site_at(const ws_subgrid *grid, int i, int j) {
  const int x = ws_subgrid_node(grid, 0, i), y = ws_subgrid_node(grid, 1, j);
  return (site){{i, j},
                {x, y},
                (int64_t)j * grid->size[0] + i,
                ws_plane_index(ws_plane_pitch(grid->problem->axis[0].size), x, y)};
}

// Returns false if the node is not in the patch.
static bool find_site(const ws_subgrid *grid, ws_node node, site *found) {
  const int i = ws_subgrid_index(grid, 0, node.x), j = ws_subgrid_index(grid, 1, node.y);
  if (i < 0 || j < 0) return false;
  *found = site_at(grid, i, j);
  return true;
}

// The 2 radius + 1 values of `field` along `axis`, centred on the site.
WS_INLINE void read_line(const ws_subgrid *grid, int field, int axis, const site *at, real *line) {
  const int radius = grid->problem->radius;
  const int64_t stride = axis == 0 ? 1 : grid->size[0];
  const real *values = (const real *)grid->field[field] + at->cell - at->index[axis] * stride;
  for (int k = -radius; k <= radius; k++) {
    const int i = at->index[axis] + k + WS_MAX_RADIUS, sign = grid->sign[axis][i];
    line[radius + k] = sign == 0 ? 0 : (real)sign * values[grid->place[axis][i] * stride];
  }
}

// One axis's part of L p. With `absorbing`, the layers' terms are added and their memory advanced.
WS_INLINE real axis_term(ws_subgrid *grid, const ws_weights *w, int axis, const site *at,
                         bool absorbing) {
  const ws_problem *problem = grid->problem;
  const int radius = problem->radius;
  real p[2 * WS_MAX_RADIUS + 1] = {0}, d[2 * WS_MAX_RADIUS] = {0};
  read_line(grid, WS_P, axis, at, p);
  for (int i = 0; i < 2 * radius; i++) d[i] = p[i + 1] - p[i];

  real term, buoyancy = 1;
  if (problem->medium.plane[ws_coupling(axis, 0)]) {
    const int64_t stride = axis == 0 ? 1 : ws_plane_pitch(problem->axis[0].size);
    real before[WS_MAX_RADIUS] = {0}, after[WS_MAX_RADIUS] = {0};
    for (int k = 1; k <= radius; k++) {
      const real *coupling = problem->medium.plane[ws_coupling(axis, k - 1)];
      before[k - 1] = coupling[at->plane - k * stride];
      after[k - 1] = coupling[at->plane];
    }
    term = ws_divergence(w, radius, p, before, after);
    buoyancy = after[0];
  } else {
    term = ws_curvature(w, radius, d);
  }

  const ws_axis *along = &problem->axis[axis];
  const int node = at->node[axis];
  if (!absorbing || (node >= along->pml[0] && node < along->size - along->pml[1])) return term;
  const ws_damping *damping = &along->damping[node];
  const ws_pml_terms pml = {ws_narrow(damping->decay), ws_narrow(damping->gain),
                            ws_narrow(damping->inner_decay), ws_narrow(damping->inner_gain),
                            ws_narrow(damping->slope)};
  real psi[2 * WS_MAX_RADIUS + 1] = {0};
  read_line(grid, WS_PSI + axis, axis, at, psi);
  return ws_absorb(w, radius, &pml, term, buoyancy, d, psi, (real *)grid->new_psi[axis] + at->cell,
                   (real *)grid->field[WS_ZETA + axis] + at->cell);
}

// Adds `f` to v: the Laplacian, or as a `kick` a source's force.
WS_INLINE void push(ws_subgrid *grid, const ws_weights *w, const site *at, real f, bool inject) {
  const ws_medium *medium = &grid->problem->medium;
  const real stiffness = ((const real *)medium->plane[WS_STIFFNESS])[at->plane];
  real *v = (real *)grid->field[WS_V] + at->cell;
  if (!medium->plane[WS_RELAXATION]) {
    *v = ws_accelerate(*v, stiffness, f);
    return;
  }
  const real relaxation = ((const real *)medium->plane[WS_RELAXATION])[at->plane];
  real memory[WS_MECHANISMS];
  for (int m = 0; m < WS_MECHANISMS; m++)
    memory[m] = ((real *)grid->field[WS_MEMORY + m])[at->cell];
  *v = inject ? ws_inject(w, *v, stiffness, f, relaxation, memory)
              : ws_accelerate(*v, stiffness, ws_relax(w, f, relaxation, memory));
  for (int m = 0; m < WS_MECHANISMS; m++)
    ((real *)grid->field[WS_MEMORY + m])[at->cell] = memory[m];
}

static void damp_walls(ws_subgrid *grid) {
  const ws_problem *problem = grid->problem;
  real *v = grid->field[WS_V];
  for (int64_t n = 0; n < problem->walls.nodes.count; n++) {
    site at;
    if (!find_site(grid, problem->walls.nodes.at[n], &at)) continue;
    v[at.cell] = ws_damp(v[at.cell], ws_narrow(problem->walls.loss[n]));
  }
}

WITH_FMA_IF_PRESENT static void accelerate(ws_subgrid *grid, const ws_weights *w) {
  for (int j = 0; j < grid->size[1]; j++) {
    for (int i = 0; i < grid->size[0]; i++) {
      const site at = site_at(grid, i, j);
      const real along_x = axis_term(grid, w, 0, &at, true);
      const real along_y = axis_term(grid, w, 1, &at, true);
      push(grid, w, &at, ws_laplacian(w, along_x, along_y), false);
    }
  }
  for (int a = 0; a < 2; a++) {
    void *old = grid->field[WS_PSI + a];
    grid->field[WS_PSI + a] = grid->new_psi[a];
    grid->new_psi[a] = old;
  }
}

static void inject_sources(ws_subgrid *grid, const ws_weights *w, int64_t step) {
  const ws_problem *problem = grid->problem;
  const ws_taps *taps = &problem->sources.taps;
  for (int64_t s = 0; s < problem->sources.count; s++) {
    grid->wavelet_values[s] = ws_wavelet_value(&problem->sources.wavelets[s],
                                               problem->sources.samples, step, problem->dt);
  }
  for (int64_t n = 0; n < problem->sources.nodes.count; n++) {
    site at;
    const ws_node node = problem->sources.nodes.at[n];
    if (node.shot != grid->shot || !find_site(grid, node, &at)) continue;
    double force = 0;
    for (int64_t t = taps->first[n]; t < taps->first[n + 1]; t++) {
      force = fma(taps->taps[t].weight, grid->wavelet_values[taps->taps[t].index], force);
    }
    push(grid, w, &at, ws_narrow(force), true);
  }
}

static void move(ws_subgrid *grid) {
  const int64_t cells = (int64_t)grid->size[0] * grid->size[1];
  real *p = grid->field[WS_P];
  const real *v = grid->field[WS_V];
  for (int64_t i = 0; i < cells; i++) p[i] += v[i];
  for (int f = 0; f < WS_PEAK; f++) {
    real *values = grid->field[f];
    for (int64_t i = 0; values && i < cells; i++) values[i] = ws_canonical(values[i]);
  }
}

// Gathers over the whole patch. What falls on the layers is never read.
WITH_FMA_IF_PRESENT static void accumulate_maps(ws_subgrid *grid, int64_t step) {
  const ws_problem *problem = grid->problem;
  const int64_t cells = (int64_t)grid->size[0] * grid->size[1];
  const real *p = grid->field[WS_P];
  double phasors[2 * WS_MAX_FREQUENCIES] = {0};
  for (int64_t k = 0; k < problem->maps.frequency_count; k++) {
    ws_phasor(problem->maps.frequency[k], problem->dt, step, &phasors[2 * k]);
  }
  for (int f = WS_PEAK; f < WS_FIELDS; f++) {
    double *sums = grid->field[f];
    for (int64_t i = 0; sums && i < cells; i++) sums[i] = ws_accumulate(f, sums[i], p[i], phasors);
  }
}

void WS_TYPED(ws_subgrid_step)(ws_subgrid *grid, int64_t step) {
  const unsigned mode = ws_enter_float_mode(grid->problem->precision);
  const ws_weights w = ws_weights_of(&grid->stencil);
  damp_walls(grid);
  accelerate(grid, &w);
  inject_sources(grid, &w, step);
  move(grid);
  if (step + 1 >= grid->problem->maps.first_step) accumulate_maps(grid, step + 1);
  ws_leave_float_mode(mode);
}

WITH_FMA_IF_PRESENT static void rest_row(ws_subgrid *grid, const ws_weights *w, int j) {
  const real *stiffness = grid->problem->medium.plane[WS_STIFFNESS];
  real *v = grid->field[WS_V];
  for (int i = 0; i < grid->size[0]; i++) {
    const site at = site_at(grid, i, j);
    const real f =
        ws_laplacian(w, axis_term(grid, w, 0, &at, false), axis_term(grid, w, 1, &at, false));
    v[at.cell] = ws_canonical(ws_accelerate(0, stiffness[at.plane], f) / -2);
  }
}

void WS_TYPED(ws_subgrid_rest)(ws_subgrid *grid) {
  const ws_weights w = ws_weights_of(&grid->stencil);
#pragma omp parallel for if ((int64_t)grid->size[0] * grid->size[1] > 1 << 18)
  for (int j = 0; j < grid->size[1]; j++) {
    const unsigned mode = ws_enter_float_mode(grid->problem->precision);
    rest_row(grid, &w, j);
    ws_leave_float_mode(mode);
  }
}
