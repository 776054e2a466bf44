// Writes long runs of data to a file in memory, such as one in /dev/shm, on all threads. The kernel
// lets only one thread at a time call write on a file, so they copy into a mapping of it instead.
#pragma once

#include "io/disk.h"

// The part of a file that is mapped. It starts zeroed, and must be released.
typedef struct {
  char *memory;
  int64_t begin, end;  // offsets in the file
  bool is_refused;     // this file cannot be written through a mapping
} ws_mapping;

// As ws_file_write, which it calls for other files, for little data and with few threads. The bytes
// up to the offset `ahead` are reserved and will be written next, so they may be mapped too.
wavesim_status ws_mapping_write(ws_mapping *mapping, const ws_file *file, int64_t offset,
                                const void *data, int64_t bytes, int64_t ahead,
                                wavesim_error *error);

void ws_mapping_release(ws_mapping *mapping);
