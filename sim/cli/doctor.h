// The doctor's parts. doctor.c is the command around them.
#pragma once

#include "io/disk.h"
#include "kernels/inspect.h"

// ---- doctor_isolation.c

// Works on its own copy of `data`, and may put files in `folder`.
typedef wavesim_status ws_task(void *data, const ws_path *folder, wavesim_error *error);

// Does `task` in a child process, which a sick GPU can crash or hang without harm. Yields the
// task's status and its `data`; or WAVESIM_FAULT if it died, or gave no sign of life for `patience`
// seconds. The caller must never have started CUDA or OpenMP, since neither survives a fork.
wavesim_status ws_isolate(ws_task *task, void *data, size_t bytes, double patience,
                          wavesim_error *error);
void ws_sign_of_life(void);  // for a task to call

// ---- doctor_stress.c

typedef enum {
  WS_STRESS_PASSED,
  WS_STRESS_ERRATIC,   // it gave a wrong result, and the right one on replay
  WS_STRESS_WRONG,     // it disagrees with the reference
  WS_STRESS_FAILED,    // it reported an error, crashed or hung
  WS_STRESS_UNTESTED,  // for want of memory or disk space, say
} ws_stress_outcome;

typedef struct {
  ws_stress_outcome outcome;
  wavesim_error detail;
} ws_stress;

// Tests the backend and device of `options`, under load for `seconds`. Fails only if interrupted or
// if there is no temporary folder: whatever the device does is an outcome.
wavesim_status ws_stress_test(const wavesim_options *options, double seconds, double patience,
                              ws_stress *stress, wavesim_error *error);

// ---- doctor_advice.c: from facts to findings, with no call to CUDA

typedef enum { WS_FINE, WS_NOTE, WS_WARNING, WS_FAULT } ws_severity;

typedef struct {
  const char *topic;
  ws_severity severity;
  wavesim_error seen;
  const char *advice;  // NULL only if it is fine
} ws_finding;

enum { WS_MOST_FINDINGS = 12 };

typedef struct {
  int count;
  ws_finding finding[WS_MOST_FINDINGS];
} ws_diagnosis;

// Each adds to a diagnosis. `has_device_files` is whether NVIDIA's kernel module shows in /dev.
void ws_diagnose_cuda(const ws_cuda_facts *cuda, bool has_device_files, ws_diagnosis *diagnosis);
void ws_diagnose_gpu(const ws_gpu_facts *gpu, ws_diagnosis *diagnosis);
void ws_diagnose_unreachable(const wavesim_error *why, ws_diagnosis *diagnosis);
void ws_diagnose_stress(const ws_stress *stress, bool on_gpu, ws_diagnosis *diagnosis);

ws_severity ws_worst_of(const ws_diagnosis *diagnosis);
