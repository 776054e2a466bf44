// MPI moves a long message only while both of its ends are inside some MPI call. The courier is a
// thread that makes those calls while the rank computes, so that the two overlap, and a rank that
// is ahead need not wait for its neighbour to finish a pass.
#include <unistd.h>

#include "sim/comm/world.h"

static bool all_are_done(const ws_wire *wire, ws_comm *comm) {
  bool done = true;
  for (int i = 0; i < comm->pending_count; i++) done &= wire->is_done(&comm->pending[i]);
  return done;
}

// It may share a core with the solver, so it sleeps between looks, and longer for a late neighbour.
static void *carry(void *argument) {
  static const double shortest_nap = 0.1e-3, longest_nap = 2e-3;
  ws_world *world = argument;
  ws_courier *self = &world->courier;
  pthread_mutex_lock(&world->lock);
  while (self->is_running) {
    if (self->client && all_are_done(world->wire, self->client)) self->client = NULL;
    if (!self->client) {
      pthread_cond_wait(&self->called, &world->lock);
      continue;
    }
    const double nap = WS_MIN(WS_MAX((ws_seconds() - self->since) / 16, shortest_nap), longest_nap);
    pthread_mutex_unlock(&world->lock);
    usleep((useconds_t)(1e6 * nap));
    pthread_mutex_lock(&world->lock);
  }
  pthread_mutex_unlock(&world->lock);
  return NULL;
}

wavesim_status ws_courier_start(ws_world *world, wavesim_error *error) {
  ws_courier *self = &world->courier;
  *self = (ws_courier){.is_running = true, .called = PTHREAD_COND_INITIALIZER};
  if (pthread_create(&self->thread, NULL, carry, world) == 0) return WAVESIM_OK;
  self->is_running = false;
  return WS_FAIL(error, WAVESIM_FAULT, "cannot start a thread to carry messages");
}

void ws_courier_stop(ws_world *world) {
  ws_courier *self = &world->courier;
  if (!self->is_running) return;
  pthread_mutex_lock(&world->lock);
  self->is_running = false;
  pthread_mutex_unlock(&world->lock);
  pthread_cond_signal(&self->called);
  pthread_join(self->thread, NULL);
}

void ws_comm_progress_in_background(ws_comm *comm) {
  if (comm->pending_count == 0) return;
  ws_world *world = comm->world;
  pthread_mutex_lock(&world->lock);
  world->courier.client = comm;
  world->courier.since = ws_seconds();
  pthread_mutex_unlock(&world->lock);
  pthread_cond_signal(&world->courier.called);
}

void ws_courier_dismiss(const ws_comm *comm) {
  if (comm->pending_count == 0) return;
  ws_world *world = comm->world;
  pthread_mutex_lock(&world->lock);
  if (world->courier.client == comm) world->courier.client = NULL;
  pthread_mutex_unlock(&world->lock);
}
