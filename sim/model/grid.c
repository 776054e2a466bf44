// The grid with its layers and edges, and the check that the inputs fit it.
#include "kernels/acoustic/acoustic.h"
#include "sim/model/patch.h"

// Past this, even looking at the medium would take hours, and no one machine holds the fields.
#define MOST_CELLS 0x1p35

bool ws_has_side(const ws_builder *builder, ws_side_kind kind) {
  for (int s = 0; s < 4; s++) {
    const ws_spec_side *side = &builder->spec->boundary.side[s / 2][s % 2];
    const bool is_rigid_wall = side->kind == WS_SIDE_WALL && side->absorption == 0.0;
    if ((is_rigid_wall ? WS_SIDE_RIGID : side->kind) == kind) return true;
  }
  return false;
}

ws_rect ws_telling_area(const ws_builder *builder, ws_rect area) {
  bool uniform = builder->spec->medium.shape_count == 0;
  for (int property = 0; property < WS_PROPERTIES; property++) {
    const ws_map_kind kind = builder->spec->medium.property[property].kind;
    uniform = uniform && (kind == WS_MAP_ABSENT || kind == WS_MAP_CONSTANT);
  }
  return uniform ? (ws_rect){area.x, area.y, 1, 1} : area;
}

ws_rect ws_own_tiles(const ws_builder *builder, ws_rect area) {
  const int first = builder->slab.own.first - area.y, end = first + builder->slab.own.count;
  const int top = (int)WS_MIN(ws_round_up(WS_MAX(first, 0), WS_TILE_SIDE), area.height);
  const int bottom = (int)WS_MIN(ws_round_up(WS_MAX(end, 0), WS_TILE_SIDE), area.height);
  return (ws_rect){area.x, area.y + top, area.width, bottom - top};
}

static wavesim_status lay_out_axis(ws_builder *builder, int a, int64_t size, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  const char *member = a == 0 ? "nx" : "ny";
  const ws_axis ends = ws_whole_axis(spec, a, 0);
  if (size < (ends.edge[0] == WS_EDGE_PERIODIC ? 1 : 2)) {
    return WS_REJECT(error, spec->grid.origin, member,
                     "must be at least 2, or 1 between periodic sides");
  }
  if (size + ends.size >= 1 << 30) {
    return WS_REJECT(error, spec->grid.origin, member,
                     "with the absorbing layers that is %lld nodes, too many for memory",
                     (long long)size + ends.size);
  }
  builder->size[a] = (int)size;
  builder->axis[a] = ws_whole_axis(spec, a, (int)size);
  return WAVESIM_OK;
}

static wavesim_status cut_slab(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  ws_problem *problem = &builder->model->problem;
  const int ranks = builder->ranks.size;
  if (ranks > 1 && spec->shots.count > 0) {
    return WS_REJECT(error, spec->shots.origin, NULL, "a shot cannot be split among ranks");
  }
  const double cells = (double)builder->axis[0].size * builder->axis[1].size;
  if (cells > MOST_CELLS * ranks) {
    return WS_REJECT(error, spec->grid.origin, NULL,
                     "%.4g cells would need more than %.4g GB of memory; only a run under mpirun, "
                     "of at least %.0f ranks, can take so many",
                     cells, 8e-9 * cells * problem->precision, ceil(cells / MOST_CELLS));
  }
  WS_TRY(ws_slab_cut(spec, builder->size[1], &builder->ranks, &builder->slab, error));
  problem->axis[0] = builder->axis[0];
  ws_slab_describe(&builder->slab, problem);
  const ws_rows own = ws_slab_user_rows(&builder->slab);
  builder->model->first_row = own.first;
  builder->model->rows = own.count;
  return WAVESIM_OK;
}

static wavesim_status find_properties(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  for (int property = 0; property < WS_PROPERTIES; property++) {
    builder->model->has_property[property] =
        builder->spec->medium.property[property].kind != WS_MAP_ABSENT;
    for (int64_t s = 0; s < spec->medium.shape_count; s++) {
      builder->model->has_property[property] |=
          spec->medium.shapes[s].property[property].kind != WS_MAP_ABSENT;
    }
  }
  if (!builder->model->has_property[WS_Q] || !builder->model->has_property[WS_ATTENUATION])
    return WAVESIM_OK;
  return WS_REJECT(error, spec->medium.origin, NULL, "has both q and attenuation; use one");
}

wavesim_status ws_lay_out_grid(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  ws_problem *problem = &builder->model->problem;
  builder->spacing[0] = spec->grid.dx;
  builder->spacing[1] = spec->grid.dy;
  const double ratio = spec->grid.dx / spec->grid.dy;
  if (!(ratio >= 1e-6 && ratio <= 1e6)) {
    return WS_REJECT(error, spec->grid.origin, "dy",
                     "is over a million times more or less than dx");
  }
  problem->physics = &ws_acoustic;
  problem->aspect = ratio * ratio;
  problem->precision = (ws_precision)spec->scheme.precision;
  problem->radius = (int)spec->scheme.order / 2;
  problem->maps.peak = spec->maps.peak;
  problem->maps.squares = spec->maps.rms;
  problem->maps.frequency_count = (int)spec->maps.frequency_count;

  WS_TRY(lay_out_axis(builder, 0, spec->grid.nx, error));
  WS_TRY(lay_out_axis(builder, 1, spec->grid.ny, error));
  builder->model->nx = builder->size[0];
  builder->model->ny = builder->size[1];
  WS_TRY(cut_slab(builder, error));
  return find_properties(builder, error);
}
