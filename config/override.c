// Applies "path=value" to a tree of settings.
#include <stdlib.h>
#include <string.h>

#include "config/setting.h"

#define SPACES " \t\r\n"

// One step of a path: a member's name, or else an index.
typedef struct {
  const char *name;
  int length;
  long index;
} step;

typedef struct {
  int count;
  step steps[WS_CONFIG_MAX_DEPTH];
} route;

// Settings that say one thing in two ways: an override of either removes the other.
static const struct {
  const char *group, *names[2];  // the group is NULL for any
} rivals[] = {{"time", {"steps", "duration"}},
              {"output", {"trace_every", "trace_interval"}},
              {NULL, {"absorption", "diffuse_absorption"}}};

// Takes "a.b", "a[0].b", and also "a.[0].b" and "a.0.b", up to an '=' or the end.
static bool parse_route(const char *text, route *path) {
  text += strspn(text, SPACES);
  for (path->count = 0; path->count < WS_CONFIG_MAX_DEPTH;) {
    const bool bracketed = *text == '[';
    text += bracketed;
    const size_t length = strcspn(text, ".[]=" SPACES);
    const bool numeric = strspn(text, "0123456789") == length;
    if (length == 0 || (bracketed && (!numeric || text[length] != ']'))) return false;
    path->steps[path->count++] =
        numeric ? (step){.index = strtol(text, NULL, 10)} : (step){text, (int)length, 0};
    text += length + bracketed;
    if (*text != '.' && *text != '[') {
      text += strspn(text, SPACES);
      return *text == '=' || *text == '\0';
    }
    text += *text == '.';
  }
  return false;
}

bool ws_override_is_within(const char *override, const char *path) {
  route inner;
  route outer;
  if (!parse_route(override, &inner) || !parse_route(path, &outer)) return false;
  if (inner.count < outer.count) return false;
  for (int i = 0; i < outer.count; i++) {
    const step *a = &inner.steps[i];
    const step *b = &outer.steps[i];
    if (a->index != b->index || a->length != b->length) return false;
    if (a->name && b->name && strncmp(a->name, b->name, (size_t)a->length) != 0) return false;
  }
  return true;
}

// Moves `at` down one step. A child that is absent is added, empty and of type `added`.
static wavesim_status descend(ws_arena *arena, ws_setting **at, step next, ws_setting_type added,
                              ws_location location, wavesim_error *error) {
  ws_setting *parent = *at;
  if (parent->type != (next.name ? WS_SETTING_GROUP : WS_SETTING_LIST)) {
    return WS_REJECT_AT(
        error, location, "%s is not a %s%s",
        parent->parent ? ws_path_of(parent).text : "the config", next.name ? "group" : "list",
        parent->type == WS_SETTING_LIST ? "; pick an entry with [0], [1], ..." : "");
  }
  const char *name = NULL;
  if (next.name) {
    name = ws_arena_print(arena, "%.*s", next.length, next.name);
    if (!name) return WS_OUT_OF_MEMORY(error);
    *at = ws_setting_member(parent, name);
  } else if (next.index > parent->count) {
    return WS_REJECT_AT(error, location,
                        "%s has no entry %ld; they count from 0, and [%d] adds one",
                        ws_path_of(parent).text, next.index, parent->count);
  } else {
    *at = parent->first;
    while (*at && (*at)->index != next.index) *at = (*at)->next;
  }
  if (*at) return WAVESIM_OK;
  *at = ws_setting_new(arena, added, location);
  if (!*at) return WS_OUT_OF_MEMORY(error);
  ws_setting_append(parent, name, *at);
  return WAVESIM_OK;
}

static void remove_rival(const ws_setting *setting) {
  for (size_t i = 0; setting->name && i < WS_COUNT(rivals); i++) {
    const char *group = rivals[i].group;
    if (group && strcmp(ws_path_of(setting->parent).text, group) != 0) continue;
    for (int k = 0; k < 2; k++) {
      if (strcmp(setting->name, rivals[i].names[k]) != 0) continue;
      ws_setting_remove(setting->parent, rivals[i].names[1 - k]);
    }
  }
}

static const char *trimmed(ws_arena *arena, const char *text) {
  text += strspn(text, SPACES);
  size_t length = strlen(text);
  while (length > 0 && strchr(SPACES, text[length - 1])) length--;
  return ws_arena_print(arena, "%.*s", (int)length, text);
}

wavesim_status ws_apply_override(ws_arena *arena, ws_setting *root, const char *override,
                                 wavesim_error *error) {
  const char *equals = strchr(override, '=');
  const char *text = trimmed(arena, equals ? equals + 1 : "");
  const ws_location location = {ws_arena_print(arena, "--set %.200s", override), 0};
  if (!text || !location.file) return WS_OUT_OF_MEMORY(error);
  route path;
  if (!*text || !parse_route(override, &path)) {
    return WS_REJECT_AT(error, location, "expected PATH=VALUE, such as sources[0].x=12.5");
  }
  ws_setting *value = NULL;
  WS_TRY(ws_parse_value(arena, text, location, &value, error));

  ws_setting *at = root;
  for (int i = 0; i < path.count; i++) {
    const bool indexed = i + 1 < path.count && !path.steps[i + 1].name;
    const ws_setting_type added = indexed ? WS_SETTING_LIST : WS_SETTING_GROUP;
    WS_TRY(descend(arena, &at, path.steps[i], added, location, error));
  }
  ws_setting_assign(at, value);
  remove_rival(at);
  return WAVESIM_OK;
}
