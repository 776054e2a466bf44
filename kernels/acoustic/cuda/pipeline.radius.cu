// The acoustic pipeline kernels for one precision and one radius, WS_RADIUS.
#include "kernels/acoustic/cuda/kernels.cuh"
#include "kernels/acoustic/cuda/stage.cuh"
#include "kernels/cuda/pipeline/kernel.cuh"

namespace ws {
namespace {

constexpr int R = WS_RADIUS;

// As in Pipeline. A tile at an edge has four cells in each lane, and any other has `cells`.
struct Sizes {
  int cells, warps, stages, lead, unroll;  // no warps if there is no such kernel
  IterationClocks inner, edge;             // measured on an H200
};

// Without density, a lane has 48 bytes of a row, which gives no bank conflicts, and the registers
// limit the steps. With it, the couplings fill the shared memory, which limits both.
constexpr Sizes kSizes[2][WS_MAX_RADIUS] = {
#if WS_BITS == 32
    {{12, 8, 3, 4, 4, {975, 5200, 7600}, {870, 2500, 4100}},
     {12, 8, 2, 4, 4, {1110, 4500, 6900}, {940, 2500, 3500}},
     {12, 8, 1, 4, 6, {905, 2900, 3600}, {820, 2000, 1900}},
     {12, 8, 1, 4, 8, {945, 3000, 4200}, {850, 2000, 2200}}},
    {{4, 8, 2, 4, 4, {453, 1500, 1900}, {880, 2000, 2300}},
     {4, 8, 1, 4, 4, {500, 1800, 1800}, {1000, 2000, 2100}},
     {4, 6, 1, 4, 4, {570, 1700, 1800}, {1080, 2500, 2200}},
     {4, 6, 1, 4, 4, {656, 2100, 2100}, {1270, 2500, 2400}}},
#else
    {{6, 8, 3, 3, 4, {1040, 4300, 5900}, {3350, 8000, 13000}},
     {6, 8, 2, 3, 4, {1340, 4700, 6000}, {3730, 8000, 9600}}},
#endif
};

template <bool HasDensity>
PipelineKernel describe() {
  constexpr Sizes z = kSizes[HasDensity][R - 1];
  if constexpr (z.warps == 0) {
    return {};
  } else {
    using Inner = AcousticStage<R, z.cells, HasDensity, false>;
    using Edge = AcousticStage<R, 4, HasDensity, true>;
    return describe_pipeline<Pipeline<Inner, z.warps, z.stages, z.lead, z.unroll>,
                             Pipeline<Edge, z.warps, z.stages, z.lead, z.unroll>>(z.inner, z.edge);
  }
}

}  // namespace

template <>
PipelineKernel acoustic::pipeline_kernel<WS_BITS, WS_RADIUS>(bool has_density) {
  return has_density ? describe<true>() : describe<false>();
}

}  // namespace ws
