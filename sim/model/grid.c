// Lays out the axes with their PML, and this rank's slab.
#include "sim/model/stages.h"

// The most for one rank. Beyond it the scan alone would take hours, and no machine holds the
// fields.
#define MOST_CELLS 0x1p35

#define FARTHEST_ORIGIN 1e9  // cells; a position's rounding then stays below WS_SNAP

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
    ws_explain(error, "; only a run under mpirun, of at least %.0f ranks, can take so many",
               ceil(cells / MOST_CELLS));
    return WS_REJECT(error, spec->grid.origin, NULL,
                     "%.4g cells would need more than %.4g GB of memory%s", cells,
                     8e-9 * cells * problem->precision, spec->from_arrays ? "" : error->message);
  }
  WS_TRY(ws_slab_cut(spec, problem->physics, &builder->ranks, &builder->slab, error));
  problem->axis[0] = builder->axis[0];
  ws_slab_describe(&builder->slab, problem);
  const ws_rows own = ws_slab_user_rows(&builder->slab);
  builder->model->first_row = own.first;
  builder->model->rows = own.count;
  return WAVESIM_OK;
}

static void find_properties(ws_builder *builder) {
  const ws_spec *spec = builder->spec;
  for (int property = 0; property < WS_PROPERTIES; property++) {
    builder->model->has_property[property] =
        builder->spec->medium.property[property].kind != WS_MAP_ABSENT;
    for (int64_t s = 0; s < spec->medium.shape_count; s++) {
      builder->model->has_property[property] |=
          spec->medium.shapes[s].property[property].kind != WS_MAP_ABSENT;
    }
  }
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
  for (int a = 0; a < 2; a++) {
    if (fabs(ws_coordinate(spec->grid.first_node, a)) <= FARTHEST_ORIGIN * builder->spacing[a])
      continue;
    return WS_REJECT(error, spec->grid.origin, "origin",
                     "is over %g cells from 0, where a float64 cannot tell if a point is on a node",
                     FARTHEST_ORIGIN);
  }
  problem->physics = builder->physics->kernels;
  problem->aspect = ratio * ratio;
  problem->precision = (ws_precision)spec->scheme.precision;
  problem->radius = (int)spec->scheme.order / 2;
  problem->optimized = spec->scheme.weights == WS_WEIGHTS_OPTIMIZED;
  problem->maps.peak = spec->maps.peak;
  problem->maps.peak_negative = spec->maps.peak_negative;
  problem->maps.squares = ws_sums_squares(spec);
  problem->maps.frequency_count = (int)spec->maps.frequency_count;

  WS_TRY(lay_out_axis(builder, 0, spec->grid.nx, error));
  WS_TRY(lay_out_axis(builder, 1, spec->grid.ny, error));
  builder->model->nx = builder->size[0];
  builder->model->ny = builder->size[1];
  find_properties(builder);
  return cut_slab(builder, error);
}
