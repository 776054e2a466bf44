// Each multiprocessor has one thread block, which takes a group of signals at a time. Consecutive
// threads take the lanes of one item, so they read the same entries of the tables.
#include <algorithm>

#include "kernels/cuda/device.cuh"
#include "kernels/cuda/signal_job.h"
#include "kernels/engine/signal_stages.h"

namespace ws {
namespace {

constexpr int kGroupThreads = 1024;
constexpr size_t kRoomBytes = size_t{256}
                              << 20;  // long signals get fewer blocks, to stay within it

template <bool kInSharedMemory>
__global__ void __launch_bounds__(kGroupThreads, 1)
    run_signal_job(const __grid_constant__ ws_signal_job job, int lanes, double *room,
                   ws_signal_sums *sums) {
  extern __shared__ double shared_vectors[];
  double *vectors =
      kInSharedMemory ? shared_vectors : room + 2 * ws_vector_length(&job) * lanes * blockIdx.x;
  const int thread = threadIdx.x;
  const ws_signal_share share = {lanes, thread % lanes, thread / lanes, kGroupThreads / lanes};
  const int64_t tasks = ws_signal_tasks(&job, lanes);
  ws_signal_sums own = {};
  for (int64_t task = blockIdx.x; task < tasks; task += gridDim.x) {
    ws_run_signal_task(&job, task, vectors, share, &own);
  }
  add_from_warp(&sums->read, own.read);
  add_from_warp(&sums->not_finite, own.not_finite);
  add_from_warp(&sums->recomputed, own.recomputed);
}

}  // namespace
}  // namespace ws

wavesim_status ws_cuda_queue_signal_job(ws_device *device, const ws_signal_job *job,
                                        ws_buffer *room, ws_signal_sums *sums,
                                        wavesim_error *error) {
  using namespace ws;
  const Current gpu(device->handle);
  const size_t lane_bytes = 2 * ws_vector_length(job) * sizeof(double);
  const size_t most_shared = gpu->properties.sharedMemPerBlockOptin;
  const int64_t processors = gpu->properties.multiProcessorCount;
  int lanes = 1;
  while (lanes < kLanes && 2 * lanes * lane_bytes <= most_shared &&
         ws_signal_tasks(job, lanes) > processors) {
    lanes *= 2;
  }
  int64_t blocks = std::min(ws_signal_tasks(job, lanes), processors);
  const bool fits = lane_bytes <= most_shared;
  const void *kernel = fits ? address_of(run_signal_job<true>) : address_of(run_signal_job<false>);
  if (fits) {
    CHECK(*gpu, cudaFuncSetAttribute, kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
          int(most_shared));
  } else {
    blocks = std::clamp(int64_t(kRoomBytes / lane_bytes), int64_t{1}, blocks);
    WS_TRY(ws_device_reserve(device, room, blocks * lane_bytes, error));
  }
  void *arguments[] = {const_cast<ws_signal_job *>(job), &lanes, &room->memory, &sums};
  CHECK(*gpu, cudaLaunchKernel, kernel, dim3(unsigned(blocks)), dim3(kGroupThreads), arguments,
        fits ? lanes * lane_bytes : 0, gpu->stream);
  return gpu->status(error);
}
