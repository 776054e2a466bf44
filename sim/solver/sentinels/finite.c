// No field may hold a NaN or an Inf at the end of a window.
#include "sim/solver/sentinels/sentinel.h"

static wavesim_status check(const ws_sentinel_context *context, const ws_attempt *attempt,
                            ws_alarm *alarm, WS_UNUSED wavesim_error *error) {
  const ws_problem *problem = &context->engines->model->problem;
  const ws_state_stats *head = &attempt->report[0].head;
  if (head->bad_field < 0) return WAVESIM_OK;
  alarm->location = ws_location_of(problem, context->engines->comm, head->bad_node);
  WS_RAISE(alarm, WAVESIM_FINITE, "the field %s holds a NaN or an Inf",
           ws_field_of(problem, head->bad_field).name);
  return WAVESIM_OK;
}

const ws_sentinel ws_finite_sentinel = {
    .id = WAVESIM_FINITE,
    .name = "finite",
    .catches = "NaN and Inf",
    .model_can_trip = true,
    .check = check,
};
