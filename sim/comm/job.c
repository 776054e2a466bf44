#include "sim/comm/job.h"

#include <dlfcn.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/machine.h"
#include "sim/comm/agreement.h"
#include "sim/comm/progress_thread.h"
#include "sim/comm/requests.h"

// The variables in which Open MPI, MPICH and srun give the number of ranks. srun sets its own for
// any program, so `marker` must also be set, which shows that it has prepared for MPI.
static const struct {
  const char *marker, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_SIZE", "PMI_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
};

bool ws_comm_is_launched(void) {
  for (size_t i = 0; i < WS_COUNT(launchers); i++) {
    const char *size = getenv(launchers[i].size);
    if (getenv(launchers[i].marker) && size) return strtol(size, NULL, 10) > 1;
  }
  return false;
}

ws_comm ws_comm_single(void) {
  ws_comm comm = {.size = 1, .self.local_size = 1};
  gethostname(comm.self.host, sizeof comm.self.host - 1);
  return comm;
}

ws_comm ws_comm_self(const ws_comm *comm) {
  return (ws_comm){.size = 1, .self = comm->self};
}

ws_comm ws_comm_duplicate(const ws_comm *comm) {
  return (ws_comm){.rank = comm->rank,
                   .size = comm->size,
                   .self = comm->self,
                   .mpi = comm->mpi,
                   .context = WS_CONTEXT_DUPLICATE};
}

const ws_member *ws_comm_member(const ws_comm *comm, int rank) {
  return rank == comm->self.rank ? &comm->self : &comm->mpi->members[rank];
}

typedef struct {
  char host[WS_HOST_BYTES];
  cpu_set_t cores;  // to which the launcher has bound the rank
  double quota;     // of the cgroup, in cores; assumed to be shared by the ranks on the host
} rank_binding;

// Ranks that may run on the same cores divide them.
static ws_member member_at(const rank_binding *bindings, int size, int rank) {
  const rank_binding *own = &bindings[rank];
  ws_member member = {.rank = rank, .local_size = 1};
  memcpy(member.host, own->host, sizeof member.host);
  int sharers = 1;
  for (int other = 0; other < size; other++) {
    if (other == rank || strcmp(bindings[other].host, own->host) != 0) continue;
    cpu_set_t common;
    CPU_AND(&common, &bindings[other].cores, &own->cores);
    sharers += CPU_COUNT(&common) > 0;
    member.local_rank += other < rank;
    member.local_size++;
  }
  member.shares_cores = sharers > 1;
  const int bound = CPU_COUNT(&own->cores) / sharers;
  member.cores = (int)fmax(fmin(bound, ceil(own->quota) / member.local_size), 1);
  return member;
}

static wavesim_status exchange_bindings(ws_comm *comm, rank_binding *bindings,
                                        wavesim_error *error) {
  if (!bindings) return WS_OUT_OF_MEMORY(error);
  rank_binding *own = &bindings[comm->rank];
  memcpy(own->host, comm->self.host, sizeof own->host);
  own->cores = ws_given_cpus();
  own->quota = ws_own_cgroup().cores;
  WS_TRY(ws_comm_allreduce(comm, bindings, comm->size * sizeof *bindings, ws_reduce_or, error));
  ws_member *members = comm->mpi->members = calloc(comm->size, sizeof *members);
  if (!members) return WS_OUT_OF_MEMORY(error);
  for (int rank = 0; rank < comm->size; rank++)
    members[rank] = member_at(bindings, comm->size, rank);
  comm->self = members[comm->rank];
  return WAVESIM_OK;
}

// MPI's own plug-ins look for its symbols, which must therefore be global.
static wavesim_status load_module(const char *path, const ws_mpi_calls **calls,
                                  wavesim_error *error) {
  void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  *calls = module ? dlsym(module, "ws_mpi_module") : NULL;
  if (!*calls) return WS_FAIL(error, WAVESIM_BAD_INPUT, "cannot load MPI: %s", dlerror());
  if (strcmp((*calls)->version, WAVESIM_VERSION) == 0) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s belongs to wavesim %s; install wavesim again", path,
                 (*calls)->version);
}

wavesim_status ws_comm_init(const char *path, ws_comm *comm, wavesim_error *error) {
  static ws_mpi_state mpi = {.lock = PTHREAD_MUTEX_INITIALIZER};
  *comm = ws_comm_single();
  WS_TRY(load_module(path, &mpi.calls, error));
  comm->mpi = &mpi;
  if (!mpi.calls->init(&comm->rank, &comm->size)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "this MPI was built without support for threads");
  }
  if (comm->size == 1) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "the ranks cannot find each other; use the mpirun of the MPI that wavesim was "
                   "built with");
  }
  rank_binding *bindings = calloc(comm->size, sizeof *bindings);
  wavesim_status status = exchange_bindings(comm, bindings, error);
  if (status == WAVESIM_OK) status = ws_progress_thread_start(&mpi, error);
  status = ws_comm_agree(comm, status, error);
  free(bindings);
  return status;
}

void ws_comm_finalize(ws_comm *comm) {
  ws_mpi_state *mpi = comm->mpi;
  if (!mpi) return;
  for (comm->context = 0; comm->context < WS_CONTEXTS; comm->context++) ws_comm_drain(comm);
  ws_progress_thread_stop(mpi);
  mpi->calls->finalize();
  free(mpi->members);
  *comm = ws_comm_self(comm);
}

bool ws_comm_heartbeat(const ws_comm *comm) {
  const ws_comm heartbeats = {.mpi = comm->mpi, .context = WS_CONTEXT_HEARTBEAT};
  ws_request_notify(&heartbeats, (comm->rank + 1) % comm->size, 0);
  bool heard = false;
  for (int from; (from = ws_request_probe(&heartbeats, 0, &(int){0})) >= 0; heard = true) {
    ws_request request = ws_request_receive(&heartbeats, from, 0, NULL, 0);
    while (!ws_request_test(comm, &request)) sched_yield();
  }
  return heard;
}

unsigned ws_comm_activity(const ws_comm *comm) {
  return comm->mpi->activity;
}

void ws_comm_abort(const ws_comm *comm, wavesim_status status) {
  ws_request_abort(comm, status);
}
