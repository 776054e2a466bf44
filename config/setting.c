#include "config/setting.h"

#include <string.h>

ws_setting *ws_setting_new(ws_arena *arena, ws_setting_type type, ws_location location) {
  ws_setting *setting = ws_arena_take(arena, sizeof *setting);
  if (setting) *setting = (ws_setting){.type = type, .location = location};
  return setting;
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

const char *ws_path_from(ws_arena *arena, ws_location location, const char *path) {
  const char *slash = location.line && path[0] != '/' ? strrchr(location.file, '/') : NULL;
  const int folder_length = slash ? (int)(slash + 1 - location.file) : 0;
  return ws_arena_print(arena, "%.*s%s", folder_length, location.file, path);
}
