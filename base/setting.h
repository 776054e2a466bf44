// A tree of named values that know where they were given, so that a message can point at one.
// config/ builds such a tree from text. The in-memory calls use one node for each argument.
#pragma once

#include "base/basics.h"
#include "base/error.h"

typedef struct {
  const char *file;  // with line 0, a description of an override; NULL for an argument of a call
  int line;
} ws_location;

typedef enum {
  WS_SETTING_NUMBER,
  WS_SETTING_FLAG,
  WS_SETTING_STRING,
  WS_SETTING_GROUP,
  WS_SETTING_LIST,
} ws_setting_type;

typedef struct ws_setting {
  ws_setting_type type;
  ws_location location;
  const char *name;  // NULL in a list, and at the root of a config
  bool is_default;   // it was left out
  int index;         // in a list
  int count;         // of children
  double number;     // also of a flag
  const char *string;
  struct ws_setting *parent, *next, *first, *last;
} ws_setting;

// The setting from which a value or a group of values came.
typedef const ws_setting *ws_origin;

// NULL if there is no such member, or if `group` is NULL or not a group.
ws_setting *ws_setting_member(const ws_setting *group, const char *name);

typedef struct {
  char text[256];
} ws_setting_path;

ws_setting_path ws_path_of(const ws_setting *setting);  // such as "sources[2].x"

// Puts "file:line: " in front of the message.
void ws_explain_location(wavesim_error *error, ws_location location);

// Writes "file:line: setting: cause" for `member` of the group at `origin`. A member that was left
// out gets the group's line. If `member` is NULL or `origin` is not a group, the message names
// `origin` itself.
void ws_explain_setting(wavesim_error *error, ws_origin origin, const char *member,
                        const char *format, ...) __attribute__((format(printf, 4, 5)));

// WS_REJECT(error, spec->time.origin, "dt", "%g s is past the limit", dt). The arguments may
// include error->message, to pass a cause on.
#define WS_REJECT(error, origin, member, ...) \
  (ws_explain_setting((error), (origin), (member), __VA_ARGS__), WAVESIM_BAD_INPUT)
