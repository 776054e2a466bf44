// A communicator: the ranks that take part in one run. Without mpirun it has one rank, and every
// call returns at once.
//
// Failure. A rank that fails returns early, skipping any calls that the others are waiting in, up
// to its next ws_comm_agree. That interrupts their waits, which return its status and message, so
// they unwind too. Every later call returns that failure, until all have called ws_comm_reset.
//
// Every rank makes the collective calls, in the same order. Waits sleep instead of spinning. One
// thread at a time may use a communicator; a second thread needs a ws_comm_duplicate.
#pragma once

#include "base/basics.h"
#include "base/error.h"
#include "sim/comm/mpi_calls.h"

enum { WS_COMM_TAGS = 8, WS_COMM_PENDING = 16, WS_HOST_BYTES = 64 };

// A process of the job. This is the same in all of its communicators.
typedef struct {
  int rank;
  int local_rank, local_size;  // among the ranks on this host
  int cores;                   // its share of the cores that it may run on; 0 without mpirun
  bool shares_cores;           // with another rank
  char host[WS_HOST_BYTES];
} ws_member;

typedef struct {
  int rank, size;
  ws_member self;

  // Private.
  struct ws_mpi_state *mpi;
  int context;
  int pending_count;
  ws_request pending[WS_COMM_PENDING];
  wavesim_status failure;
  wavesim_error why;
} ws_comm;

ws_comm ws_comm_single(void);                    // for a process outside MPI
ws_comm ws_comm_self(const ws_comm *comm);       // this rank alone; it keeps its `self`
ws_comm ws_comm_duplicate(const ws_comm *comm);  // with separate messages and failures
const ws_member *ws_comm_member(const ws_comm *comm, int rank);  // by its rank in the job

static inline bool ws_comm_is_root(const ws_comm *comm) {
  return comm->rank == 0;
}

// ---- Collective calls

// Returns WAVESIM_OK if every rank passes that, and otherwise the failure of the lowest failing
// rank. The message names that rank and its host, unless the failure concerns the whole job.
wavesim_status ws_comm_agree(ws_comm *comm, wavesim_status status, wavesim_error *error);
void ws_comm_reset(ws_comm *comm);  // after agreeing; drops any message not yet received

// Combines `other`, which comes from higher ranks, into `value`.
typedef void ws_reduction(void *value, const void *other, size_t bytes);
ws_reduction ws_reduce_sum;  // of arrays of uint64_t or int64_t
ws_reduction ws_reduce_add;  // of arrays of double
ws_reduction ws_reduce_max;  // of arrays of double
ws_reduction ws_reduce_or;   // bitwise

// Both leave the same bits in every rank's `value`. The broadcast is from rank 0.
wavesim_status ws_comm_allreduce(ws_comm *comm, void *value, size_t bytes, ws_reduction *merge,
                                 wavesim_error *error);
wavesim_status ws_comm_broadcast(ws_comm *comm, void *value, size_t bytes, wavesim_error *error);

static inline wavesim_status ws_comm_any(ws_comm *comm, bool *flag, wavesim_error *error) {
  return ws_comm_allreduce(comm, flag, sizeof *flag, ws_reduce_or, error);
}

// ---- Messages, each under 2 GB. Tags are below WS_COMM_TAGS. Messages with the same sender,
// receiver and tag keep their order.

// Non-blocking. `data` must stay valid until the next wait or agreement has returned.
void ws_comm_start_send(ws_comm *comm, int to, int tag, const void *data, size_t bytes);
void ws_comm_start_receive(ws_comm *comm, int from, int tag, void *data, size_t bytes);
void ws_comm_progress_in_background(ws_comm *comm);  // start no more of them until the wait
wavesim_status ws_comm_wait(ws_comm *comm, wavesim_error *error);  // for all that were started

// Blocking. A sealed message carries a hash, and the receiver fails if that does not match.
wavesim_status ws_comm_send(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                            wavesim_error *error);
wavesim_status ws_comm_receive(ws_comm *comm, int from, int tag, void *data, size_t bytes,
                               wavesim_error *error);
wavesim_status ws_comm_send_sealed(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                                   wavesim_error *error);
wavesim_status ws_comm_receive_sealed(ws_comm *comm, int from, int tag, void *data, size_t bytes,
                                      wavesim_error *error);

// Sends a copy of a short message without waiting for the receiver. Not for a duplicate.
wavesim_status ws_comm_send_buffered(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                                     wavesim_error *error);

// Sets `from` to a rank whose message with `tag` has arrived. If there is none, it waits for one if
// `blocking`, and otherwise sets -1.
wavesim_status ws_comm_probe(ws_comm *comm, int tag, bool blocking, int *from,
                             wavesim_error *error);
