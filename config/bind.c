#include "config/bind.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "config/spelling.h"

// Above this, two whole numbers can be the same float64.
static const double LARGEST_WHOLE = 0x1p53 - 1;

static wavesim_status expect(ws_binder *binder, const ws_setting *setting, ws_setting_type type,
                             const char *expected) {
  static const char *const types[] = {"a number", "true or false", "a string", "a group", "a list"};
  if (setting->type == type) return WAVESIM_OK;
  if (setting->type == WS_SETTING_STRING) {
    return WS_REFUSE(binder, setting, "expected %s, not the string \"%.80s\"", expected,
                     setting->string);
  }
  return WS_REFUSE(binder, setting, "expected %s, not %s", expected, types[setting->type]);
}

static wavesim_status check_number(ws_binder *binder, const ws_setting *setting, ws_sign sign,
                                   double most) {
  WS_TRY(expect(binder, setting, WS_SETTING_NUMBER, "a number"));
  const double number = setting->number;
  if ((sign == WS_POSITIVE && number <= 0) || (sign == WS_NOT_NEGATIVE && number < 0)) {
    return WS_REFUSE(binder, setting, "must be %s, not %s",
                     sign == WS_POSITIVE ? "positive" : "zero or more",
                     ws_number_to_text(number).text);
  }
  if (most != 0 && number > most) {
    return WS_REFUSE(binder, setting, "%s is past the limit of %s", ws_number_to_text(number).text,
                     ws_number_to_text(most).text);
  }
  return WAVESIM_OK;
}

wavesim_status ws_bind_number(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                              void *field) {
  *(double *)field = setting->number;
  return check_number(binder, setting, rule->sign, rule->most);
}

wavesim_status ws_bind_whole(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                             void *field) {
  WS_TRY(check_number(binder, setting, rule->sign == WS_POSITIVE ? WS_POSITIVE : WS_NOT_NEGATIVE,
                      rule->most != 0 ? rule->most : LARGEST_WHOLE));
  if (setting->number != floor(setting->number)) {
    return WS_REFUSE(binder, setting, "must be a whole number, not %s",
                     ws_number_to_text(setting->number).text);
  }
  *(int64_t *)field = (int64_t)setting->number;
  return WAVESIM_OK;
}

wavesim_status ws_bind_flag(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                            void *field) {
  (void)rule;
  *(bool *)field = setting->number != 0;
  return expect(binder, setting, WS_SETTING_FLAG, "true or false");
}

wavesim_status ws_bind_choice(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                              void *field) {
  wavesim_error hint;
  const bool is_string = setting->type == WS_SETTING_STRING;
  const ws_choice *choice = ws_find_choice(rule->choices, is_string ? setting->string : "", &hint);
  if (!choice) {
    if (!is_string) return WS_REFUSE(binder, setting, "expected a string; %s", hint.message);
    return WS_REFUSE(binder, setting, "unknown choice \"%.80s\"; %s", setting->string,
                     hint.message);
  }
  setting->string = choice->name;
  *(int *)field = choice->value;
  return WAVESIM_OK;
}

wavesim_status ws_bind_string(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                              void *field) {
  (void)rule;
  WS_TRY(expect(binder, setting, WS_SETTING_STRING, "a string in double quotes"));
  if (!setting->string[0]) return WS_REFUSE(binder, setting, "is empty");
  *(const char **)field = setting->string;
  return WAVESIM_OK;
}

wavesim_status ws_absolute_path(ws_binder *binder, const char *path, const char **absolute) {
  *absolute = path;
  if (path[0] == '/') return WAVESIM_OK;
  char folder[PATH_MAX];
  if (!getcwd(folder, sizeof folder)) {
    return WS_FAIL(binder->error, WAVESIM_BAD_INPUT, "%s: cannot find the current folder: %s", path,
                   strerror(errno));
  }
  while (strncmp(path, "./", 2) == 0) path += 2;
  *absolute = ws_arena_print(binder->arena, "%s/%s", folder[1] ? folder : "", path);
  return *absolute ? WAVESIM_OK : WS_OUT_OF_MEMORY(binder->error);
}

wavesim_status ws_bind_path(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                            void *field) {
  WS_TRY(ws_bind_string(binder, rule, setting, field));
  const char *path = ws_path_from(binder->arena, setting->location, setting->string);
  if (!path) return WS_OUT_OF_MEMORY(binder->error);
  WS_TRY(ws_absolute_path(binder, path, &setting->string));
  *(const char **)field = setting->string;
  return WAVESIM_OK;
}

static wavesim_status read_entries(ws_binder *binder, const ws_setting *list, ws_sign sign,
                                   double *numbers) {
  for (const ws_setting *entry = list->first; entry; entry = entry->next) {
    WS_TRY(check_number(binder, entry, sign, 0));
    numbers[entry->index] = entry->number;
  }
  return WAVESIM_OK;
}

wavesim_status ws_bind_pair(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                            void *field) {
  WS_TRY(expect(binder, setting, WS_SETTING_LIST, "two numbers in [ ]"));
  if (setting->count != 2) {
    return WS_REFUSE(binder, setting, "expected two numbers, not %d", setting->count);
  }
  double pair[2] = {0};
  WS_TRY(read_entries(binder, setting, rule->sign, pair));
  memcpy(field, pair, sizeof pair);
  return WAVESIM_OK;
}

static wavesim_status check_list(ws_binder *binder, const ws_rule *rule, const ws_setting *list,
                                 const char *expected) {
  WS_TRY(expect(binder, list, WS_SETTING_LIST, expected));
  if (rule->most == 0 || list->count <= rule->most) return WAVESIM_OK;
  return WS_REFUSE(binder, list, "%d entries are past the limit of %.0f", list->count, rule->most);
}

static int64_t *count_beside(const ws_rule *rule, void *field) {
  return (int64_t *)((char *)field - rule->offset + rule->count_offset);
}

wavesim_status ws_bind_numbers(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                               void *field) {
  if (setting->type == WS_SETTING_NUMBER) {
    *count_beside(rule, field) = 1;
    *(double *)field = setting->number;
    return check_number(binder, setting, rule->sign, 0);
  }
  WS_TRY(check_list(binder, rule, setting, "numbers in [ ]"));
  *count_beside(rule, field) = setting->count;
  return read_entries(binder, setting, rule->sign, field);
}

wavesim_status ws_bind_points(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                              void *field) {
  WS_TRY(check_list(binder, rule, setting, "points, as in ([x, y], [x, y])"));
  if (setting->count == 0) return WS_REFUSE(binder, setting, "is empty");
  ws_point *at = ws_arena_take(binder->arena, (size_t)setting->count * sizeof *at);
  if (!at) return WS_OUT_OF_MEMORY(binder->error);
  for (ws_setting *entry = setting->first; entry; entry = entry->next) {
    WS_TRY(ws_bind_pair(binder, rule, entry, &at[entry->index]));
  }
  *(ws_points *)field = (ws_points){.count = setting->count, .at = at};
  return WAVESIM_OK;
}

// A default is added to the tree, and so to the canonical text. One that depends on the variant is
// not, so that an override of that text can still choose another variant.
static wavesim_status make_default(ws_binder *binder, const ws_rule *rule, ws_setting *group,
                                   ws_setting **setting) {
  if (strcmp(rule->fallback, "{}") == 0) {
    *setting = ws_setting_new(binder->arena, WS_SETTING_GROUP, group->location);
    if (!*setting) return WS_OUT_OF_MEMORY(binder->error);
  } else {
    WS_TRY(ws_parse_value(binder->arena, rule->fallback, group->location, setting, binder->error));
  }
  (*setting)->is_default = true;
  if (!rule->only) ws_setting_append(group, rule->name, *setting);
  return WAVESIM_OK;
}

// The variant of a group: the setting that chose it, and the choice's bit.
typedef struct {
  const ws_setting *chosen;
  unsigned bit;
} variant;

static wavesim_status apply_rule(ws_binder *binder, const ws_rule *rule, ws_setting *group,
                                 char *target, variant *kind) {
  ws_setting *setting = ws_setting_member(group, rule->name);
  if (rule->only && kind->chosen && !(rule->only & kind->bit)) {
    if (!setting) return WAVESIM_OK;
    return WS_REFUSE(binder, setting, "does not go with %s = \"%s\"", kind->chosen->name,
                     kind->chosen->string);
  }
  if (!setting && rule->required) {
    return WS_REJECT(binder->error, group, rule->name, "this required setting is missing");
  }
  if (!setting && !rule->fallback) return WAVESIM_OK;
  if (!setting) WS_TRY(make_default(binder, rule, group, &setting));
  max_align_t unused;
  void *field = rule->offset == WS_NO_FIELD ? (void *)&unused : target + rule->offset;
  WS_TRY(rule->read(binder, rule, setting, field));
  if (rule->selects) *kind = (variant){setting, 1U << *(const int *)field};
  return WAVESIM_OK;
}

wavesim_status ws_bind_group(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                             void *field) {
  const ws_schema *schema = rule->schema;
  WS_TRY(expect(binder, setting, WS_SETTING_GROUP, "a group of settings in { }"));
  for (const ws_setting *member = setting->first; member; member = member->next) {
    wavesim_error hint;
    if (ws_find_rule(schema->rules, member->name, &hint)) continue;
    return WS_REFUSE(binder, member, "unknown setting; %s", hint.message);
  }
  if (schema->origin != WS_NO_FIELD) *(ws_origin *)((char *)field + schema->origin) = setting;
  variant kind = {0};
  for (const ws_rule *member = schema->rules; member->name; member++) {
    WS_TRY(apply_rule(binder, member, setting, field, &kind));
  }
  return schema->finish ? schema->finish(binder, setting, field) : WAVESIM_OK;
}

wavesim_status ws_bind_groups(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                              void *field) {
  WS_TRY(check_list(binder, rule, setting, "a list, as in ( { ... }, { ... } )"));
  const size_t size = rule->schema->size;
  char *targets = ws_arena_take(binder->arena, (size_t)setting->count * size);
  if (!targets) return WS_OUT_OF_MEMORY(binder->error);
  for (ws_setting *entry = setting->first; entry; entry = entry->next) {
    WS_TRY(ws_bind_group(binder, rule, entry, targets + (size_t)entry->index * size));
  }
  memcpy(field, (const void *)&targets, sizeof targets);
  *count_beside(rule, field) = setting->count;
  return WAVESIM_OK;
}
