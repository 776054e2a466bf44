// Turns facts about the machine into findings with advice. It makes no call to CUDA.
#pragma once

#include "kernels/inspect.h"
#include "sim/cli/doctor_stress.h"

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

// Each adds findings to a diagnosis. `has_device_files` is whether /dev has NVIDIA's files.
void ws_diagnose_cuda(const ws_cuda_facts *cuda, bool has_device_files, ws_diagnosis *diagnosis);
void ws_diagnose_gpu(const ws_gpu_facts *gpu, ws_diagnosis *diagnosis);
void ws_diagnose_unreachable(const wavesim_error *why, ws_diagnosis *diagnosis);
void ws_diagnose_stress(const ws_stress *stress, bool on_gpu, ws_diagnosis *diagnosis);

ws_severity ws_worst_of(const ws_diagnosis *diagnosis);
