// Stored data must still have the checksum that it had when it was made. A changed bit stays
// changed, so data that matches after it has been used was also sound while it was used.
#include "sim/solver/sentinels/sentinel.h"

typedef struct {
  double audit_seconds;  // that one read of a whole state takes
} seal;

static void compare(const ws_check_pair pair[WS_PAIRS], ws_pair_kind first, ws_pair_kind last,
                    ws_alarm *alarm) {
  static const char *const what[WS_PAIRS] = {
      [WS_PAIR_STATE] = "the state changed between two passes",
      [WS_PAIR_HALO] = "a halo changed on its way from a neighbouring rank",
      [WS_PAIR_BASE] = "the rollback copy changed",
      [WS_PAIR_CONSTANTS] = "the medium or another constant table changed",
      [WS_PAIR_TABLES] = "the table of forces or of samples changed",
      [WS_PAIR_TRACES] = "the traces changed on their way to the host",
  };
  for (ws_pair_kind kind = first; kind <= last; kind++) {
    if (pair[kind].found != pair[kind].expected) WS_RAISE(alarm, WAVESIM_SEAL, "%s", what[kind]);
  }
}

static wavesim_status check(const ws_sentinel_context *context, const ws_attempt *attempt,
                            ws_alarm *alarm, WS_UNUSED wavesim_error *error) {
  for (int i = 0; i < context->engines->count; i++) {
    compare(attempt->report[i].pair, WS_PAIR_STATE, WS_PAIRS - 1, alarm);
  }
  return WAVESIM_OK;
}

static wavesim_status audit_engines(const ws_engines *engines, ws_alarm *damage,
                                    wavesim_error *error) {
  for (int i = 0; i < engines->count; i++) {
    ws_check_pair pair[WS_PAIRS] = {0};
    WS_TRY(ws_engine_audit(engines->engine[i], pair, error));
    compare(pair, WS_PAIR_BASE, WS_PAIR_CONSTANTS, damage);
  }
  return WAVESIM_OK;
}

static wavesim_status audit(const ws_sentinel_context *context, ws_audit_scope scope,
                            ws_alarm *damage, wavesim_error *error) {
  if (scope == WS_AUDIT_ALL) WS_TRY(audit_engines(context->engines, damage, error));
  if (!ws_model_is_intact(context->engines->model)) {
    WS_RAISE(damage, WAVESIM_SEAL, "the host's copy of the medium or of another table changed");
  }
  return WAVESIM_OK;
}

// The engines have sealed whatever they were given, so the model is checked before any step.
static wavesim_status start(const ws_sentinel_context *context, WS_UNUSED const double *notes,
                            ws_alarm *damage, wavesim_error *error) {
  seal *self = context->state;
  if (context->engines->are_new) {
    const double started_at = ws_seconds();
    WS_TRY(audit_engines(context->engines, damage, error));
    self->audit_seconds = (ws_seconds() - started_at) / context->engines->count;
  }
  for (int i = 0; i < context->engines->count; i++) {
    if (!ws_engine_traits_of(context->engines->engine[i])->builds_differed) continue;
    WS_RAISE(damage, WAVESIM_SEAL, "two builds of a constant table differ");
  }
  return audit(context, WS_AUDIT_MODEL, damage, error);
}

// Measuring the base, the head and the energy costs about three audits a window. That should be 2%
// of the window's time, or 0.5% on a GPU.
static double min_window_seconds(const ws_sentinel_context *context, WS_UNUSED int64_t step) {
  static const double longest = 8;
  enum { MAX_AUDIT_STEPS = 50 };  // an audit that seemed to take longer was interrupted
  const seal *self = context->state;
  const double seconds_per_step = ws_schedule_seconds_per_step(context->schedule);
  const double audit_seconds = WS_MIN(self->audit_seconds, MAX_AUDIT_STEPS * seconds_per_step);
  const double audits = ws_backend_is_host(context->engines->backend) ? 50 * 3 : 200 * 3;
  return WS_MIN(audits * audit_seconds, longest);
}

const ws_sentinel ws_seal_sentinel = {
    .id = WAVESIM_SEAL,
    .name = "seal",
    .catches = "changed bits in stored data",
    .state_bytes = sizeof(seal),
    .start = start,
    .check = check,
    .audit = audit,
    .min_window_seconds = min_window_seconds,
};
