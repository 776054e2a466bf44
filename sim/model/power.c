#include "sim/model/power.h"

#include "sim/model/bands.h"
#include "sim/model/memory.h"
#include "sim/model/patch.h"
#include "sim/model/phasors.h"
#include "sim/model/sketch.h"
#include "sim/model/steady.h"

enum { SPECTRUM_SAMPLES = 8, MOST_BANDS = 4 };

// A band whose ends are within this ratio is taken as its peak frequency.
#define NARROW 1.25
#define WIDE 2.5  // that of a burst of four cycles

static bool is_tone(const ws_spec_source *source) {
  return source->wavelet == WS_SIGNAL_SINE && source->amplitude != 0.0;
}

// Whether a pulse may have much of its mean square below its band. A Gaussian does, and a Ricker
// wavelet, whose band has the ratio 15, does not.
static bool reaches_zero(ws_band band) {
  return band.high > 16.0 * band.low;
}

// The grid carries nothing above this, and the formulas for leapfrog fail a little higher.
static double highest_frequency(const ws_model *model) {
  return 0.9 * ws_frequency_limit(model);
}

// The index of a frequency that is fitted, or -1.
static int find_tone(const ws_builder *builder, double frequency) {
  for (int f = 0; f < builder->model->problem.maps.frequency_count; f++) {
    const ws_map_frequency *known = &builder->map_frequencies[f];
    if (known->frequency == frequency && known->width == 0.0) return f;
  }
  return -1;
}

// ---- Planning

// Rising, and not overlapping.
typedef struct {
  int count;
  ws_interval at[MOST_BANDS + 1];
} band_list;

static void join_with_next(band_list *bands, int index) {
  ws_widen(&bands->at[index], bands->at[index + 1]);
  bands->count--;
  for (int b = index + 1; b < bands->count; b++) bands->at[b] = bands->at[b + 1];
}

// If there are then too many, the two nearest are joined.
static void add_interval(band_list *bands, ws_interval band) {
  int place = bands->count++;
  for (; place > 0 && bands->at[place - 1].low > band.low; place--)
    bands->at[place] = bands->at[place - 1];
  bands->at[place] = band;
  while (bands->count > 1) {
    const ws_interval *at = bands->at;
    int nearest = 0;
    for (int b = 1; b + 1 < bands->count; b++) {
      if (at[b + 1].low / at[b].high < at[nearest + 1].low / at[nearest].high) nearest = b;
    }
    if (at[nearest + 1].low > at[nearest].high && bands->count <= MOST_BANDS) return;
    join_with_next(bands, nearest);
  }
}

static void add_band(band_list *bands, ws_band band) {
  if (band.peak == 0.0) return;
  add_interval(bands, (ws_interval){reaches_zero(band) ? 0.0 : band.low, band.high});
}

static bool is_narrow(const band_list *bands) {
  return bands->count == 0 || bands->at[bands->count - 1].high <= NARROW * bands->at[0].low;
}

// Returns whether the problem has it now.
static bool add_tone(ws_builder *builder, double frequency) {
  int *count = &builder->model->problem.maps.frequency_count;
  if (find_tone(builder, frequency) >= 0) return true;
  if (*count == WS_MAX_FREQUENCIES || frequency > highest_frequency(builder->model)) return false;
  builder->map_frequencies[(*count)++] = (ws_map_frequency){frequency, 0.0};
  return true;
}

// At the middles of equal parts of each band. Returns whether there was room.
static bool add_samples(ws_builder *builder, const band_list *bands) {
  int *count = &builder->model->problem.maps.frequency_count;
  const int each = WS_MIN(SPECTRUM_SAMPLES, (WS_MAX_FREQUENCIES - *count) / bands->count);
  if (each < 2) return false;
  for (const ws_interval *band = bands->at; band < bands->at + bands->count; band++) {
    const double high = WS_MIN(band->high, highest_frequency(builder->model));
    const double width = (high - band->low) / each;
    for (int k = 0; k < each && width > 0.0; k++) {
      builder->map_frequencies[(*count)++] =
          (ws_map_frequency){band->low + (k + 0.5) * width, width};
    }
  }
  return true;
}

// Adds a shot's tones, or the bands of its pulses to `pulses`. Returns whether its power can be
// divided among frequencies, or has only one.
static bool plan_shot(ws_builder *builder, int index, band_list *pulses) {
  const ws_spec_shot shot = ws_spec_shot_at(builder->spec, index);
  const bool lasts = ws_shot_lasts(builder, index);
  band_list rest = {0};
  for (const ws_spec_source *source = shot.sources; source < shot.sources + shot.source_count;
       source++) {
    if (is_tone(source) && add_tone(builder, source->frequency)) continue;
    add_band(&rest, ws_source_band(builder, source));
  }
  if (lasts) return is_narrow(&rest);
  add_band(&rest, builder->initial_band);
  for (int b = 0; b < rest.count && !is_narrow(&rest); b++) add_interval(pulses, rest.at[b]);
  return true;
}

// Those of an initial pressure and of noise have many peaks.
static bool has_rough_spectrum(const ws_builder *builder) {
  bool is_so = builder->model->has_initial_field;
  for (int geometry = 0; geometry < ws_geometry_count(builder->spec); geometry++) {
    const ws_spec_shot shot = ws_spec_shot_at(builder->spec, geometry);
    for (int64_t s = 0; s < shot.source_count; s++)
      is_so |= shot.sources[s].wavelet == WS_SIGNAL_NOISE;
  }
  return is_so;
}

// An echo modulates the spectrum at a node, which so few samples cannot follow.
static bool echoes_matter(const ws_builder *builder, const band_list *pulses) {
  bool is_wide = false;
  for (int b = 0; b < pulses->count; b++) is_wide |= pulses->at[b].high > WIDE * pulses->at[b].low;
  return is_wide && (builder->model->has_obstacles || ws_whole_medium(builder).contrast > 0.1 ||
                     ws_has_side(builder, WS_SIDE_FREE) || ws_has_side(builder, WS_SIDE_RIGID) ||
                     ws_has_side(builder, WS_SIDE_WALL));
}

wavesim_status ws_plan_power(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  const ws_origin origin = spec->maps.origin;
  if (!spec->maps.intensity && !spec->maps.heating) return WAVESIM_OK;
  WS_TRY(
      ws_require_density(builder, origin, spec->maps.intensity ? "intensity" : "heating", error));
  band_list pulses = {0};
  bool is_divided = true;
  for (int shot = 0; shot < ws_geometry_count(spec); shot++)
    is_divided &= plan_shot(builder, shot, &pulses);
  if (spec->maps.heating && !builder->attenuates) {
    WS_WARN(builder, origin, "heating",
            "will be zero, since the medium has no loss; give it q or attenuation");
  } else if (spec->maps.heating && pulses.count > 0 && !add_samples(builder, &pulses)) {
    return WS_REJECT(error, origin, "heating",
                     "must sample the pulses' spectrum, but %d of the %d frequencies that maps can "
                     "have are taken; list fewer",
                     builder->model->problem.maps.frequency_count, WS_MAX_FREQUENCIES);
  } else if (spec->maps.heating && !is_divided) {
    WS_WARN(builder, origin, "heating",
            "is only an estimate for a lasting source of a wide band: it takes the loss at the "
            "peak frequency for all of it");
  } else if (spec->maps.heating && pulses.count > 0 && has_rough_spectrum(builder)) {
    WS_WARN(builder, origin, "heating",
            "is only an estimate for an initial pressure or a burst of noise, whose spectrum has "
            "more peaks than its %d samples can follow",
            SPECTRUM_SAMPLES);
  } else if (spec->maps.heating && echoes_matter(builder, &pulses)) {
    WS_WARN(builder, origin, "heating",
            "of so short a pulse can ripple by a quarter about its true value where a strong echo "
            "passes too; that of a longer burst ripples less");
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
  bool reaches_zero;   // the band of any of its pulses does
  int tone_count, sample_count;
  int tones[WS_MAX_FREQUENCIES], samples[WS_MAX_FREQUENCIES];  // indices of frequencies
  ws_phasor_fit fit[WS_MAX_FREQUENCIES];                       // by that index
  double lowering[WS_MAX_FREQUENCIES];                         // likewise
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

static void list_frequencies(const ws_model *model, int index, shot_map *shot) {
  const ws_builder *builder = model->builder;
  const ws_spec_shot layout = ws_spec_shot_at(builder->spec, index);
  const bool lasts = ws_shot_lasts(builder, index);
  bool is_sounded[WS_MAX_FREQUENCIES] = {0};
  ws_interval peaks = {INFINITY, 0.0};
  shot->reaches_zero = reaches_zero(builder->initial_band);
  for (const ws_spec_source *source = layout.sources; source < layout.sources + layout.source_count;
       source++) {
    const int tone = is_tone(source) ? find_tone(builder, source->frequency) : -1;
    const ws_band band = ws_source_band(builder, source);
    const double peak = band.peak;
    shot->reaches_zero |= reaches_zero(band);
    if (tone >= 0) is_sounded[tone] = true;
    if (tone < 0 && peak > 0.0) ws_widen(&peaks, (ws_interval){peak, peak});
  }
  const ws_band all = ws_fit_of(builder, index)->band;
  shot->peak =
      WS_MIN(peaks.high > 0.0 ? sqrt(peaks.low * peaks.high) : all.peak, highest_frequency(model));
  shot->peak_lowering =
      lasts ? 1.0 : ws_pulse_lowering(model, ws_stepped_frequency(model, shot->peak));
  const bool is_sampled =
      shot->is_heating && !lasts && (model->has_initial_field || all.high > NARROW * all.low);
  for (int f = 0; f < model->problem.maps.frequency_count; f++) {
    if (is_sounded[f]) shot->tones[shot->tone_count++] = f;
    if (is_sampled && builder->map_frequencies[f].width > 0.0)
      shot->samples[shot->sample_count++] = f;
    shot->fit[f] = ws_fit_phasor(model, is_sounded[f], shot->steps, f);
    shot->lowering[f] = ws_pulse_lowering(model, model->problem.maps.frequency[f]);
  }
  shot->is_only_tones = builder->maps_start_settled && shot->tone_count > 0 && peaks.high == 0.0 &&
                        !model->has_initial_field && tones_are_resolved(&model->problem, shot);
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

// The node's spectrum divides a mean square, as it was stepped, among the frequencies. What the
// samples do not account for may lie near 0 Hz, where nothing is lost; then it is left out.
static double value_of_rest(const shot_map *shot, node at, double mean_square) {
  double weighted = 0.0, stepped = 0.0;
  for (int s = 0; s < shot->sample_count; s++) {
    const int f = shot->samples[s];
    const ws_map_frequency *sample = &at.builder->map_frequencies[f];
    const ws_sinusoid wave = ws_sinusoid_at(&shot->fit[f], shot->state, at.cell);
    const double power = (wave.a * wave.a + wave.b * wave.b) * sample->width;
    weighted += power * factor_at(shot, at, sample->frequency);
    stepped += power * shot->lowering[f];
  }
  if (stepped == 0.0) return mean_square * (factor_at(shot, at, shot->peak) / shot->peak_lowering);
  const double sampled = 0.5 * shot->steps * at.builder->model->dt * stepped;
  if (shot->reaches_zero) mean_square = WS_MIN(mean_square, sampled);
  return mean_square * (weighted / stepped);
}

// A fitted tone counts with its mean square over whole periods. What it explains of the sum of
// squares is taken out of that.
static double value_at(const shot_map *shot, node at) {
  double value = 0.0, squares = sum_at(shot, WS_SQUARES, at);
  if (squares == 0.0 || at.patch->obstacle[at.in_patch]) return 0.0;
  for (int t = 0; t < shot->tone_count; t++) {
    const int f = shot->tones[t];
    const ws_sinusoid wave = ws_sinusoid_at(&shot->fit[f], shot->state, at.cell);
    value += 0.5 * (wave.a * wave.a + wave.b * wave.b) *
             factor_at(shot, at, at.builder->map_frequencies[f].frequency);
    squares -= wave.a * sum_at(shot, WS_PHASOR + 2 * f, at) +
               wave.b * sum_at(shot, WS_PHASOR + 2 * f + 1, at);
  }
  if (!shot->is_only_tones) value += value_of_rest(shot, at, squares / shot->steps);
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

wavesim_status ws_model_power_map(const ws_model *model, const ws_state *state,
                                  ws_accumulated_map kind, double *map, wavesim_error *error) {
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
