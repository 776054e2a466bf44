// The processes that take part in one run, and the only door to MPI. Without mpirun a team has one
// member, and every call here returns at once.
//
// Failure. A rank that fails just returns, past whatever the others are waiting for, until it comes
// to a ws_comm_agree. That breaks their waits, which return its status and message, so they unwind
// too. From then on every call returns that failure, until all have called ws_comm_reset.
//
// Calls that say "all" are made by every rank, in the same order. Waits sleep. One thread at a time
// may use a team; another thread takes a ws_comm_duplicate.
#pragma once

#include "base/basics.h"
#include "base/error.h"
#include "sim/comm/wire.h"

enum { WS_COMM_TAGS = 8, WS_COMM_PENDING = 16, WS_HOST_BYTES = 64 };

// A process's place in the job, whichever team it works in.
typedef struct {
  int rank;
  int local_rank, local_size;  // among the ranks on this host
  int cores;                   // its share of those that it may run on; 0 without mpirun
  bool shares_cores;           // with another rank
  char host[WS_HOST_BYTES];
} ws_member;

typedef struct {
  int rank, size;
  ws_member self;

  // Private.
  struct ws_world *world;
  int channel;
  int pending_count;
  ws_transfer pending[WS_COMM_PENDING];
  wavesim_status failure;
  wavesim_error why;
} ws_comm;

static inline bool ws_comm_is_root(const ws_comm *comm) {
  return comm->rank == 0;
}

// ---- Forming a team

ws_comm ws_comm_single(void);

// Whether a launcher such as mpirun started this process as one of several.
bool ws_comm_is_launched(void);

// All. Loads the module at `path` and starts MPI, which a process can do only once. Leave the
// team even after a failure.
wavesim_status ws_comm_join(const char *path, ws_comm *comm, wavesim_error *error);
void ws_comm_leave(ws_comm *comm);  // all; no rank returns before all have called it

// The same ranks, for a second thread. Its messages and failures are its own.
ws_comm ws_comm_duplicate(const ws_comm *comm);

// This rank by itself, for work that it does not share. It keeps its `self`.
ws_comm ws_comm_self(const ws_comm *comm);

const ws_member *ws_comm_member(const ws_comm *comm, int rank);  // by its rank in the job

// ---- Deciding together

// All. Returns WAVESIM_OK once every rank has brought that, and otherwise the failure of the lowest
// rank that had one, whose message names it and its host unless that would tell nothing.
wavesim_status ws_comm_agree(ws_comm *comm, wavesim_status status, wavesim_error *error);
void ws_comm_reset(ws_comm *comm);  // all, after agreeing; drops any message not yet received

// Folds `other`, which comes from higher ranks, into `value`.
typedef void ws_reduction(void *value, const void *other, size_t bytes);
ws_reduction ws_reduce_sum;  // of arrays of uint64_t or int64_t
ws_reduction ws_reduce_max;  // of arrays of double
ws_reduction ws_reduce_or;   // of arrays of bool; of other data, the bitwise or

// All. Each leaves the same bits in every rank's `value`: the merger of all, or rank 0's.
wavesim_status ws_comm_allreduce(ws_comm *comm, void *value, size_t bytes, ws_reduction *merge,
                                 wavesim_error *error);
wavesim_status ws_comm_broadcast(ws_comm *comm, void *value, size_t bytes, wavesim_error *error);

static inline wavesim_status ws_comm_any(ws_comm *comm, bool *flag, wavesim_error *error) {
  return ws_comm_allreduce(comm, flag, sizeof *flag, ws_reduce_or, error);
}

// ---- Messages, each under 2 GB. Those from one rank to another with one tag, which is below
// WS_COMM_TAGS, keep their order.

// These start a transfer, whose memory must stay until the next wait or agreement has returned.
void ws_comm_start_send(ws_comm *comm, int to, int tag, const void *data, size_t bytes);
void ws_comm_start_receive(ws_comm *comm, int from, int tag, void *data, size_t bytes);
wavesim_status ws_comm_wait(ws_comm *comm, wavesim_error *error);  // for all that were started

// Has another thread keep them moving while the caller computes. Start no more before the wait.
void ws_comm_progress_in_background(ws_comm *comm);

// One transfer and its wait.
wavesim_status ws_comm_send(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                            wavesim_error *error);
wavesim_status ws_comm_receive(ws_comm *comm, int from, int tag, void *data, size_t bytes,
                               wavesim_error *error);

// The same with a hash, for data that has no seal of its own. Damage is the receiver's failure.
wavesim_status ws_comm_send_sealed(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                                   wavesim_error *error);
wavesim_status ws_comm_receive_sealed(ws_comm *comm, int from, int tag, void *data, size_t bytes,
                                      wavesim_error *error);

// Sends a copy of a short message, and does not wait for its receiver. Not for a team aside.
wavesim_status ws_comm_send_buffered(ws_comm *comm, int to, int tag, const void *data, size_t bytes,
                                     wavesim_error *error);

// Sets `from` to a rank whose message with `tag` has arrived. Without one, it waits if `patient`,
// and otherwise sets -1.
wavesim_status ws_comm_probe(ws_comm *comm, int tag, bool patient, int *from, wavesim_error *error);

// ---- For a watchdog, on a thread of its own

// Sends a sign of life to the next rank. Returns whether one has come from the rank before since
// the last call.
bool ws_comm_heartbeat(const ws_comm *comm);

// Rises whenever this process deals with another, and so is not itself stuck.
unsigned ws_comm_activity(const ws_comm *comm);

_Noreturn void ws_comm_abort(const ws_comm *comm, wavesim_status status);  // ends every rank
