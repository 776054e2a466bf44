#include "sim/model/power.h"

#include "sim/model/bands.h"
#include "sim/model/lags.h"
#include "sim/model/memory.h"
#include "sim/model/patch.h"
#include "sim/model/phasors.h"
#include "sim/model/steady.h"

static bool is_tone(const ws_spec_source *source) {
  return source->wavelet == WS_SIGNAL_SINE && source->amplitude != 0.0;
}

// The grid carries nothing above this, and the formulas for leapfrog fail a little higher.
static double highest_frequency(const ws_model *model) {
  return 0.9 * ws_frequency_limit(model);
}

// The index of a frequency that is fitted, or -1.
static int find_tone(const ws_builder *builder, double frequency) {
  for (int f = 0; f < builder->model->problem.maps.frequency_count; f++) {
    if (builder->map_frequencies[f] == frequency) return f;
  }
  return -1;
}

// ---- Planning

// Returns whether the problem has it now.
static bool add_tone(ws_builder *builder, double frequency) {
  int *count = &builder->model->problem.maps.frequency_count;
  if (find_tone(builder, frequency) >= 0) return true;
  if (*count == WS_MAX_FREQUENCIES || frequency > highest_frequency(builder->model)) return false;
  builder->map_frequencies[(*count)++] = frequency;
  return true;
}

// Returns whether all sources of all shots are tones that the problem has now.
static bool add_tones(ws_builder *builder) {
  bool are_all = true;
  for (int geometry = 0; geometry < ws_geometry_count(builder->spec); geometry++) {
    const ws_spec_shot shot = ws_spec_shot_at(builder->spec, geometry);
    for (const ws_spec_source *source = shot.sources; source < shot.sources + shot.source_count;
         source++) {
      are_all &= is_tone(source) && add_tone(builder, source->frequency);
    }
  }
  return are_all;
}

wavesim_status ws_plan_power(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  const ws_origin origin = spec->maps.origin;
  if (!spec->maps.intensity && !spec->maps.heating) return WAVESIM_OK;
  WS_TRY(
      ws_require_density(builder, origin, spec->maps.intensity ? "intensity" : "heating", error));
  const bool is_only_tones = add_tones(builder) && !builder->model->has_initial_field;
  builder->model->problem.maps.lags = spec->maps.heating && builder->attenuates && !is_only_tones;
  if (spec->maps.heating && !builder->attenuates) {
    WS_WARN(builder, origin, "heating",
            "will be zero, since the medium has no loss; give it q or attenuation");
  }
  return ws_check_memory(builder, error);
}

// ---- The maps

// What one shot's map is made from.
typedef struct {
  const ws_state *state;
  bool is_heating;
  double steps;
  int64_t first_cell;  // in the sums and the map
  double *map;

  double peak, peak_lowering;  // the frequency of all power that is not known to have another
  bool is_only_tones;  // so the rest is no wave, but such as the static pressure left by their rise
  int tone_count;
  int tones[WS_MAX_FREQUENCIES];          // indices of frequencies
  ws_phasor_fit fit[WS_MAX_FREQUENCIES];  // by that index
  bool uses_lags;                         // instead of all that
  ws_lag_fit lags;
} shot_map;

static bool tones_are_resolved(const ws_problem *problem, const shot_map *shot) {
  for (int t = 0; t < shot->tone_count; t++) {
    for (int other = 0; other < t; other++) {
      const double gap =
          problem->maps.frequency[shot->tones[t]] - problem->maps.frequency[shot->tones[other]];
      if (fabs(gap) * problem->dt * shot->steps < 1.0) return false;
    }
  }
  return true;
}

// That of a shot's sources, with the initial field's. If they excite nothing, the loss's will do.
static ws_interval excited_band(const ws_model *model, ws_band sources) {
  const ws_band initial = model->builder->initial_band;
  ws_interval band = {sources.low, sources.high};
  if (initial.peak > 0.0) ws_widen(&band, (ws_interval){initial.low, initial.high});
  if (!(band.low > 0.0)) band = (ws_interval){model->q_band[0], model->q_band[1]};
  band.high = WS_MIN(band.high, highest_frequency(model));
  return (ws_interval){WS_MIN(band.low, band.high), band.high};
}

static void list_frequencies(const ws_model *model, int index, shot_map *shot) {
  const ws_builder *builder = model->builder;
  const ws_spec_shot layout = ws_spec_shot_at(builder->spec, index);
  const bool lasts = ws_shot_lasts(builder, index);
  bool is_sounded[WS_MAX_FREQUENCIES] = {0};
  ws_interval peaks = {INFINITY, 0.0};
  for (const ws_spec_source *source = layout.sources; source < layout.sources + layout.source_count;
       source++) {
    const int tone = is_tone(source) ? find_tone(builder, source->frequency) : -1;
    const double peak = ws_source_band(builder, source).peak;
    if (tone >= 0) is_sounded[tone] = true;
    if (tone < 0 && peak > 0.0) ws_widen(&peaks, (ws_interval){peak, peak});
  }
  const ws_band all = ws_fit_of(builder, index)->band;
  shot->peak =
      WS_MIN(peaks.high > 0.0 ? sqrt(peaks.low * peaks.high) : all.peak, highest_frequency(model));
  shot->peak_lowering =
      lasts ? 1.0 : ws_pulse_lowering(model, ws_stepped_frequency(model, shot->peak));
  for (int f = 0; f < model->problem.maps.frequency_count; f++) {
    if (!is_sounded[f]) continue;
    shot->tones[shot->tone_count++] = f;
    shot->fit[f] = ws_fit_phasor(model, true, shot->steps, f);
  }
  const bool has_others = peaks.high > 0.0 || model->has_initial_field;
  shot->is_only_tones = builder->maps_start_settled && shot->tone_count > 0 && !has_others &&
                        tones_are_resolved(&model->problem, shot);
  shot->uses_lags = shot->is_heating && model->problem.maps.lags && has_others;
  if (shot->uses_lags) shot->lags = ws_fit_lags(model, excited_band(model, all), lasts);
}

// One node of a sampled patch, and its place in the sums.
typedef struct {
  const ws_builder *builder;
  const ws_medium_patch *patch;
  int in_patch;
  int64_t cell;
} node;

static double factor_at(const shot_map *shot, node at, double frequency) {
  const ws_wave_power power =
      at.builder->physics->wave_power(at.builder, at.patch, at.in_patch, frequency);
  return shot->is_heating ? power.heating : power.intensity;
}

static double sum_at(const shot_map *shot, int field, node at) {
  return ((const double *)shot->state->field[field])[at.cell];
}

static double value_of_lags(const shot_map *shot, node at) {
  double heating[WS_LAG_FREQUENCIES];
  for (int f = 0; f < WS_LAG_FREQUENCIES; f++) {
    heating[f] = factor_at(shot, at, shot->lags.frequency[f]);
  }
  return ws_heating_of_lags(&shot->lags, heating, at.builder->model, shot->state, at.cell);
}

// A fitted tone counts with its mean square over whole periods. What it explains of the sum of
// squares is taken out of that.
static double value_of_squares(const shot_map *shot, node at) {
  double value = 0.0, squares = sum_at(shot, WS_SQUARES, at);
  for (int t = 0; t < shot->tone_count; t++) {
    const int f = shot->tones[t];
    const ws_sinusoid wave = ws_sinusoid_at(&shot->fit[f], shot->state, at.cell);
    value += 0.5 * (wave.a * wave.a + wave.b * wave.b) *
             factor_at(shot, at, at.builder->map_frequencies[f]);
    squares -= wave.a * sum_at(shot, WS_PHASOR + 2 * f, at) +
               wave.b * sum_at(shot, WS_PHASOR + 2 * f + 1, at);
  }
  if (shot->is_only_tones) return value;
  return value + squares / shot->steps * (factor_at(shot, at, shot->peak) / shot->peak_lowering);
}

static double value_at(const shot_map *shot, node at) {
  if (sum_at(shot, WS_SQUARES, at) == 0.0 || at.patch->obstacle[at.in_patch]) return 0.0;
  const double value = shot->uses_lags ? value_of_lags(shot, at) : value_of_squares(shot, at);
  return value < 0.0 ? 0.0 : value;
}

static void fill_tile(const ws_builder *builder, ws_medium_patch *patch, ws_rect tile,
                      void *context) {
  const shot_map *shot = context;
  patch->line[0].count = tile.width;
  patch->line[1].count = tile.height;
  for (int i = 0; i < tile.width; i++) patch->line[0].node[i] = tile.x + i;
  for (int j = 0; j < tile.height; j++) patch->line[1].node[j] = tile.y + j;
  ws_patch_sample(builder, patch, NULL);
  for (int j = 0; j < tile.height; j++) {
    const int64_t row = tile.y + j - builder->model->first_row;
    for (int i = 0; i < tile.width; i++) {
      const node at = {builder, patch, j * tile.width + i,
                       shot->first_cell + row * builder->size[0] + tile.x + i};
      shot->map[at.cell] = value_at(shot, at);
    }
  }
}

wavesim_status ws_power_map(const ws_model *model, const ws_state *state, ws_accumulated_map kind,
                            double *map, wavesim_error *error) {
  const ws_rect area = {0, model->first_row, model->nx, model->rows};
  for (int index = 0; index < ws_shots(&model->problem); index++) {
    shot_map shot = {.state = state,
                     .is_heating = kind == WS_HEATING_MAP,
                     .steps = ws_summed_steps(model, state),
                     .first_cell = (int64_t)index * area.width * area.height};
    shot.map = map;
    list_frequencies(model, model->builder->first_shot + index, &shot);
    WS_TRY(ws_each_tile(ws_builder_of_shot(model, index), area, fill_tile, &shot, error));
  }
  return WAVESIM_OK;
}
