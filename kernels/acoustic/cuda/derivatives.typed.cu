// The acoustic derivatives on a GPU, for one precision. A thread takes one position of one sum, and
// neighbouring blocks take the same positions of all sums, so that they share what they read.
#include "kernels/acoustic/correlation.h"
#include "kernels/acoustic/scattering.h"
#include "kernels/cuda/device.cuh"

namespace ws {
namespace {

// Without attenuation or walls, the stiffness alone has a sum. This has the terms of
// ws_correlate_position, and few enough registers to run at the speed of memory.
__global__ void correlate_plain(const __grid_constant__ ws_correlation job) {
  const ws_medium_view &medium = job.medium;
  const int64_t cell = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const int at[2] = {int(cell % medium.size[0]), int(cell / medium.size[0])};
  if (at[1] >= medium.size[1]) return;
  const double factor = job.factor * ws_share_at(&medium, at);
  double &stored = job.sum[WS_STIFFNESS][ws_plane_index(medium.pitch, at[0], at[1])], sum = stored;
#pragma unroll 8
  for (int64_t n = 0; n < job.count; n++) {
    sum += factor * (ws_frame_value(ws_nth_frame(&job.forward, n), WS_V, cell) *
                     ws_frame_value(ws_nth_frame(&job.adjoint, n), WS_V, cell));
  }
  stored = sum;
}

__global__ void correlate_any(const __grid_constant__ ws_correlation job) {
  const ws_medium_view &medium = job.medium;
  const int coefficient = int(blockIdx.x % WS_COEFFICIENTS), width = medium.size[0] + medium.radius;
  const int64_t i = int64_t{blockIdx.x / WS_COEFFICIENTS} * blockDim.x + threadIdx.x;
  const int x = int(i % width) - medium.radius, y = int(i / width) - medium.radius;
  if (!(medium.coefficients >> coefficient & 1) || y >= medium.size[1]) return;
  const ws_weights w = ws_weights_of(&medium.stencil);
  ws_correlate_position(&job, &w, coefficient, x, y);
}

__global__ void scatter_nodes(const __grid_constant__ ws_scattering job) {
  const int width = job.medium.size[0];
  const ws_weights w = ws_weights_of(&job.medium.stencil);
  each_in_share(int64_t{width} * job.medium.size[1],
                [&](int64_t i) { ws_scatter_node(&job, &w, int(i % width), int(i / width)); });
}

__global__ void sample_receivers(const __grid_constant__ ws_layout layout, const char *state,
                                 real *samples) {
  each_in_share(layout.receiver_taps.rows,
                [&](int64_t r) { samples[r] = ws_sample_of_state(&layout, state, r); });
}

// A launch takes only so many frames that it ends soon.
void correlate(void *handle, const ws_correlation *job) {
  constexpr int64_t kTermsPerLaunch = 1 << 30;
  const ws_medium_view &medium = job->medium;
  const bool is_plain = medium.coefficients == 1U << WS_STIFFNESS;
  const int64_t positions =
      int64_t{medium.size[0] + medium.radius} * (medium.size[1] + medium.radius);
  const int64_t blocks =
      ws_divide_up(positions, kAuxiliaryThreads) * (is_plain ? 1 : WS_COEFFICIENTS);
  const int64_t most = WS_MAX(kTermsPerLaunch / kAuxiliaryThreads / blocks, 1);
  const Current device(handle);
  ws_correlation part = *job;
  for (int64_t done = 0; done < job->count; done += most) {
    part.count = WS_MIN(most, job->count - done);
    part.forward.first = ws_nth_frame(&job->forward, done).memory;
    part.adjoint.first = ws_nth_frame(&job->adjoint, done).memory;
    device->launch_blocks(is_plain ? correlate_plain : correlate_any, unsigned(blocks), part);
  }
}

void scatter(void *handle, const ws_scattering *job) {
  Current(handle)->launch(scatter_nodes, int64_t{job->medium.size[0]} * job->medium.size[1], *job);
}

void sample(void *handle, const ws_layout *layout, const char *state, void *samples) {
  Current(handle)->launch(sample_receivers, layout->receiver_taps.rows, *layout, state,
                          static_cast<real *>(samples));
}

}  // namespace
}  // namespace ws

extern "C" const ws_derivative_kernels WS_TYPED(ws_acoustic_cuda_derivatives) = {
    ws::correlate, ws::scatter, ws::sample};
