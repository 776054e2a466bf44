// The shots of a survey: a group that shifts one layout by a step, or a list of layouts.
#include "config/schema.h"

#define WS_TARGET ws_spec_shot
// A shot that leaves out sources or receivers uses the top-level ones. The limits on points apply
// to each shot separately.
static wavesim_status finish_shot(ws_binder *binder, ws_setting *group, void *target) {
  ws_spec_shot *shot = target;
  const ws_config *config = binder->config;
  if (!ws_setting_member(group, "sources")) {
    shot->sources = config->spec.sources;
    shot->source_count = config->spec.source_count;
  }
  if (!ws_setting_member(group, "receivers")) {
    shot->receivers = config->spec.receivers;
    shot->receiver_count = config->spec.receiver_count;
  }
  if (shot->source_count == 0) {
    return WS_REFUSE(binder, group, "has no source: give sources here, or at the top level");
  }
  binder->survey_points += binder->source_points + binder->receiver_points;
  binder->source_points = binder->receiver_points = 0;
  if (binder->survey_points <= WS_MAX_SURVEY_POINTS) return WAVESIM_OK;
  return WS_REFUSE(binder, group, "brings the shots' sources and receivers to more than %d",
                   WS_MAX_SURVEY_POINTS);
}

static const ws_rule shot_rules[] = {
    WS_LAYOUT_RULES(),
    {WS_RULE_FOR("source_shift", source_shift.by, ws_bind_pair)},
    {WS_RULE_FOR("receiver_shift", receiver_shift.by, ws_bind_pair)},
    {0},
};
static const ws_schema shot_schema = WS_SCHEMA(shot_rules, finish_shot);
#undef WS_TARGET

#define WS_TARGET WS_TYPE_OF(spec.shots)
static const ws_rule step_rules[] = {
    {WS_RULE(count, ws_bind_whole), .sign = WS_POSITIVE, .most = WS_MAX_SHOTS, .required = true},
    {WS_RULE(source_step, ws_bind_pair)},
    {WS_RULE(receiver_step, ws_bind_pair)},
    {0},
};
static const ws_schema step_schema = WS_SCHEMA(step_rules, NULL);

// Top-level sources or receivers that every shot replaces were most likely meant to be added.
static wavesim_status require_use(ws_binder *binder, const ws_setting *list, const char *name) {
  const ws_setting *common = ws_setting_member(list->parent, name);
  if (!common || common->count == 0) return WAVESIM_OK;
  for (const ws_setting *shot = list->first; shot; shot = shot->next) {
    if (!ws_setting_member(shot, name)) return WAVESIM_OK;
  }
  return WS_REFUSE(binder, common, "no shot uses these, since each has %s of its own; remove them",
                   name);
}

static wavesim_status read_list(ws_binder *binder, ws_setting *list, WS_TARGET *shots) {
  static const ws_rule rule = {WS_RULE(list, ws_bind_groups), .schema = &shot_schema,
                               .most = WS_MAX_SHOTS, .count_offset = offsetof(WS_TARGET, count)};
  if (list->count == 0) return WAVESIM_OK;
  shots->origin = list;
  binder->source_points = binder->receiver_points = 0;
  WS_TRY(ws_bind_groups(binder, &rule, list, (void *)&shots->list));
  WS_TRY(require_use(binder, list, "sources"));
  return require_use(binder, list, "receivers");
}
#undef WS_TARGET

wavesim_status ws_bind_shots(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                             void *field) {
  (void)rule;
  if (setting->type == WS_SETTING_LIST) return read_list(binder, setting, field);
  if (setting->type == WS_SETTING_GROUP) {
    return ws_bind_group(binder, &(ws_rule){.schema = &step_schema}, setting, field);
  }
  return WS_REFUSE(binder, setting,
                   "expected { count = ...; source_step = [x, y]; }, or a list such as "
                   "( { sources = ( ... ); }, ... )");
}
