#include "sim/model/builder.h"

#include <omp.h>
#include <stdio.h>

#include "sim/signal/warp.h"

int ws_threads_for(const ws_builder *builder, int64_t tasks) {
  if (tasks < 16) return 1;
  return builder->options.threads > 0 ? builder->options.threads : omp_get_max_threads();
}

ws_extent_text ws_grid_extent(const ws_builder *builder) {
  const ws_point first = builder->spec->grid.first_node;
  const ws_point last =
      ws_user_point(builder, (ws_point){(builder->size[0] - 1) * builder->spacing[0],
                                        (builder->size[1] - 1) * builder->spacing[1]});
  ws_extent_text extent;
  snprintf(extent.text, sizeof extent.text,
           "spans x from %.10g to %.10g m and y from %.10g to %.10g m", first.x, last.x, first.y,
           last.y);
  return extent;
}

bool ws_has_side(const ws_builder *builder, ws_side_kind kind) {
  for (int s = 0; s < 4; s++) {
    const ws_spec_side *side = &builder->spec->boundary.side[s / 2][s % 2];
    const bool is_rigid_wall = side->kind == WS_SIDE_WALL && side->absorption == 0.0;
    if ((is_rigid_wall ? WS_SIDE_RIGID : side->kind) == kind) return true;
  }
  return false;
}

bool ws_has_walls(const ws_builder *builder) {
  return ws_has_side(builder, WS_SIDE_WALL) || builder->has_absorbing_obstacles;
}

bool ws_boundaries_absorb(const ws_builder *builder) {
  return ws_has_side(builder, WS_SIDE_ABSORBING) || ws_has_walls(builder);
}

bool ws_holds_mean(const ws_builder *builder) {
  return ws_has_side(builder, WS_SIDE_FREE) || builder->has_free_obstacles ||
         ws_boundaries_absorb(builder);
}

int64_t ws_step_at(double time, double dt) {
  return (int64_t)WS_MIN(ceil(time / dt * (1.0 - 1e-13)), 0x1p62);
}

double ws_leapfrog_frequency(double frequency, double dt) {
  const double radians = 2.0 * WS_PI * dt;
  return ws_to_leapfrog(radians * frequency) / radians;
}

wavesim_error *ws_next_warning(ws_builder *builder) {
  ws_model *model = builder->model;
  if (model->warning_count < WS_MAX_WARNINGS) model->warning_count++;
  return &model->warnings[model->warning_count - 1];
}

wavesim_status ws_require_density(const ws_builder *builder, ws_origin origin, const char *member,
                                  wavesim_error *error) {
  if (builder->model->has_property[WS_DENSITY]) return WAVESIM_OK;
  return WS_REJECT(error, origin, member,
                   "needs the medium's density, in kg/m^3: about 1000 for water, or 1.2 for air");
}

void ws_name_shot(const ws_builder *builder, int shot, wavesim_error *message) {
  const ws_spec *spec = builder->spec;
  if (spec->shots.count > 0) ws_explain_where(message, "shot %d", spec->shots.first_number + shot);
}

// The limits leave room for the field to build up, and for its square in the energy.
wavesim_status ws_check_magnitude(const ws_builder *builder, double magnitude, ws_origin origin,
                                  const char *member, wavesim_error *error) {
  const bool single = builder->model->problem.precision == WS_FLOAT32;
  const double most = single ? 1e30 : 1e120;
  if (magnitude == 0.0 || (magnitude >= 1.0 / most && magnitude <= most)) return WAVESIM_OK;
  return WS_REJECT(error, origin, member, "a peak of %g is outside the %g to %g that %s can carry",
                   magnitude, 1.0 / most, most, single ? "float32" : "float64");
}
