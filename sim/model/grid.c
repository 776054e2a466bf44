// The grid with its layers and edges, and the check that the inputs fit it.
#include "kernels/acoustic/acoustic.h"
#include "sim/model/patch.h"

// Past this, even looking at the medium would take hours, and no one machine holds the fields.
#define MOST_CELLS 0x1p35

bool ws_has_side(const ws_draft *draft, ws_side_kind kind) {
  for (int s = 0; s < 4; s++) {
    const ws_config_side *side = &draft->config->boundary.side[s / 2][s % 2];
    const bool is_rigid_wall = side->kind == WS_SIDE_WALL && side->absorption == 0.0;
    if ((is_rigid_wall ? WS_SIDE_RIGID : side->kind) == kind) return true;
  }
  return false;
}

ws_rect ws_telling_area(const ws_draft *draft, ws_rect area) {
  bool uniform = draft->config->medium.shape_count == 0;
  for (int property = 0; property < WS_PROPERTIES; property++) {
    const ws_map_kind kind = ws_medium_map(draft, property).kind;
    uniform = uniform && (kind == WS_MAP_ABSENT || kind == WS_MAP_CONSTANT);
  }
  return uniform ? (ws_rect){area.x, area.y, 1, 1} : area;
}

ws_rect ws_own_tiles(const ws_draft *draft, ws_rect area) {
  const int first = draft->slab.own.first - area.y, end = first + draft->slab.own.count;
  const int top = (int)WS_MIN(ws_round_up(WS_MAX(first, 0), WS_TILE_SIDE), area.height);
  const int bottom = (int)WS_MIN(ws_round_up(WS_MAX(end, 0), WS_TILE_SIDE), area.height);
  return (ws_rect){area.x, area.y + top, area.width, bottom - top};
}

// Inputs may come from a checkpoint or a caller, so nothing that a reader promises is trusted.
static wavesim_status check_inputs(const ws_draft *draft, const int64_t size[2],
                                   wavesim_error *error) {
  const ws_config *config = draft->config;
  for (int64_t f = 0; f < config->file_count; f++) {
    const ws_config_file *file = config->files[f];
    const ws_array *array = ws_inputs_find(draft->inputs, file->key);
    if (!array || ws_array_count(array) < 1 ||
        (!ws_input_is_map(file->key) && array->type != WS_ARRAY_FLOAT64) ||
        (file->role == WS_FILE_POSITIONS && array->columns != 2)) {
      return WS_REJECT(error, file->origin, "file", "the contents of %s are missing", file->path);
    }
  }
  for (int i = 0; i < draft->inputs->count; i++) {
    const ws_named_array *input = &draft->inputs->list[i];
    if (!ws_input_is_map(input->name)) continue;
    const int64_t rows = ws_array_whole_rows(&input->array);
    if (input->array.columns == size[0] && rows == size[1]) continue;
    return WS_REJECT(error, config->grid.origin, NULL,
                     "has nx = %lld and ny = %lld, but %s has %lld columns and %lld rows",
                     (long long)size[0], (long long)size[1], input->name,
                     (long long)input->array.columns, (long long)rows);
  }
  return WAVESIM_OK;
}

static wavesim_status lay_out_axis(ws_draft *draft, int a, int64_t size, wavesim_error *error) {
  const ws_config *config = draft->config;
  const char *member = a == 0 ? "nx" : "ny";
  const ws_axis ends = ws_whole_axis(config, a, 0);
  if (size < (ends.edge[0] == WS_EDGE_PERIODIC ? 1 : 2)) {
    return WS_REJECT(error, config->grid.origin, member,
                     "must be at least 2, or 1 between periodic sides");
  }
  if (size + ends.size >= 1 << 30) {
    return WS_REJECT(error, config->grid.origin, member,
                     "with the absorbing layers that is %lld nodes, too many for memory",
                     (long long)size + ends.size);
  }
  draft->size[a] = (int)size;
  draft->axis[a] = ws_whole_axis(config, a, (int)size);
  return WAVESIM_OK;
}

static wavesim_status check_bands(const ws_draft *draft, wavesim_error *error) {
  const ws_rows band = ws_slab_band(&draft->slab);
  for (int i = 0; i < draft->inputs->count; i++) {
    const ws_named_array *input = &draft->inputs->list[i];
    if (input->array.whole_rows == 0) continue;
    if (input->array.first_row == band.first && input->array.rows == band.count) continue;
    return WS_FAIL(error, WAVESIM_FAULT, "%s was read for another slab", input->name);
  }
  return WAVESIM_OK;
}

static wavesim_status cut_slab(ws_draft *draft, wavesim_error *error) {
  const ws_config *config = draft->config;
  ws_problem *problem = &draft->model->problem;
  const int ranks = WS_MAX(1, draft->pool.share.ranks);
  if (ranks > 1 && config->shots.count > 0) {
    return WS_REJECT(error, config->shots.origin, NULL, "a shot cannot be split among ranks");
  }
  const double cells = (double)draft->axis[0].size * draft->axis[1].size;
  if (cells > MOST_CELLS * ranks) {
    return WS_REJECT(error, config->grid.origin, NULL,
                     "%.4g cells would need more than %.4g GB of memory; only a run under mpirun, "
                     "of at least %.0f ranks, can take so many",
                     cells, 8e-9 * cells * problem->precision, ceil(cells / MOST_CELLS));
  }
  WS_TRY(ws_slab_cut(config, draft->size[1], draft->pool.share, &draft->slab, error));
  problem->axis[0] = draft->axis[0];
  ws_slab_describe(&draft->slab, problem);
  return check_bands(draft, error);
}

static wavesim_status find_properties(ws_draft *draft, wavesim_error *error) {
  const ws_config *config = draft->config;
  for (int property = 0; property < WS_PROPERTIES; property++) {
    draft->is_set[property] = ws_medium_map(draft, property).kind != WS_MAP_ABSENT;
    for (int64_t s = 0; s < config->medium.shape_count; s++) {
      draft->is_set[property] |= config->medium.shapes[s].property[property].kind != WS_MAP_ABSENT;
    }
  }
  if (!draft->is_set[WS_Q] || !draft->is_set[WS_ATTENUATION]) return WAVESIM_OK;
  return WS_REJECT(error, config->medium.origin, NULL, "has both q and attenuation; use one");
}

wavesim_status ws_lay_out_grid(ws_draft *draft, wavesim_error *error) {
  const ws_config *config = draft->config;
  ws_problem *problem = &draft->model->problem;
  draft->spacing[0] = config->grid.dx;
  draft->spacing[1] = config->grid.dy;
  const double ratio = config->grid.dx / config->grid.dy;
  if (!(ratio >= 1e-6 && ratio <= 1e6)) {
    return WS_REJECT(error, config->grid.origin, "dy",
                     "is over a million times more or less than dx");
  }
  problem->physics = &ws_acoustic;
  problem->aspect = ratio * ratio;
  problem->precision = (ws_precision)config->scheme.precision;
  problem->radius = (int)config->scheme.order / 2;
  problem->maps.peak = config->output.maps.peak;
  problem->maps.squares = config->output.maps.rms;
  problem->maps.frequency_count = (int)config->output.maps.frequency_count;

  int64_t size[2];
  ws_grid_size(config, draft->inputs, size);
  WS_TRY(check_inputs(draft, size, error));
  WS_TRY(lay_out_axis(draft, 0, size[0], error));
  WS_TRY(lay_out_axis(draft, 1, size[1], error));
  WS_TRY(cut_slab(draft, error));
  return find_properties(draft, error);
}
