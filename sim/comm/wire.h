// The little that a team needs of MPI. It is a module of its own, loaded only under mpirun, so that
// the program does not depend on MPI's libraries. One thread at a time may call it, and nothing
// but `start` and `stop` blocks. An error of MPI's ends the job.
#pragma once

#include "base/basics.h"

typedef struct {
  uint64_t request;
  bool receives;
  bool was_cancelled;  // once it is done: it has taken no message
} ws_transfer;

typedef struct {
  const char *version;  // WAVESIM_VERSION

  bool (*start)(int *rank, int *size);  // false if this MPI cannot serve several threads
  void (*stop)(void);
  void (*abort)(int code);

  ws_transfer (*send)(int to, int tag, const void *data, int bytes);
  ws_transfer (*receive)(int from, int tag, void *data, int bytes);
  int (*probe)(int tag, int *bytes);  // a rank whose message has arrived, or -1

  bool (*is_done)(ws_transfer *transfer);
  void (*cancel)(ws_transfer *transfer);   // a receive, which is then soon done
  void (*abandon)(ws_transfer *transfer);  // a send of no bytes, which goes on by itself
} ws_wire;

extern const ws_wire ws_mpi_wire;
