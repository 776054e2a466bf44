// Which of a file's named arrays is the map.
#pragma once

#include "io/read/format.h"

typedef struct {
  int count;
  char names[600];
} ws_name_list;

// Start from {0}.
typedef struct {
  ws_name_list maps;
  ws_name_list thin;  // single rows and columns; MATLAB stores all vectors and scalars so
  bool has_given;     // the array that the user named is present
} ws_choice_of_map;

// A negative rank stands for an array that cannot be opened. It may be the map, so it counts.
void ws_offer_array(const ws_reading *reading, ws_choice_of_map *choice, const char *name, int rank,
                    const int64_t *shape);

// The user's `dataset`, or else the only map. The name lives as long as `choice`.
wavesim_status ws_choose_array(const ws_reading *reading, const ws_choice_of_map *choice,
                               const char **name);
