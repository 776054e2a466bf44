// One step of a subgrid: what comes before and after the physics' own part.
#include "kernels/engine/maps.h"
#include "kernels/engine/weights.h"
#include "kernels/host/float_mode.h"
#include "kernels/reference/subgrid.h"

// Accumulates over the whole subgrid. The sums on PML nodes are never read.
WS_WITH_FMA_IF_PRESENT static void accumulate_maps(ws_subgrid *grid, int64_t step) {
  const ws_problem *problem = grid->problem;
  const int64_t cells = (int64_t)grid->size[0] * grid->size[1];
  const real *primary = grid->field[WS_PRIMARY];
  double phasors[2 * WS_MAX_FREQUENCIES] = {0};
  for (int64_t k = 0; k < problem->maps.frequency_count; k++) {
    ws_phasor(problem->maps.frequency[k], problem->dt, step, &phasors[2 * k]);
  }
  for (int f = WS_PEAK; f < WS_LAG; f++) {
    if (step < problem->maps.first_step - (ws_is_peak(f) ? problem->maps.peak_lead : 0)) continue;
    double *sums = grid->field[f];
    for (int64_t i = 0; sums && i < cells; i++) {
      sums[i] = ws_accumulate(f, sums[i], primary[i], phasors);
    }
  }
  if (!problem->maps.lags || step < 1) return;
  for (int m = 0; m < WS_MECHANISMS; m++) {
    double *followers = grid->field[WS_LAG + 2 * m], *squares = grid->field[WS_LAG + 2 * m + 1];
    for (int64_t i = 0; i < cells; i++) {
      const ws_lag lag = ws_follow((ws_lag){followers[i], squares[i]}, problem->mechanism[m].rate,
                                   primary[i], step, problem->maps.first_step);
      followers[i] = lag.follower;
      squares[i] = lag.squares;
    }
  }
}

void WS_TYPED(ws_subgrid_step)(ws_subgrid *grid, int64_t step) {
  const ws_problem *problem = grid->problem;
  const unsigned mode = ws_enter_float_mode(problem->precision);
  problem->physics->reference[WS_BITS == 64]->step(grid);
  const int64_t cells = (int64_t)grid->size[0] * grid->size[1];
  for (int f = 0; f < WS_EVOLVED_FIELDS; f++) {
    real *values = grid->field[f];
    for (int64_t i = 0; values && i < cells; i++) values[i] = ws_canonical(values[i]);
  }
  if (ws_has_maps(problem)) accumulate_maps(grid, step + 1);
  ws_leave_float_mode(mode);
}
