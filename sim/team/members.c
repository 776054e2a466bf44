// Forming a team: who is in it, on which host, and with what share of that host.
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/machine.h"
#include "sim/team/world.h"

// The variables in which Open MPI, MPICH's family and srun tell a process how many there are. srun
// sets its own for any program, so `sign` shows that it has prepared for MPI.
static const struct {
  const char *sign, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_SIZE", "PMI_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
};

bool ws_team_is_launched(void) {
  for (size_t i = 0; i < WS_COUNT(launchers); i++) {
    const char *size = getenv(launchers[i].size);
    if (getenv(launchers[i].sign) && size) return strtol(size, NULL, 10) > 1;
  }
  return false;
}

ws_team ws_team_of_one(void) {
  ws_team team = {.size = 1, .self.local_size = 1};
  gethostname(team.self.host, sizeof team.self.host - 1);
  return team;
}

ws_team ws_team_alone(const ws_team *team) {
  return (ws_team){.size = 1, .self = team->self};
}

ws_team ws_team_aside(const ws_team *team) {
  return (ws_team){.rank = team->rank,
                   .size = team->size,
                   .self = team->self,
                   .world = team->world,
                   .channel = WS_CHANNEL_ASIDE};
}

const ws_member *ws_team_member(const ws_team *team, int rank) {
  return rank == team->self.rank ? &team->self : &team->world->members[rank];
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

static wavesim_status call_roll(ws_team *team, seat *seats, wavesim_error *error) {
  if (!seats) return WS_OUT_OF_MEMORY(error);
  seat *own = &seats[team->rank];
  memcpy(own->host, team->self.host, sizeof own->host);
  own->cores = ws_given_cpus();
  own->quota = ws_own_cgroup().cores;
  WS_TRY(ws_team_merge(team, seats, team->size * sizeof *seats, ws_merge_any, error));
  ws_member *members = team->world->members = calloc(team->size, sizeof *members);
  if (!members) return WS_OUT_OF_MEMORY(error);
  for (int rank = 0; rank < team->size; rank++) members[rank] = member_at(seats, team->size, rank);
  team->self = members[team->rank];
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

wavesim_status ws_team_join(const char *path, ws_team *team, wavesim_error *error) {
  static ws_world world = {.lock = PTHREAD_MUTEX_INITIALIZER};
  *team = ws_team_of_one();
  WS_TRY(load_wire(path, &world.wire, error));
  team->world = &world;
  if (!world.wire->start(&team->rank, &team->size)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "this MPI was built without support for threads");
  }
  if (team->size == 1) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "the ranks cannot find each other; use the mpirun of the MPI that wavesim was "
                   "built with");
  }
  seat *seats = calloc(team->size, sizeof *seats);
  wavesim_status status = call_roll(team, seats, error);
  if (status == WAVESIM_OK) status = ws_courier_start(&world, error);
  status = ws_team_agree(team, status, error);
  free(seats);
  return status;
}

void ws_team_leave(ws_team *team) {
  ws_world *world = team->world;
  if (!world) return;
  for (team->channel = 0; team->channel < WS_CHANNELS; team->channel++) ws_team_drain(team);
  ws_courier_stop(world);
  world->wire->stop();
  free(world->members);
  *team = ws_team_alone(team);
}
