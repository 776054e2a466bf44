// The acoustic resident kernel of a transposed problem.
#include "kernels/acoustic/cuda/resident.cuh"

template <>
ws::ResidentKernel ws::acoustic::resident_kernel<WS_BITS, WS_RADIUS, true>() {
  return describe<true>();
}
