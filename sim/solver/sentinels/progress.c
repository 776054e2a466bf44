// The kernels count the steps that they take on each tile. The count must be the one asked for.
#include <inttypes.h>

#include "sim/solver/sentinels/sentinel.h"

static wavesim_status check(const ws_sentinel_context *context, const ws_attempt *attempt,
                            ws_alarm *alarm, WS_UNUSED wavesim_error *error) {
  for (int i = 0; i < context->engines->count; i++) {
    const ws_check_pair *steps = &attempt->report[i].pair[WS_PAIR_PROGRESS];
    if (steps->found == steps->expected) continue;
    const uint64_t tiles = steps->expected / (uint64_t)ws_attempt_steps(attempt);
    if (steps->found < steps->expected) {
      alarm->step = attempt->first_step + (int64_t)(steps->found / tiles) + 1;
    }
    WS_RAISE(alarm, WAVESIM_PROGRESS, "the kernels did %" PRIu64 " of %" PRIu64 " tile steps",
             steps->found, steps->expected);
  }
  return WAVESIM_OK;
}

const ws_sentinel ws_progress_sentinel = {
    .id = WAVESIM_PROGRESS,
    .name = "progress",
    .catches = "kernels that did nothing",
    .check = check,
};
