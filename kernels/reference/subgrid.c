#include "kernels/reference/subgrid.h"

#include <stdlib.h>

static bool map_axis(ws_subgrid *grid, int a) {
  const size_t count = (size_t)grid->size[a] + (size_t)2 * WS_MAX_RADIUS;
  grid->place[a] = calloc(count, sizeof(int));
  grid->sign[a] = calloc(count, sizeof(int));
  if (!grid->place[a] || !grid->sign[a]) return false;
  for (int i = 0; i < (int)count; i++) {
    int sign;
    const int node = ws_fold(&grid->problem->axis[a], grid->first[a] + i - WS_MAX_RADIUS, &sign);
    const int place = ws_subgrid_index(grid, a, node);
    grid->place[a][i] = WS_MAX(place, 0);
    grid->sign[a][i] = place < 0 ? 0 : sign;
  }
  return true;
}

wavesim_status ws_subgrid_set_problem(ws_subgrid *grid, const ws_problem *problem,
                                      wavesim_error *error) {
  grid->problem = problem;
  grid->stencil = ws_stencil_of(problem);
  free(grid->wavelet_values);
  grid->wavelet_values = calloc((size_t)problem->sources.count + 1, sizeof(double));
  return grid->wavelet_values ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

wavesim_status ws_subgrid_allocate(ws_subgrid *grid, const ws_problem *problem, ws_rect nodes,
                                   wavesim_error *error) {
  *grid = (ws_subgrid){.first = {nodes.x, nodes.y},
                       .size = {nodes.width, nodes.height},
                       .end = {nodes.width, nodes.height}};
  WS_TRY(ws_subgrid_set_problem(grid, problem, error));
  const size_t cells = (size_t)nodes.width * (size_t)nodes.height;
  bool made = map_axis(grid, 0) && map_axis(grid, 1);
  for (int f = 0; made && f < WS_FIELDS; f++) {
    const ws_field field = ws_field_of(problem, f);
    if (field.width == 0) continue;
    grid->field[f] = calloc(cells, field.precision);
    made = grid->field[f] != NULL;
  }
  for (int f = 0; made && f < WS_EVOLVED_FIELDS; f++) {
    if (!grid->field[f] || !ws_has_stencil(&problem->physics->field[f], problem->transposed))
      continue;
    grid->next[f] = calloc(cells, problem->precision);
    made = grid->next[f] != NULL;
  }
  return made ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

void ws_subgrid_set_shot(ws_subgrid *grid, int shot) {
  const ws_problem *problem = grid->problem;
  grid->shot = shot;
  grid->medium = ws_medium_of(problem, shot);
  grid->plane_start = grid->medium * (int64_t)(ws_plane_bytes(problem) / problem->precision);
}

void ws_subgrid_set_wavelets(ws_subgrid *grid, int64_t step) {
  const ws_problem *problem = grid->problem;
  for (int64_t s = 0; s < problem->sources.count; s++) {
    grid->wavelet_values[s] = ws_wavelet_value(&problem->sources.wavelets[s],
                                               problem->sources.samples, step, problem->dt);
  }
}

double ws_subgrid_force(const ws_subgrid *grid, int64_t n) {
  const ws_taps *taps = &grid->problem->sources.taps;
  double force = 0;
  for (int64_t t = taps->first[n]; t < taps->first[n + 1]; t++) {
    force = fma(taps->taps[t].weight, grid->wavelet_values[taps->taps[t].index], force);
  }
  return force;
}

void ws_subgrid_release(ws_subgrid *grid) {
  for (int a = 0; a < 2; a++) {
    free(grid->place[a]);
    free(grid->sign[a]);
  }
  for (int f = 0; f < WS_EVOLVED_FIELDS; f++) free(grid->next[f]);
  for (int f = 0; f < WS_FIELDS; f++) free(grid->field[f]);
  free(grid->wavelet_values);
  *grid = (ws_subgrid){0};
}
