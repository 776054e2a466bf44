// The settings of the initial field.
#include "config/schema.h"

// A choice, or the width itself.
static wavesim_status read_smoothing(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                                     void *field) {
  ws_spec_smoothing *smoothing = field;
  if (setting->type == WS_SETTING_NUMBER || setting->type == WS_SETTING_LIST) {
    smoothing->kind = WS_SMOOTHING_GIVEN;
    smoothing->origin = setting;
    return ws_bind_lengths(binder, rule, setting, &smoothing->width);
  }
  if (ws_bind_choice(binder, rule, setting, &smoothing->kind) == WAVESIM_OK) return WAVESIM_OK;
  const wavesim_error cause = *binder->error;
  return WS_FAIL(binder->error, WAVESIM_BAD_INPUT, "%s, or give a width in metres", cause.message);
}

#define WS_TARGET WS_TYPE_OF(spec.initial)
static const ws_choice smoothings[] = {
    {"auto", WS_SMOOTHING_AUTO}, {"on", WS_SMOOTHING_ON}, {"off", WS_SMOOTHING_OFF}, {0}};
static const ws_rule initial_rules[] = {
    {WS_RULE(pressure, ws_bind_map), .replaceable = true},
    {WS_RULE(shapes, ws_bind_groups), .schema = &ws_initial_shape_schema, .most = WS_MAX_SHAPES,
     .count_offset = offsetof(WS_TARGET, shape_count)},
    {WS_RULE(smoothing, read_smoothing), .choices = smoothings, .sign = WS_NOT_NEGATIVE},
    {0},
};
const ws_schema ws_initial_schema = WS_SCHEMA(initial_rules, NULL);
