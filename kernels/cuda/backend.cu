// The CUDA backend's table of functions, and the chores around the passes.
#include <algorithm>
#include <cstdio>
#include <new>

#include "kernels/cuda/launcher.cuh"

namespace ws {
namespace {

__global__ void sum_words(const uint32_t *words, size_t count, uint64_t *total) {
  const size_t thread = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  uint64_t sum = thread < count % 4 ? words[count - 1 - thread] : 0;
  for (size_t i = thread; i < count / 4; i += size_t{gridDim.x} * blockDim.x) {
    const uint4 four = reinterpret_cast<const uint4 *>(words)[i];
    sum += uint64_t{four.x} + four.y + four.z + four.w;
  }
  add_from_warp(total, sum);
}

__global__ void hang_or_trap(bool trap) {
  if (trap) __trap();
  for (int milliseconds = 0; milliseconds < 1000 * WS_HANG_SECONDS; milliseconds++) {
    uint64_t start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do {
      asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    } while (now - start < 1000000);
  }
}

struct Device : Queue {
  Chores chores;
  Launcher launcher{*this};

  // Enough blocks for `items`, but no more than fill the device.
  template <class... Arguments>
  void launch(void (*kernel)(Arguments...), int64_t items, Arguments... arguments) {
    if (items == 0) return;
    void *pointers[] = {&arguments...};
    const int64_t count =
        WS_MIN(ws_divide_up(items, kChoreThreads), 4 * properties.multiProcessorCount);
    check(cudaLaunchKernel(address_of(kernel), unsigned(count), kChoreThreads, pointers, 0, stream),
          "cudaLaunchKernel");
  }
};

// The device behind a handle, made current for this thread.
Device &enter(void *handle) {
  Device &device = *static_cast<Device *>(handle);
  CHECK(device, cudaSetDevice, device.index);
  return device;
}

int count_devices(wavesim_error *why) {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaSuccess && count > 0) return count;
  ws_explain(why, "%s",
             result == cudaErrorInsufficientDriver
                 ? "no NVIDIA driver was found, or it is older than this build needs"
                 : cudaGetErrorString(result == cudaSuccess ? cudaErrorNoDevice : result));
  return 0;
}

wavesim_status open_device(const ws_problem *problem, const ws_engine_options *options,
                           void **handle, ws_shape *shape, wavesim_error *error) {
  *handle = new (std::nothrow) Device{{options->device}};
  if (!*handle) return WS_OUT_OF_MEMORY(error);
  Device &device = enter(*handle);
  device.open();
  Plan &plan = device.launcher.plan;
  CHECK(device, make_plan, *problem, *options, plan);
  WS_TRY(device.status(error));
  if (!plan.kernel.function) {
    return WS_FAIL(error, WS_DEVICE_FAILED, "GPU %d has too little shared memory", device.index);
  }
  device.chores = chores_for(problem->precision);
  *shape = plan.shape;
  return WAVESIM_OK;
}

void clear(void *handle, void *memory, size_t bytes) {
  enter(handle).clear(memory, bytes);
}

wavesim_status allocate(void *handle, size_t bytes, void **memory, wavesim_error *error) {
  return enter(handle).allocate(bytes, memory, error);
}

void release(void *handle, void *memory) {
  CHECK(enter(handle), cudaFree, memory);
}

void close_device(void *handle) {
  Device &device = enter(handle);
  device.launcher.release();
  device.close();
  delete &device;
}

void copy(void *handle, void *to, size_t to_pitch, const void *from, size_t from_pitch,
          size_t row_bytes, size_t rows) {
  Device &device = enter(handle);
  if (row_bytes == 0 || rows == 0) return;
  if (rows == 1 || (to_pitch == row_bytes && from_pitch == row_bytes)) {
    CHECK(device, cudaMemcpyAsync, to, from, row_bytes * rows, cudaMemcpyDefault, device.stream);
  } else {
    CHECK(device, cudaMemcpy2DAsync, to, to_pitch, from, from_pitch, row_bytes, rows,
          cudaMemcpyDefault, device.stream);
  }
}

wavesim_status wait(void *handle, wavesim_error *error) {
  return enter(handle).wait(error);
}

void add_words(void *handle, const void *memory, size_t bytes, uint64_t *total) {
  enter(handle).launch(sum_words, ws_divide_up(bytes, 16), static_cast<const uint32_t *>(memory),
                       bytes / 4, total);
}

void drive(void *handle, const ws_job *job) {
  Device &device = enter(handle);
  device.launch(device.chores.write_wavelets,
                job->loud_steps * job->source_count + job->steps * job->frequency_count, *job);
  device.launch(device.chores.write_forces, job->loud_steps * job->slots[WS_SOURCES].count, *job);
}

void collect(void *handle, const ws_job *job, const char *base) {
  Device &device = enter(handle);
  const int64_t forces = job->loud_steps * job->slots[WS_SOURCES].count;
  device.launch(device.chores.collect, job->samples * job->receiver_taps.rows + forces, *job, base);
}

void survey(void *handle, const ws_job *job, const char *state, bool energy,
            ws_findings *findings) {
  Device &device = enter(handle);
  constexpr int64_t kCellsPerLaunch = 1 << 25;  // so that none lasts long, on any card
  const int64_t rows = int64_t{job->shots} * job->axis[1].size;
  const int64_t cells = ws_round_up(job->axis[0].size, kChoreThreads) * rows;
  const int launches = int(ws_divide_up(cells, kCellsPerLaunch));
  for (int i = 0; i < launches; i++) {
    device.launch(device.chores.survey, cells, *job, state, energy, Share{i, launches}, findings);
  }
}

void suffer(void *handle, ws_damage_kind kind) {
  enter(handle).launch(hang_or_trap, 1, kind == WS_DAMAGE_CRASH);
}

void advance(void *handle, const ws_job *job, const ws_passes *passes) {
  Device &device = enter(handle);
  try {
    device.launcher.advance(*job, *passes);
  } catch (const std::bad_alloc &) {
    device.check(cudaErrorMemoryAllocation, "the host's list of strips");
  }
}

// Kernels are loaded at their first launch, which would otherwise fall inside the first window.
void load_chores(Device &device) {
  const Chores &chores = device.chores;
  cudaFuncAttributes unused;
  CHECK(device, cudaFuncGetAttributes, &unused, chores.write_wavelets);
  CHECK(device, cudaFuncGetAttributes, &unused, chores.write_forces);
  CHECK(device, cudaFuncGetAttributes, &unused, chores.collect);
  CHECK(device, cudaFuncGetAttributes, &unused, sum_words);
}

wavesim_status prepare(void *handle, const ws_job *job, const ws_passes *trial,
                       ws_engine_traits *traits, wavesim_error *error) {
  Device &device = enter(handle);
  load_chores(device);
  snprintf(traits->device, sizeof traits->device, "%.120s", device.properties.name);
  try {
    WS_TRY(device.launcher.prepare(*job, *trial, *traits, error));
  } catch (const std::bad_alloc &) {
    return WS_OUT_OF_MEMORY(error);
  }
  return device.wait(error);
}

// Enough for a long strip to each warp, within an eighth of the memory: there may be a twin, and
// other ranks.
int count_shots(const ws_problem *problem, const ws_engine_options *options) {
  constexpr int64_t kNodes = 1 << 26, kMost = 1024;
  cudaDeviceProp properties;
  if (cudaGetDeviceProperties(&properties, options->device) != cudaSuccess) return 1;
  const int64_t fitting = properties.totalGlobalMem / 8 / ws_engine_estimate_bytes(problem);
  const int64_t filling = kNodes / problem->axis[0].size / problem->axis[1].size;
  return int(std::clamp(std::min(fitting, filling), int64_t{1}, kMost));
}

// Memory that cannot be pinned is only slower.
void pin(void *handle, void *memory, size_t bytes, bool pinned) {
  enter(handle);
  pinned ? cudaHostRegister(memory, bytes, cudaHostRegisterDefault) : cudaHostUnregister(memory);
}

}  // namespace
}  // namespace ws

const ws_backend ws_cuda_backend = {
    .name = "cuda",
    .devices = ws::count_devices,
    .open = ws::open_device,
    .prepare = ws::prepare,
    .close = ws::close_device,
    .allocate = ws::allocate,
    .release = ws::release,
    .copy = ws::copy,
    .clear = ws::clear,
    .add_words = ws::add_words,
    .drive = ws::drive,
    .advance = ws::advance,
    .collect = ws::collect,
    .survey = ws::survey,
    .suffer = ws::suffer,
    .wait = ws::wait,
    .queues = true,
    .shots = ws::count_shots,
    .pin = ws::pin,
};
