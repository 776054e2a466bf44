// Carries the ghost rows of a slab's engines to and from the neighbouring ranks.
#pragma once

#include "kernels/channel.h"
#include "sim/comm/comm.h"

// The exchange uses the first two message tags. The solver's clients may use those from here on.
enum { WS_FIRST_FREE_TAG = 2 };

// A checksum of what this rank sent in each exchange of a window. A fault spreads to the other
// ranks within a few passes, but shows first in the log of the rank where it happened.
typedef struct {
  int64_t count, capacity;
  uint64_t *checksums;  // from malloc
} ws_exchange_log;

typedef struct {
  ws_comm *comm;
  bool host_is_busy;  // the calling thread computes while the rows travel
  ws_exchange_log log;
} ws_exchange;

// An engine and its twin can share one channel, since a slab takes a whole segment when it is
// started.
ws_channel ws_exchange_channel(ws_exchange *exchange);

// How many exchanges two logs have in common before they differ.
int64_t ws_exchange_common_prefix(const ws_exchange_log *first, const ws_exchange_log *second);
