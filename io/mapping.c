#include "io/mapping.h"

#include <linux/magic.h>
#include <omp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/machine.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23  // Linux 5.14 and later
#endif

enum { MIN_THREADS = 4 };  // a mapping takes about twice the processor time of a write

// Under `ulimit -v` a mapping would use up addresses that the run has counted on.
static bool can_map(const ws_file *file) {
  struct statfs system;
  struct rlimit limit;
  return fstatfs(file->descriptor, &system) == 0 && system.f_type == TMPFS_MAGIC &&
         getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

// Each thread takes adjacent pages, so that few threads share a page table and its lock.
static bool advise(const ws_mapping *mapping, int advice) {
  const int64_t bytes = mapping->end - mapping->begin;
  const int64_t part = ws_round_up(ws_divide_up(bytes, omp_get_max_threads()), getpagesize());
  int failures = 0;
#pragma omp parallel for reduction(+ : failures)
  for (int64_t at = 0; at < bytes; at += part) {
    failures += madvise(mapping->memory + at, (size_t)WS_MIN(part, bytes - at), advice) != 0;
  }
  return failures == 0;
}

void ws_mapping_release(ws_mapping *mapping) {
  if (!mapping->memory) return;
  advise(mapping, MADV_DONTNEED);  // most of munmap's work; the file keeps the data
  munmap(mapping->memory, (size_t)(mapping->end - mapping->begin));
  *mapping = (ws_mapping){0};
}

static bool map(ws_mapping *mapping, const ws_file *file, int64_t begin, int64_t end) {
  ws_mapping_release(mapping);
  if (!can_map(file)) return false;
  begin -= begin % getpagesize();
  const size_t bytes = (size_t)(end - begin);
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, begin);
  if (memory == MAP_FAILED) return false;
  *mapping = (ws_mapping){memory, begin, end, false};
  madvise(memory, bytes, MADV_RANDOM);  // spares the kernel from recording each page as used
  return advise(mapping, MADV_POPULATE_WRITE);
}

// The kernel does the copying: if the file has been truncated it reports an error, where memcpy
// would raise SIGBUS.
static bool copy(const ws_mapping *mapping, int64_t offset, const char *data, int64_t bytes) {
  char *to = mapping->memory + (offset - mapping->begin);
  const int64_t part = ws_divide_up(bytes, omp_get_max_threads());
  const pid_t self = getpid();
  int failures = 0;
#pragma omp parallel for reduction(+ : failures)
  for (int64_t at = 0; at < bytes; at += part) {
    const int64_t count = WS_MIN(part, bytes - at);
    const struct iovec target = {to + at, (size_t)count},
                       source = {(char *)data + at, (size_t)count};
    failures += process_vm_readv(self, &target, 1, &source, 1, 0) != count;
  }
  return failures == 0;
}

wavesim_status ws_mapping_write(ws_mapping *mapping, const ws_file *file, int64_t offset,
                                const void *data, int64_t bytes, int64_t ahead,
                                wavesim_error *error) {
  if (!mapping->is_refused && bytes >= WS_PARALLEL_BYTES && omp_get_max_threads() >= MIN_THREADS) {
    const bool is_mapped = (offset >= mapping->begin && offset + bytes <= mapping->end) ||
                           map(mapping, file, offset, WS_MAX(offset + bytes, ahead));
    if (is_mapped && copy(mapping, offset, data, bytes)) return WAVESIM_OK;
    ws_mapping_release(mapping);
    mapping->is_refused = true;
  }
  return ws_file_write(file, offset, data, bytes, error);
}
