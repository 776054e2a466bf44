// A config on its way from text to struct: a tree of settings that each know where they came from.
//
//   text --scan.c--> safe text --parse.c--> tree --override.c--> tree --bind.c, schema.c--> struct
//                                                                  '--print.c--> canonical text
#pragma once

#include "config/arena.h"
#include "config/config.h"

typedef struct {
  const char *file;  // or, with line 0, a description of the override
  int line;
} ws_place;

typedef enum {
  WS_SETTING_NUMBER,
  WS_SETTING_FLAG,
  WS_SETTING_STRING,
  WS_SETTING_GROUP,
  WS_SETTING_LIST,
} ws_setting_type;

typedef struct ws_setting {
  ws_setting_type type;
  ws_place place;
  const char *name;  // NULL in a list, and at the root
  int index;         // in a list
  int count;         // of children
  double number;     // of a flag too
  const char *string;
  struct ws_setting *parent, *next, *first, *last;
} ws_setting;

// NULL when out of memory.
ws_setting *ws_setting_new(ws_arena *arena, ws_setting_type type, ws_place place);

// NULL if there is none, and for a NULL `group`.
ws_setting *ws_setting_member(const ws_setting *group, const char *name);

void ws_setting_append(ws_setting *parent, const char *name, ws_setting *child);
void ws_setting_remove(ws_setting *group, const char *name);

// Gives `setting` the value and the place of `value`.
void ws_setting_assign(ws_setting *setting, const ws_setting *value);

typedef struct {
  char text[256];
} ws_setting_path;

// Such as "sources[2].x"; `member` may be NULL.
ws_setting_path ws_path_of(const ws_setting *setting, const char *member);

// Puts "file:line: " in front of the message.
void ws_explain_place(wavesim_error *error, ws_place place);

#define WS_REJECT_AT(error, place, ...) \
  (ws_explain((error), __VA_ARGS__), ws_explain_place((error), (place)), WAVESIM_BAD_INPUT)

// `path`, as written at `place`, made relative to the current folder. NULL when out of memory.
const char *ws_path_from(ws_arena *arena, ws_place place, const char *path);

// parse.c: the root group of a config's text, which starts at `place`.
wavesim_status ws_parse_settings(ws_arena *arena, const char *text, ws_place place,
                                 ws_setting **root, wavesim_error *error);

// parse.c: one value, in which a bare word is a string. It may point into `text`.
wavesim_status ws_parse_value(ws_arena *arena, const char *text, ws_place place, ws_setting **value,
                              wavesim_error *error);

// override.c
wavesim_status ws_apply_override(ws_arena *arena, ws_setting *root, const char *override,
                                 wavesim_error *error);

// print.c
wavesim_status ws_print_settings(ws_arena *arena, const ws_setting *root, const char **text,
                                 wavesim_error *error);
