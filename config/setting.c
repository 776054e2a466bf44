#include "config/setting.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

ws_setting *ws_setting_new(ws_arena *arena, ws_setting_type type, ws_place place) {
  ws_setting *setting = ws_arena_take(arena, sizeof *setting);
  if (setting) *setting = (ws_setting){.type = type, .place = place};
  return setting;
}

ws_setting *ws_setting_member(const ws_setting *group, const char *name) {
  if (!group || group->type != WS_SETTING_GROUP) return NULL;
  ws_setting *member = group->first;
  while (member && strcmp(member->name, name) != 0) member = member->next;
  return member;
}

void ws_setting_append(ws_setting *parent, const char *name, ws_setting *child) {
  child->parent = parent;
  child->name = name;
  child->index = parent->count++;
  child->next = NULL;
  *(parent->last ? &parent->last->next : &parent->first) = child;
  parent->last = child;
}

void ws_setting_remove(ws_setting *group, const char *name) {
  ws_setting *member = group->first;
  group->first = group->last = NULL;
  group->count = 0;
  while (member) {
    ws_setting *next = member->next;
    if (strcmp(member->name, name) != 0) ws_setting_append(group, member->name, member);
    member = next;
  }
}

void ws_setting_assign(ws_setting *setting, const ws_setting *value) {
  const ws_setting old = *setting;
  *setting = *value;
  setting->name = old.name;
  setting->index = old.index;
  setting->parent = old.parent;
  setting->next = old.next;
  for (ws_setting *child = setting->first; child; child = child->next) child->parent = setting;
}

static void extend_path(ws_setting_path *path, const char *name, int index) {
  const size_t used = strlen(path->text);
  if (name) {
    snprintf(path->text + used, sizeof path->text - used, "%s%s", used ? "." : "", name);
  } else {
    snprintf(path->text + used, sizeof path->text - used, "[%d]", index);
  }
}

ws_setting_path ws_path_of(const ws_setting *setting, const char *member) {
  ws_setting_path path = {""};
  if (setting->parent) {
    path = ws_path_of(setting->parent, NULL);
    extend_path(&path, setting->name, setting->index);
  }
  if (member) extend_path(&path, member, 0);
  return path;
}

void ws_explain_place(wavesim_error *error, ws_place place) {
  if (place.line) {
    ws_explain_where(error, "%s:%d", place.file, place.line);
  } else {
    ws_explain_where(error, "%s", place.file);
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
  const ws_setting *given = member ? ws_setting_member(origin, member) : NULL;
  if (origin->parent || member) ws_explain_where(error, "%s", ws_path_of(origin, member).text);
  ws_explain_place(error, (given ? given : origin)->place);
}

const char *ws_path_from(ws_arena *arena, ws_place place, const char *path) {
  const char *slash = place.line && path[0] != '/' ? strrchr(place.file, '/') : NULL;
  const int folder_length = slash ? (int)(slash + 1 - place.file) : 0;
  return ws_arena_print(arena, "%.*s%s", folder_length, place.file, path);
}
