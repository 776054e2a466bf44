// Forming a team: who is in it, on which host, and with what share of that host.
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/machine.h"
#include "sim/comm/world.h"

// The variables in which Open MPI, MPICH's family and srun tell a process how many there are. srun
// sets its own for any program, so `sign` shows that it has prepared for MPI.
static const struct {
  const char *sign, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_SIZE", "PMI_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
};

bool ws_comm_is_launched(void) {
  for (size_t i = 0; i < WS_COUNT(launchers); i++) {
    const char *size = getenv(launchers[i].size);
    if (getenv(launchers[i].sign) && size) return strtol(size, NULL, 10) > 1;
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
                   .world = comm->world,
                   .channel = WS_CHANNEL_ASIDE};
}

const ws_member *ws_comm_member(const ws_comm *comm, int rank) {
  return rank == comm->self.rank ? &comm->self : &comm->world->members[rank];
}

typedef struct {
  char host[WS_HOST_BYTES];
  cpu_set_t cores;  // that the launcher has bound it to
  double quota;     // in cores, which is taken to be for all the ranks on its host
} seat;

// Ranks that may run on the same cores divide them.
static ws_member member_at(const seat *seats, int size, int rank) {
  const seat *own = &seats[rank];
  ws_member member = {.rank = rank, .local_size = 1};
  memcpy(member.host, own->host, sizeof member.host);
  int sharers = 1;
  for (int other = 0; other < size; other++) {
    if (other == rank || strcmp(seats[other].host, own->host) != 0) continue;
    cpu_set_t common;
    CPU_AND(&common, &seats[other].cores, &own->cores);
    sharers += CPU_COUNT(&common) > 0;
    member.local_rank += other < rank;
    member.local_size++;
  }
  member.shares_cores = sharers > 1;
  const int bound = CPU_COUNT(&own->cores) / sharers;
  member.cores = (int)fmax(fmin(bound, ceil(own->quota) / member.local_size), 1);
  return member;
}

static wavesim_status call_roll(ws_comm *comm, seat *seats, wavesim_error *error) {
  if (!seats) return WS_OUT_OF_MEMORY(error);
  seat *own = &seats[comm->rank];
  memcpy(own->host, comm->self.host, sizeof own->host);
  own->cores = ws_given_cpus();
  own->quota = ws_own_cgroup().cores;
  WS_TRY(ws_comm_allreduce(comm, seats, comm->size * sizeof *seats, ws_reduce_or, error));
  ws_member *members = comm->world->members = calloc(comm->size, sizeof *members);
  if (!members) return WS_OUT_OF_MEMORY(error);
  for (int rank = 0; rank < comm->size; rank++) members[rank] = member_at(seats, comm->size, rank);
  comm->self = members[comm->rank];
  return WAVESIM_OK;
}

// MPI's own plug-ins look for its symbols, which must therefore be global.
static wavesim_status load_wire(const char *path, const ws_wire **wire, wavesim_error *error) {
  void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  *wire = module ? dlsym(module, "ws_mpi_wire") : NULL;
  if (!*wire) return WS_FAIL(error, WAVESIM_BAD_INPUT, "cannot load MPI: %s", dlerror());
  if (strcmp((*wire)->version, WAVESIM_VERSION) == 0) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s belongs to wavesim %s; install wavesim again", path,
                 (*wire)->version);
}

wavesim_status ws_comm_join(const char *path, ws_comm *comm, wavesim_error *error) {
  static ws_world world = {.lock = PTHREAD_MUTEX_INITIALIZER};
  *comm = ws_comm_single();
  WS_TRY(load_wire(path, &world.wire, error));
  comm->world = &world;
  if (!world.wire->start(&comm->rank, &comm->size)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "this MPI was built without support for threads");
  }
  if (comm->size == 1) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "the ranks cannot find each other; use the mpirun of the MPI that wavesim was "
                   "built with");
  }
  seat *seats = calloc(comm->size, sizeof *seats);
  wavesim_status status = call_roll(comm, seats, error);
  if (status == WAVESIM_OK) status = ws_courier_start(&world, error);
  status = ws_comm_agree(comm, status, error);
  free(seats);
  return status;
}

void ws_comm_leave(ws_comm *comm) {
  ws_world *world = comm->world;
  if (!world) return;
  for (comm->channel = 0; comm->channel < WS_CHANNELS; comm->channel++) ws_comm_drain(comm);
  ws_courier_stop(world);
  world->wire->stop();
  free(world->members);
  *comm = ws_comm_self(comm);
}
