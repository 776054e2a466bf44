// The CUDA backend: memory, launches and errors. Everything is queued on one stream of its own.
#include <cstdio>
#include <new>

#include "kernels/cuda/plan.cuh"

namespace ws {
namespace {

// Launches aim at this, well short of the 50 ms that is safe under a display's watchdog.
constexpr double kLaunchSeconds = 0.010;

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

struct Device {
  int index;
  cudaDeviceProp properties;
  cudaStream_t stream;
  cudaEvent_t event[2];
  Plan plan;
  Chores chores;
  Schedule schedule;
  int blocks;  // of a launch
  int wave;    // the items that they take at once
  int64_t items_per_launch;
  cudaError_t failure;  // the first one
  const char *failed_call;

  // Notes a call's result, and returns whether all is still well.
  bool check(cudaError_t result, const char *call) {
    if (failure == cudaSuccess && result != cudaSuccess) failure = result, failed_call = call;
    return failure == cudaSuccess;
  }

  wavesim_status status(wavesim_error *error) const {
    if (failure == cudaSuccess) return WAVESIM_OK;
    return WS_FAIL(error, WAVESIM_FAULT, "GPU %d: %s (%s, in %s)", index,
                   cudaGetErrorString(failure), cudaGetErrorName(failure), failed_call);
  }

  // Enough blocks for `items`, but no more than fill the device.
  template <class... Arguments>
  void launch(void (*kernel)(Arguments...), int64_t items, Arguments... arguments) {
    if (items == 0) return;
    void *pointers[] = {&arguments...};
    const int64_t count =
        WS_MIN(ws_divide_up(items, kChoreThreads), 4 * properties.multiProcessorCount);
    check(cudaLaunchKernel(kernel, unsigned(count), kChoreThreads, pointers, 0, stream),
          "cudaLaunchKernel");
  }
};

#define CHECK(device, function, ...) (device).check(function(__VA_ARGS__), #function)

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
  *handle = new (std::nothrow) Device{options->device};
  if (!*handle) return WS_OUT_OF_MEMORY(error);
  Device &device = enter(*handle);
  CHECK(device, cudaGetDeviceProperties, &device.properties, device.index);
  CHECK(device, cudaStreamCreateWithFlags, &device.stream, cudaStreamNonBlocking);
  for (cudaEvent_t &event : device.event) {
    CHECK(device, cudaEventCreateWithFlags, &event, cudaEventBlockingSync);
  }
  CHECK(device, make_plan, *problem, *options, device.plan);
  WS_TRY(device.status(error));
  if (!device.plan.kernel.function) {
    return WS_FAIL(error, WAVESIM_FAULT, "GPU %d has too little shared memory", device.index);
  }
  device.chores = problem->precision == WS_FLOAT32 ? chores<32>() : chores<64>();
  *shape = device.plan.shape;
  return WAVESIM_OK;
}

void clear(void *handle, void *memory, size_t bytes) {
  Device &device = enter(handle);
  CHECK(device, cudaMemsetAsync, memory, 0, bytes, device.stream);
}

wavesim_status allocate(void *handle, size_t bytes, void **memory, wavesim_error *error) {
  Device &device = enter(handle);
  const cudaError_t result = cudaMalloc(memory, bytes);
  if (result == cudaErrorMemoryAllocation) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "the grid does not fit in the free memory of GPU %d (%s, %.1f GB in all); try "
                   "--backend cpu",
                   device.index, device.properties.name, 1e-9 * device.properties.totalGlobalMem);
  }
  if (device.check(result, "cudaMalloc")) clear(handle, *memory, bytes);
  return device.status(error);
}

void release(void *handle, void *memory) {
  CHECK(enter(handle), cudaFree, memory);
}

void close_device(void *handle) {
  Device &device = enter(handle);
  release(handle, device.schedule.finished);
  release(handle, device.schedule.history);
  for (cudaEvent_t event : device.event) {
    if (event) CHECK(device, cudaEventDestroy, event);
  }
  if (device.stream) CHECK(device, cudaStreamDestroy, device.stream);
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

// Sleeps, unless the work is already done: waking takes longer than a small copy.
wavesim_status wait(void *handle, wavesim_error *error) {
  Device &device = enter(handle);
  const cudaError_t result = cudaStreamQuery(device.stream);
  if (result != cudaErrorNotReady) {
    device.check(result, "cudaStreamQuery");
  } else if (CHECK(device, cudaEventRecord, device.event[0], device.stream)) {
    CHECK(device, cudaEventSynchronize, device.event[0]);
  }
  return device.status(error);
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
  const int64_t cells = ws_round_up(job->axis[0].size, kChoreThreads) * job->axis[1].size;
  device.launch(device.chores.survey, cells, *job, state, energy, findings);
}

void suffer(void *handle, ws_damage_kind kind) {
  enter(handle).launch(hang_or_trap, 1, kind == WS_DAMAGE_CRASH);
}

// The launch is cooperative because its blocks wait for each other, so all must be resident.
void launch_items(Device &device, const ws_job &job, int64_t first, int64_t end) {
  const Plan &plan = device.plan;
  const auto item = [&](int64_t i) {
    const int tile = int(i % plan.tiles), columns = job.axis[0].span_count;
    return Item{int(i / plan.tiles), tile / columns, tile % columns};
  };
  device.schedule.first = item(first);
  device.schedule.end = item(end);
  device.schedule.stride = item(device.wave);
  void *arguments[] = {const_cast<ws_job *>(&job), &device.schedule};
  CHECK(device, cudaLaunchCooperativeKernel, plan.kernel.function, device.blocks,
        dim3(kLanes, kWarps), arguments, plan.shared_bytes, device.stream);
}

void begin_passes(Device &device, const ws_job &job, const ws_passes &passes) {
  Schedule &schedule = device.schedule;
  // No window is as long as the limit, so nothing is lost by it.
  const auto in_window = [&](int64_t step) { return int(WS_MIN(step - job.first_step, 1 << 29)); };
  schedule.from = passes.from;
  schedule.to[0] = passes.to[0], schedule.to[1] = passes.to[1];
  schedule.first_step = in_window(passes.first_step);
  schedule.pass_origin =
      in_window(ws_pass_step(&job, &passes, ws_pass_count(&job, &passes), 1)) - job.pass_steps;
  schedule.loud_from = in_window(job.loud_step);
  schedule.loud_to = in_window(job.loud_step + job.loud_steps);
  schedule.first_sampling = in_window(job.first_sample * job.sample_every - 1);
  schedule.sample_every = in_window(job.first_step + job.sample_every);
  device.chores.round_weights(&job.stencil, schedule.weights);
  clear(&device, schedule.finished, sizeof(unsigned) * kFlagStride * device.plan.tiles);
}

void advance(void *handle, const ws_job *job, const ws_passes *passes) {
  Device &device = enter(handle);
  begin_passes(device, *job, *passes);
  const int64_t items = ws_pass_count(job, passes) * device.plan.tiles;
  for (int64_t first = 0; first < items; first += device.items_per_launch) {
    launch_items(device, *job, first, WS_MIN(first + device.items_per_launch, items));
  }
}

// Times one wave of blocks, which also loads the kernel. The first tiles include a corner, so no
// later wave is much slower.
double time_wave(Device &device, const ws_job &job, const ws_passes &trial) {
  float best = 1e9F;
  for (int attempt = 0; attempt < 3; attempt++) {
    float milliseconds = 0;
    begin_passes(device, job, trial);
    CHECK(device, cudaEventRecord, device.event[0], device.stream);
    launch_items(device, job, 0, device.wave);
    CHECK(device, cudaEventRecord, device.event[1], device.stream);
    CHECK(device, cudaEventSynchronize, device.event[1]);
    CHECK(device, cudaEventElapsedTime, &milliseconds, device.event[0], device.event[1]);
    best = WS_MIN(best, milliseconds);
  }
  return 1e-3 * WS_MAX(best, 1e-3F);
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

// Blocks 2 n and 2 n + 1 run on multiprocessors that share an instruction cache, and a pair on
// different kinds of tile is a third slower. So tiles are seated by kind, in pairs where room
// allows.
wavesim_status seat_tiles(Device &device, const ws_job &job, wavesim_error *error) {
  ws_span spans[2][kMostBlocks];
  for (int a = 0; a < 2; a++) {
    copy(&device, spans[a], 0, job.axis[a].spans, 0, sizeof(ws_span) * job.axis[a].span_count, 1);
  }
  WS_TRY(wait(&device, error));
  const int columns = job.axis[0].span_count;
  int spare = device.plan.capacity - device.plan.tiles;
  device.blocks = 0;
  for (int kind = 3; kind >= 0; kind--) {
    if (device.blocks % 2 && spare-- > 0) device.schedule.seat[device.blocks++] = -1;
    for (int tile = 0; tile < device.plan.tiles; tile++) {
      if (2 * spans[0][tile % columns].layered + spans[1][tile / columns].layered != kind) continue;
      device.schedule.seat[device.blocks++] = int16_t(tile);
    }
  }
  return WAVESIM_OK;
}

wavesim_status prepare(void *handle, const ws_job *job, const ws_passes *trial,
                       ws_engine_traits *traits, wavesim_error *error) {
  Device &device = enter(handle);
  const Plan &plan = device.plan;
  Schedule &schedule = device.schedule;
  device.blocks = device.wave = WS_MIN(plan.tiles, plan.capacity);
  if (device.wave == plan.tiles) WS_TRY(seat_tiles(device, *job, error));
  schedule.has_tray = plan.shared_bytes > plan.kernel.shared_bytes;
  const size_t flag_bytes = sizeof(unsigned) * kFlagStride * plan.tiles;
  WS_TRY(allocate(handle, flag_bytes, reinterpret_cast<void **>(&schedule.finished), error));
  traits->bytes += flag_bytes;
  if (job->maps_from != INT64_MAX) {
    schedule.history_pitch = int64_t{job->pass_steps} * plan.kernel.width * plan.kernel.height;
    const size_t history_bytes = job->precision * schedule.history_pitch * device.blocks;
    WS_TRY(allocate(handle, history_bytes, &schedule.history, error));
    traits->bytes += history_bytes;
  }
  load_chores(device);

  const double wave_seconds = time_wave(device, *job, *trial);
  device.items_per_launch = device.wave * WS_MAX(int64_t(kLaunchSeconds / wave_seconds), 1);
  traits->seconds_per_step = wave_seconds * plan.tiles / device.wave / job->pass_steps;
  traits->twin_is_cheap = plan.leaves_room_for_twin;
  snprintf(traits->device, sizeof traits->device, "%.120s", device.properties.name);
  snprintf(traits->shape, sizeof traits->shape, "%d tiles of %d x %d, %d steps a pass", plan.tiles,
           plan.kernel.width, plan.kernel.height, job->pass_steps);
  return wait(handle, error);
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
};
