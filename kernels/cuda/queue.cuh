// The streams on which one engine's work is queued, and the first call that failed.
#pragma once

#include <cuda_runtime.h>

#include <initializer_list>

#include "base/error.h"

#define CHECK(queue, function, ...) (queue).check(function(__VA_ARGS__), #function)

namespace ws {

// A kernel as the runtime's calls take it. Before CUDA 12.6 they do not convert it themselves.
template <class... Parameters>
const void *address_of(void (*kernel)(Parameters...)) {
  return reinterpret_cast<const void *>(kernel);
}

struct Queue {
  int index;  // of the device
  cudaDeviceProp properties;
  cudaStream_t stream, side;  // the second has work only between `fork` and `join`
  cudaEvent_t event[2], junction;
  cudaError_t failure;
  const char *failed_call;

  // Notes a call's result, and returns whether all is still well.
  bool check(cudaError_t result, const char *call) {
    if (failure == cudaSuccess && result != cudaSuccess) failure = result, failed_call = call;
    return failure == cudaSuccess;
  }

  wavesim_status status(wavesim_error *error) const {
    if (failure == cudaSuccess) return WAVESIM_OK;
    return WS_FAIL(error, WS_DEVICE_FAILED, "GPU %d: %s (%s, in %s)", index,
                   cudaGetErrorString(failure), cudaGetErrorName(failure), failed_call);
  }

  void open() {
    CHECK(*this, cudaGetDeviceProperties, &properties, index);
    for (cudaStream_t *each : {&stream, &side}) {
      CHECK(*this, cudaStreamCreateWithFlags, each, cudaStreamNonBlocking);
    }
    for (cudaEvent_t &each : event) {
      CHECK(*this, cudaEventCreateWithFlags, &each, cudaEventBlockingSync);
    }
    CHECK(*this, cudaEventCreateWithFlags, &junction, cudaEventDisableTiming);
  }

  void close() {
    for (cudaEvent_t each : {event[0], event[1], junction}) {
      if (each) CHECK(*this, cudaEventDestroy, each);
    }
    for (cudaStream_t each : {stream, side}) {
      if (each) CHECK(*this, cudaStreamDestroy, each);
    }
  }

  void fork() { follow(side, stream); }
  void join() { follow(stream, side); }

  void follow(cudaStream_t follower, cudaStream_t leader) {
    CHECK(*this, cudaEventRecord, junction, leader);
    CHECK(*this, cudaStreamWaitEvent, follower, junction);
  }

  void clear(void *memory, size_t bytes) {
    CHECK(*this, cudaMemsetAsync, memory, 0, bytes, stream);
  }

  wavesim_status allocate(size_t bytes, void **memory, wavesim_error *error) {
    const cudaError_t result = cudaMalloc(memory, bytes);
    if (result == cudaErrorMemoryAllocation) {
      return WS_FAIL(error, WAVESIM_BAD_INPUT,
                     "the grid does not fit in the free memory of GPU %d (%s, %.1f GB in all); try "
                     "--backend cpu",
                     index, properties.name, 1e-9 * properties.totalGlobalMem);
    }
    if (check(result, "cudaMalloc")) clear(*memory, bytes);
    return status(error);
  }

  // Sleeps, unless the work is already done: waking takes longer than a small copy.
  wavesim_status wait(wavesim_error *error) {
    const cudaError_t result = cudaStreamQuery(stream);
    if (result != cudaErrorNotReady) {
      check(result, "cudaStreamQuery");
    } else if (CHECK(*this, cudaEventRecord, event[0], stream)) {
      CHECK(*this, cudaEventSynchronize, event[0]);
    }
    return status(error);
  }

  // The least time that the work which `queue_work` queues takes in three tries.
  template <class QueueWork>
  double seconds_for(QueueWork queue_work) {
    float best = 1e9F;
    for (int attempt = 0; attempt < 3; attempt++) {
      float milliseconds = 0;
      CHECK(*this, cudaEventRecord, event[0], stream);
      queue_work();
      CHECK(*this, cudaEventRecord, event[1], stream);
      CHECK(*this, cudaEventSynchronize, event[1]);
      CHECK(*this, cudaEventElapsedTime, &milliseconds, event[0], event[1]);
      if (milliseconds < best) best = milliseconds;
    }
    return 1e-3 * (best > 1e-3F ? best : 1e-3F);
  }
};

}  // namespace ws
