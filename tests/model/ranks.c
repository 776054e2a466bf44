#include "tests/model/ranks.h"

#include <pthread.h>

// Only one rank runs at a time, since ranks that are processes share no library's state.
static struct {
  pthread_mutex_t turn;
  pthread_cond_t summed;
  uint64_t *words[MOST_RANKS];
  int waiting, round;

  ranks *comm;
  const ws_config *config;
  const char *path;
  const ws_checkpoint *listed;
} meeting = {.turn = PTHREAD_MUTEX_INITIALIZER, .summed = PTHREAD_COND_INITIALIZER};

static void sum_for_all(int64_t count) {
  for (int64_t w = 0; w < count; w++) {
    uint64_t sum = 0;
    for (int r = 0; r < meeting.waiting; r++) sum += meeting.words[r][w];
    for (int r = 0; r < meeting.waiting; r++) meeting.words[r][w] = sum;
  }
  meeting.waiting = 0;
  meeting.round++;
  pthread_cond_broadcast(&meeting.summed);
}

static wavesim_status add(void *context, uint64_t *words, int64_t count, wavesim_error *error) {
  (void)context;
  const struct timespec deadline = {.tv_sec = time(NULL) + 120};
  const int round = meeting.round;
  meeting.words[meeting.waiting++] = words;
  if (meeting.waiting == meeting.comm->count) sum_for_all(count);
  while (meeting.round == round) {
    if (pthread_cond_timedwait(&meeting.summed, &meeting.turn, &deadline) == 0) continue;
    return WS_FAIL(error, WAVESIM_FAULT, "a rank never came");
  }
  return WAVESIM_OK;
}

static void *build_part(void *argument) {
  rank_part *part = argument;
  pthread_mutex_lock(&meeting.turn);
  part->status = meeting.listed ? ws_inputs_restore(meeting.config, meeting.path, meeting.listed,
                                                    &part->inputs, &part->error)
                                : ws_inputs_read(meeting.config, &part->inputs, &part->error);
  if (part->status == WAVESIM_OK) {
    part->status = ws_model_build(meeting.config, &part->inputs, (ws_model_options){.threads = 1},
                                  &part->model, &part->error);
  }
  pthread_mutex_unlock(&meeting.turn);
  return NULL;
}

ranks *build_on_ranks(const ws_config *config, int count, const char *path,
                      const ws_checkpoint *listed) {
  ranks *comm = meeting.comm = test_calloc(1, sizeof *comm);
  meeting.config = config;
  meeting.path = path;
  meeting.listed = listed;
  comm->count = count;
  pthread_t threads[MOST_RANKS];
  for (int r = 0; r < count; r++) {
    comm->rank[r].inputs.share = (ws_share){.rank = r, .ranks = count, .add = add};
    assert_int_equal(pthread_create(&threads[r], NULL, build_part, &comm->rank[r]), 0);
  }
  for (int r = 0; r < count; r++) pthread_join(threads[r], NULL);
  return comm;
}

void release_ranks(ranks *comm) {
  for (int r = 0; r < comm->count; r++) {
    ws_model_release(&comm->rank[r].model);
    ws_inputs_release(&comm->rank[r].inputs);
  }
  test_free(comm);
}
