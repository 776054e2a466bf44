#include "sim/setup/shots_file.h"

#include <inttypes.h>

static wavesim_status make_geometry(const ws_config *config, const ws_spec_array *headers,
                                    ws_geometry *geometry, wavesim_error *error) {
  const __typeof__(config->shots_file) *given = &config->shots_file;
  const ws_map_line line = {{given->line.from.x, given->line.from.y},
                            {given->line.to.x, given->line.to.y}};
  const ws_geometry_options options = {
      .scale = given->scale,
      .line = given->line.origin ? &line : NULL,
      .source_depth =
          ws_setting_member(given->origin, "source_depth") ? &given->source_depth : NULL,
      .receiver_depth =
          ws_setting_member(given->origin, "receiver_depth") ? &given->receiver_depth : NULL,
      .records = ws_setting_member(given->origin, "records") ? given->records : NULL,
      .every = given->every};
  const wavesim_status status = ws_geometry_make(headers->values, &options, geometry, error);
  if (status == WAVESIM_BAD_INPUT) {
    return WS_REJECT(error, given->origin, "file", "%s: %s", headers->path, error->message);
  }
  WS_TRY(status);
  if (geometry->warning.message[0]) {
    ws_explain_setting(&geometry->warning, given->origin, "file", "%s: %s", headers->path,
                       geometry->warning.message);
  }
  if (geometry->shot_count <= WS_MAX_SHOTS) return WAVESIM_OK;
  return WS_REJECT(error, given->origin, "file",
                   "%s has %" PRId64
                   " shots, past the limit of %d; choose some with records or every",
                   headers->path, geometry->shot_count, WS_MAX_SHOTS);
}

// Headers often leave depths out, and on a free top that would give only zeros.
static wavesim_status require_depth(const ws_spec *spec, const char *setting, const char *what,
                                    const double range[2], wavesim_error *error) {
  const bool is_free_at_0 =
      spec->boundary.side[1][0].kind == WS_SIDE_FREE && spec->grid.first_node.y == 0;
  if (!is_free_at_0 || range[0] != 0 || range[1] != 0) return WAVESIM_OK;
  if (ws_setting_member(spec->shots.origin, setting)) return WAVESIM_OK;
  return WS_REJECT(error, spec->shots.origin, setting,
                   "is needed: the file's headers put all %s at depth 0, on the free surface, "
                   "where the pressure is always zero",
                   what);
}

// The mean of the sources' points, which is also what an export writes for them.
static ws_point middle_of_sources(const ws_spec *spec) {
  ws_point sum = {0, 0};
  double count = 0;
  for (int64_t s = 0; s < spec->source_count; s++) {
    const ws_points points = ws_source_points(spec, &spec->sources[s]);
    for (int64_t p = 0; p < points.count; p++) sum = ws_point_sum(sum, points.at[p]);
    count += (double)points.count;
  }
  return (ws_point){sum.x / count, sum.y / count};
}

static wavesim_status list_shots(ws_shots_file *self, ws_spec *spec, wavesim_error *error) {
  const ws_geometry *geometry = &self->geometry;
  self->list = calloc((size_t)geometry->shot_count, sizeof *self->list);
  self->spreads = calloc((size_t)geometry->shot_count, sizeof *self->spreads);
  if (!self->list || !self->spreads) return WS_OUT_OF_MEMORY(error);
  const ws_point middle = middle_of_sources(spec);
  for (int64_t s = 0; s < geometry->shot_count; s++) {
    const ws_geometry_shot *shot = &geometry->shots[s];
    self->spreads[s] = (ws_spec_receiver){
        .origin = spec->shots.origin,
        .points = {.count = shot->count, .at = (const ws_point *)geometry->receivers[shot->first]},
        .is_dead = &geometry->is_dead[shot->first]};
    self->list[s] = (ws_spec_shot){.origin = spec->shots.origin,
                                   .source_count = spec->source_count,
                                   .sources = spec->sources,
                                   .receiver_count = 1,
                                   .receivers = &self->spreads[s],
                                   .source_shift.by = ws_point_difference(
                                       (ws_point){shot->source[0], shot->source[1]}, middle)};
  }
  spec->shots.count = geometry->shot_count;
  spec->shots.list = self->list;
  return WAVESIM_OK;
}

wavesim_status ws_shots_file_apply(ws_shots_file *self, const ws_config *config, ws_spec *spec,
                                   wavesim_error *error) {
  if (!config->shots_file.origin) return WAVESIM_OK;
  const ws_geometry *geometry = &self->geometry;
  WS_TRY(make_geometry(config, &spec->arrays[config->shots_file.array], &self->geometry, error));
  WS_TRY(require_depth(spec, "source_depth", "sources", geometry->source_range[1], error));
  WS_TRY(require_depth(spec, "receiver_depth", "receivers", geometry->receiver_range[1], error));
  return list_shots(self, spec, error);
}

void ws_shots_file_release(ws_shots_file *self) {
  ws_geometry_release(&self->geometry);
  free(self->list);
  free(self->spreads);
  *self = (ws_shots_file){0};
}
