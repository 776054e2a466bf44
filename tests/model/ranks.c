#include "tests/model/ranks.h"

#include <pthread.h>

#include "sim/comm/state.h"

// A message that has been sent and not received, or a receive that has not been matched.
typedef struct message {
  struct message *next;
  int from, to, tag, bytes;
  void *data;
} message;

// Only the rank that has the turn runs, because HDF5 is not thread-safe.
static struct {
  pthread_mutex_t lock;
  pthread_cond_t turn_passed;
  int turn;
  bool finished[MOST_RANKS];
  message *sent;

  ranks *all;
  const ws_config *config;
  const char *path;
  const ws_checkpoint *listed;
} job = {.lock = PTHREAD_MUTEX_INITIALIZER, .turn_passed = PTHREAD_COND_INITIALIZER};

static _Thread_local int own_rank;

static void pass_turn(void) {
  do {
    job.turn = (job.turn + 1) % job.all->count;
  } while (job.finished[job.turn] && job.turn != own_rank);
  pthread_cond_broadcast(&job.turn_passed);
}

static void await_turn(void) {
  while (job.turn != own_rank) pthread_cond_wait(&job.turn_passed, &job.lock);
}

// The link to the oldest message that matches, or else the end of the list. `from` may be -1.
static message **find(int from, int to, int tag) {
  message **link = &job.sent;
  for (; *link; link = &(*link)->next) {
    if ((from < 0 || (*link)->from == from) && (*link)->to == to && (*link)->tag == tag) break;
  }
  return link;
}

static ws_request start_send(int to, int tag, const void *data, int bytes) {
  message *copy = malloc(sizeof *copy + (size_t)bytes);
  if (!copy) abort();
  *copy = (message){NULL, own_rank, to, tag, bytes, copy + 1};
  if (bytes > 0) memcpy(copy->data, data, (size_t)bytes);
  *find(-1, -1, -1) = copy;
  return (ws_request){0};
}

// Blocks until the message has come, which the model's use of collectives allows.
static ws_request start_receive(int from, int tag, void *data, int bytes) {
  while (!*find(from, own_rank, tag)) {
    if (job.finished[from]) abort();
    pass_turn();
    await_turn();
  }
  message **link = find(from, own_rank, tag), *found = *link;
  if (found->bytes != bytes) abort();
  memcpy(data, found->data, (size_t)bytes);
  *link = found->next;
  free(found);
  return (ws_request){.is_receive = true};
}

static int probe(int tag, int *bytes) {
  const message *found = *find(-1, own_rank, tag);
  if (found) *bytes = found->bytes;
  return found ? found->from : -1;
}

static bool is_done(WS_UNUSED ws_request *request) {
  return true;
}

static wavesim_status build_part(rank_part *part) {
  ws_setup *setup = &part->setup;
  wavesim_error *error = &part->error;
  WS_TRY(job.listed ? ws_setup_restore(setup, job.config, job.path, job.listed, &part->comm, error)
                    : ws_setup_read(setup, job.config, NULL, &part->comm, error));
  WS_TRY(ws_setup_build(setup, (ws_model_options){.threads = 1}, error));
  return ws_model_find_scales(&setup->model, &part->scales, error);
}

static void *run_rank(void *argument) {
  static const ws_mpi_calls calls = {
      .send = start_send, .receive = start_receive, .probe = probe, .test = is_done};
  ws_mpi_state mpi = {.calls = &calls, .lock = PTHREAD_MUTEX_INITIALIZER};
  rank_part *part = argument;
  part->comm.mpi = &mpi;
  own_rank = part->comm.rank;
  pthread_mutex_lock(&job.lock);
  await_turn();
  part->status = build_part(part);
  part->comm.mpi = NULL;
  job.finished[own_rank] = true;
  pass_turn();
  pthread_mutex_unlock(&job.lock);
  return NULL;
}

ranks *build_on_ranks(const ws_config *config, int count, const char *path,
                      const ws_checkpoint *listed) {
  ranks *all = job.all = test_calloc(1, sizeof *all);
  job.config = config;
  job.path = path;
  job.listed = listed;
  job.turn = 0;
  memset(job.finished, 0, sizeof job.finished);
  all->count = count;
  pthread_t threads[MOST_RANKS];
  for (int r = 0; r < count; r++) {
    all->rank[r].comm = (ws_comm){.rank = r, .size = count};
    assert_int_equal(pthread_create(&threads[r], NULL, run_rank, &all->rank[r]), 0);
  }
  for (int r = 0; r < count; r++) pthread_join(threads[r], NULL);
  assert_null(job.sent);
  return all;
}

void release_ranks(ranks *all) {
  for (int r = 0; r < all->count; r++) ws_setup_release(&all->rank[r].setup);
  test_free(all);
}
