// The maps that are accumulated over a run: peak, RMS, amplitude and phase.
#include "sim/model/stages.h"

_Static_assert((int)WS_SPEC_MAX_FREQUENCIES <= WS_MAX_FREQUENCIES, "a problem holds them all");

wavesim_status ws_plan_maps(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  ws_problem *problem = &builder->model->problem;
  problem->maps.first_step = WS_MAX(1, ws_step_at(spec->maps.start, problem->dt));
  for (int f = 0; f < problem->maps.frequency_count; f++) {
    problem->maps.frequency[f] = spec->maps.frequencies[f];
    if (problem->maps.frequency[f] * problem->dt < 0.5) continue;
    return WS_REJECT(error, spec->maps.origin, "frequencies",
                     "%g Hz is not below the %g Hz that steps of %g s can carry",
                     problem->maps.frequency[f], 0.5 / problem->dt, problem->dt);
  }
  return WAVESIM_OK;
}

static double map_value(const ws_state *state, ws_accumulated_map kind, int frequency,
                        double samples, int64_t cell) {
  if (kind == WS_PEAK_MAP) return ((const double *)state->field[WS_PEAK])[cell];
  if (kind == WS_RMS_MAP) return sqrt(((const double *)state->field[WS_SQUARES])[cell] / samples);
  const double cosines = ((const double *)state->field[WS_PHASOR + 2 * frequency])[cell];
  const double sines = ((const double *)state->field[WS_PHASOR + 2 * frequency + 1])[cell];
  if (kind == WS_PHASE_MAP) return ws_angle(-sines, cosines);
  return 2.0 * sqrt(cosines * cosines + sines * sines) / samples;
}

void ws_model_map(const ws_model *model, const ws_state *state, ws_accumulated_map kind,
                  int frequency, double *map) {
  const double samples = (double)WS_MAX(1, state->step - model->problem.maps.first_step + 1);
  const ws_rect grid = ws_user_grid(&model->problem);
  const int64_t cells = (int64_t)ws_shots(&model->problem) * grid.width * grid.height;
  for (int64_t cell = 0; cell < cells; cell++) {
    map[cell] = map_value(state, kind, frequency, samples, cell);
  }
}
