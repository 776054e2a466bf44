#include "sim/comm/mpi_calls.h"

#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#include "wavesim.h"

// A request is a pointer in some MPIs and an int in others.
static_assert(sizeof(MPI_Request) <= sizeof(uint64_t), "a handle must hold an MPI_Request");

static MPI_Request *handle_of(ws_request *request) {
  return (MPI_Request *)&request->handle;
}

// A call usually fails because another rank has died. MPI's own handler would end the job at once,
// before that rank's parent has reported the loss.
// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature.
static void on_failure(MPI_Comm *comm, int *code, ...) {
  enum { GRACE_SECONDS = 3 };
  sleep(GRACE_SECONDS);
  char text[MPI_MAX_ERROR_STRING];
  int length;
  MPI_Error_string(*code, text, &length);
  fprintf(stderr, "wavesim: MPI failed: %s\n", text);
  MPI_Abort(*comm, WAVESIM_FAULT);
}

static bool init(int *rank, int *size) {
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

static void finalize(void) {
  MPI_Finalize();
}

static void abort_job(int code) {
  MPI_Abort(MPI_COMM_WORLD, code);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the caller completes the requests.
static ws_request send(int to, int tag, const void *data, int bytes) {
  ws_request request = {.is_receive = false};
  MPI_Isend(data, bytes, MPI_BYTE, to, tag, MPI_COMM_WORLD, handle_of(&request));
  return request;
}

static ws_request receive(int from, int tag, void *data, int bytes) {
  ws_request request = {.is_receive = true};
  MPI_Irecv(data, bytes, MPI_BYTE, from, tag, MPI_COMM_WORLD, handle_of(&request));
  return request;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static int probe(int tag, int *bytes) {
  int arrived;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &arrived, &status);
  if (arrived) MPI_Get_count(&status, MPI_BYTE, bytes);
  return arrived ? status.MPI_SOURCE : -1;
}

static bool test(ws_request *request) {
  int done, cancelled = 0;
  MPI_Status status;
  MPI_Test(handle_of(request), &done, &status);
  if (done && request->is_receive) MPI_Test_cancelled(&status, &cancelled);
  request->was_cancelled |= cancelled;
  return done;
}

static void cancel(ws_request *request) {
  if (!test(request)) MPI_Cancel(handle_of(request));
}

static void release(ws_request *request) {
  if (!test(request)) MPI_Request_free(handle_of(request));
}

const ws_mpi_calls ws_mpi_module = {WAVESIM_VERSION, init,  finalize, abort_job, send,
                                    receive,         probe, test,     cancel,    release};
