#include "kernels/derivatives.h"

const ws_derivative_kernels *ws_derivative_kernels_for(const ws_problem *problem,
                                                       const ws_device *device) {
  const ws_derivative_physics *physics = problem->physics->derivatives;
  return (device->backend->queues ? physics->cuda
                                  : physics->host)[problem->precision == WS_FLOAT64];
}

ws_shot_frames ws_shot_frames_of(const ws_problem *problem, const ws_frames *frames, int shot,
                                 int64_t first_step, bool goes_back) {
  ws_shot_frames view = {.first = ws_frame_at(frames, first_step),
                         .stride = goes_back ? -frames->bytes : frames->bytes};
  for (int f = 0; f < WS_EVOLVED_FIELDS; f++) {
    const ws_field field = ws_field_of(problem, f);
    view.offset[f] =
        frames->offset[f] + (int64_t)shot * field.width * field.height * field.precision;
  }
  return view;
}

static int64_t wall_index(const ws_problem *problem, int64_t wall) {
  const ws_node node = problem->walls.nodes.at[wall];
  return ws_plane_index(ws_plane_pitch(problem->axis[0].size), node.x, node.y);
}

void ws_spread_over_walls(const ws_problem *problem, const double *values, ws_precision precision,
                          void *plane) {
  for (int64_t n = 0; n < problem->walls.nodes.count; n++) {
    ws_put(precision, plane, wall_index(problem, n), values[n]);
  }
}

void ws_gather_from_walls(const ws_problem *problem, const double *plane, double *values) {
  for (int64_t n = 0; n < problem->walls.nodes.count; n++)
    values[n] = plane[wall_index(problem, n)];
}

static double share_along(const ws_axis *axis, int node) {
  const bool is_last = node == axis->size - 1;
  return (node == 0 || is_last) && axis->edge[is_last] == WS_EDGE_EVEN ? 0.5 : 1;
}

double ws_cell_share(const ws_problem *problem, ws_node node) {
  return share_along(&problem->axis[0], node.x) * share_along(&problem->axis[1], node.y);
}

static ws_position position_at(const ws_axis *axis, int at) {
  ws_position position = {.pml_index = -1};
  position.node = ws_fold(axis, at, &position.sign);
  if (at < 0 || at >= axis->size) return position;
  position.share = share_along(axis, at);
  position.pml_index = ws_region_index(axis, WS_REGION_PML, at);
  if (axis->damping) position.damping = axis->damping[at];
  return position;
}

static bool list_positions(const ws_problem *problem, int a, ws_medium_view *view,
                           ws_constants *constants) {
  const ws_axis *axis = &problem->axis[a];
  const int count = axis->size + 2 * WS_MAX_RADIUS;
  ws_position *list =
      ws_constants_make(constants, (void *)&view->position[a], (size_t)count, sizeof *list);
  if (!list) return false;
  for (int i = 0; i < count; i++) list[i] = position_at(axis, i - WS_MAX_RADIUS);
  view->size[a] = axis->size;
  view->pml_size[a] = ws_region_size(axis, WS_REGION_PML);
  view->regular[a][0] = WS_MAX(axis->pml[0], 1);
  view->regular[a][1] = axis->size - WS_MAX(axis->pml[1], 1);
  return true;
}

static bool list_planes(const ws_problem *problem, unsigned planes, ws_medium_view *view,
                        ws_constants *constants) {
  for (int p = 0; p < WS_MAX_PLANES; p++) {
    if (!(planes >> p & 1)) continue;
    ws_constants_borrow(constants, (void *)&view->plane[p], problem->medium.plane[p],
                        ws_plane_bytes(problem));
  }
  if (!(planes >> WS_WALL_LOSS & 1)) return true;
  void *loss =
      ws_constants_make(constants, (void *)&view->plane[WS_WALL_LOSS], ws_plane_bytes(problem), 1);
  if (loss) ws_spread_over_walls(problem, problem->walls.loss, problem->precision, loss);
  return loss != NULL;
}

wavesim_status ws_medium_view_make(const ws_problem *problem, unsigned coefficients,
                                   bool for_scattering, ws_device *device, ws_constants *constants,
                                   ws_medium_view *view, wavesim_error *error) {
  *view = (ws_medium_view){.coefficients = coefficients,
                           .radius = problem->radius,
                           .pitch = ws_plane_pitch(problem->axis[0].size),
                           .stencil = ws_stencil_of(problem)};
  const unsigned planes = problem->physics->derivatives->planes(coefficients, for_scattering);
  ws_constants_begin(constants);
  const bool is_listed = list_positions(problem, 0, view, constants) &&
                         list_positions(problem, 1, view, constants) &&
                         list_planes(problem, planes, view, constants);
  const wavesim_status status =
      is_listed ? ws_constants_upload(constants, device, error) : WS_OUT_OF_MEMORY(error);
  ws_constants_end(constants);
  return status;
}
