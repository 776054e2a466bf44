// Every setting, as tables of rules. schema_root.c has the top level and its simple groups, and
// each larger group has a file of its own. A new setting is a field and one rule.
#pragma once

#include <math.h>

#include "config/bind.h"

extern const ws_schema ws_config_schema, ws_medium_schema, ws_initial_schema, ws_boundary_schema,
    ws_output_schema, ws_source_schema, ws_receiver_schema;
extern const ws_schema ws_initial_shape_schema;

// The type of a member of ws_config.
#define WS_TYPE_OF(member) __typeof__(((ws_config *)NULL)->member)

// The start of a rule for the field of the same name in WS_TARGET, which each table defines.
#define WS_RULE(field, reader) WS_RULE_FOR(#field, field, reader)
#define WS_RULE_FOR(setting, field, reader) \
  .name = (setting), .read = (reader), .offset = offsetof(WS_TARGET, field)
#define WS_LOOSE_RULE(setting, reader) .name = (setting), .read = (reader), .offset = WS_NO_FIELD

#define WS_SCHEMA(rules, finish) \
  { (rules), sizeof(WS_TARGET), offsetof(WS_TARGET, origin), (finish) }

#define WS_BIT(variant) (1U << (variant))

// clang-format off
// The rules for sources and receivers. `within` is what precedes their fields' names in WS_TARGET.
#define WS_LAYOUT_RULES(within)                                                             \
  {WS_RULE_FOR("sources", within sources, ws_bind_groups), .schema = &ws_source_schema,     \
   .most = WS_MAX_SOURCES, .count_offset = offsetof(WS_TARGET, within source_count)},       \
  {WS_RULE_FOR("receivers", within receivers, ws_bind_groups), .schema = &ws_receiver_schema, \
   .most = WS_MAX_RECEIVERS, .count_offset = offsetof(WS_TARGET, within receiver_count)}
// clang-format on

// ws_config.shots, once the config's own sources and receivers have been read.
ws_reader ws_bind_shots;

// ws_point: one length for both axes, or one for each.
ws_reader ws_bind_lengths;

// ws_spec_map; rule->sign holds for a constant.
ws_reader ws_bind_map;

// Reads a group as a wall that absorbs, and anything else as one of `choices`.
wavesim_status ws_bind_wall_or_choice(ws_binder *binder, const ws_choice *choices,
                                      ws_setting *setting, ws_spec_side *wall, void *choice);

// Completes `file` from the settings of `group`, and remembers it. Does nothing if the group names
// no file. ws_list_files later puts the distinct files in the config, and sets each `*index`.
wavesim_status ws_note_file(ws_binder *binder, const ws_setting *group, ws_config_file file,
                            int64_t *index);
wavesim_status ws_list_files(ws_binder *binder);

// Makes `from` the corner with the smaller coordinates.
static inline void ws_sort_corners(ws_point *from, ws_point *to) {
  const ws_point low = {fmin(from->x, to->x), fmin(from->y, to->y)};
  *to = (ws_point){fmax(from->x, to->x), fmax(from->y, to->y)};
  *from = low;
}
