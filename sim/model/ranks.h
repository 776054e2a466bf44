// Collective calls for ranks that each build one slab. With one rank they do nothing.
//
// Bad input is reported as one rank alone would report it: of all that the ranks find, the first in
// that rank's order of work. To that end every call here first asks whether any rank has failed. A
// rank that fails just returns, up to the ws_ranks_agree that ends each public function; that call
// pairs with whichever call the other ranks make next.
#pragma once

#include "sim/comm/comm.h"

typedef struct {
  ws_comm *comm;
  int rank, size;
  int64_t
      order;    // the position of the current item in the order of work; ties go to the lower rank
  bool failed;  // every rank knows of the failure, and makes no more calls
} ws_ranks;

// `comm` is NULL for one rank.
static inline ws_ranks ws_ranks_of(ws_comm *comm) {
  return (ws_ranks){.comm = comm, .rank = comm ? comm->rank : 0, .size = comm ? comm->size : 1};
}

// Returns the first failure of any rank, with its message. A failure other than bad input goes to
// ws_comm_agree, so that its message names the rank.
wavesim_status ws_ranks_agree(ws_ranks *ranks, wavesim_status status, wavesim_error *error);

// ws_comm_allreduce, unless a rank has failed.
wavesim_status ws_ranks_reduce(ws_ranks *ranks, void *value, size_t bytes, ws_reduction *merge,
                               wavesim_error *error);

// A warning or an error that only some ranks may have.
typedef struct {
  bool is_set;
  int64_t order;  // as in ws_ranks
  wavesim_error text;
} ws_rank_message;

ws_reduction ws_reduce_first_message;  // of one ws_rank_message
