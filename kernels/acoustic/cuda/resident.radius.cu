// The acoustic resident kernel of an ordinary problem.
#include "kernels/acoustic/cuda/resident.cuh"

template <>
ws::ResidentKernel ws::acoustic::resident_kernel<WS_BITS, WS_RADIUS, false>() {
  return describe<false>();
}
