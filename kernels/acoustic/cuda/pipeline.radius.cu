// The acoustic pipeline kernels for one precision and one radius, WS_RADIUS.
#include "kernels/acoustic/cuda/kernels.cuh"
#include "kernels/acoustic/cuda/stage.cuh"
#include "kernels/cuda/pipeline/kernel.cuh"

namespace ws {
namespace {

constexpr int R = WS_RADIUS;

#ifndef UNROLL
#define UNROLL (R <= 2 ? 4 : 2 * R)
#endif
#ifndef LEAD
#define LEAD (WS_BITS == 32 ? 4 : 3)
#endif
#ifndef DWARPS
#define DWARPS 6
#endif
#ifndef DLEAD
#define DLEAD 4
#endif

// A tile at an edge has four cells in each lane, and any other has W.
template <bool HasDensity, int W, int Warps, int Stages, int Lead, int Unroll>
PipelineKernel describe(IterationClocks inner_clocks, IterationClocks edge_clocks) {
  return describe_pipeline<Pipeline<AcousticStage<R, W, HasDensity, false>, Warps, Stages, Lead, Unroll>,
                           Pipeline<AcousticStage<R, 4, HasDensity, true>, Warps, Stages, Lead, Unroll>>(
      inner_clocks, edge_clocks);
}

// Rows are 48 bytes a lane, which has no bank conflicts. The registers limit the steps.
PipelineKernel without_density() {
  constexpr int stages = R == 1 ? 3 : R == 2 ? 2 : 1;
  return describe<false, 3 * kWidestRow, 8, stages, LEAD, UNROLL>({R == 2 ? 1190 : R == 3 ? 820 : R == 4 ? 930 : 975, 1300 + 1300 * stages, R == 1 ? 7600 : R == 2 ? 7000 : 3900}, {R == 2 ? 940 : R == 3 ? 750 : R == 4 ? 825 : 868, 2500, 1100 + 1000 * stages});
}

// The couplings fill the shared memory, which limits both the width and the steps.
template <int Bits>
PipelineKernel with_density() {
  if constexpr (Bits == 64) {
    return {};
  } else if constexpr (R == 1) {
    return describe<true, 4, 8, 2, 4, 4>({550, 1500, 1700}, {1000, 2000, 2000});
  } else {
    return describe<true, 4, (R == 2 ? 8 : DWARPS), 1, DLEAD, 4>({R == 2 ? 500 : 656, 2100, 2100}, {R == 2 ? 900 : 1270, 2500, 2500});
  }
}

}  // namespace

template <>
PipelineKernel acoustic::pipeline_kernel<WS_BITS, WS_RADIUS>(bool has_density) {
  return has_density ? with_density<WS_BITS>() : without_density();
}

}  // namespace ws
