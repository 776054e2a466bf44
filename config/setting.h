// The steps from the text of a config to its struct, by way of a tree of settings.
//
//   text --scan.c--> safe text --parse.c--> tree --override.c--> tree --bind.c, schema_*.c-->
//   struct
//                                                                  '--print.c--> canonical text
#pragma once

#include "config/arena.h"
#include "config/config.h"

// NULL when out of memory.
ws_setting *ws_setting_new(ws_arena *arena, ws_setting_type type, ws_location location);

void ws_setting_append(ws_setting *parent, const char *name, ws_setting *child);
void ws_setting_remove(ws_setting *group, const char *name);

// Gives `setting` the value and the location of `value`.
void ws_setting_assign(ws_setting *setting, const ws_setting *value);

#define WS_REJECT_AT(error, location, ...) \
  (ws_explain((error), __VA_ARGS__), ws_explain_location((error), (location)), WAVESIM_BAD_INPUT)

// `path`, as written at `location`, made relative to the current folder. NULL when out of memory.
const char *ws_path_from(ws_arena *arena, ws_location location, const char *path);

// parse.c: the root group of a config's text, which starts at `location`.
wavesim_status ws_parse_settings(ws_arena *arena, const char *text, ws_location location,
                                 ws_setting **root, wavesim_error *error);

// parse.c: one value, in which a bare word is a string. It may point into `text`.
wavesim_status ws_parse_value(ws_arena *arena, const char *text, ws_location location,
                              ws_setting **value, wavesim_error *error);

// override.c
wavesim_status ws_apply_override(ws_arena *arena, ws_setting *root, const char *override,
                                 wavesim_error *error);

// print.c
wavesim_status ws_print_settings(ws_arena *arena, const ws_setting *root, const char **text,
                                 wavesim_error *error);
