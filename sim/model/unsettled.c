// The maps of a tone begin when its waves should have settled, but that time is worked
// out for a grid without resonators. So the maps are compared afterwards with the last field, whose
// last two steps give each node's amplitude at the source's frequency.
#include "sim/model/steady.h"

#define TOLERANCE 0.03  // of the amplitude

// Sums of squares over a shot's nodes: of the RMS in the maps, and of its distance from the last.
// A constant in the last field raises `excess` by about itself times `field`.
typedef struct {
  double maps, difference;
  double field, excess;
} powers;

// The index of a map's frequency, or -1.
static int find_frequency(const ws_spec *spec, double frequency) {
  for (int f = 0; f < spec->maps.frequency_count; f++) {
    if (spec->maps.frequencies[f] == frequency) return f;
  }
  return -1;
}

// The shot's RMS is `scale` times `map`. `offset` is taken from the last field first.
static powers measure(const ws_model *model, const ws_state *state, int shot, const double *map,
                      double scale, double frequency, double offset) {
  const ws_problem *problem = &model->problem;
  const ws_rect grid = ws_user_grid(problem);
  const void *field = state->field[WS_PRIMARY], *change = state->field[problem->physics->driven];
  if (model->corrects_time) frequency = ws_leapfrog_frequency(frequency, model->dt);
  double cosine, sine;
  ws_turn(frequency * model->dt, &cosine, &sine);
  powers sum = {0};
  for (int y = 0; y < grid.height; y++) {
    const int64_t row =
        ((int64_t)shot * problem->axis[1].size + grid.y + y) * problem->axis[0].size;
    for (int64_t node = row + grid.x; node < row + grid.x + grid.width; node++) {
      const double rms = scale * *map++;
      const double now = ws_get(problem->precision, field, node) - (rms != 0.0 ? offset : 0.0);
      const double quadrature =
          (ws_get(problem->precision, change, node) - (1.0 - cosine) * now) / sine;
      const double last = sqrt(0.5 * (now * now + quadrature * quadrature));
      sum.maps += rms * rms;
      sum.difference += (last - rms) * (last - rms);
      sum.field += now * now;
      sum.excess += now * (last * last - rms * rms);
    }
  }
  return sum;
}

// Without the RMS, only a tone whose amplitude is mapped can be judged.
static wavesim_status judge_shots(const ws_model *model, const ws_state *state, double *map,
                                  bool *is_unsettled, wavesim_error *error) {
  const bool has_rms = ws_sums_squares(model->spec);
  int mapped = -1;  // the frequency whose amplitudes `map` holds
  if (has_rms) WS_TRY(ws_model_map(model, state, WS_RMS_MAP, 0, map, error));
  for (int shot = 0; shot < ws_shots(&model->problem) && !*is_unsettled; shot++) {
    const double frequency = ws_steady_tone(model->builder, model->builder->first_shot + shot);
    const int tone = find_frequency(model->spec, frequency);
    if (frequency == 0.0 || (!has_rms && tone < 0)) continue;
    if (!has_rms && tone != mapped)
      WS_TRY(ws_model_map(model, state, WS_AMPLITUDE_MAP, mapped = tone, map, error));
    const double *own = map + (int64_t)shot * model->rows * model->nx;
    // Between walls, the start of a sine leaves a constant pressure, which is no ringing.
    double offset = 0.0;
    for (int tries = ws_has_walls(model->builder) ? 4 : 1; tries > 0; tries--) {
      powers sum = measure(model, state, shot, own, has_rms ? 1.0 : sqrt(0.5), frequency, offset);
      WS_TRY(ws_ranks_reduce(&model->builder->ranks, &sum, sizeof sum, ws_reduce_add, error));
      *is_unsettled = sum.difference > TOLERANCE * TOLERANCE * sum.maps;
      if (!*is_unsettled || sum.field == 0.0) break;
      offset += sum.excess / sum.field;
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_model_is_unsettled(const ws_model *model, const ws_state *state,
                                     bool *is_unsettled, wavesim_error *error) {
  *is_unsettled = false;
  if (!model->maps_should_settle) return WAVESIM_OK;
  ws_array map;
  wavesim_status status = ws_array_allocate(
      &map, WS_ARRAY_FLOAT64, (int64_t)ws_shots(&model->problem) * model->rows, model->nx, error);
  if (status == WAVESIM_OK) status = judge_shots(model, state, map.data, is_unsettled, error);
  ws_array_release(&map);
  return ws_ranks_agree(&model->builder->ranks, status, error);
}
