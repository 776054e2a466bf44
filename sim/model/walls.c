// What the user should know of walls that absorb.
#include "sim/model/absorption.h"
#include "sim/model/stages.h"

static bool is_out_of_reach(bool is_diffuse, double absorption) {
  return is_diffuse && absorption > WS_MOST_DIFFUSE_ABSORPTION;
}

static void warn_of_excess(ws_builder *builder, ws_origin origin, const char *member,
                           double absorption) {
  WS_WARN(builder, origin, member,
          "%g acts as %.3f, as does any larger value: no wall that reacts locally absorbs more of "
          "a diffuse field",
          absorption, WS_MOST_DIFFUSE_ABSORPTION);
}

// One warning stands for all such walls.
static void warn_of_first_excess(ws_builder *builder) {
  const ws_spec *spec = builder->spec;
  for (int s = 0; s < 4; s++) {
    const ws_spec_side *side = &spec->boundary.side[s / 2][s % 2];
    if (!is_out_of_reach(side->is_diffuse, side->absorption)) continue;
    warn_of_excess(builder, side->origin, "diffuse_absorption", side->absorption);
    return;
  }
  for (int64_t s = 0; s < spec->medium.shape_count; s++) {
    const ws_spec_shape *shape = &spec->medium.shapes[s];
    if (!is_out_of_reach(shape->is_diffuse, shape->absorption)) continue;
    warn_of_excess(builder, shape->origin, "obstacle.diffuse_absorption", shape->absorption);
    return;
  }
}

// Those of obstacles are converted with their outlines.
wavesim_status ws_convert_absorptions(ws_builder *builder, WS_UNUSED wavesim_error *error) {
  warn_of_first_excess(builder);
  for (int s = 0; s < 4; s++) {
    ws_spec_side *side = &builder->own_spec.boundary.side[s / 2][s % 2];
    if (side->is_diffuse) side->absorption = ws_normal_absorption(side->absorption);
    side->is_diffuse = false;
  }
  return WAVESIM_OK;
}
