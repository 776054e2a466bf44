// A second engine takes the same windows, and must end each with the same state and output.
#include "sim/solver/sentinels/sentinel.h"

static wavesim_status open(const ws_sentinel_context *context, bool *in_force,
                           wavesim_error *error) {
  ws_engines *engines = context->engines;
  const bool is_required = context->options->require_twin;
  // A slab and its twin take turns, which is never cheap.
  const bool is_cheap = engines->comm->size == 1 && ws_engines_traits(engines)->twin_is_cheap;
  const bool adds = engines->count == 1 && (is_required || is_cheap);
  const wavesim_status status = adds ? ws_engines_add(engines, error) : WAVESIM_OK;
  *in_force = engines->count > 1;
  if (status != WAVESIM_BAD_INPUT) return status;
  if (!is_required) return WAVESIM_OK;  // no room for it
  ws_explain_where(error, "sentinels.twin");
  return status;
}

static wavesim_status check(WS_UNUSED const ws_sentinel_context *context, const ws_attempt *attempt,
                            ws_alarm *alarm, WS_UNUSED wavesim_error *error) {
  const ws_report *first = &attempt->report[0], *second = &attempt->report[1];
  if (first->head.checksum != second->head.checksum) {
    WS_RAISE(alarm, WAVESIM_TWIN, "the two copies of the run reached different states");
  } else if (first->pair[WS_PAIR_TRACES].expected != second->pair[WS_PAIR_TRACES].expected) {
    WS_RAISE(alarm, WAVESIM_TWIN, "the two copies of the run gave different traces");
  } else if (first->snapshots_seal != second->snapshots_seal) {
    WS_RAISE(alarm, WAVESIM_TWIN, "the two copies of the run gave different snapshots");
  }
  return WAVESIM_OK;
}

const ws_sentinel ws_twin_sentinel = {
    .id = WAVESIM_TWIN,
    .name = "twin",
    .catches = "a one-off wrong result that is about as small as the rounding error",
    .open = open,
    .check = check,
};
