// The channel by which a slab's engines reach their neighbours', over a team.
#pragma once

#include "kernels/channel.h"
#include "sim/comm/comm.h"

// A digest of what this rank sent in each exchange of a window. A fault spreads to the other ranks
// within a few passes, but shows first in the log of its own.
typedef struct {
  int64_t count, capacity;
  uint64_t *digests;  // from malloc
} ws_halo_log;

typedef struct {
  ws_comm *comm;
  bool host_is_busy;  // with the core of a pass, between an exchange's start and its finish
  ws_halo_log log;
} ws_halo;

// An engine and its twin can share one, since a slab takes a whole window when it is started.
ws_channel ws_halo_channel(ws_halo *halo);

// How many exchanges two logs have in common before they part.
int64_t ws_halo_logs_agree(const ws_halo_log *first, const ws_halo_log *second);
