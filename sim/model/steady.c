#include "sim/model/steady.h"

#include "sim/model/bands.h"
#include "sim/model/paths.h"
#include "sim/model/signals.h"
#include "sim/model/sketch.h"

#define SETTLED 0.01  // the share of the amplitude that may be yet to arrive

// The times, after its delay, between which a source has its full strength. Zeros for a pulse.
static ws_interval steady_span(const ws_builder *builder, const ws_spec_source *source) {
  const ws_wavelet_table *table = ws_table_of(builder, source);
  if (table && table->is_steady) {
    const double length = (double)table->samples->columns / ws_sample_rate(builder, source);
    return (ws_interval){3.0 / ws_source_band(builder, source).peak, length};
  }
  if (source->wavelet != WS_SIGNAL_SINE && source->wavelet != WS_SIGNAL_NOISE) {
    return (ws_interval){0};
  }
  const ws_wavelet wavelet = ws_signal_form_of(builder, source, 0.0).wavelet;
  return (ws_interval){wavelet.ramp, wavelet.length};
}

double ws_steady_tone(const ws_builder *builder, int shot) {
  const ws_spec_shot sources = ws_spec_shot_at(builder->spec, shot);
  double tone = 0.0;
  for (int64_t s = 0; s < sources.source_count; s++) {
    const ws_spec_source *source = &sources.sources[s];
    if (source->amplitude == 0.0 || steady_span(builder, source).high == 0.0) continue;
    if (source->wavelet != WS_SIGNAL_SINE || (tone != 0.0 && source->frequency != tone)) return 0.0;
    tone = source->frequency;
  }
  return tone;
}

static ws_interval range_of(ws_points points, int axis) {
  ws_interval range = {INFINITY, -INFINITY};
  const int64_t stride = points.is_line ? WS_MAX(1, points.count - 1) : 1;
  for (int64_t p = 0; p < points.count; p += stride) {
    const double position = axis == 0 ? points.at[p].x : points.at[p].y;
    ws_widen(&range, (ws_interval){position, position});
  }
  return range;
}

// How far a source's waves must go along each axis to reach every node, and a bound on the time
// by which the last point of an array fires after the first.
typedef struct {
  double direct[2], stagger;
} source_reach;

static source_reach reach_of(const ws_builder *builder, const ws_spec_source *source,
                             ws_shift shift) {
  source_reach reach = {0};
  double length_squared = 0.0;
  for (int a = 0; a < 2; a++) {
    const ws_interval range = range_of(ws_source_points(builder->spec, source), a);
    const double moved = ws_coordinate(ws_shifted((ws_point){0}, shift), a);
    length_squared += (range.high - range.low) * (range.high - range.low);
    if (ws_is_closed(builder, a) && ws_source_spans(builder, source, a)) continue;
    reach.direct[a] = WS_MAX(range.high + moved, ws_extent(builder, a) - range.low - moved);
  }
  if (source->focused || source->steered) {
    const double lean = source->focused ? 1.0 : fabs(ws_sine_of_turns(source->steer / 360.0));
    const double speed = source->speed > 0.0 ? source->speed : builder->speed.low;
    reach.stagger = lean * sqrt(length_squared) / speed;
  }
  const ws_spec_list delays = ws_list_values(builder->spec, source->delays);
  double latest = 0.0;
  for (int64_t e = 0; e < delays.count; e++) latest = WS_MAX(latest, delays.at[e]);
  reach.stagger += latest;
  return reach;
}

// Waves that a varied medium scatters cross the grid again, the more often the stronger it is.
static double scattered_path(const ws_builder *builder, const ws_mean_medium *medium) {
  if (medium->contrast < SETTLED) return 0.0;
  const double width = ws_extent(builder, 0), height = ws_extent(builder, 1);
  const double crossings = ws_log(SETTLED) / ws_log(WS_MIN(medium->contrast, 0.5)) - 1.0;
  return WS_MIN(crossings, 3.0) * sqrt(width * width + height * height);
}

// An RMS over a part of a period is off by at most 1% after four periods. That of noise varies by
// a tenth over 25 times the inverse of its bandwidth.
static double window_for(const ws_builder *builder, const ws_spec_source *source, ws_band band) {
  const double periods = (ws_sums_squares(builder->spec) ? 4.0 : 1.0) / band.peak;
  if (source->wavelet != WS_SIGNAL_NOISE) return periods;
  return WS_MAX(periods, 25.0 / (band.high - band.low));
}

static void include(const ws_builder *builder, const ws_mean_medium *medium,
                    const ws_spec_source *source, ws_shift shift, ws_steady_state *state) {
  const ws_band band = ws_source_band(builder, source);
  if (band.peak == 0.0) return;
  const ws_interval span = steady_span(builder, source);
  if (span.high == 0.0) return;
  const source_reach reach = reach_of(builder, source, shift);
  const double *direct = reach.direct;
  const double arrival = sqrt(direct[0] * direct[0] + direct[1] * direct[1]) / builder->speed.low;
  const double by_sides = ws_fading_path(builder, direct, SETTLED * SETTLED);
  const double fading = ws_path_among_obstacles(builder, by_sides, SETTLED * SETTLED);
  const double path = fading + scattered_path(builder, medium);
  const double decay = -ws_log(SETTLED) / ws_decay_rate(builder, medium, band.low);
  const double echoes = WS_MIN(path / medium->speed, decay);
  const double travel = isinf(echoes) ? arrival : WS_MAX(arrival, echoes);
  // In two dimensions a front has a tail, which takes about two periods to pass.
  const double start = source->delay + reach.stagger + span.low + travel + 2.0 / band.peak;
  const double end = source->delay + span.high, window = window_for(builder, source, band);
  if (end < start + window) {
    state->cut_off = WS_MAX(state->cut_off, end);
    return;
  }
  state->lasts = true;
  state->settles &= isfinite(echoes);
  for (int a = 0; a < 2; a++) {
    state->lingers |=
        ws_is_closed(builder, a) && direct[a] > 0.0 && echoes < decay && fading == by_sides;
  }
  state->start = WS_MAX(state->start, start);
  state->window = WS_MAX(state->window, window);
  state->end = WS_MIN(state->end, end);
}

static void include_shot(const ws_builder *builder, const ws_mean_medium *medium, int64_t index,
                         ws_steady_state *state) {
  const ws_spec_shot shot = ws_spec_shot_at(builder->spec, index);
  for (int64_t s = 0; s < shot.source_count; s++) {
    include(builder, medium, &shot.sources[s], shot.source_shift, state);
  }
}

bool ws_shot_lasts(const ws_builder *builder, int shot) {
  const ws_mean_medium medium = ws_whole_medium(builder);
  ws_steady_state state = {0};
  include_shot(builder, &medium, shot, &state);
  return state.lasts;
}

// Of shots that are made by a step, the first and the last lie farthest out.
ws_steady_state ws_find_steady_state(const ws_builder *builder) {
  const ws_spec *spec = builder->spec;
  const ws_mean_medium medium = ws_whole_medium(builder);
  const int64_t last = WS_MAX(spec->shots.count - 1, 0);
  ws_steady_state state = {.settles = true, .is_tone = true, .end = INFINITY};
  for (int64_t index = 0; index <= last; index += spec->shots.list ? 1 : WS_MAX(last, 1)) {
    include_shot(builder, &medium, index, &state);
    state.is_tone &= ws_steady_tone(builder, (int)index) > 0.0;
  }
  return state;
}
