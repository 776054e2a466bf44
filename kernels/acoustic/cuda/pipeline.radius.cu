// The acoustic pipeline kernels for one precision and one radius, WS_RADIUS.
#include "kernels/acoustic/cuda/kernels.cuh"
#include "kernels/acoustic/cuda/stage.cuh"
#include "kernels/cuda/pipeline/kernel.cuh"

namespace ws {
namespace {

constexpr int R = WS_RADIUS;

// As in Pipeline. A tile at an edge has four cells in each lane and a lead of at most four rows.
struct Sizes {
  int cells, warps, stages, lead, unroll, helpers;  // no warps if there is no such kernel
  IterationClocks inner, edge;                      // fitted to an H200
};

// The large kernels' lanes have 48 bytes of a row, which gives no bank conflicts, and the registers
// limit the steps. The small one leaves room for the PML along y in shared memory, which matters on
// smaller grids. With density, the couplings fill the shared memory, which limits width and steps.
enum Family { kLargeKernels, kSmallKernels, kDensityKernels, kFamilies };
constexpr Sizes kSizes[kFamilies][WS_MAX_RADIUS] = {
#if WS_BITS == 32
    {{12, 8, 3, 4, 4, 0, {920, 5000, 5900}, {890, 2500, 1850}},
     {12, 8, 2, 4, 4, 0, {1115, 4500, 4750}, {915, 2500, 1720}},
     {12, 8, 1, 4, 6, 0, {905, 2900, 3200}, {820, 2000, 1200}},
     {12, 8, 1, 4, 8, 0, {920, 3000, 3240}, {845, 2000, 1250}}},
    {{8, 8, 3, 4, 2, 0, {700, 3500, 2200}, {950, 2500, 1950}}},
    {{4, 8, 2, 4, 4, 0, {453, 1500, 1900}, {880, 2000, 2300}},
     {4, 8, 1, 4, 4, 0, {500, 1800, 1800}, {1000, 2000, 2100}},
     {4, 6, 1, 10, 4, 2, {570, 1700, 1800}, {1080, 2500, 2200}},
     {4, 6, 1, 10, 4, 2, {560, 1700, 1530}, {1100, 2500, 1900}}},
#else
    {{6, 8, 3, 3, 4, 0, {1040, 4300, 5900}, {3350, 8000, 13000}},
     {6, 8, 2, 3, 4, 0, {1340, 4700, 6000}, {3730, 8000, 9600}}},
#endif
};

template <Family F>
PipelineKernel describe() {
  constexpr Sizes z = kSizes[F][R - 1];
  if constexpr (z.warps == 0) {
    return {};
  } else {
    using Inner = AcousticStage<R, z.cells, F == kDensityKernels, false>;
    using Edge = AcousticStage<R, 4, F == kDensityKernels, true>;
    return describe_pipeline<
        Pipeline<Inner, z.warps, z.stages, z.lead, z.unroll, z.helpers>,
        Pipeline<Edge, z.warps, z.stages, std::min(z.lead, 4), z.unroll, z.helpers>>(z.inner,
                                                                                     z.edge);
  }
}

}  // namespace

template <>
PipelineKernel acoustic::pipeline_kernel<WS_BITS, WS_RADIUS>(bool is_large, bool has_density) {
  if (has_density) return is_large ? PipelineKernel{} : describe<kDensityKernels>();
  return is_large ? describe<kLargeKernels>() : describe<kSmallKernels>();
}

}  // namespace ws
