// Files that survive a crash: whole writes, syncs, and renames into place.
// Failures are WAVESIM_FAULT, with a message that names the path.
#pragma once

#include <limits.h>

#include "base/basics.h"
#include "base/error.h"

typedef struct {
  char text[PATH_MAX];
} ws_path;

// A path that is too long is WAVESIM_BAD_INPUT.
wavesim_status ws_path_print(ws_path *path, wavesim_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Where `path` leads if it is a symbolic link, whether or not a file is there yet; else `path`.
wavesim_status ws_path_follow(const char *path, ws_path *target, wavesim_error *error);

bool ws_exists(const char *path);
bool ws_same_file(const char *first, const char *second);

// Explains errno: "cannot VERB PATH: cause".
void ws_explain_errno(wavesim_error *error, const char *verb, const char *path);
#define WS_DISK_FAULT(error, verb, path) (ws_explain_errno((error), (verb), (path)), WAVESIM_FAULT)

typedef struct {
  int descriptor;  // -1 when closed
  ws_path path;
} ws_file;

// Creates an empty file. Any old file at `path` is unlinked, so its readers are unaffected.
wavesim_status ws_file_create(ws_file *file, const char *path, wavesim_error *error);
wavesim_status ws_file_open(ws_file *file, const char *path, wavesim_error *error);

// Opens a file in which processes on other hosts write other bytes at the same time.
wavesim_status ws_file_share(ws_file *file, const char *path, wavesim_error *error);

// Whether its path still leads to it, which is false once it is moved, replaced or removed.
bool ws_file_is_in_place(const ws_file *file);
bool ws_file_is_removed(const ws_file *file);

void ws_file_close(ws_file *file);
void ws_file_discard(ws_file *file);  // closes and removes it, if it is open

// Allocates disk space, so that writes to this range cannot run out of it.
wavesim_status ws_file_reserve(const ws_file *file, int64_t offset, int64_t bytes,
                               wavesim_error *error);
wavesim_status ws_file_write(const ws_file *file, int64_t offset, const void *data, int64_t bytes,
                             wavesim_error *error);
wavesim_status ws_file_read(const ws_file *file, int64_t offset, void *data, int64_t bytes,
                            wavesim_error *error);
wavesim_status ws_file_erase(const ws_file *file, int64_t offset, int64_t bytes,
                             wavesim_error *error);
wavesim_status ws_file_sync(const ws_file *file, wavesim_error *error);

// Starts writeback of part of a large file while the rest is written. The sync reports any failure.
void ws_file_start_sync(const ws_file *file, int64_t offset, int64_t bytes);

// Makes the directory entry of `path` durable, by syncing the folder that holds it.
wavesim_status ws_sync_name(const char *path, wavesim_error *error);

// Renames a file that has been synced, and makes the new name durable. If the rename fails, `from`
// is removed.
wavesim_status ws_publish(const char *from, const char *to, wavesim_error *error);

// The temporary name under which to write `path`, or its target if it is a link. WAVESIM_BAD_INPUT
// if `path` is a folder or a device, which a rename must not replace.
wavesim_status ws_staging_path(const char *path, ws_path *temporary, wavesim_error *error);

// Syncs a finished file that has such a temporary name, and renames it into place with the
// permissions of the file that it replaces. It stays open. On failure it is removed.
wavesim_status ws_file_put_in_place(ws_file *file, wavesim_error *error);

// The same, and closes it.
wavesim_status ws_file_deliver(ws_file *file, wavesim_error *error);
