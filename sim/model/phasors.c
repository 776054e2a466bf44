#include "sim/model/phasors.h"

#include "sim/model/normal_equations.h"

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
                        const ws_phasor_fit *fit) {
  const double turns = problem->maps.frequency[frequency] * problem->dt;
  double gap = WS_MIN(2.0 * turns, 1.0 - 2.0 * turns);
  for (int t = 0; t < fit->count; t += 2) {
    gap = WS_MIN(gap, fabs(turns - problem->maps.frequency[fit->term[t] / 2] * problem->dt));
  }
  return gap * steps >= 0.5;
}

// The weights are the first two rows of the inverse of the normal equations' matrix.
static void solve_weights(const ws_problem *problem, double steps, ws_phasor_fit *fit) {
  const int count = fit->count;
  double system[count][count + 2];
  for (int row = 0; row < count; row++) {
    for (int c = 0; c < count; c++) {
      system[row][c] = overlap(problem, steps, fit->term[row], fit->term[c]);
    }
    for (int side = 0; side < 2; side++) system[row][count + side] = row == side;
  }
  ws_solve_normal_equations(count, count + 2, system);
  for (int row = 0; row < count; row++) {
    for (int side = 0; side < 2; side++) fit->weight[side][row] = system[row][count + side];
  }
}

double ws_pulse_lowering(const ws_model *model, double stepped_frequency) {
  double cosine = 1.0, sine;
  if (model->corrects_time && !model->lossless) {
    ws_turn(0.5 * stepped_frequency * model->dt, &cosine, &sine);
  }
  return cosine;
}

ws_phasor_fit ws_fit_phasor(const ws_model *model, bool is_steady, double steps, int frequency) {
  const ws_problem *problem = &model->problem;
  ws_phasor_fit fit = {0};
  const bool is_fitted = is_steady && is_resolved(problem, steps, frequency, &fit);
  fit = (ws_phasor_fit){2, {2 * frequency, 2 * frequency + 1}, {{0.0}}};
  if (is_fitted) {
    for (int f = 0; f < problem->maps.frequency_count; f++) {
      if (!is_resolved(problem, steps, f, &fit)) continue;
      fit.term[fit.count++] = 2 * f;
      fit.term[fit.count++] = 2 * f + 1;
    }
    solve_weights(problem, steps, &fit);
    return fit;
  }
  const double lowering =
      is_steady ? 1.0 : ws_pulse_lowering(model, problem->maps.frequency[frequency]);
  fit.weight[0][0] = fit.weight[1][1] = 2.0 / (steps * lowering);
  return fit;
}

ws_sinusoid ws_sinusoid_at(const ws_phasor_fit *fit, const ws_state *state, int64_t cell) {
  ws_sinusoid wave = {0.0, 0.0};
  for (int t = 0; t < fit->count; t++) {
    const double sum = ((const double *)state->field[WS_PHASOR + fit->term[t]])[cell];
    wave.a += fit->weight[0][t] * sum;
    wave.b += fit->weight[1][t] * sum;
  }
  return wave;
}
