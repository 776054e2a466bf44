#include "base/machine.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
  char text[512];
} contents;

// Empty if there is no such file.
static contents read_file(const char *folder, const char *name) {
  contents found = {""};
  char path[PATH_MAX];
  FILE *file =
      snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
  if (!file) return found;
  found.text[fread(found.text, 1, sizeof found.text - 1, file)] = '\0';
  fclose(file);
  return found;
}

// No limit is written as "max" or as -1.
static double limit_in(const char *text) {
  const double number = (double)strtoll(text, NULL, 10);
  return number > 0 ? number : INFINITY;
}

static void apply_quota(const char *quota, const char *period, ws_cgroup *group) {
  if (!period || isinf(limit_in(quota)) || isinf(limit_in(period))) return;
  group->cores = fmin(group->cores, limit_in(quota) / limit_in(period));
}

// The nearest group that counts kills is the process's own.
static void count_kills(const char *events, ws_cgroup *group) {
  const char *count = strstr(events, "oom_kill ");
  if (count && group->oom_kills < 0) group->oom_kills = strtoll(strchr(count, ' '), NULL, 10);
}

static void read_version_2(const char *folder, ws_cgroup *group) {
  group->bytes = fmin(group->bytes, limit_in(read_file(folder, "memory.max").text));
  count_kills(read_file(folder, "memory.events").text, group);
  const contents cpu = read_file(folder, "cpu.max");
  apply_quota(cpu.text, strchr(cpu.text, ' '), group);
}

static void read_memory_of_version_1(const char *folder, ws_cgroup *group) {
  group->bytes = fmin(group->bytes, limit_in(read_file(folder, "memory.limit_in_bytes").text));
  count_kills(read_file(folder, "memory.oom_control").text, group);
}

static void read_cpu_of_version_1(const char *folder, ws_cgroup *group) {
  apply_quota(read_file(folder, "cpu.cfs_quota_us").text,
              read_file(folder, "cpu.cfs_period_us").text, group);
}

typedef void folder_reader(const char *folder, ws_cgroup *group);

// A container may see its own group at the top, and then none of the folders below.
static void read_upwards(const char *mount, const char *controller, const char *path,
                         folder_reader *read_folder, ws_cgroup *group) {
  char folder[PATH_MAX];
  if (snprintf(folder, sizeof folder, "%s/%s%s", mount, controller, path) >= PATH_MAX) return;
  char *below_top = folder + strlen(folder) - strlen(path);
  for (char *end = below_top + strlen(path); end; end = strrchr(below_top, '/')) {
    *end = '\0';
    read_folder(folder, group);
  }
}

// A line reads "4:memory:/path", "3:cpu,cpuacct:/path", or in version 2 "0::/path".
static void read_hierarchy(char *line, const char *mount, ws_cgroup *group) {
  strsep(&line, ":");
  char *controllers = strsep(&line, ":");
  const char *path = strsep(&line, "\n");
  for (const char *name; path && (name = strsep(&controllers, ","));) {
    if (!*name) read_upwards(mount, name, path, read_version_2, group);
    if (!strcmp(name, "memory")) read_upwards(mount, name, path, read_memory_of_version_1, group);
    if (!strcmp(name, "cpu")) read_upwards(mount, name, path, read_cpu_of_version_1, group);
  }
}

ws_cgroup ws_cgroup_read(const char *membership, const char *mount) {
  ws_cgroup group = {.bytes = INFINITY, .cores = INFINITY, .oom_kills = -1};
  FILE *file = fopen(membership, "re");
  for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
    read_hierarchy(line, mount, &group);
  }
  if (file) fclose(file);
  group.oom_kills = WS_MAX(group.oom_kills, 0);
  return group;
}

ws_cgroup ws_own_cgroup(void) {
  return ws_cgroup_read("/proc/self/cgroup", "/sys/fs/cgroup");
}

double ws_machine_memory(void) {
  double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0) bytes = fmin(bytes, (double)limit.rlim_cur);
  return fmin(bytes, ws_own_cgroup().bytes);
}

// A line of a file like /proc/meminfo, in bytes; 0 if it has none.
static double kilobytes_named(const char *path, const char *name) {
  double bytes = 0;
  FILE *file = fopen(path, "re");
  for (char line[256]; file && bytes == 0 && fgets(line, sizeof line, file);) {
    if (strncmp(line, name, strlen(name)) == 0) bytes = 1024 * strtod(line + strlen(name), NULL);
  }
  if (file) fclose(file);
  return bytes;
}

double ws_free_memory(void) {
  const double unused = ws_machine_memory() - kilobytes_named("/proc/self/status", "VmRSS:");
  return fmax(fmin(kilobytes_named("/proc/meminfo", "MemAvailable:"), unused), 0);
}

void *ws_allocate_huge(size_t bytes) {
  const size_t huge = bytes / WS_HUGE_PAGE * WS_HUGE_PAGE, alignment = huge ? WS_HUGE_PAGE : 64;
  void *memory = aligned_alloc(alignment, (size_t)ws_round_up((int64_t)bytes, (int64_t)alignment));
  if (memory && huge) madvise(memory, huge, MADV_HUGEPAGE);  // only a hint
  return memory;
}

bool ws_has_nvidia_driver(void) {
  return access("/dev/nvidiactl", F_OK) == 0;
}

int ws_default_threads(void) {
  const int threads = omp_get_max_threads();
  return getenv("OMP_NUM_THREADS") ? threads : (int)fmin(threads, ceil(ws_own_cgroup().cores));
}

cpu_set_t ws_given_cpus(void) {
  cpu_set_t cpus = {0};
  sched_getaffinity(0, sizeof cpus, &cpus);
  for (int place = 0; place < omp_get_num_places(); place++) {
    int members[CPU_SETSIZE];
    const int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) continue;
    omp_get_place_proc_ids(place, members);
    for (int i = 0; i < count; i++) CPU_SET(members[i], &cpus);
  }
  return cpus;
}

void ws_unbind_thread(void) {
  if (omp_get_num_places() == 0) return;
  const cpu_set_t cpus = ws_given_cpus();
  sched_setaffinity(0, sizeof cpus, &cpus);
}

wavesim_status ws_check_threads(int threads, wavesim_error *error) {
  enum { MAX_THREADS = 4096 };
  if (threads >= 0 && threads <= MAX_THREADS) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "the number of threads must be at most %d", MAX_THREADS);
}
