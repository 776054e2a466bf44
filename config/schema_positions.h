// The ways in which sources and receivers give their positions.
#pragma once

#include "config/schema.h"

// ws_points. A group names a file, and leaves them empty.
ws_reader ws_bind_listed_points;

// clang-format off
#define WS_POSITION_RULES                                            \
  {WS_LOOSE_RULE("x", ws_bind_number)},                              \
  {WS_LOOSE_RULE("y", ws_bind_number)},                              \
  {WS_LOOSE_RULE("from", ws_bind_pair)},                             \
  {WS_LOOSE_RULE("to", ws_bind_pair)},                               \
  {WS_LOOSE_RULE("count", ws_bind_whole), .sign = WS_POSITIVE},      \
  {WS_LOOSE_RULE("center", ws_bind_pair)},                           \
  {WS_LOOSE_RULE("radius", ws_bind_number), .sign = WS_POSITIVE},    \
  {WS_LOOSE_RULE("angles", ws_bind_pair)},                           \
  {WS_LOOSE_RULE("aperture", ws_bind_number), .sign = WS_POSITIVE},  \
  {WS_LOOSE_RULE("facing", ws_bind_number)},                         \
  {WS_LOOSE_RULE("element_width", ws_bind_number), .sign = WS_POSITIVE}, \
  {WS_RULE(points, ws_bind_listed_points)}

// What may stand beside the `file` of some positions.
#define WS_POSITION_FILE_RULES                 \
  {WS_LOOSE_RULE("format", ws_bind_string)},   \
  {WS_LOOSE_RULE("dataset", ws_bind_string)},  \
  {WS_LOOSE_RULE("shot", ws_bind_whole)}
// clang-format on

typedef enum { WS_OF_SOURCES, WS_OF_RECEIVERS } ws_points_owner;

wavesim_status ws_finish_face(ws_binder *binder, const ws_setting *group, ws_spec_face *face);

// Fills in `points`, and holds the shot's total to its limit. If they are in a file, their count
// stays 0 and `array` will be that file's index.
wavesim_status ws_finish_positions(ws_binder *binder, const ws_setting *group,
                                   ws_points_owner owner, ws_points *points, int64_t *array);
