#include "sim/core/warnings.h"

#include <ctype.h>

#include "kernels/bits.h"

static ws_warned *warned_so_far(ws_warner warner) {
  const int64_t version = warner.arguments->version;
  if (warner.warned->version != version) *warner.warned = (ws_warned){.version = version};
  return warner.warned;
}

// Notes a message by its letters, and returns whether it is the first with those.
static bool is_new(ws_warned *warned, const char *message) {
  uint64_t kind = 0;
  for (const unsigned char *c = (const unsigned char *)message; *c; c++) {
    if (isalpha(*c)) kind = ws_mix(kind + *c);
  }
  for (int k = 0; k < warned->count; k++) {
    if (warned->kind[k] == kind) return false;
  }
  if (warned->count == WS_MAX_WARNINGS) return false;
  warned->kind[warned->count++] = kind;
  return true;
}

void ws_pass_warnings(ws_warner warner, int spec, ws_model *survey) {
  const ws_observer *observer = warner.observer;
  for (int w = 0; w < survey->warning_count; w++) {
    wavesim_error *warning = &survey->warnings[w];
    if (!is_new(warned_so_far(warner), warning->message) || !observer->on_warning) continue;
    ws_name_spec(warner.arguments, spec, warning);
    observer->on_warning(observer->context, warning->message);
  }
  survey->warning_count = 0;
}

wavesim_status ws_warn_of_error(ws_warner warner, ws_result_kind result, int spec, ws_model *survey,
                                wavesim_error *error) {
  static wavesim_status (*const warn_of[])(ws_model *, wavesim_error *) = {
      [WS_TRACES_RESULT] = ws_model_warn_of_traces,
      [WS_FIELD_RESULT] = ws_model_warn_of_field,
      [WS_MAPS_RESULT] = ws_model_warn_of_maps};
  ws_warned *warned = warned_so_far(warner);
  if (warned->of[result]) return WAVESIM_OK;
  const int others = survey->warning_count;
  WS_TRY(warn_of[result](survey, error));
  warned->of[result] = survey->warning_count > others;
  ws_pass_warnings(warner, spec, survey);
  return WAVESIM_OK;
}
