// What a run writes besides traces: snapshots, gathered maps, and pictures of the medium.
#include "sim/model/patch.h"

enum { PICTURE_SIDE = 2048 };

static wavesim_status plan_snapshots(ws_draft *draft, wavesim_error *error) {
  const ws_config *config = draft->config;
  const ws_origin window = config->output.snapshot_window.origin;
  const ws_point from = config->output.snapshot_window.from, to = config->output.snapshot_window.to;
  const ws_range span[2] = {{from.x, to.x}, {from.y, to.y}};
  const int stride = (int)WS_MIN(config->output.snapshot_stride, 1 << 30);
  int first[2], count[2];
  for (int axis = 0; axis < 2; axis++) {
    ws_range nodes = {0.0, draft->size[axis] - 1};
    if (window) {
      nodes.low = WS_MAX(nodes.low, ceil(span[axis].low / draft->spacing[axis] - WS_SNAP));
      nodes.high = WS_MIN(nodes.high, floor(span[axis].high / draft->spacing[axis] + WS_SNAP));
    }
    if (nodes.low > nodes.high) {
      return WS_REJECT(error, window, NULL, "holds no node; along %c the grid spans 0 to %g m",
                       "xy"[axis], (draft->size[axis] - 1) * draft -> spacing[axis]);
    }
    first[axis] = (int)nodes.low;
    count[axis] = (int)(nodes.high - nodes.low) / stride + 1;
  }
  draft->model->result.snapshot_region =
      (ws_result_region){first[0], first[1], count[0], count[1], stride};
  return WAVESIM_OK;
}

static wavesim_status plan_maps(ws_draft *draft, wavesim_error *error) {
  const ws_config *config = draft->config;
  ws_problem *problem = &draft->model->problem;
  problem->maps.first_step = WS_MAX(1, ws_step_at(config->output.maps.start, problem->dt));
  for (int f = 0; f < problem->maps.frequency_count; f++) {
    problem->maps.frequency[f] = config->output.maps.frequencies[f];
    if (problem->maps.frequency[f] * problem->dt < 0.5) continue;
    return WS_REJECT(error, config->output.maps.origin, "frequencies",
                     "%g Hz is not below the %g Hz that steps of %g s can carry",
                     problem->maps.frequency[f], 0.5 / problem->dt, problem->dt);
  }
  return WAVESIM_OK;
}

wavesim_status ws_plan_output(ws_draft *draft, wavesim_error *error) {
  const ws_config *config = draft->config;
  ws_model *model = draft->model;
  model->result = (ws_result_description){
      .config = config->text,
      .numerics_version = WS_NUMERICS_VERSION,
      .number_size = config->scheme.precision,
      .nx = draft->size[0],
      .ny = draft->size[1],
      .dx = draft->spacing[0],
      .dy = draft->spacing[1],
      .dt = model->dt,
      .steps = model->steps,
      .trace_every = config->output.trace_every,
      .snapshot_every = config->output.snapshot_every,
      .peak = config->output.maps.peak,
      .rms = config->output.maps.rms,
      .frequency_count = (int)config->output.maps.frequency_count,
      .frequencies = config->output.maps.frequencies,
  };
  WS_TRY(plan_snapshots(draft, error));
  return plan_maps(draft, error);
}

static double map_value(const ws_state *state, ws_result_plane plane, int frequency, double samples,
                        int64_t cell) {
  if (plane == WS_RESULT_PEAK) return ((const double *)state->field[WS_PEAK])[cell];
  if (plane == WS_RESULT_RMS)
    return sqrt(((const double *)state->field[WS_SQUARES])[cell] / samples);
  const double cosines = ((const double *)state->field[WS_PHASOR + 2 * frequency])[cell];
  const double sines = ((const double *)state->field[WS_PHASOR + 2 * frequency + 1])[cell];
  if (plane == WS_RESULT_PHASE) return ws_angle(-sines, cosines);
  return 2.0 * sqrt(cosines * cosines + sines * sines) / samples;
}

void ws_model_map(const ws_model *model, const ws_state *state, ws_result_plane plane,
                  int frequency, double *map) {
  const double samples = (double)WS_MAX(1, state->step - model->problem.maps.first_step + 1);
  const ws_rect grid = ws_user_grid(&model->problem);
  const int64_t cells = (int64_t)ws_shots(&model->problem) * grid.width * grid.height;
  for (int64_t cell = 0; cell < cells; cell++) {
    map[cell] = map_value(state, plane, frequency, samples, cell);
  }
}

// Speed, density and Q, by ws_property, and then the obstacles; NULL where there is none.
typedef struct {
  float *picture[4];
} album;

static void draw_tile(const ws_draft *draft, ws_patch *patch, ws_rect tile, void *context) {
  const album *pictures = context;
  const ws_result_region region = draft->model->result.medium.region;
  patch->line[0].count = tile.width;
  patch->line[1].count = tile.height;
  for (int i = 0; i < tile.width; i++) patch->line[0].node[i] = (tile.x + i) * region.stride;
  for (int j = 0; j < tile.height; j++) patch->line[1].node[j] = (tile.y + j) * region.stride;
  ws_patch_sample(draft, patch, NULL);
  for (int p = 0; p < 4; p++) {
    for (int j = 0, cell = 0; pictures->picture[p] && j < tile.height; j++) {
      float *row = pictures->picture[p] + (int64_t)(tile.y + j) * region.width + tile.x;
      for (int i = 0; i < tile.width; i++, cell++) {
        const double value = p == 3 ? patch->obstacle[cell] != 0 : patch->property[p][cell];
        row[i] = p == WS_Q && value >= WS_LOSSLESS_Q ? INFINITY : (float)value;
      }
    }
  }
}

wavesim_status ws_draw_pictures(ws_draft *draft, wavesim_error *error) {
  const int stride = (int)ws_divide_up(WS_MAX(draft->size[0], draft->size[1]), PICTURE_SIDE);
  const int width = (int)ws_divide_up(draft->size[0], stride);
  const int height = (int)ws_divide_up(draft->size[1], stride);
  const int64_t cells = (int64_t)width * height;
  int place[4], count = 0;
  for (int p = 0; p < 4; p++) {
    place[p] = (p == 3 ? ws_has_obstacles(draft) : draft->is_set[p]) ? count++ : -1;
  }
  const int64_t words = count * cells / 2 + 1;
  draft->pictures = calloc((size_t)words, 2 * sizeof *draft->pictures);
  if (!draft->pictures) return WS_OUT_OF_MEMORY(error);
  album all;
  for (int p = 0; p < 4; p++) {
    all.picture[p] = place[p] < 0 ? NULL : draft->pictures + place[p] * cells;
  }
  draft->model->result.medium = (ws_result_medium){{0, 0, width, height, stride},
                                                   all.picture[WS_SPEED],
                                                   all.picture[WS_DENSITY],
                                                   all.picture[WS_Q],
                                                   all.picture[3]};
  const ws_rows own = ws_slab_user_rows(&draft->slab);
  const int top = (int)ws_divide_up(own.first, stride);
  const int bottom = (int)ws_divide_up(own.first + own.count, stride);
  WS_TRY(ws_each_tile(draft, (ws_rect){0, top, width, bottom - top}, draw_tile, &all, error));
  return ws_pool_add(&draft->pool, draft->pictures, words, error);
}
