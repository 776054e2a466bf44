// The stream on which one engine's work is queued, and the first call that failed.
#pragma once

#include <cuda_runtime.h>

#include <dlfcn.h>

#include <vector>

#include "base/basics.h"
#include "base/error.h"

#define CHECK(queue, function, ...) (queue).check(function(__VA_ARGS__), #function)

namespace ws {

// A kernel as the runtime's calls take it. Before CUDA 12.6 they do not convert it themselves.
template <class... Parameters>
const void *address_of(void (*kernel)(Parameters...)) {
  return reinterpret_cast<const void *>(kernel);
}

// Restores the calling thread's CUDA context, and so its current device, when the scope ends. The
// runtime cannot: where a thread had no context, cudaSetDevice would create one on GPU 0.
class KeepContext {
 public:
  KeepContext() : known_(driver().get && driver().get(&context_) == 0) {}
  KeepContext(const KeepContext &) = delete;
  ~KeepContext() {
    if (driver().set) driver().set(known_ ? context_ : nullptr);
  }

 private:
  struct Driver {
    int (*get)(void **context);
    int (*set)(void *context);
  };

  // Loaded at run time, so that the program starts on a machine without a driver.
  static const Driver &driver() {
    static const Driver calls = [] {
      void *library = dlopen("libcuda.so.1", RTLD_LAZY);
      if (!library) return Driver{};
      return Driver{reinterpret_cast<int (*)(void **)>(dlsym(library, "cuCtxGetCurrent")),
                    reinterpret_cast<int (*)(void *)>(dlsym(library, "cuCtxSetCurrent"))};
    }();
    return calls;
  }

  void *context_ = nullptr;
  bool known_;
};

struct Queue {
  int index;  // of the device
  cudaDeviceProp properties;
  cudaStream_t stream;
  bool owns_stream;
  cudaEvent_t event[2];
  cudaError_t failure;
  const char *failed_call;

  // Records a call's result, and returns whether every call so far has succeeded.
  bool check(cudaError_t result, const char *call) {
    if (failure == cudaSuccess && result != cudaSuccess) failure = result, failed_call = call;
    return failure == cudaSuccess;
  }

  wavesim_status status(wavesim_error *error) const {
    if (failure == cudaSuccess) return WAVESIM_OK;
    return WS_FAIL(error, WS_DEVICE_FAILED, "GPU %d: %s (%s, in %s)", index,
                   cudaGetErrorString(failure), cudaGetErrorName(failure), failed_call);
  }

  // Remembers the answer, since asking can take a millisecond.
  bool find_properties() {
    thread_local cudaDeviceProp known;
    thread_local int known_index = -1;
    if (index != known_index) {
      if (!CHECK(*this, cudaGetDeviceProperties, &properties, index)) return false;
      known = properties, known_index = index;
    }
    properties = known;
    return true;
  }

  // Makes a stream of its own if `given` is NULL.
  void open(cudaStream_t given) {
    find_properties();
    stream = given;
    owns_stream = !given;
    if (owns_stream) CHECK(*this, cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
    for (cudaEvent_t &each : event) {
      CHECK(*this, cudaEventCreateWithFlags, &each, cudaEventBlockingSync);
    }
  }

  void close() {
    for (cudaEvent_t each : event) {
      if (each) CHECK(*this, cudaEventDestroy, each);
    }
    if (stream && owns_stream) CHECK(*this, cudaStreamDestroy, stream);
  }

  void copy(void *to, const void *from, size_t bytes) {
    if (bytes > 0) CHECK(*this, cudaMemcpyAsync, to, from, bytes, cudaMemcpyDefault, stream);
  }

  // Waits for the copy. After a failure it holds zeros.
  template <class T>
  std::vector<T> download(const T *from, size_t count) {
    std::vector<T> copied(count);
    if (count == 0) return copied;
    copy(copied.data(), from, count * sizeof(T));
    CHECK(*this, cudaStreamSynchronize, stream);
    return copied;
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

  // Blocks until the stream is idle. It polls for a while first, since waking from a sleep can take
  // 0.6 ms, and many segments last only 10 or 30 ms.
  wavesim_status wait(wavesim_error *error) {
    const double deadline = ws_seconds() + 50e-3;
    cudaError_t result;
    do {
      result = cudaStreamQuery(stream);
    } while (result == cudaErrorNotReady && ws_seconds() < deadline);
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
