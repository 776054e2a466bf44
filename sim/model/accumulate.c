// The maps that are accumulated over a run: peak, RMS, amplitude and phase.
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
  } else if (steady->lasts && builder->spec->maps.rms && !ws_holds_mean(builder)) {
    WS_WARN(builder, maps, "rms",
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
  const double dt = model->dt, limit = (model->corrects_time ? 1.0 / WS_PI : 0.5) / dt;
  for (int f = 0; f < problem->maps.frequency_count; f++) {
    const double frequency = spec->maps.frequencies[f];
    if (frequency >= limit * (1.0 - 1e-12)) {
      return WS_REJECT(error, spec->maps.origin, "frequencies",
                       "%g Hz is not below the %g Hz that steps of %g s can carry", frequency,
                       limit, dt);
    }
    problem->maps.frequency[f] =
        model->corrects_time ? ws_leapfrog_frequency(frequency, dt) : frequency;
  }
  choose_starts(builder);
  problem->maps.first_step = WS_MAX(1, ws_step_at(model->maps_start, dt));
  if (spec->maps.peak) {
    problem->maps.peak_lead =
        problem->maps.first_step - WS_MAX(1, ws_step_at(model->peak_start, dt));
  }
  return WAVESIM_OK;
}

// ---- Amplitude and phase

enum { MOST_TERMS = 2 * WS_MAX_FREQUENCIES };

// How the field's a cos + b sin at one frequency follows from a state's sums.
typedef struct {
  int count;
  int term[MOST_TERMS];          // 2 * frequency for its cosine sum, and one more for its sine sum
  double weight[2][MOST_TERMS];  // of each in a, and in b
} phasor_fit;

// The sums of cos(2 pi turns n) and of sin(2 pi turns n) over `count` steps from `first`.
static void sum_wave(double turns, int64_t first, double count, double sum[2]) {
  const double size =
      turns == 0.0 ? count : ws_sine_of_turns(0.5 * turns * count) / ws_sine_of_turns(0.5 * turns);
  ws_turn(turns * ((double)first + 0.5 * (count - 1.0)), &sum[0], &sum[1]);
  sum[0] *= size;
  sum[1] *= size;
}

// The sum of the product of two terms' waves.
static double overlap(const ws_problem *problem, double steps, int one, int other) {
  const double a = problem->maps.frequency[one / 2] * problem->dt;
  const double b = problem->maps.frequency[other / 2] * problem->dt;
  double apart[2], together[2];
  sum_wave(a - b, problem->maps.first_step, steps, apart);
  sum_wave(a + b, problem->maps.first_step, steps, together);
  if (one % 2 == other % 2) return 0.5 * (apart[0] + (one % 2 ? -together[0] : together[0]));
  return 0.5 * (together[1] + (one % 2 ? apart[1] : -apart[1]));
}

// Whether so many steps tell a frequency from its own alias and from those in the fit.
static bool is_resolved(const ws_problem *problem, double steps, int frequency,
                        const phasor_fit *fit) {
  const double turns = problem->maps.frequency[frequency] * problem->dt;
  double gap = WS_MIN(2.0 * turns, 1.0 - 2.0 * turns);
  for (int t = 0; t < fit->count; t += 2) {
    gap = WS_MIN(gap, fabs(turns - problem->maps.frequency[fit->term[t] / 2] * problem->dt));
  }
  return gap * steps >= 0.5;
}

// The weights are the first two rows of the inverse of the normal equations' matrix.
static void solve_weights(const ws_problem *problem, double steps, phasor_fit *fit) {
  const int count = fit->count;
  double system[MOST_TERMS][MOST_TERMS + 2];
  for (int row = 0; row < count; row++) {
    for (int c = 0; c < count; c++) {
      system[row][c] = overlap(problem, steps, fit->term[row], fit->term[c]);
    }
    for (int side = 0; side < 2; side++) system[row][count + side] = row == side;
  }
  for (int pivot = 0; pivot < count; pivot++) {
    for (int row = 0; row < count; row++) {
      const double factor = row == pivot ? 0.0 : system[row][pivot] / system[pivot][pivot];
      for (int c = pivot; c < count + 2; c++) system[row][c] -= factor * system[pivot][c];
    }
  }
  for (int row = 0; row < count; row++) {
    for (int side = 0; side < 2; side++) {
      fit->weight[side][row] = system[row][count + side] / system[row][row];
    }
  }
}

// Steady waves are fitted by least squares, so neither a part of a period nor another of the maps'
// frequencies leaks in. A pulse gets its Fourier transform.
static phasor_fit fit_for(const ws_model *model, bool is_steady, double steps, int frequency) {
  const ws_problem *problem = &model->problem;
  phasor_fit fit = {0};
  const bool is_fitted = is_steady && is_resolved(problem, steps, frequency, &fit);
  fit = (phasor_fit){2, {2 * frequency, 2 * frequency + 1}, {{0.0}}};
  if (is_fitted) {
    for (int f = 0; f < problem->maps.frequency_count; f++) {
      if (!is_resolved(problem, steps, f, &fit)) continue;
      fit.term[fit.count++] = 2 * f;
      fit.term[fit.count++] = 2 * f + 1;
    }
    solve_weights(problem, steps, &fit);
    return fit;
  }
  // Leapfrog spreads a pulse's spectrum over a wider range of frequencies, and so lowers it. The
  // modes of a lossless box keep their amplitude.
  double lowering = 1.0, sine;
  if (model->corrects_time && !is_steady && !model->lossless) {
    ws_turn(0.5 * problem->maps.frequency[frequency] * problem->dt, &lowering, &sine);
  }
  fit.weight[0][0] = fit.weight[1][1] = 2.0 / (steps * lowering);
  return fit;
}

static double phasor_value(const phasor_fit *fit, const ws_state *state, ws_accumulated_map kind,
                           int64_t cell) {
  double a = 0.0, b = 0.0;
  for (int t = 0; t < fit->count; t++) {
    const double sum = ((const double *)state->field[WS_PHASOR + fit->term[t]])[cell];
    a += fit->weight[0][t] * sum;
    b += fit->weight[1][t] * sum;
  }
  return kind == WS_PHASE_MAP ? ws_angle(-b, a) : sqrt(a * a + b * b);
}

void ws_model_map(const ws_model *model, const ws_state *state, ws_accumulated_map kind,
                  int frequency, double *map) {
  const double steps = (double)WS_MAX(1, state->step - model->problem.maps.first_step + 1);
  const ws_rect grid = ws_user_grid(&model->problem);
  const int shots = ws_shots(&model->problem);
  const int64_t area = (int64_t)grid.width * grid.height, cells = shots * area;
  if (kind == WS_PEAK_MAP) {
    memcpy(map, state->field[WS_PEAK], (size_t)cells * sizeof *map);
  } else if (kind == WS_RMS_MAP) {
    const double *squares = state->field[WS_SQUARES];
    for (int64_t cell = 0; cell < cells; cell++) map[cell] = sqrt(squares[cell] / steps);
  } else {
    for (int shot = 0; shot < shots; shot++) {
      const bool is_steady = ws_shot_lasts(model->builder, model->builder->first_shot + shot);
      const phasor_fit fit = fit_for(model, is_steady, steps, frequency);
      for (int64_t cell = shot * area; cell < (shot + 1) * area; cell++) {
        map[cell] = phasor_value(&fit, state, kind, cell);
      }
    }
  }
}
