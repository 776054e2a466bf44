// Broadcast and reduction over a binomial tree of ordinary messages. MPI's own collectives would
// not do, because they cannot be cancelled when a rank fails.
#pragma once

#include "sim/comm/comm.h"

typedef struct {
  int tag;
  wavesim_status (*send)(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                         wavesim_error *error);
  wavesim_status (*receive)(ws_comm *comm, int from, int tag, void *data, size_t bytes,
                            wavesim_error *error);
} ws_transport;

wavesim_status ws_tree_broadcast(ws_comm *comm, const ws_transport *transport, void *value,
                                 size_t bytes, wavesim_error *error);

// `scratch` is as large as `value`.
wavesim_status ws_tree_allreduce(ws_comm *comm, const ws_transport *transport, void *value,
                                 void *scratch, size_t bytes, ws_reduction *merge,
                                 wavesim_error *error);
