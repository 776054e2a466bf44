#include "kernels/reference/patch.h"

#include <stdlib.h>

static bool map_axis(ws_patch *patch, int a) {
  const size_t count = (size_t)patch->size[a] + (size_t)2 * WS_MAX_RADIUS;
  patch->place[a] = calloc(count, sizeof(int));
  patch->sign[a] = calloc(count, sizeof(int));
  if (!patch->place[a] || !patch->sign[a]) return false;
  for (int i = 0; i < (int)count; i++) {
    int sign;
    const int node = ws_fold(&patch->problem->axis[a], patch->first[a] + i - WS_MAX_RADIUS, &sign);
    const int place = ws_patch_index(patch, a, node);
    patch->place[a][i] = WS_MAX(place, 0);
    patch->sign[a][i] = place < 0 ? 0 : sign;
  }
  return true;
}

wavesim_status ws_patch_allocate(ws_patch *patch, const ws_problem *problem, ws_rect nodes,
                                 wavesim_error *error) {
  *patch = (ws_patch){
      .problem = problem,
      .stencil = ws_stencil_of(problem),
      .first = {nodes.x, nodes.y},
      .size = {nodes.width, nodes.height},
      .wavelet_values = calloc((size_t)problem->sources.count + 1, sizeof(double)),
  };
  const size_t cells = (size_t)nodes.width * (size_t)nodes.height;
  bool made = patch->wavelet_values && map_axis(patch, 0) && map_axis(patch, 1);
  for (int f = 0; made && f < WS_FIELDS; f++) {
    const ws_field field = ws_field_of(problem, f);
    if (field.width == 0) continue;
    patch->field[f] = calloc(cells, field.precision);
    made = patch->field[f] != NULL;
  }
  for (int a = 0; made && a < 2; a++) {
    if (!patch->field[WS_PSI + a]) continue;
    patch->new_psi[a] = calloc(cells, problem->precision);
    made = patch->new_psi[a] != NULL;
  }
  return made ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

void ws_patch_release(ws_patch *patch) {
  for (int a = 0; a < 2; a++) {
    free(patch->place[a]);
    free(patch->sign[a]);
    free(patch->new_psi[a]);
  }
  for (int f = 0; f < WS_FIELDS; f++) free(patch->field[f]);
  free(patch->wavelet_values);
  *patch = (ws_patch){0};
}
