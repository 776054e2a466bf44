// What a physics provides for closed rooms; see room_sums.h.
#pragma once

#include "sim/model/builder.h"

// Sums over some nodes of a room.
typedef enum {
  WS_ROOM_RATE,
  WS_ROOM_LEVEL,
  WS_ROOM_WALL_RATE,  // the part of the rate that absorbing walls add
  WS_ROOM_MASS,  // how the rate grows with the driven field, and the level with the primary one
  WS_ROOM_LAG,   // how the level grows with the driven field
  WS_ROOM_MOMENTS,
} ws_room_moment;

typedef struct ws_room_physics {
  int coupling[2];  // the planes that join a node to the next along x and y; a NULL one joins all
  // Sets the moments of a float32 state over `run`, which is one node high.
  void (*measure)(const ws_problem *problem, const ws_state *state, int shot, ws_rect run,
                  double moment[WS_ROOM_MOMENTS]);
} ws_room_physics;

// How much of a node's cell lies inside the grid's mirrors along one axis.
static inline double ws_share_inside(const ws_axis *axis, int node) {
  return ws_is_on_edge(axis, node, WS_EDGE_EVEN) ? 0.5 : 1.0;
}
