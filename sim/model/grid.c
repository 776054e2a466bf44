// The grid with its layers and edges, and the check that the inputs fit it.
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

// Inputs may come from a checkpoint or a caller, so nothing that a reader promises is trusted.
static wavesim_status check_inputs(const ws_draft *draft, const int64_t size[2],
                                   wavesim_error *error) {
  const ws_config *config = draft->config;
  for (int64_t f = 0; f < config->file_count; f++) {
    const ws_config_file *file = config->files[f];
    const ws_array *array = ws_inputs_find(draft->inputs, file->key);
    if (!array || ws_array_count(array) < 1 ||
        (file->role == WS_FILE_POSITIONS && array->columns != 2)) {
      return WS_REJECT(error, file->origin, "file", "the contents of %s are missing", file->path);
    }
  }
  for (int i = 0; i < draft->inputs->count; i++) {
    const ws_named_array *input = &draft->inputs->list[i];
    if (!ws_input_is_map(input->name)) continue;
    if (input->array.columns == size[0] && input->array.rows == size[1]) continue;
    return WS_REJECT(error, config->grid.origin, NULL,
                     "has nx = %lld and ny = %lld, but %s has %lld columns and %lld rows",
                     (long long)size[0], (long long)size[1], input->name,
                     (long long)input->array.columns, (long long)input->array.rows);
  }
  return WAVESIM_OK;
}

static wavesim_status lay_out_axis(ws_draft *draft, int a, int64_t size, wavesim_error *error) {
  static const ws_edge edge_of[] = {
      [WS_SIDE_ABSORBING] = WS_EDGE_VOID, [WS_SIDE_FREE] = WS_EDGE_ODD,
      [WS_SIDE_RIGID] = WS_EDGE_EVEN,     [WS_SIDE_PERIODIC] = WS_EDGE_PERIODIC,
      [WS_SIDE_WALL] = WS_EDGE_EVEN,
  };
  const ws_config *config = draft->config;
  ws_axis *axis = &draft->model->problem.axis[a];
  const char *member = a == 0 ? "nx" : "ny";
  const int64_t layer = WS_MIN(config->boundary.width, 1 << 30) + draft->model->problem.radius;
  int64_t whole = size;
  for (int end = 0; end < 2; end++) {
    axis->edge[end] = edge_of[config->boundary.side[a][end].kind];
    axis->layer[end] = axis->edge[end] == WS_EDGE_VOID ? (int)layer : 0;
    whole += axis->layer[end];
  }
  if (size < (axis->edge[0] == WS_EDGE_PERIODIC ? 1 : 2)) {
    return WS_REJECT(error, config->grid.origin, member,
                     "must be at least 2, or 1 between periodic sides");
  }
  if (whole >= 1 << 30) {
    return WS_REJECT(error, config->grid.origin, member,
                     "with the absorbing layers that is %lld nodes, too many for memory",
                     (long long)whole);
  }
  draft->size[a] = (int)size;
  axis->size = (int)whole;
  return WAVESIM_OK;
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
  const double cells = (double)problem->axis[0].size * problem->axis[1].size;
  if (cells > MOST_CELLS) {
    return WS_REJECT(error, config->grid.origin, NULL,
                     "%.4g cells do not fit in memory: they would need more than %.4g GB", cells,
                     8e-9 * cells * problem->precision);
  }
  return find_properties(draft, error);
}
