// What the CUDA backend needs of a toolkit. If this does not build, wavesim is built without CUDA.
#include <cuda_pipeline.h>
#include <cuda_runtime.h>
#include <curand_kernel.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cuda/atomic>
#include <vector>

static_assert(CUDART_VERSION >= 11080, "wavesim needs CUDA 11.8 or later");

__global__ void kernel(const __grid_constant__ int) {}

int main() {
  kernel<<<1, 1>>>(0);
}
