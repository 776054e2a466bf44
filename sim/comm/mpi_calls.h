// The MPI calls that wavesim uses. They are in a module that is loaded only under mpirun, so that
// the program does not depend on MPI's libraries. One thread at a time may call them, and only
// `init` and `finalize` block. An MPI error ends the job.
#pragma once

#include "base/basics.h"

typedef struct {
  uint64_t handle;  // an MPI_Request
  bool is_receive;
  bool was_cancelled;  // it completed without receiving a message
} ws_request;

typedef struct {
  const char *version;  // WAVESIM_VERSION

  bool (*init)(int *rank, int *size);  // false if this MPI does not support threads
  void (*finalize)(void);
  void (*abort)(int code);

  ws_request (*send)(int to, int tag, const void *data, int bytes);
  ws_request (*receive)(int from, int tag, void *data, int bytes);
  int (*probe)(int tag, int *bytes);  // a rank whose message has arrived, or -1

  bool (*test)(ws_request *request);     // whether it is complete
  void (*cancel)(ws_request *request);   // a receive, which then completes soon
  void (*release)(ws_request *request);  // an empty send, which then completes unobserved
} ws_mpi_calls;

extern const ws_mpi_calls ws_mpi_module;
