// How long waves last among obstacles that absorb. Rays leave a few sources, and lose energy at
// obstacles and sides. They pass straight from one medium into another.
#include "sim/model/paths.h"
#include "sim/model/ray_cast.h"
#include "sim/model/spectrum.h"
#include "sim/model/stages.h"

enum { RAYS = 64, PICKS = 3 };

typedef struct {
  ws_point at;
  bool spans[2];  // its waves are the same all along this axis
} emitter;

typedef struct {
  ws_point at, direction;
  double travelled, energy;
} ray;

// Goes past the next outline or side. A ray that starts in an obstacle first leaves it.
static void advance(ws_caster *caster, bool sides_return, ray *path) {
  const ws_builder *builder = caster->builder;
  const double to_sides = ws_way_to_sides(builder, path->at, path->direction);
  const ws_segment near = ws_cast(caster, path->at, path->direction, to_sides);
  path->at = ws_point_along(path->at, path->direction, near.length);
  path->travelled += near.length;
  if (near.crossed == WS_BACKGROUND) {
    const ws_side_place side = ws_turn_at_side(builder, &path->at, &path->direction);
    path->energy *= sides_return ? ws_reflectivity(builder, side.axis, side.end) : 0.0;
    return;
  }
  const ws_segment far = ws_cast(caster, path->at, path->direction, to_sides - near.length);
  if (near.obstacle || !far.obstacle) return;
  const double along = ws_dot(path->direction, near.normal);
  const double echo = ws_echo_from(builder, &far, fabs(along));
  path->energy *= echo * echo;
  path->direction = ws_point_along(path->direction, near.normal, -2.0 * along);
}

// How far the rays go until WS_REVERBERATION_SHARE of their energy is left. The one that has gone
// least far is advanced next. If the work runs out, the decay so far is taken to go on.
static double path_from(const ws_builder *builder, emitter from, bool sides_return) {
  ws_caster caster = ws_new_caster(builder);
  ray rays[RAYS];
  for (int r = 0; r < RAYS; r++) {
    const bool is_plane = from.spans[0] != from.spans[1];
    const double turns = is_plane ? 0.5 * r + 0.25 * from.spans[0] : (r + 0.5) / RAYS;
    rays[r] = (ray){from.at, .energy = 1.0};
    ws_turn(turns, &rays[r].direction.x, &rays[r].direction.y);
  }
  for (;;) {
    ray *next = NULL;
    double left = 0.0, farthest = 0.0;
    for (ray *path = rays; path < rays + RAYS; path++) {
      left += path->energy / RAYS;
      farthest = WS_MAX(farthest, path->travelled);
      if (path->energy > 0.01 * WS_REVERBERATION_SHARE &&
          (!next || path->travelled < next->travelled))
        next = path;
    }
    if (left <= WS_REVERBERATION_SHARE || !next) return farthest;
    if (caster.work <= 0)
      return left < 1.0 ? next->travelled * ws_log(WS_REVERBERATION_SHARE) / ws_log(left)
                        : INFINITY;
    advance(&caster, sides_return, next);
  }
}

// A source whose waves never leave a room without loss does not count.
static void include(ws_builder *builder, emitter from) {
  const double held = path_from(builder, from, false);
  if (isinf(held)) return;
  ws_interval *longest = &builder->reverberation;
  longest->low = WS_MAX(longest->low, WS_MAX(held, builder->spacing[0]));
  const double with_sides = path_from(builder, from, true);
  longest->high = WS_MAX(longest->high, WS_MAX(with_sides, longest->low));
}

static int64_t pick(int64_t index, int64_t count) {
  return count <= PICKS ? index : index * (count - 1) / (PICKS - 1);
}

static void include_shot(ws_builder *builder, ws_spec_shot shot) {
  for (int64_t n = 0; n < WS_MIN(shot.source_count, PICKS); n++) {
    const ws_spec_source *source = &shot.sources[pick(n, shot.source_count)];
    const ws_points points = ws_source_points(builder->spec, source);
    emitter from = {.at = ws_point_moved(points, points.count / 2, shot.source_shift)};
    for (int a = 0; a < 2; a++) from.spans[a] = ws_source_spans(builder, source, a);
    include(builder, from);
  }
}

wavesim_status ws_trace_reverberation(ws_builder *builder, WS_UNUSED wavesim_error *error) {
  if (!builder->has_absorbing_obstacles) return WAVESIM_OK;
  const int64_t shots = WS_MAX(builder->spec->shots.count, 1);
  for (int64_t n = 0; n < WS_MIN(shots, PICKS); n++) {
    include_shot(builder, ws_spec_shot_at(builder->spec, pick(n, shots)));
  }
  const ws_initial_field *field = builder->initial;
  if (builder->initial_band.peak == 0.0) return WAVESIM_OK;
  include(builder,
          (emitter){{field->center[0], field->center[1]}, {field->spans[0], field->spans[1]}});
  return WAVESIM_OK;
}
