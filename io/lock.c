#include "io/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/checkpoint.h"

// The result itself cannot carry the lock: it is replaced by renaming, and h5py locks it to read.
struct ws_lock {
  ws_file own;
  ws_file shared;  // of another result, if the folder of checkpoints is a link to that one's
};

static wavesim_status refuse(const char *result, wavesim_error *error) {
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s is in use by another run; wait for it, or choose another output", result);
}

static wavesim_status lock_path(const char *result, ws_path *path, wavesim_error *error) {
  ws_path target;
  WS_TRY(ws_path_follow(result, &target, error));
  return ws_path_print(path, error, "%s.lock", target.text);
}

// A holder unlinks the file before unlocking it, so a lock on an unlinked file must be taken again.
static wavesim_status take(ws_file *file, const char *result, wavesim_error *error) {
  for (int attempt = 0; attempt < 100; attempt++) {
    file->descriptor = open(file->path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file->descriptor < 0) {
      ws_explain_errno(error, "write", result);
      return WAVESIM_BAD_INPUT;
    }
    // Any other failure means a file system mounted without locks, where runs must still work.
    const bool taken = flock(file->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!taken && ws_file_is_in_place(file)) return WAVESIM_OK;
    ws_file_close(file);
    if (taken) break;
  }
  return refuse(result, error);
}

static wavesim_status take_shared(ws_lock *lock, const char *result, wavesim_error *error) {
  ws_path folder, real, owner;
  WS_TRY(ws_checkpoint_folder(result, &folder, error));
  const bool has_owner = realpath(folder.text, real.text) &&
                         ws_checkpoint_result(real.text, &owner, error) == WAVESIM_OK;
  if (!has_owner) return WAVESIM_OK;
  WS_TRY(lock_path(owner.text, &lock->shared.path, error));
  if (ws_same_file(lock->shared.path.text, lock->own.path.text)) return WAVESIM_OK;
  const wavesim_status status = take(&lock->shared, folder.text, error);
  // If the lock file cannot be created, no other run has created it either.
  return ws_exists(lock->shared.path.text) ? status : WAVESIM_OK;
}

// The other names of a hard link cannot be found. But Linux refuses a read lease on a file that is
// open for writing.
static bool is_written_by_another_name(const char *result) {
  struct stat about;
  if (stat(result, &about) != 0 || !S_ISREG(about.st_mode) || about.st_nlink < 2) return false;
  const int file = open(result, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  fcntl(file, F_SETSIG, SIGURG);  // a broken lease would otherwise end this process with SIGIO
  const bool is_written = fcntl(file, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
  close(file);
  return is_written;
}

static wavesim_status take_all(ws_lock *lock, const char *result, wavesim_error *error) {
  WS_TRY(lock_path(result, &lock->own.path, error));
  WS_TRY(take(&lock->own, result, error));
  WS_TRY(take_shared(lock, result, error));
  return is_written_by_another_name(result) ? refuse(result, error) : WAVESIM_OK;
}

wavesim_status ws_lock_acquire(const char *result, ws_lock **lock, wavesim_error *error) {
  *lock = malloc(sizeof **lock);
  if (!*lock) return WS_OUT_OF_MEMORY(error);
  (*lock)->own.descriptor = (*lock)->shared.descriptor = -1;
  const wavesim_status status = take_all(*lock, result, error);
  if (status != WAVESIM_OK) {
    ws_lock_release(*lock);
    *lock = NULL;
  }
  return status;
}

// A file of this name that is not empty belongs to the user, and stays.
static void unlock(ws_file *file) {
  if (file->descriptor < 0) return;
  if (ws_file_is_in_place(file) && lseek(file->descriptor, 0, SEEK_END) == 0) ws_file_discard(file);
  ws_file_close(file);
}

void ws_lock_release(ws_lock *lock) {
  if (!lock) return;
  unlock(&lock->shared);
  unlock(&lock->own);
  free(lock);
}
