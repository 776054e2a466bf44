// The CUDA backend's table of functions.
#include <algorithm>
#include <cstdio>
#include <new>

#include "kernels/cuda/device.cuh"

namespace ws {
namespace {

constexpr int kCellsPerLaunch = 1 << 25;  // so that none lasts long, on any card

__global__ void sum_words(const uint32_t *words, size_t count, uint64_t *total) {
  const size_t thread = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  uint64_t sum = thread < count % 4 ? words[count - 1 - thread] : 0;
  for (size_t i = thread; i < count / 4; i += size_t{gridDim.x} * blockDim.x) {
    const uint4 four = reinterpret_cast<const uint4 *>(words)[i];
    sum += uint64_t{four.x} + four.y + four.z + four.w;
  }
  add_from_warp(total, sum);
}

// A warp takes a row at a time. The pitch and the width are in words.
__global__ void sum_rows(const uint32_t *words, size_t pitch, size_t width, size_t rows,
                         uint64_t *total) {
  uint64_t sum = 0;
  each_in_share(rows * kLanes, [&](int64_t i) {
    const uint32_t *row = words + i / kLanes * pitch;
#pragma unroll 8
    for (size_t x = i % kLanes; x < width; x += kLanes) sum += row[x];
  });
  add_from_warp(total, sum);
}

// A warp takes a row at a time. Sizes are in words, and `zero` keeps the two readings apart.
__global__ void record_rows(const uint32_t *from, size_t pitch, size_t shot_words, size_t width,
                            size_t height, size_t rows, uint32_t *to, int zero, uint64_t *total) {
  uint64_t sum = 0;
  each_in_share(rows * kLanes, [&](int64_t i) {
    const size_t y = i / kLanes;
    const uint32_t *__restrict__ row = from + y / height * shot_words + y % height * pitch;
    uint32_t *__restrict__ copy = to + y * width;
#pragma unroll 8
    for (size_t x = i % kLanes; x < width; x += kLanes) copy[x] = row[x], sum += row[x + zero];
  });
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

// Runs host code that allocates, and then waits for the device.
template <class Call>
wavesim_status run_and_wait(Device &device, wavesim_error *error, Call call) {
  try {
    WS_TRY(call());
  } catch (const std::bad_alloc &) {
    return WS_OUT_OF_MEMORY(error);
  }
  return device.wait(error);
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

wavesim_status open_bare(const ws_engine_options *options, void **handle, wavesim_error *error) {
  *handle = new (std::nothrow) Device{{options->device}};
  if (!*handle) return WS_OUT_OF_MEMORY(error);
  const Current device(*handle);
  device->open(static_cast<cudaStream_t>(options->stream));
  return device->status(error);
}

size_t free_bytes(void *handle) {
  size_t free = 0, all;
  CHECK(*Current(handle), cudaMemGetInfo, &free, &all);
  return free;
}

wavesim_status open_device(const ws_problem *problem, const ws_engine_options *options,
                           void **handle, ws_shape *shape, wavesim_error *error) {
  *handle = new (std::nothrow) Device{{options->device}};
  if (!*handle) return WS_OUT_OF_MEMORY(error);
  const Current device(*handle);
  device->open(static_cast<cudaStream_t>(options->stream));
  WS_TRY(device->status(error));
  const KernelSet kernels = problem->physics->cuda->kernels_for(*problem);
  WS_TRY(run_and_wait(*device, error, [&] {
    return choose_launcher(*device, *problem, *options, kernels, device->launcher, error);
  }));
  device->auxiliary = problem->precision == WS_FLOAT32 ? auxiliary<32>() : auxiliary<64>();
  device->sketch = problem->precision == WS_FLOAT32 ? sketch_kernels<32>() : sketch_kernels<64>();
  device->measure = kernels.measure;
  *shape = device->launcher->shape;
  return WAVESIM_OK;
}

void clear(void *handle, void *memory, size_t bytes) {
  Current(handle)->clear(memory, bytes);
}

wavesim_status allocate(void *handle, size_t bytes, void **memory, wavesim_error *error) {
  return Current(handle)->allocate(bytes, memory, error);
}

void release(void *handle, void *memory) {
  CHECK(*Current(handle), cudaFree, memory);
}

void close_device(void *handle) {
  const Current device(handle);
  device->launcher.reset();
  device->close();
  delete &*device;
}

void copy(void *handle, void *to, size_t to_pitch, const void *from, size_t from_pitch,
          size_t row_bytes, size_t rows) {
  const Current device(handle);
  if (row_bytes == 0 || rows == 0) return;
  if (rows == 1 || (to_pitch == row_bytes && from_pitch == row_bytes)) {
    device->copy(to, from, row_bytes * rows);
  } else {
    CHECK(*device, cudaMemcpy2DAsync, to, to_pitch, from, from_pitch, row_bytes, rows,
          cudaMemcpyDefault, device->stream);
  }
}

wavesim_status wait(void *handle, wavesim_error *error) {
  return Current(handle)->wait(error);
}

void add_words(void *handle, const void *memory, size_t bytes, uint64_t *total) {
  Current(handle)->launch(sum_words, ws_divide_up(bytes, 16), static_cast<const uint32_t *>(memory),
                          bytes / 4, total);
}

void add_rows(void *handle, const void *memory, size_t pitch, size_t row_bytes, size_t rows,
              uint64_t *total) {
  Current(handle)->launch(sum_rows, rows * kLanes, static_cast<const uint32_t *>(memory), pitch / 4,
                          row_bytes / 4, rows, total);
}

void record(void *handle, const ws_layout *layout, const char *state, int field, void *to) {
  const ws_field_layout &place = layout->field[field];
  const size_t words = place.size / 4, rows = size_t(layout->shots) * place.height;
  Current(handle)->launch(record_rows, rows * kLanes,
                          reinterpret_cast<const uint32_t *>(state + place.offset),
                          size_t(place.pitch * words), size_t(layout->shot_bytes / 4),
                          size_t(place.width * words), size_t(place.height), rows,
                          static_cast<uint32_t *>(to), layout->zero, &layout->counters->frames);
}

void fill_forces(void *handle, const ws_layout *layout, const char *start) {
  const Current device(handle);
  device->launch(
      device->auxiliary.write_wavelets,
      layout->active_steps * layout->source_count + layout->steps * layout->frequency_count,
      *layout);
  device->launch(device->auxiliary.write_forces,
                 layout->active_steps * layout->points[WS_SOURCES].count, *layout, start);
}

void fill_traces(void *handle, const ws_layout *layout) {
  const Current device(handle);
  const int64_t forces = layout->active_steps * layout->points[WS_SOURCES].count;
  device->launch(device->auxiliary.fill_traces,
                 layout->samples * layout->receiver_taps.rows + forces, *layout);
}

void compare_probes(void *handle, const ws_layout *layout, const char *state, int64_t sample) {
  const Current device(handle);
  device->launch(device->auxiliary.compare_probes, layout->points[WS_PROBES].count, *layout, state,
                 sample);
}

void add_term(void *handle, const ws_layout *layout, const ws_sketches *sketches, ws_term term) {
  const Current device(handle);
  const int width = layout->axis[0].size, bands = sketches->bands * layout->shots;
  const auto across = unsigned(ws_divide_up(width, kAuxiliaryThreads / kBandParts));
  const int most = std::clamp(kCellsPerLaunch / WS_BAND_ROWS / width, 1, UINT16_MAX);
  for (int first = 0; first < bands; first += most) {
    device->launch_blocks(device->sketch.add_term, dim3(across, std::min(bands - first, most)),
                          *layout, *sketches, term, first);
  }
}

void sketch_traces(void *handle, const ws_layout *layout, const ws_sketches *sketches) {
  const Current device(handle);
  device->launch(device->sketch.sketch_traces, WS_BUCKETS * ws_sketched_receivers(layout, sketches),
                 *layout, *sketches);
}

void fill_residuals(void *handle, const ws_layout *layout, const ws_sketches *sketches) {
  const Current device(handle);
  device->launch(device->sketch.fill_residuals,
                 ws_region_count(layout, sketches) + ws_sketched_receivers(layout, sketches),
                 *layout, *sketches);
}

void measure(void *handle, const ws_layout *layout, const char *state, bool energy,
             ws_state_sums *sums) {
  const Current device(handle);
  const int64_t rows = int64_t{layout->shots} * layout->axis[1].size;
  const int64_t cells = ws_round_up(layout->axis[0].size, kAuxiliaryThreads) * rows;
  const int launches = int(ws_divide_up(cells, kCellsPerLaunch));
  for (int i = 0; i < launches; i++) {
    device->launch(device->measure.function, cells, *layout, state, energy, Share{i, launches},
                   sums);
  }
}

void hang_or_crash(void *handle, ws_fault_kind kind) {
  Current(handle)->launch(hang_or_trap, 1, kind == WS_FAULT_CRASH);
}

void advance(void *handle, const ws_layout *layout, const ws_passes *passes) {
  Current(handle)->launcher->advance(*layout, *passes);
}

// Loads the kernels now. CUDA would load each at its first launch, inside the first window.
void load_auxiliary(Device &device) {
  const AuxiliaryKernels &auxiliary = device.auxiliary;
  const SketchKernels &sketch = device.sketch;
  cudaFuncAttributes unused;
  for (const void *kernel :
       {address_of(auxiliary.write_wavelets), address_of(auxiliary.write_forces),
        address_of(auxiliary.fill_traces), address_of(sum_words), address_of(sketch.add_term),
        address_of(sketch.sketch_traces), address_of(sketch.fill_residuals)}) {
    CHECK(device, cudaFuncGetAttributes, &unused, kernel);
  }
}

wavesim_status prepare(void *handle, const ws_layout *layout, const ws_passes *trial,
                       wavesim_error *error) {
  const Current device(handle);
  load_auxiliary(*device);
  return run_and_wait(*device, error,
                      [&] { return device->launcher->prepare(*layout, *trial, error); });
}

wavesim_status update(void *handle, const ws_problem *, const ws_layout *layout,
                      ws_engine_traits *traits, wavesim_error *error) {
  const Current device(handle);
  snprintf(traits->device, sizeof traits->device, "%.120s", device->properties.name);
  return run_and_wait(*device, error,
                      [&] { return device->launcher->update(*layout, *traits, error); });
}

wavesim_status copy_now(const ws_engine_options *options, void *to, const void *from, size_t bytes,
                        wavesim_error *error) {
  const KeepContext previous;
  Queue queue = {options->device};
  const auto stream = static_cast<cudaStream_t>(options->stream);
  if (CHECK(queue, cudaSetDevice, queue.index) &&
      CHECK(queue, cudaMemcpyAsync, to, from, bytes, cudaMemcpyDefault, stream)) {
    CHECK(queue, cudaStreamSynchronize, stream);
  }
  return queue.status(error);
}

// Enough shots to give each multiprocessor many rows, within an eighth of the memory, since a twin
// and other ranks may share the device.
int count_shots(const ws_problem *problem, const ws_engine_options *options, size_t shot_bytes) {
  constexpr int64_t kNodes = 1 << 26, kMost = 1024;
  Queue queue = {options->device};
  if (!queue.find_properties()) return 1;
  const int64_t fitting = queue.properties.totalGlobalMem / 8 / shot_bytes;
  const int64_t filling = kNodes / problem->axis[0].size / problem->axis[1].size;
  return int(std::clamp(std::min(fitting, filling), int64_t{1}, kMost));
}

// A failure is ignored: unpinned memory is only slower.
void pin(void *handle, void *memory, size_t bytes, bool pinned) {
  const Current device(handle);
  pinned ? cudaHostRegister(memory, bytes, cudaHostRegisterDefault) : cudaHostUnregister(memory);
}

ws_work_lists work_lists(void *handle) {
  return static_cast<Device *>(handle)->launcher->lists.sealed();
}

}  // namespace
}  // namespace ws

const ws_backend ws_cuda_backend = {
    .name = "cuda",
    .devices = ws::count_devices,
    .copy_now = ws::copy_now,
    .open_bare = ws::open_bare,
    .close_bare = ws::close_device,
    .free_bytes = ws::free_bytes,
    .open = ws::open_device,
    .update = ws::update,
    .close = ws::close_device,
    .allocate = ws::allocate,
    .release = ws::release,
    .copy = ws::copy,
    .clear = ws::clear,
    .add_words = ws::add_words,
    .add_rows = ws::add_rows,
    .record = ws::record,
    .fill_forces = ws::fill_forces,
    .advance = ws::advance,
    .fill_traces = ws::fill_traces,
    .compare_probes = ws::compare_probes,
    .add_term = ws::add_term,
    .sketch_traces = ws::sketch_traces,
    .fill_residuals = ws::fill_residuals,
    .measure = ws::measure,
    .hang_or_crash = ws::hang_or_crash,
    .wait = ws::wait,
    .queues = true,
    .prepare = ws::prepare,
    .shots = ws::count_shots,
    .pin = ws::pin,
    .work_lists = ws::work_lists,
};
