// The transport by which a slab's engine exchanges ghost rows with its neighbours.
#pragma once

#include "base/basics.h"
#include "base/error.h"

// Arrays are indexed by the end of the y axis: the neighbour with lower rows, then the one with
// higher. What one sends from end e, the neighbour receives at end 1 - e. In a ring of two, both
// ends have the same neighbour.
typedef struct {
  const void *send[2];  // NULL at an end that is not a cut
  void *receive[2];     // likewise
  size_t bytes;         // of each; the same for every slab and every exchange
  uint64_t seal;        // of the rows sent, the same in a replay; 0 in an unchecked window
} ws_messages;

// All slabs make the same exchanges in the same order, one at a time, from the thread that calls
// the engine. Twins need separate channels. If either call fails, the engine's call fails at once.
typedef struct {
  void *context;
  // Begins to send and to receive, without waiting for a neighbour.
  wavesim_status (*start)(void *context, const ws_messages *messages, wavesim_error *error);
  // Returns once the messages have arrived, and the buffers of those sent may be written again.
  wavesim_status (*finish)(void *context, wavesim_error *error);
} ws_channel;
