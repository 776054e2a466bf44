#include "sim/comm/progress_thread.h"

#include <unistd.h>

static bool all_are_done(const ws_mpi_calls *calls, ws_comm *comm) {
  bool done = true;
  for (int i = 0; i < comm->pending_count; i++) done &= calls->test(&comm->pending[i]);
  return done;
}

// The thread may share a core with the solver, so it sleeps between tests, and longer the longer it
// has waited.
static void *drive_progress(void *argument) {
  static const double shortest_pause = 0.1e-3, longest_pause = 2e-3;
  ws_mpi_state *mpi = argument;
  ws_progress_thread *self = &mpi->progress;
  pthread_mutex_lock(&mpi->lock);
  while (self->is_running) {
    if (self->client && all_are_done(mpi->calls, self->client)) self->client = NULL;
    if (!self->client) {
      pthread_cond_wait(&self->wake, &mpi->lock);
      continue;
    }
    const double pause =
        WS_MIN(WS_MAX((ws_seconds() - self->since) / 16, shortest_pause), longest_pause);
    pthread_mutex_unlock(&mpi->lock);
    usleep((useconds_t)(1e6 * pause));
    pthread_mutex_lock(&mpi->lock);
  }
  pthread_mutex_unlock(&mpi->lock);
  return NULL;
}

wavesim_status ws_progress_thread_start(ws_mpi_state *mpi, wavesim_error *error) {
  ws_progress_thread *self = &mpi->progress;
  *self = (ws_progress_thread){.is_running = true, .wake = PTHREAD_COND_INITIALIZER};
  if (pthread_create(&self->thread, NULL, drive_progress, mpi) == 0) return WAVESIM_OK;
  self->is_running = false;
  return WS_FAIL(error, WAVESIM_FAULT, "cannot start a thread for MPI's progress");
}

void ws_progress_thread_stop(ws_mpi_state *mpi) {
  ws_progress_thread *self = &mpi->progress;
  if (!self->is_running) return;
  pthread_mutex_lock(&mpi->lock);
  self->is_running = false;
  pthread_mutex_unlock(&mpi->lock);
  pthread_cond_signal(&self->wake);
  pthread_join(self->thread, NULL);
}

void ws_comm_progress_in_background(ws_comm *comm) {
  if (comm->pending_count == 0) return;
  ws_mpi_state *mpi = comm->mpi;
  pthread_mutex_lock(&mpi->lock);
  mpi->progress.client = comm;
  mpi->progress.since = ws_seconds();
  pthread_mutex_unlock(&mpi->lock);
  pthread_cond_signal(&mpi->progress.wake);
}

void ws_progress_thread_detach(const ws_comm *comm) {
  if (comm->pending_count == 0) return;
  ws_mpi_state *mpi = comm->mpi;
  pthread_mutex_lock(&mpi->lock);
  if (mpi->progress.client == comm) mpi->progress.client = NULL;
  pthread_mutex_unlock(&mpi->lock);
}
