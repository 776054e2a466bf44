// Linked into a copy of the command, wavesim_failing, to make one of its calls fail:
//
//   FAIL_HOW=error       the Nth write, sync or rename fails
//   FAIL_HOW=full        it and all later ones fail, the first write after storing half its bytes
//   FAIL_HOW=kill        supervisor and worker are killed just before it
//   FAIL_HOW=allocation  the worker's Nth allocation fails
//   FAIL_HOW=supervisor  the supervisor's Nth allocation fails
//   FAIL_HOW=crash       every worker aborts at its Nth allocation
//   FAIL_HOW=output      a bit flips in the Nth message of output that a rank receives
//   FAIL_HOW=decision    or in the Nth message of a collective operation
//
// N is FAIL_AT. With FAIL_COUNT set, the number of such calls is written to that file at the end.
// Under mpirun the worker is the rank FAIL_RANK.
// Disk calls are replaced for the whole process, HDF5 included. Allocations are those of wavesim's
// own code, through the linker's --wrap, and those of Jansson.
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sim/cli/worker.h"
#include "sim/run/tags.h"

static atomic_long calls;

static bool is_worker(void) {
  const char *rank = getenv("OMPI_COMM_WORLD_RANK"), *chosen = getenv("FAIL_RANK");
  if (!rank) rank = getenv("PMI_RANK");
  return getenv(WS_WORKER_VARIABLE) || (rank && chosen && strcmp(rank, chosen) == 0);
}

static bool mode_is(const char *how) {
  const char *chosen = getenv("FAIL_HOW");
  return chosen && strcmp(chosen, how) == 0 && is_worker() != (strcmp(how, "supervisor") == 0);
}

static long failing_call(void) {
  const char *text = getenv("FAIL_AT");
  return text ? strtol(text, NULL, 10) : LONG_MAX;
}

static bool is_due(bool or_later) {
  const long call = ++calls;
  return or_later ? call >= failing_call() : call == failing_call();
}

__attribute__((destructor)) static void write_count(void) {
  FILE *file = calls > 0 && getenv("FAIL_COUNT") ? fopen(getenv("FAIL_COUNT"), "w") : NULL;
  if (!file) return;
  fprintf(file, "%ld\n", (long)calls);
  fclose(file);
}

static bool disk_fails(void) {
  if (mode_is("kill") && is_due(false)) {
    if (getenv(WS_WORKER_VARIABLE)) kill(getppid(), SIGKILL);
    raise(SIGKILL);
  }
  if (!(mode_is("error") && is_due(false)) && !(mode_is("full") && is_due(true))) return false;
  errno = mode_is("full") ? ENOSPC : EIO;
  return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
ssize_t pwrite(int file, const void *data, size_t bytes, off_t offset) {
  if (!disk_fails()) return syscall(SYS_pwrite64, file, data, bytes, offset);
  const bool torn = mode_is("full") && calls == failing_call() && bytes > sizeof(int64_t);
  return torn ? syscall(SYS_pwrite64, file, data, bytes / 2, offset) : -1;
}

ssize_t pwrite64(int file, const void *data, size_t bytes, off64_t offset) {
  return pwrite(file, data, bytes, offset);
}

int fsync(int file) {
  return disk_fails() ? -1 : (int)syscall(SYS_fsync, file);
}

int rename(const char *from, const char *to) {
  return disk_fails() ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int posix_fallocate(int file, off_t offset, off_t bytes) {
  return disk_fails() ? errno : posix_fallocate64(file, offset, bytes);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static bool allocation_fails(void) {
  if (mode_is("crash") && is_due(false)) abort();
  if (!(mode_is("allocation") || mode_is("supervisor")) || !is_due(false)) return false;
  errno = ENOMEM;
  return true;
}

#define WRAP(name, parameters, arguments)                       \
  void *__real_##name parameters;                               \
  void *__wrap_##name parameters {                              \
    return allocation_fails() ? NULL : __real_##name arguments; \
  }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(strdup, (const char *text), (text))

__attribute__((constructor)) static void wrap_jansson(void) {
  json_set_alloc_funcs(__wrap_malloc, free);
}

// C++'s operators new, used by the CUDA backend. Asked for too much, each fails in its own way.
#define WRAP_NEW(name, parameters, arguments)           \
  __attribute__((weak)) void *__real_##name parameters; \
  void *__wrap_##name parameters {                      \
    if (allocation_fails()) size = PTRDIFF_MAX;         \
    return __real_##name arguments;                     \
  }

WRAP_NEW(_Znwm, (size_t size), (size))
WRAP_NEW(_ZnwmRKSt9nothrow_t, (size_t size, const void *tag), (size, tag))

wavesim_status __real_ws_comm_receive(ws_comm *comm, int from, int tag, void *data, size_t bytes,
                                      wavesim_error *error);
wavesim_status __wrap_ws_comm_receive(ws_comm *comm, int from, int tag, void *data, size_t bytes,
                                      wavesim_error *error) {
  WS_TRY(__real_ws_comm_receive(comm, from, tag, data, bytes, error));
  if (mode_is(tag == WS_TAG_OUTPUT ? "output" : "decision") && is_due(false)) *(char *)data ^= 1;
  return WAVESIM_OK;
}
