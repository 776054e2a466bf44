// The rules that say which settings a group may hold, and where their values go.
#pragma once

#include "config/setting.h"

typedef struct {
  ws_arena *arena;
  wavesim_error *error;
  ws_config *config;
  int64_t source_points, receiver_points;  // so far, in this shot
  int64_t survey_points;                   // in the listed shots before it
  struct ws_file_use *files;               // the newest first
} ws_binder;

typedef struct ws_rule ws_rule;

// Checks a setting and stores it in `field`. It may rewrite the setting to its canonical form.
typedef wavesim_status ws_reader(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                                 void *field);

// What a group may hold. The rules end with an empty one, and are applied in order.
typedef struct {
  const ws_rule *rules;
  size_t size;    // of the struct
  size_t origin;  // the offset of its ws_origin
  // Checks the settings together, and derives what was left out. May be NULL.
  wavesim_status (*finish)(ws_binder *binder, ws_setting *group, void *target);
} ws_schema;

typedef struct {
  const char *name;  // NULL at the end of a table
  int value;
} ws_choice;

typedef enum { WS_ANY_SIGN, WS_POSITIVE, WS_NOT_NEGATIVE } ws_sign;

// The offset of a setting that has no field of its own; `finish` finds it in the group.
#define WS_NO_FIELD SIZE_MAX

struct ws_rule {
  const char *name;
  ws_reader *read;
  size_t offset;
  ws_sign sign;
  double most;           // the largest number, or the most entries; 0 for no limit
  const char *fallback;  // the default, as a user would type it
  bool required;
  bool selects;   // this choice is the group's variant
  unsigned only;  // if not 0, a bit for each variant that takes this setting
  const ws_choice *choices;
  const ws_schema *schema;
  size_t count_offset;       // of a list's int64_t length
  bool replaceable;          // of a map; as in ws_config_file
  const double *usual_peak;  // of a map: the range in which its largest value is expected, or NULL
};
