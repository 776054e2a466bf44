#include "sim/comm/wire.h"

#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#include "wavesim.h"

// A request is a pointer in some MPIs and an int in others.
static_assert(sizeof(MPI_Request) <= sizeof(uint64_t), "a transfer must hold a request");

static MPI_Request *request_of(ws_transfer *transfer) {
  return (MPI_Request *)&transfer->request;
}

// A call usually fails because another rank has died. MPI's own handler would end the job at once,
// before that rank's parent has reported the loss.
// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature.
static void on_failure(MPI_Comm *world, int *code, ...) {
  enum { GRACE_SECONDS = 3 };
  sleep(GRACE_SECONDS);
  char text[MPI_MAX_ERROR_STRING];
  int length;
  MPI_Error_string(*code, text, &length);
  fprintf(stderr, "wavesim: MPI failed: %s\n", text);
  MPI_Abort(*world, WAVESIM_FAULT);
}

static bool start(int *rank, int *size) {
  int provided;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(on_failure, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Errhandler_free(&handler);
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  MPI_Comm_size(MPI_COMM_WORLD, size);
  return provided >= MPI_THREAD_SERIALIZED;
}

static void stop(void) {
  MPI_Finalize();
}

static void abort_job(int code) {
  MPI_Abort(MPI_COMM_WORLD, code);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the caller completes the requests.
static ws_transfer send(int to, int tag, const void *data, int bytes) {
  ws_transfer transfer = {.receives = false};
  MPI_Isend(data, bytes, MPI_BYTE, to, tag, MPI_COMM_WORLD, request_of(&transfer));
  return transfer;
}

static ws_transfer receive(int from, int tag, void *data, int bytes) {
  ws_transfer transfer = {.receives = true};
  MPI_Irecv(data, bytes, MPI_BYTE, from, tag, MPI_COMM_WORLD, request_of(&transfer));
  return transfer;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static int probe(int tag, int *bytes) {
  int arrived;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &arrived, &status);
  if (arrived) MPI_Get_count(&status, MPI_BYTE, bytes);
  return arrived ? status.MPI_SOURCE : -1;
}

static bool is_done(ws_transfer *transfer) {
  int done, cancelled = 0;
  MPI_Status status;
  MPI_Test(request_of(transfer), &done, &status);
  if (done && transfer->receives) MPI_Test_cancelled(&status, &cancelled);
  transfer->was_cancelled |= cancelled;
  return done;
}

static void cancel(ws_transfer *transfer) {
  if (!is_done(transfer)) MPI_Cancel(request_of(transfer));
}

static void abandon(ws_transfer *transfer) {
  if (!is_done(transfer)) MPI_Request_free(request_of(transfer));
}

const ws_wire ws_mpi_wire = {WAVESIM_VERSION, start, stop,    abort_job, send,
                             receive,         probe, is_done, cancel,    abandon};
