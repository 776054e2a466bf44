#include "sim/solver/reference_check.h"

#include "kernels/reference/reference.h"

wavesim_status ws_check_region(const ws_engines *engines, const ws_attempt *attempt, int shot,
                               ws_rect region, ws_alarm *alarm, wavesim_error *error) {
  const ws_problem *problem = &engines->model->problem;
  ws_difference difference;
  WS_TRY(ws_reference_check(problem, engines->engine[0], &attempt->report[0], shot, region,
                            &difference, error));
  if (difference.field < 0) return WAVESIM_OK;
  alarm->location = ws_location_of(problem, engines->comm, difference.node);
  WS_RAISE(alarm, WAVESIM_REFERENCE, "the field %s differs from the reference's",
           ws_field_of(problem, difference.field).name);
  return WAVESIM_OK;
}

// A band of rows at a time, so that the reference needs little memory.
wavesim_status ws_check_whole_grid(const ws_engines *engines, const ws_attempt *attempt,
                                   ws_alarm *alarm, wavesim_error *error) {
  enum { BAND_NODES = 1 << 22 };
  const ws_problem *problem = &engines->model->problem;
  const ws_rect own = ws_own_grid(problem);
  const int rows = WS_MAX(BAND_NODES / own.width, WS_MAX_HALO);
  for (int shot = 0; shot < ws_shots(problem); shot++) {
    for (int y = 0; y < own.height && !alarm->sentinel; y += rows) {
      const ws_rect band = {0, own.y + y, own.width, WS_MIN(rows, own.height - y)};
      WS_TRY(ws_check_region(engines, attempt, shot, band, alarm, error));
    }
  }
  return WAVESIM_OK;
}
