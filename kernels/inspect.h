// What CUDA says about this machine and this build. In a build without CUDA there are no GPUs.
// Each call starts CUDA in the calling process.
#pragma once

#include "base/basics.h"
#include "base/error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  WS_CUDA_NOT_BUILT,
  WS_CUDA_NO_DRIVER,
  WS_CUDA_OLD_DRIVER,  // too old for this build's runtime
  WS_CUDA_NO_DEVICE,
  WS_CUDA_BROKEN,
  WS_CUDA_READY,
} ws_cuda_state;

typedef struct {
  ws_cuda_state state;
  int driver, runtime;  // CUDA versions, 13020 for 13.2; 0 where there is none
  int gpus;
  wavesim_error why;  // CUDA's own message, if it is broken
} ws_cuda_facts;

typedef enum {
  WS_CODE_NATIVE,
  WS_CODE_PORTABLE,  // PTX, which the driver compiles when a kernel is first used
  WS_CODE_NONE,
} ws_gpu_code;

typedef struct {
  char name[128];
  int major, minor;  // the compute capability
  ws_gpu_code code;
  bool watchdog, ecc;
  bool exclusive;    // it takes one process at a time
  bool cooperative;  // it can keep all blocks of a launch resident, as the kernels need
  uint64_t total_bytes, free_bytes;
} ws_gpu_facts;

void ws_inspect_cuda(ws_cuda_facts *facts);
wavesim_status ws_inspect_gpu(int device, ws_gpu_facts *facts, wavesim_error *error);

// The least time, of several tries, that a GPU takes to copy `bytes` within its own memory.
wavesim_status ws_time_gpu_copy(int device, size_t bytes, double *seconds, wavesim_error *error);

#ifdef __cplusplus
}
#endif
