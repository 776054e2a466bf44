// Checks and copies a caller's medium.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "sim/core/arguments.h"
#include "sim/core/checks.h"

static wavesim_status check_sides(const wavesim_medium *medium, wavesim_error *error) {
  static const char *const names[] = {"left", "right", "top", "bottom"};
  const wavesim_side sides[] = {medium->left, medium->right, medium->top, medium->bottom};
  for (int s = 0; s < 4; s++) {
    const double absorption = medium->absorption[s];
    if ((unsigned)sides[s] > WAVESIM_WALL) {
      return WS_REJECT(error, &ws_medium_name, names[s], "%d is not a wavesim_side", (int)sides[s]);
    }
    if (sides[s] == WAVESIM_PERIODIC && sides[s ^ 1] != WAVESIM_PERIODIC) {
      return WS_REJECT(error, &ws_medium_name, names[s], "is periodic, so %s must be too",
                       names[s ^ 1]);
    }
    const double most = medium->diffuse[s] ? WS_MAX_DIFFUSE_ABSORPTION : 1.0;
    if (!(absorption >= 0.0 && absorption <= most)) {
      return WS_REJECT(error, &ws_medium_name, "absorption",
                       "must be from 0 to %g, not %g on the %s side", most, absorption, names[s]);
    }
    if (absorption != 0.0 && sides[s] != WAVESIM_WALL) {
      return WS_REJECT(error, &ws_medium_name, "absorption",
                       "is %g on the %s side, which is no wall", absorption, names[s]);
    }
  }
  return ws_check_whole("medium.pml_width", medium->pml_width, 0, WS_MAX_PML_WIDTH, error);
}

static wavesim_status check_obstacles(const wavesim_obstacles *given, wavesim_error *error) {
  const ws_origin name = &ws_array_names[WS_OBSTACLES];
  if (!ws_is_given(given->mask)) return WAVESIM_OK;
  if (given->kind != WAVESIM_RIGID && given->kind != WAVESIM_FREE && given->kind != WAVESIM_WALL) {
    return WS_REJECT(error, name, NULL, "kind must be WAVESIM_RIGID, WAVESIM_FREE or WAVESIM_WALL");
  }
  if (given->absorption != 0.0 && given->kind != WAVESIM_WALL) {
    return WS_REJECT(error, name, NULL, "have an absorption, but are no wall");
  }
  const double most = given->diffuse ? WS_MAX_DIFFUSE_ABSORPTION : 1.0;
  if (given->absorption >= 0.0 && given->absorption <= most) return WAVESIM_OK;
  return WS_REJECT(error, name, NULL, "absorption must be from 0 to %g, not %g", most,
                   given->absorption);
}

static wavesim_status check_q_band(const double band[2], wavesim_error *error) {
  if (band[0] == 0.0 && band[1] == 0.0) return WAVESIM_OK;
  for (int end = 0; end < 2; end++) WS_TRY(ws_check_positive("medium.q_band", band[end], error));
  if (band[0] <= band[1]) return WAVESIM_OK;
  return WS_REJECT(error, &ws_medium_name, "q_band", "must be [low, high], not [%g, %g]", band[0],
                   band[1]);
}

static wavesim_status check_medium(const wavesim_medium *medium, wavesim_error *error) {
  WS_TRY(ws_check_whole("medium.nx", medium->nx, 1, WS_MAX_NODES, error));
  WS_TRY(ws_check_whole("medium.ny", medium->ny, 1, WS_MAX_NODES, error));
  const int64_t most_models = WS_MIN(INT32_MAX, INT64_MAX / (medium->nx * medium->ny));
  WS_TRY(ws_check_whole("medium.models", medium->models, 0, most_models, error));
  WS_TRY(ws_check_positive("medium.dx", medium->dx, error));
  WS_TRY(ws_check_optional("medium.dy", medium->dy, error));
  WS_TRY(ws_check_optional("medium.max_speed", medium->max_speed, error));
  WS_TRY(ws_check_optional("medium.q_frequency", medium->q_frequency, error));
  WS_TRY(check_q_band(medium->q_band, error));
  WS_TRY(ws_check_optional("medium.aperture", medium->aperture, error));
  if (!isfinite(medium->origin[0]) || !isfinite(medium->origin[1])) {
    return WS_REJECT(error, &ws_medium_name, "origin", "must be finite, not (%g, %g)",
                     medium->origin[0], medium->origin[1]);
  }
  if (medium->order < 0 || medium->order > 2 * WS_MAX_RADIUS || medium->order % 2 != 0) {
    return WS_REJECT(error, &ws_medium_name, "order", "must be 2, 4, 6 or 8, not %d",
                     medium->order);
  }
  WS_TRY(check_obstacles(&medium->obstacles, error));
  return check_sides(medium, error);
}

static wavesim_status check_map(const char *name, const ws_array *map, int64_t ny, bool is_batch,
                                wavesim_error *error) {
  const int64_t bad = ws_first_invalid(map, true), row = bad / map->columns;
  if (bad < 0) return WAVESIM_OK;
  char model[24] = "";
  if (is_batch) snprintf(model, sizeof model, "%" PRId64 ", ", row / ny);
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s: element [%s%" PRId64 ", %" PRId64 "] is %g; it must be finite and positive",
                 name, model, row % ny, bad % map->columns, ws_array_get(map, bad));
}

static wavesim_status copy_mask(const ws_array_device *device, const wavesim_medium *medium,
                                ws_kept_array *kept, wavesim_error *error) {
  const char *name = ws_array_names[WS_OBSTACLES].name;
  const wavesim_array mask = medium->obstacles.mask;
  if (!ws_is_given(mask)) return WAVESIM_OK;
  WS_TRY(ws_check_argument(device, name, mask, medium->nx * medium->ny, "nx * ny", error));
  WS_TRY(ws_fetch_argument(device, name, mask, false, &kept->values, error));
  return ws_kept_back_up(kept, error);
}

static wavesim_status copy_medium(const ws_array_device *device, const wavesim_medium *medium,
                                  ws_kept_array *fresh, wavesim_error *error) {
  const wavesim_array given[WS_PROPERTIES] = {
      [WS_SPEED] = medium->speed, [WS_DENSITY] = medium->density, [WS_Q] = medium->q};
  const int64_t nodes = medium->nx * medium->ny;
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (p != WS_SPEED && !ws_is_given(given[p])) continue;
    const char *name = ws_array_names[p].name;
    const bool is_batch = medium->models > 0 && given[p].count != nodes;
    const int64_t maps = is_batch ? medium->models : 1;
    const char *shape = is_batch ? "models * nx * ny; or give nx * ny for all models" : "nx * ny";
    ws_array *values = &fresh[p].values;
    WS_TRY(ws_check_argument(device, name, given[p], maps * nodes, shape, error));
    WS_TRY(ws_copy_argument(device, given[p], medium->nx, values, error));
    WS_TRY(check_map(name, values, medium->ny, is_batch, error));
    WS_TRY(ws_kept_back_up(&fresh[p], error));
  }
  return copy_mask(device, medium, &fresh[WS_OBSTACLES], error);
}

wavesim_status ws_arguments_set_medium(ws_arguments *arguments, const ws_array_device *device,
                                       const wavesim_medium *medium, wavesim_error *error) {
  WS_TRY(check_medium(medium, error));
  ws_kept_array fresh[WS_KEPT_ARRAYS] = {0};
  WS_TRY(ws_arguments_keep(arguments, fresh, 0, WS_SOURCE_POSITIONS,
                           copy_medium(device, medium, fresh, error)));
  arguments->medium = *medium;
  arguments->version++;
  return WAVESIM_OK;
}
