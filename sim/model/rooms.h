// Closed rooms. A room is a set of nodes that the stencil joins. It is closed if it touches no
// absorbing layer and no node that is held at zero, so that nothing pulls its mean pressure back.
//
// The rooms are read from the planes, and numbered in the order of their first nodes, so they do
// not depend on how the grid is divided among ranks.
#pragma once

#include "sim/model/model.h"

// Consecutive nodes of one row.
typedef struct {
  int x, y, width;
  unsigned traits;  // private
  int64_t room;
} ws_room_run;

typedef struct {
  int64_t nodes;
  int64_t period;     // the steps between two restorations of its sums: a power of two
  int64_t has_walls;  // that absorb; it is this wide so that the struct has no padding
} ws_room;

typedef struct {
  int64_t count, run_count;
  ws_room *room;     // all those of the whole grid
  ws_room_run *run;  // their nodes on this rank's own rows, sorted by y and then by x
} ws_rooms;

// False if the sides and the lack of obstacles rule out a closed room.
bool ws_may_have_rooms(const ws_model *model);

// Collective. Finds the closed rooms that a source of any shot, or the initial field, can excite.
// The others stay exactly zero. Release them even after a failure.
wavesim_status ws_rooms_find(const ws_model *model, ws_comm *comm, ws_rooms *rooms,
                             wavesim_error *error);
void ws_rooms_release(ws_rooms *rooms);

uint64_t ws_rooms_hash(const ws_rooms *rooms);

// The index of the run that holds a node, or -1.
int64_t ws_run_at(const ws_rooms *rooms, ws_node node);

// The shortest period that a room of this model may have. All others are multiples of it.
int64_t ws_least_room_period(const ws_model *model);
