// The maps that are accumulated over a run: peaks, RMS, amplitude and phase.
#include "sim/model/phasors.h"
#include "sim/model/power.h"
#include "sim/model/stages.h"
#include "sim/model/steady.h"

_Static_assert((int)WS_SPEC_MAX_FREQUENCIES <= WS_MAX_FREQUENCIES, "a problem holds them all");

static void warn_unless_steady(ws_builder *builder, const ws_steady_state *steady) {
  const ws_model *model = builder->model;
  const ws_origin maps = builder->spec->maps.origin;
  const double duration = (double)model->steps * model->dt;
  if (!steady->settles) {
    WS_WARN(builder, maps, NULL,
            "have no steady value, since neither the sides nor the medium absorb the waves; they "
            "will average the field from %.4g s on",
            steady->start);
  } else if (duration < steady->start + steady->window) {
    WS_WARN(builder, maps, NULL,
            "the run is too short for a steady value: the waves settle at %.4g s, and the maps are "
            "zero until then. Run for at least %.4g s, or give start",
            steady->start, steady->start + steady->window);
  } else if (duration > steady->end + steady->window) {
    WS_WARN(builder, maps, NULL,
            "a source stops at %.4g s, so they will average in the silence after it; end the run "
            "there for a steady value",
            steady->end);
  } else if (steady->lingers) {
    WS_WARN(
        builder, maps, NULL,
        "settle only slowly, since waves that cross the duct nearly at right angles stay in it; "
        "they begin at %.4g s, so compare them with those of a later start",
        steady->start);
  } else if (steady->lasts && ws_sums_squares(builder->spec) && !ws_holds_mean(builder)) {
    WS_WARN(builder, maps, builder->spec->maps.rms ? "rms" : NULL,
            "may have no steady value: in a box with only rigid or periodic sides, a source "
            "makes the mean pressure grow unless its wavelet adds up to zero");
  } else if (steady->lasts && !steady->is_tone && model->has_obstacles) {
    WS_WARN(builder, maps, NULL,
            "the run may be too short for a steady value: they begin at %.4g s, but obstacles can "
            "hold waves for longer, and only a single tone shows that; give start",
            steady->start);
  } else if (!steady->lasts && steady->cut_off > 0.9 * duration) {
    WS_WARN(builder, maps, NULL,
            "a source is too short for a steady value: it stops at %.4g s, before its waves have "
            "settled. The maps will average the whole run",
            steady->cut_off);
  }
}

static void choose_starts(ws_builder *builder) {
  const ws_spec *spec = builder->spec;
  ws_model *model = builder->model;
  model->maps_start = WS_MAX(spec->maps.start, 0.0);
  model->peak_start = spec->maps.peak_start;
  if (!ws_averages(spec)) return;
  const ws_steady_state steady = ws_find_steady_state(builder);
  builder->maps_start_settled =
      steady.settles && (spec->maps.start < 0.0 || spec->maps.start >= steady.start);
  // The config that a run stores gives the start that it chose.
  if (spec->maps.start >= 0.0 && !(steady.lasts && spec->maps.start == steady.start)) return;
  model->maps_start = steady.start;
  const int warnings = model->warning_count;
  warn_unless_steady(builder, &steady);
  model->maps_should_settle = steady.lasts && model->warning_count == warnings;
}

wavesim_status ws_plan_maps(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  ws_model *model = builder->model;
  ws_problem *problem = &model->problem;
  const double dt = model->dt, limit = ws_frequency_limit(model);
  for (int f = 0; f < problem->maps.frequency_count; f++) {
    const double frequency = spec->maps.frequencies[f];
    if (frequency >= limit * (1.0 - 1e-12)) {
      return WS_REJECT(error, spec->maps.origin, "frequencies",
                       "%g Hz is not below the %g Hz that steps of %g s can carry", frequency,
                       limit, dt);
    }
    builder->map_frequencies[f] = frequency;
  }
  WS_TRY(ws_plan_power(builder, error));
  for (int f = 0; f < problem->maps.frequency_count; f++) {
    problem->maps.frequency[f] = ws_stepped_frequency(model, builder->map_frequencies[f]);
  }
  choose_starts(builder);
  problem->maps.first_step = WS_MAX(1, ws_step_at(model->maps_start, dt));
  if (ws_maps_peaks(spec)) {
    problem->maps.peak_lead =
        problem->maps.first_step - WS_MAX(1, ws_step_at(model->peak_start, dt));
  }
  return WAVESIM_OK;
}

wavesim_status ws_model_map(const ws_model *model, const ws_state *state, ws_accumulated_map kind,
                            int frequency, double *map, wavesim_error *error) {
  if (kind == WS_INTENSITY_MAP || kind == WS_HEATING_MAP) {
    return ws_power_map(model, state, kind, map, error);
  }
  const double steps = ws_summed_steps(model, state);
  const ws_rect grid = ws_user_grid(&model->problem);
  const int shots = ws_shots(&model->problem);
  const int64_t area = (int64_t)grid.width * grid.height, cells = shots * area;
  if (kind == WS_PEAK_MAP || kind == WS_PEAK_NEGATIVE_MAP) {
    const int field = kind == WS_PEAK_MAP ? WS_PEAK : WS_PEAK_NEGATIVE;
    memcpy(map, state->field[field], (size_t)cells * sizeof *map);
  } else if (kind == WS_RMS_MAP) {
    const double *squares = state->field[WS_SQUARES];
    for (int64_t cell = 0; cell < cells; cell++) map[cell] = sqrt(squares[cell] / steps);
  } else {
    for (int shot = 0; shot < shots; shot++) {
      const bool is_steady = ws_shot_lasts(model->builder, model->builder->first_shot + shot);
      const ws_phasor_fit fit = ws_fit_phasor(model, is_steady, steps, frequency);
      for (int64_t cell = shot * area; cell < (shot + 1) * area; cell++) {
        const ws_sinusoid wave = ws_sinusoid_at(&fit, state, cell);
        map[cell] = kind == WS_PHASE_MAP ? ws_angle(-wave.b, wave.a)
                                         : sqrt(wave.a * wave.a + wave.b * wave.b);
      }
    }
  }
  return WAVESIM_OK;
}
