// The nodes on walls that absorb, whether those are sides or obstacles. Each follows
// (1 + g) v' = (1 - g) v + ..., where g is its admittance times its speed and dt. That takes energy
// away for any g, so walls never shorten the time step.
#pragma once

#include "sim/model/acoustic/material.h"

typedef struct {
  ws_node node;
  double g;
} ws_wall_node;

// It starts as zeros, and is in no order. Free `at`.
typedef struct {
  int64_t count, capacity;
  ws_wall_node *at;
  bool is_out_of_memory;
} ws_wall_list;

// Divides the stiffnesses of a patch that starts at `tile` by 1 + g, and adds its nodes that have
// a g to the list. Threads may share the list.
void ws_damp_tile(const ws_builder *builder, ws_acoustic_patch *patch, ws_rect tile,
                  ws_wall_list *list);

// Makes the problem's walls of the list, which it sorts. Collective.
wavesim_status ws_set_walls(ws_builder *builder, ws_wall_list *list, wavesim_error *error);
