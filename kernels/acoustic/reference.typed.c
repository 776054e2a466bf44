// The acoustic step for the reference backend, as plainly as it can be written.
#include "kernels/acoustic/energy.h"
#include "kernels/host/float_mode.h"
#include "kernels/reference/subgrid.h"

enum { LINE = 2 * WS_MAX_RADIUS + 1 };

// A node of the subgrid.
typedef struct {
  int index[2], node[2];
  int64_t cell;   // in the subgrid's fields
  int64_t plane;  // in the medium's planes
} site;

WS_INLINE site site_at(const ws_subgrid *grid, int i, int j) {
  const int x = ws_subgrid_node(grid, 0, i), y = ws_subgrid_node(grid, 1, j);
  return (site){
      {i, j},
      {x, y},
      (int64_t)j * grid->size[0] + i,
      grid->plane_start + ws_plane_index(ws_plane_pitch(grid->problem->axis[0].size), x, y)};
}

// Returns false if the node is not in the subgrid.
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

// What a node's term along one axis is computed from, as update.h names it.
typedef struct {
  real p[LINE], d[LINE - 1];
  real before[WS_MAX_RADIUS], after[WS_MAX_RADIUS];  // with variable density
} neighbours;

// The PML's terms at the node that lies k on from the site along `axis`.
WS_INLINE void read_damping(const ws_subgrid *grid, int axis, const site *at, int k, real *term) {
  const ws_damping damping = ws_damping_at(grid->problem, axis, grid->medium, at->node[axis] + k);
  for (int t = 0; t < WS_PML_TERMS; t++) term[t] = ws_narrow(damping.term[t]);
}

// Applies the PML to `term`, and advances psi and zeta.
WS_INLINE real absorb(ws_subgrid *grid, const ws_weights *w, int axis, const site *at,
                      const neighbours *near, real term) {
  const int radius = grid->problem->radius;
  real psi[LINE] = {0};
  read_line(grid, WS_PSI + axis, axis, at, psi);
  real *zeta = (real *)grid->field[WS_ZETA + axis] + at->cell;
  ws_pml_node before = {.psi = psi[radius - 1]}, here = {.psi = psi[radius], .zeta = *zeta};
  read_damping(grid, axis, at, -1, before.term);
  read_damping(grid, axis, at, 0, here.term);
  const real buoyancy = ws_has_density(&grid->problem->medium) ? near->after[0] : 1;
  const real v = ((const real *)grid->field[WS_V])[at->cell];
  term = ws_absorb(w, radius, before, &here, term, buoyancy, near->d, v);
  ((real *)grid->next[WS_PSI + axis])[at->cell] = here.psi;
  *zeta = here.zeta;
  return term;
}

// The same in a transposed problem.
WS_INLINE real absorb_transposed(ws_subgrid *grid, const ws_weights *w, int axis, const site *at,
                                 const neighbours *near, real term) {
  const int radius = grid->problem->radius;
  real pml[LINE][WS_PML_TERMS] = {{0}}, psi[LINE] = {0}, zeta[LINE] = {0};
  real m[LINE] = {0}, full[LINE] = {0}, plain[LINE] = {0};
  read_line(grid, WS_PSI + axis, axis, at, psi);
  read_line(grid, WS_ZETA + axis, axis, at, zeta);
  for (int i = 0; i <= 2 * radius; i++) {
    read_damping(grid, axis, at, i - radius, pml[i]);
    m[i] = ws_filter(pml[i] + WS_NODE_FILTER, near->p[i], &zeta[i]);
  }
  for (int i = 0; i < 2 * radius; i++) {
    const real g = ws_filter(pml[i] + WS_FACE_FILTER, m[i + 1] - m[i], &psi[i]);
    const ws_face_flux flux = ws_split_flux(radius, pml[i][WS_FULL_ORDER], g);
    full[i] = flux.full, plain[i] = flux.plain;
  }
  ((real *)grid->next[WS_PSI + axis])[at->cell] = psi[radius];
  ((real *)grid->next[WS_ZETA + axis])[at->cell] = zeta[radius];
  const real *here = pml[radius], v = ((const real *)grid->field[WS_V])[at->cell];
  const real wall = ws_wall_term(radius, plain[radius - 1], plain[radius], here[WS_ADMITTANCE], v);
  return ws_has_density(&grid->problem->medium)
             ? ws_transposed_divergence(w, radius, full, wall, near->before, near->after,
                                        here[WS_REPLACES], term)
             : ws_transposed_curvature(w, radius, full, wall);
}

// One axis's part of L p. With `absorbing`, applies the PML.
WS_INLINE real axis_term(ws_subgrid *grid, const ws_weights *w, int axis, const site *at,
                         bool absorbing) {
  const ws_problem *problem = grid->problem;
  const int radius = problem->radius;
  neighbours near = {0};
  read_line(grid, WS_P, axis, at, near.p);
  for (int i = 0; i < 2 * radius; i++) near.d[i] = near.p[i + 1] - near.p[i];

  real term;
  if (ws_has_density(&problem->medium)) {
    const int64_t stride = axis == 0 ? 1 : ws_plane_pitch(problem->axis[0].size);
    for (int k = 1; k <= radius; k++) {
      const real *coupling = problem->medium.plane[ws_coupling(axis, k - 1)];
      near.before[k - 1] = coupling[at->plane - k * stride];
      near.after[k - 1] = coupling[at->plane];
    }
    term = ws_divergence(w, radius, near.p, near.before, near.after);
  } else {
    term = ws_curvature(w, radius, near.d);
  }

  const ws_axis *along = &problem->axis[axis];
  const int node = at->node[axis];
  if (!absorbing || (node >= along->pml[0] && node < along->size - along->pml[1])) return term;
  return problem->transposed ? absorb_transposed(grid, w, axis, at, &near, term)
                             : absorb(grid, w, axis, at, &near, term);
}

// `f` is the Laplacian or a source's force.
WS_INLINE void add_to_v(ws_subgrid *grid, const ws_weights *w, const site *at, real f,
                        bool is_force) {
  const ws_medium *medium = &grid->problem->medium;
  const real stiffness = ((const real *)medium->plane[WS_STIFFNESS])[at->plane];
  real *v = (real *)grid->field[WS_V] + at->cell;
  if (!medium->plane[WS_RELAXATION]) {
    *v = ws_accelerate(*v, stiffness, f);
    return;
  }
  const real relaxation = ((const real *)medium->plane[WS_RELAXATION])[at->plane];
  real memory[WS_MECHANISMS];
  for (int m = 0; m < WS_MECHANISMS; m++) {
    memory[m] = ((real *)grid->field[WS_MEMORY + m])[at->cell];
  }
  *v = is_force ? ws_inject(w, *v, stiffness, f, relaxation, memory)
                : ws_accelerate(*v, stiffness, ws_relax(w, f, relaxation, memory));
  for (int m = 0; m < WS_MECHANISMS; m++) {
    ((real *)grid->field[WS_MEMORY + m])[at->cell] = memory[m];
  }
}

static void damp_walls(ws_subgrid *grid) {
  const ws_problem *problem = grid->problem;
  real *v = grid->field[WS_V];
  for (int64_t n = 0; n < problem->walls.nodes.count; n++) {
    site at;
    if (!find_site(grid, problem->walls.nodes.at[n], &at)) continue;
    v[at.cell] = ws_damp(
        v[at.cell], ws_narrow(problem->walls.loss[grid->medium * problem->walls.nodes.count + n]));
  }
}

WS_WITH_FMA_IF_PRESENT static void accelerate_row(ws_subgrid *grid, const ws_weights *w, int j) {
  for (int i = grid->begin[0]; i < grid->end[0]; i++) {
    const site at = site_at(grid, i, j);
    const real along_x = axis_term(grid, w, 0, &at, true);
    const real along_y = axis_term(grid, w, 1, &at, true);
    add_to_v(grid, w, &at, ws_laplacian(w, grid->problem->radius, along_x, along_y), false);
  }
}

static void accelerate(ws_subgrid *grid, const ws_weights *w) {
  const int64_t nodes = (int64_t)(grid->end[0] - grid->begin[0]) * (grid->end[1] - grid->begin[1]);
#pragma omp parallel for if (nodes >= 400)
  for (int j = grid->begin[1]; j < grid->end[1]; j++) {
    const unsigned mode = ws_enter_float_mode(grid->problem->precision);
    accelerate_row(grid, w, j);
    ws_leave_float_mode(mode);
  }
  for (int f = WS_PSI; f < WS_MEMORY; f++) {
    if (!grid->next[f]) continue;
    void *old = grid->field[f];
    grid->field[f] = grid->next[f];
    grid->next[f] = old;
  }
}

static void inject_sources(ws_subgrid *grid, const ws_weights *w) {
  const ws_problem *problem = grid->problem;
  for (int64_t n = 0; n < problem->sources.nodes.count; n++) {
    site at;
    const ws_node node = problem->sources.nodes.at[n];
    if (node.shot != grid->shot || !find_site(grid, node, &at)) continue;
    add_to_v(grid, w, &at, ws_narrow(ws_subgrid_force(grid, n)), true);
  }
}

static void step(ws_subgrid *grid) {
  const ws_weights w = ws_weights_of(&grid->stencil);
  damp_walls(grid);
  accelerate(grid, &w);
  inject_sources(grid, &w);
  const int64_t cells = (int64_t)grid->size[0] * grid->size[1];
  real *p = grid->field[WS_P];
  const real *v = grid->field[WS_V];
  for (int64_t i = 0; i < cells; i++) p[i] += v[i];
}

// Sets v to minus half of what a step would add to it.
WS_WITH_FMA_IF_PRESENT static void rest_row(ws_subgrid *grid, int j) {
  const ws_weights w = ws_weights_of(&grid->stencil);
  const real *stiffness = grid->problem->medium.plane[WS_STIFFNESS];
  real *v = grid->field[WS_V];
  for (int i = 0; i < grid->size[0]; i++) {
    const site at = site_at(grid, i, j);
    const real f = ws_laplacian(&w, grid->problem->radius, axis_term(grid, &w, 0, &at, false),
                                axis_term(grid, &w, 1, &at, false));
    v[at.cell] = ws_canonical(ws_accelerate(0, stiffness[at.plane], f) / -2);
  }
}

static double row_energy(const ws_layout *layout, const char *state, int shot, int y) {
  const ws_weights w = ws_weights_of(&layout->stencil);
  double energy = 0;
  for (int x = 0; x < layout->axis[0].size; x++) {
    energy += ws_node_energy(layout, &w, layout->radius, state, shot, x, y);
  }
  return energy;
}

const ws_reference_physics WS_TYPED(ws_acoustic_reference) = {step, rest_row, row_energy};
