#include "io/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

wavesim_status ws_path_print(ws_path *path, wavesim_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(path->text, sizeof path->text, format, arguments);
  va_end(arguments);
  if (length < (int)sizeof path->text) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "the path %.100s... is too long", path->text);
}

wavesim_status ws_path_follow(const char *path, ws_path *target, wavesim_error *error) {
  enum { MOST_LINKS = 40 };  // as in Linux
  WS_TRY(ws_path_print(target, error, "%s", path));
  for (int links = 0; links <= MOST_LINKS; links++) {
    ws_path link = *target, content = {""};
    if (readlink(link.text, content.text, sizeof content.text - 1) < 0) return WAVESIM_OK;
    const char *slash = strrchr(link.text, '/');
    const int folder = slash && content.text[0] != '/' ? (int)(slash + 1 - link.text) : 0;
    WS_TRY(ws_path_print(target, error, "%.*s%s", folder, link.text, content.text));
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s: %s", path, strerror(ELOOP));
}

bool ws_exists(const char *path) {
  return access(path, F_OK) == 0;
}

static bool is_at(const struct stat *file, const char *path) {
  struct stat named;
  return stat(path, &named) == 0 && named.st_dev == file->st_dev && named.st_ino == file->st_ino;
}

bool ws_same_file(const char *first, const char *second) {
  struct stat file;
  return stat(first, &file) == 0 && is_at(&file, second);
}

void ws_explain_errno(wavesim_error *error, const char *verb, const char *path) {
  ws_explain(error, "cannot %s %s: %s", verb, path, strerror(errno));
}

static wavesim_status open_with(ws_file *file, const char *path, int flags, wavesim_error *error) {
  file->descriptor = -1;
  WS_TRY(ws_path_print(&file->path, error, "%s", path));
  file->descriptor = open(path, O_RDWR | O_CLOEXEC | flags, 0666);
  return file->descriptor < 0 ? WS_DISK_FAULT(error, "write", path) : WAVESIM_OK;
}

wavesim_status ws_file_create(ws_file *file, const char *path, wavesim_error *error) {
  unlink(path);
  return open_with(file, path, O_CREAT | O_EXCL, error);
}

wavesim_status ws_file_open(ws_file *file, const char *path, wavesim_error *error) {
  return open_with(file, path, 0, error);
}

// An NFS client widens a write to the pages that it has cached, which would undo another host's
// bytes in them, unless the write is synchronous. Locks on ranges would stop that too, but over NFS
// they wait for any reader that has the file open in h5py.
wavesim_status ws_file_share(ws_file *file, const char *path, wavesim_error *error) {
  struct statfs system;
  const bool on_nfs = statfs(path, &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
  return open_with(file, path, on_nfs ? O_DSYNC : 0, error);
}

bool ws_file_is_in_place(const ws_file *file) {
  struct stat held;
  return fstat(file->descriptor, &held) == 0 && is_at(&held, file->path.text);
}

bool ws_file_is_removed(const ws_file *file) {
  struct stat held;
  return fstat(file->descriptor, &held) == 0 && held.st_nlink == 0;
}

void ws_file_close(ws_file *file) {
  if (file->descriptor >= 0) close(file->descriptor);
  file->descriptor = -1;
}

void ws_file_discard(ws_file *file) {
  if (file->descriptor >= 0) unlink(file->path.text);
  ws_file_close(file);
}

wavesim_status ws_file_reserve(const ws_file *file, int64_t offset, int64_t bytes,
                               wavesim_error *error) {
  // Check first, because a failing posix_fallocate would fill the disk for other users.
  struct statvfs disk;
  if (fstatvfs(file->descriptor, &disk) == 0 && disk.f_blocks > 0) {
    const double available = (double)disk.f_bavail * (double)disk.f_frsize;
    if ((double)bytes > available) {
      return WS_FAIL(error, WAVESIM_FAULT,
                     "not enough disk space for %s: it needs at least %.4g GB more, and %.4g GB "
                     "are free",
                     file->path.text, 1e-9 * (double)bytes, 1e-9 * available);
    }
  }
  do errno = posix_fallocate(file->descriptor, offset, bytes);
  while (errno == EINTR);
  return errno ? WS_DISK_FAULT(error, "reserve disk space for", file->path.text) : WAVESIM_OK;
}

wavesim_status ws_file_write(const ws_file *file, int64_t offset, const void *data, int64_t bytes,
                             wavesim_error *error) {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t written =
        pwrite(file->descriptor, (const char *)data + done, (size_t)(bytes - done), offset + done);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return WS_DISK_FAULT(error, "write", file->path.text);
    done += written;
  }
  return WAVESIM_OK;
}

wavesim_status ws_file_read(const ws_file *file, int64_t offset, void *data, int64_t bytes,
                            wavesim_error *error) {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t got =
        pread(file->descriptor, (char *)data + done, (size_t)(bytes - done), offset + done);
    if (got < 0 && errno == EINTR) continue;
    if (got == 0) errno = ENODATA;
    if (got <= 0) return WS_DISK_FAULT(error, "read", file->path.text);
    done += got;
  }
  return WAVESIM_OK;
}

wavesim_status ws_file_erase(const ws_file *file, int64_t offset, int64_t bytes,
                             wavesim_error *error) {
  static const char zeros[1 << 16];
  const int64_t block = sizeof zeros;
  for (int64_t done = 0; done < bytes; done += block) {
    WS_TRY(ws_file_write(file, offset + done, zeros, WS_MIN(block, bytes - done), error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_file_sync(const ws_file *file, wavesim_error *error) {
  return fsync(file->descriptor) ? WS_DISK_FAULT(error, "sync", file->path.text) : WAVESIM_OK;
}

void ws_file_start_sync(const ws_file *file, int64_t offset, int64_t bytes) {
  sync_file_range(file->descriptor, offset, bytes, SYNC_FILE_RANGE_WRITE);
}

wavesim_status ws_sync_name(const char *path, wavesim_error *error) {
  ws_path copy;
  WS_TRY(ws_path_print(&copy, error, "%s", path));
  const char *folder = dirname(copy.text);
  const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return WS_DISK_FAULT(error, "open", folder);
  // EINVAL means that the file system does not support syncing a folder.
  const bool synced = fsync(descriptor) == 0 || errno == EINVAL;
  const wavesim_status status = synced ? WAVESIM_OK : WS_DISK_FAULT(error, "sync", folder);
  close(descriptor);
  return status;
}

wavesim_status ws_publish(const char *from, const char *to, wavesim_error *error) {
  if (rename(from, to) == 0) return ws_sync_name(to, error);
  ws_explain_errno(error, "rename a finished file to", to);
  unlink(from);
  return WAVESIM_FAULT;
}

static const char staging_suffix[] = ".wavesim.partial";

wavesim_status ws_staging_path(const char *path, ws_path *temporary, wavesim_error *error) {
  struct stat entry;
  if (stat(path, &entry) == 0 && !S_ISREG(entry.st_mode)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "cannot write %s: it is not a regular file", path);
  }
  ws_path target;
  WS_TRY(ws_path_follow(path, &target, error));
  return ws_path_print(temporary, error, "%s%s", target.text, staging_suffix);
}

wavesim_status ws_file_put_in_place(ws_file *file, wavesim_error *error) {
  const ws_path temporary = file->path;
  ws_path target = temporary;
  target.text[strlen(target.text) - strlen(staging_suffix)] = '\0';
  struct stat old;
  if (stat(target.text, &old) == 0) fchmod(file->descriptor, (old.st_mode & 0777) | S_IWUSR);
  if (ws_file_sync(file, error) != WAVESIM_OK) {
    ws_file_discard(file);
    return WAVESIM_FAULT;
  }
  file->path = target;
  return ws_publish(temporary.text, target.text, error);
}

wavesim_status ws_file_deliver(ws_file *file, wavesim_error *error) {
  const wavesim_status status = ws_file_put_in_place(file, error);
  ws_file_close(file);
  return status;
}
