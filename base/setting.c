#include "base/setting.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

ws_setting *ws_setting_member(const ws_setting *group, const char *name) {
  if (!group || group->type != WS_SETTING_GROUP) return NULL;
  ws_setting *member = group->first;
  while (member && strcmp(member->name, name) != 0) member = member->next;
  return member;
}

static void extend_path(ws_setting_path *path, const char *name, int index) {
  const size_t used = strlen(path->text);
  if (name) {
    snprintf(path->text + used, sizeof path->text - used, "%s%s", used ? "." : "", name);
  } else {
    snprintf(path->text + used, sizeof path->text - used, "[%d]", index);
  }
}

ws_setting_path ws_path_of(const ws_setting *setting) {
  ws_setting_path path = {""};
  if (setting->parent) path = ws_path_of(setting->parent);
  if (setting->parent || setting->name) extend_path(&path, setting->name, setting->index);
  return path;
}

void ws_explain_location(wavesim_error *error, ws_location location) {
  if (location.line) {
    ws_explain_where(error, "%s:%d", location.file, location.line);
  } else if (location.file) {
    ws_explain_where(error, "%s", location.file);
  }
}

void ws_explain_setting(wavesim_error *error, ws_origin origin, const char *member,
                        const char *format, ...) {
  wavesim_error cause;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause.message, sizeof cause.message, format, arguments);
  va_end(arguments);
  *error = cause;
  if (!origin) return;
  ws_setting_path path = ws_path_of(origin);
  if (member && origin->type == WS_SETTING_GROUP) extend_path(&path, member, 0);
  if (path.text[0]) ws_explain_where(error, "%s", path.text);
  const ws_setting *given = member ? ws_setting_member(origin, member) : NULL;
  ws_explain_location(error, (given ? given : origin)->location);
}
