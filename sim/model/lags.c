#include "sim/model/lags.h"

#include "sim/model/normal_equations.h"
#include "sim/model/phasors.h"

// Holds the mix near the weak one where a band is too narrow to tell the mechanisms apart.
#define RIDGE 0.001

// The mean square of the lag behind a wave whose own is 1.
static double lag_response(double rate, double turns_per_step) {
  const double sine = ws_sine_of_turns(0.5 * turns_per_step), change = 4.0 * sine * sine;
  return change / (rate * rate + (1.0 - rate) * change);
}

ws_lag_fit ws_fit_lags(const ws_model *model, ws_interval band, bool is_steady) {
  const ws_problem *problem = &model->problem;
  ws_lag_fit fit = {0};
  for (int m = 0; m < WS_MECHANISMS; m++) {
    const double rate = problem->mechanism[m].rate;
    fit.weak_mix[m] = problem->mechanism[m].weight * rate * (1.0 - rate);
  }
  for (int f = 0; f < WS_LAG_FREQUENCIES; f++) {
    fit.frequency[f] = band.low * ws_power(band.high / band.low, (f + 0.5) / WS_LAG_FREQUENCIES);
    const double stepped = ws_stepped_frequency(model, fit.frequency[f]);
    double sum = 0.0;
    for (int m = 0; m < WS_MECHANISMS; m++) {
      sum += fit.share[f][m] =
          fit.weak_mix[m] * lag_response(problem->mechanism[m].rate, stepped * model->dt);
    }
    for (int m = 0; m < WS_MECHANISMS; m++) fit.share[f][m] /= sum;
    fit.response[f] = sum * (is_steady ? 1.0 : ws_pulse_lowering(model, stepped));
  }
  return fit;
}

double ws_heating_of_lags(const ws_lag_fit *fit, const double heating[WS_LAG_FREQUENCIES],
                          const ws_model *model, const ws_state *state, int64_t cell) {
  // The unknowns are the factors on the weak mix.
  double system[WS_MECHANISMS][WS_MECHANISMS + 1] = {{0.0}};
  for (int f = 0; f < WS_LAG_FREQUENCIES; f++) {
    const double wanted = heating[f] / fit->response[f], *share = fit->share[f];
    for (int m = 0; m < WS_MECHANISMS; m++) {
      for (int c = 0; c < WS_MECHANISMS; c++) system[m][c] += share[m] * share[c];
      system[m][m] += RIDGE / WS_LAG_FREQUENCIES;
      system[m][WS_MECHANISMS] += (share[m] + RIDGE / WS_LAG_FREQUENCIES) * wanted;
    }
  }
  ws_solve_normal_equations(WS_MECHANISMS, WS_MECHANISMS + 1, system);
  double sum = 0.0;
  for (int m = 0; m < WS_MECHANISMS; m++) {
    const double *squares = state->field[WS_LAG + 2 * m + 1];
    sum += system[m][WS_MECHANISMS] * fit->weak_mix[m] * squares[cell];
  }
  return sum / ws_summed_steps(model, state);
}
