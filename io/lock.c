#include "io/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/disk.h"

// The output itself cannot carry the lock: it is replaced by renaming, and h5py locks it to read.
struct ws_lock {
  ws_file file;
};

// A holder removes the file before it lets go, so a lock won on a file without a name is void.
static bool still_named(const ws_file *file) {
  struct stat held, named;
  return fstat(file->descriptor, &held) == 0 && stat(file->path.text, &named) == 0 &&
         held.st_ino == named.st_ino;
}

static wavesim_status take(ws_file *file, const char *output, wavesim_error *error) {
  WS_TRY(ws_path_print(&file->path, error, "%s.lock", output));
  for (int attempt = 0; attempt < 100; attempt++) {
    file->descriptor = open(file->path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file->descriptor < 0) {
      ws_explain_errno(error, "write", output);
      return WAVESIM_BAD_INPUT;
    }
    // Any other failure is a cluster's file system mounted without locks, where runs must work too.
    const bool taken = flock(file->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!taken && still_named(file)) return WAVESIM_OK;
    ws_file_close(file);
    if (taken) break;
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s is in use by another run; wait for it, or choose another output", output);
}

wavesim_status ws_lock_acquire(const char *output, ws_lock **lock, wavesim_error *error) {
  *lock = malloc(sizeof **lock);
  if (!*lock) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status = take(&(*lock)->file, output, error);
  if (status != WAVESIM_OK) {
    free(*lock);
    *lock = NULL;
  }
  return status;
}

void ws_lock_release(ws_lock *lock) {
  if (lock) ws_file_discard(&lock->file);
  free(lock);
}
