// What the handle of a CUDA device points to.
#pragma once

#include "kernels/cuda/launcher.cuh"

namespace ws {

// A bare device has only its queue.
struct Device : Queue {
  AuxiliaryKernels auxiliary;
  SketchKernels sketch;
  MeasureKernel measure;
  std::unique_ptr<Launcher> launcher;

  template <class... Arguments>
  void launch_blocks(void (*kernel)(Arguments...), dim3 blocks, Arguments... arguments) {
    void *pointers[] = {&arguments...};
    check(cudaLaunchKernel(address_of(kernel), blocks, kAuxiliaryThreads, pointers, 0, stream),
          "cudaLaunchKernel");
  }

  // Launches enough blocks for `items`, but no more than fill the device.
  template <class... Arguments>
  void launch(void (*kernel)(Arguments...), int64_t items, Arguments... arguments) {
    const int64_t count = ws_divide_up(items, kAuxiliaryThreads);
    if (count == 0) return;
    launch_blocks(kernel, int(WS_MIN(count, 4 * properties.multiProcessorCount)), arguments...);
  }
};

// The device behind a handle, made current for as long as this object lives.
class Current {
 public:
  explicit Current(void *handle) : device_(*static_cast<Device *>(handle)) {
    CHECK(device_, cudaSetDevice, device_.index);
  }
  Device *operator->() const { return &device_; }
  Device &operator*() const { return device_; }

 private:
  KeepContext previous_;
  Device &device_;
};

}  // namespace ws
