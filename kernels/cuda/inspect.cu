// Asks CUDA about the driver, the GPUs and this build's code, and times a plain copy.
#include <cuda_runtime.h>

#include <cstdio>

#include "kernels/cuda/queue.cuh"
#include "kernels/inspect.h"

#define CUDA_TRY(call)                        \
  do {                                        \
    const cudaError_t result = (call);        \
    if (result != cudaSuccess) return result; \
  } while (0)

namespace {

// Built for the same architectures as the solver's kernels, and far quicker for the driver to
// compile from PTX.
__global__ void probe() {}

ws_cuda_state state_of(cudaError_t counted, const ws_cuda_facts &facts) {
  if (counted == cudaSuccess && facts.gpus > 0) return WS_CUDA_READY;
  if (counted == cudaSuccess || counted == cudaErrorNoDevice) return WS_CUDA_NO_DEVICE;
  if (counted == cudaErrorStubLibrary) return WS_CUDA_NO_DRIVER;
  if (counted != cudaErrorInsufficientDriver) return WS_CUDA_BROKEN;
  return facts.driver == 0 ? WS_CUDA_NO_DRIVER : WS_CUDA_OLD_DRIVER;
}

// The build has native code for each architecture that it has PTX for, and native code serves the
// later cards of its generation. So only PTX of an earlier generation has to be compiled.
cudaError_t find_code(ws_gpu_facts &facts) {
  cudaFuncAttributes attributes;
  switch (const cudaError_t result = cudaFuncGetAttributes(&attributes, probe)) {
  case cudaSuccess:
    facts.code = attributes.ptxVersion / 10 == facts.major ? WS_CODE_NATIVE : WS_CODE_PORTABLE;
    return cudaSuccess;
  case cudaErrorNoKernelImageForDevice:
  case cudaErrorInvalidDeviceFunction:
  case cudaErrorUnsupportedPtxVersion:
  case cudaErrorJitCompilerNotFound:
  case cudaErrorJitCompilationDisabled:
    facts.code = WS_CODE_NONE;
    return cudaSuccess;
  default:
    return result;
  }
}

cudaError_t inspect(int device, ws_gpu_facts &facts) {
  cudaDeviceProp properties;
  CUDA_TRY(cudaGetDeviceProperties(&properties, device));
  snprintf(facts.name, sizeof facts.name, "%.120s", properties.name);
  facts.major = properties.major;
  facts.minor = properties.minor;
  facts.ecc = properties.ECCEnabled;
  facts.cooperative = properties.cooperativeLaunch;

  int watchdog, mode;
  CUDA_TRY(cudaDeviceGetAttribute(&watchdog, cudaDevAttrKernelExecTimeout, device));
  CUDA_TRY(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, device));
  facts.watchdog = watchdog;
  facts.exclusive = mode == cudaComputeModeExclusiveProcess;

  size_t free_bytes, total_bytes;
  CUDA_TRY(cudaSetDevice(device));
  CUDA_TRY(cudaMemGetInfo(&free_bytes, &total_bytes));
  facts.free_bytes = free_bytes;
  facts.total_bytes = total_bytes;
  return find_code(facts);
}

// From the first half of `memory` to the second.
cudaError_t time_copies(char *memory, size_t bytes, double &least) {
  constexpr int kTries = 5, kCopiesInTry = 8;
  CUDA_TRY(cudaMemset(memory, 0x5a, 2 * bytes));
  CUDA_TRY(cudaDeviceSynchronize());
  for (int attempt = 0; attempt < kTries; attempt++) {
    const double start = ws_seconds();
    for (int copy = 0; copy < kCopiesInTry; copy++) {
      CUDA_TRY(cudaMemcpyAsync(memory + bytes, memory, bytes, cudaMemcpyDeviceToDevice));
    }
    CUDA_TRY(cudaDeviceSynchronize());
    const double seconds = (ws_seconds() - start) / kCopiesInTry;
    if (attempt == 0 || seconds < least) least = seconds;
  }
  return cudaSuccess;
}

cudaError_t time_copy(int device, size_t bytes, double &seconds) {
  char *memory;
  CUDA_TRY(cudaSetDevice(device));
  CUDA_TRY(cudaMalloc(&memory, 2 * bytes));
  const cudaError_t timed = time_copies(memory, bytes, seconds);
  const cudaError_t freed = cudaFree(memory);
  return timed != cudaSuccess ? timed : freed;
}

wavesim_status status_of(cudaError_t result, int device, wavesim_error *error) {
  if (result == cudaSuccess) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_FAULT, "GPU %d: %s (%s)", device, cudaGetErrorString(result),
                 cudaGetErrorName(result));
}

}  // namespace

void ws_inspect_cuda(ws_cuda_facts *facts) {
  *facts = {};
  facts->runtime = CUDART_VERSION;  // it is linked statically
  if (cudaDriverGetVersion(&facts->driver) != cudaSuccess) facts->driver = 0;
  const cudaError_t counted = cudaGetDeviceCount(&facts->gpus);
  if (counted != cudaSuccess) facts->gpus = 0;
  facts->state = state_of(counted, *facts);
  ws_explain(&facts->why, "%s (%s)", cudaGetErrorString(counted), cudaGetErrorName(counted));
}

wavesim_status ws_inspect_gpu(int device, ws_gpu_facts *facts, wavesim_error *error) {
  const ws::KeepContext previous;
  *facts = {};
  return status_of(inspect(device, *facts), device, error);
}

wavesim_status ws_time_gpu_copy(int device, size_t bytes, double *seconds, wavesim_error *error) {
  const ws::KeepContext previous;
  return status_of(time_copy(device, bytes, *seconds), device, error);
}
