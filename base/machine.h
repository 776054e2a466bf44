// What this process may use of its machine, under a batch system, a container or OpenMP's binding.
#pragma once

#include <sched.h>

#include "base/basics.h"
#include "base/error.h"

// The tightest limits of the process's control groups and their parents, of version 1 or 2.
typedef struct {
  double bytes, cores;  // INFINITY for no limit
  int64_t oom_kills;    // processes in its group that the kernel has killed for lack of memory
} ws_cgroup;

// `membership` is "/proc/self/cgroup" and `mount` "/sys/fs/cgroup", except in tests.
ws_cgroup ws_cgroup_read(const char *membership, const char *mount);
ws_cgroup ws_own_cgroup(void);

// The machine's memory in bytes, or less where a control group or `ulimit -v` says so.
double ws_machine_memory(void);

// How much more of that the process could take without swapping.
double ws_free_memory(void);

enum { WS_HUGE_PAGE = 2 << 20 };
enum { WS_PARALLEL_BYTES = 1 << 19 };  // the least output that all threads copy or hash together

// Like malloc, but aligned to a cache line. As much of it as can be lies in huge pages.
void *ws_allocate_huge(size_t bytes);

// Whether NVIDIA's kernel module is loaded. This works in a build without CUDA too.
bool ws_has_nvidia_driver(void);

// OpenMP's number of threads, held to the CPU quota unless OMP_NUM_THREADS has set it.
int ws_default_threads(void);

// Refuses a number of threads that a caller has asked for, if OpenMP might not survive it.
wavesim_status ws_check_threads(int threads, wavesim_error *error);

// The CPUs that the process was given. With OMP_PROC_BIND or OMP_PLACES, OpenMP binds the first
// thread to one of them, and new threads and processes inherit that unless they are unbound.
cpu_set_t ws_given_cpus(void);
void ws_unbind_thread(void);
