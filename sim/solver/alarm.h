// What a sentinel reports when it fires, and where.
#pragma once

#include "kernels/problem.h"
#include "sim/comm/comm.h"

typedef struct {
  bool has_rank, has_cell;
  int rank;  // in the MPI job
  int x, y;  // in the user's whole grid
  int shot;  // in the batch
} ws_fault_location;

typedef struct {
  wavesim_sentinel sentinel;  // 0 while none has fired
  int priority;               // if several ranks have an alarm, the lowest value is reported
  int64_t step;               // the first bad one, or 0 if that is not known
  ws_fault_location location;
  wavesim_error why;
} ws_alarm;

// Sets `alarm` for a sentinel, with a formatted reason.
#define WS_RAISE(alarm, by, ...) ((alarm)->sentinel = (by), ws_explain(&(alarm)->why, __VA_ARGS__))

// The location of a node of this rank's problem, and the inverse.
ws_fault_location ws_location_of(const ws_problem *problem, const ws_comm *comm, ws_node node);
ws_node ws_node_at(const ws_problem *problem, ws_fault_location location);

// Collective. Leaves every rank with the same alarm, if any of them had one.
wavesim_status ws_alarm_agree(ws_comm *comm, ws_alarm *alarm, wavesim_error *error);

// Collective. The same for an alarm about damaged data that was found at `step`. Returns WS_RELOAD
// if there is one.
wavesim_status ws_alarm_reload(ws_comm *comm, int64_t step, ws_alarm *damage, wavesim_error *error);
