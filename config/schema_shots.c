// The shots of a survey: a group that shifts one layout by a step, a list of layouts, or a group
// that names a file of traces.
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

#define WS_TARGET WS_TYPE_OF(shots_file.line)
static const ws_rule line_rules[] = {
    {WS_RULE(from, ws_bind_pair), .required = true},
    {WS_RULE(to, ws_bind_pair), .required = true},
    {0},
};
static const ws_schema line_schema = WS_SCHEMA(line_rules, NULL);
#undef WS_TARGET

#define WS_TARGET WS_TYPE_OF(shots_file)
static wavesim_status finish_file(ws_binder *binder, ws_setting *group, void *target) {
  WS_TARGET *file = target;
  ws_spec *spec = &binder->config->spec;
  if (spec->source_count == 0) {
    return WS_REFUSE(binder, group,
                     "the file gives positions but no wavelet; add one at the top level, as in "
                     "sources = ( { wavelet = \"ricker\"; frequency = 10; } );");
  }
  if (spec->receiver_count > 0) {
    return WS_REJECT(binder->error, group->parent, "receivers",
                     "no shot uses these, since shots.file gives the receivers; remove them");
  }
  spec->shots.origin = group;
  spec->shots.count = 1;
  return ws_note_file(binder, group, (ws_config_file){.role = WS_ROLE_TRACE_HEADERS}, &file->array);
}

static const ws_rule file_rules[] = {
    {WS_LOOSE_RULE("file", ws_bind_path)},
    {WS_LOOSE_RULE("format", ws_bind_string)},
    {WS_LOOSE_RULE("sample_format", ws_bind_string)},
    {WS_LOOSE_RULE("byte_order", ws_bind_string)},
    {WS_RULE(records, ws_bind_pair)},
    {WS_RULE(every, ws_bind_whole), .sign = WS_POSITIVE, .fallback = "1"},
    {WS_RULE(line, ws_bind_group), .schema = &line_schema},
    {WS_RULE(source_depth, ws_bind_number)},
    {WS_RULE(receiver_depth, ws_bind_number)},
    {WS_RULE(scale, ws_bind_number), .sign = WS_POSITIVE, .fallback = "1"},
    {0},
};
static const ws_schema file_schema = WS_SCHEMA(file_rules, finish_file);
#undef WS_TARGET

wavesim_status ws_bind_shots(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                             void *field) {
  (void)rule;
  if (setting->type == WS_SETTING_LIST) return read_list(binder, setting, field);
  if (ws_setting_member(setting, "file")) {
    return ws_bind_group(binder, &(ws_rule){.schema = &file_schema}, setting,
                         &binder->config->shots_file);
  }
  if (setting->type == WS_SETTING_GROUP) {
    return ws_bind_group(binder, &(ws_rule){.schema = &step_schema}, setting, field);
  }
  return WS_REFUSE(binder, setting,
                   "expected { count = ...; source_step = [x, y]; }, { file = \"line.sgy\"; }, or "
                   "a list such as "
                   "( { sources = ( ... ); }, ... )");
}
