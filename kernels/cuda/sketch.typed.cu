// The kernels of superposition, for one precision.
#include "kernels/cuda/kernels.cuh"
#include "kernels/engine/sketch_entries.h"

namespace ws {
namespace {

// A thread block takes some columns of one band. Each thread takes a few rows of one column.
constexpr int kRows = WS_BAND_ROWS / kBandParts, kColumns = kAuxiliaryThreads / kBandParts;

struct Cells {
  int shot, band, x, top;
  float row_weight[kRows];
  real sum;
  double size;
};

// Adds the cells of one field that lie in `rows`. Loads them all first, so that the loads overlap.
template <bool AllRows>
__device__ void add_rows(const ws_layout &layout, const ws_sketches &sketches, ws_term term,
                         int field, int column, ws_node_run rows, Cells &cells) {
  const int pitch = int(layout.field[field].pitch), plane_pitch = int(layout.plane_pitch);
  const int64_t first = int64_t{cells.top - rows.shift} * pitch + column;
  const int64_t at = cells.shot * layout.shot_bytes + layout.field[field].offset;
  const real *state = reinterpret_cast<const real *>(term.state + at) + first;
  real *sum = reinterpret_cast<real *>(term.sum + at) + first;
  const real *plane = static_cast<const real *>(layout.medium.plane[sketches.stiffness]) +
                      ws_plane_start(&layout, cells.shot) +
                      ws_plane_index(plane_pitch, cells.x, cells.top);
  const auto has = [&](int j) {
    return AllRows || (cells.top + j >= rows.begin && cells.top + j < rows.end);
  };
  real value[kRows], stiffness[kRows], total[kRows];
#pragma unroll
  for (int j = 0; j < kRows; j++) {
    value[j] = has(j) ? __ldg(state + j * pitch) : 0;
    stiffness[j] = has(j) ? __ldg(plane + j * plane_pitch) : 0;
    total[j] = has(j) && term.to_sum ? sum[j * pitch] : 0;
  }
  const uint32_t signs = ws_band_signs(field, cells.band);
  const ws_field_weight weight = sketches.weight[field];
#pragma unroll
  for (int j = 0; j < kRows; j++) {
    if (!has(j)) continue;
    if (term.to_sum) sum[j * pitch] = total[j] + real(term.to_sum) * value[j];
    ws_sketch_number(weight, real(sketches.least), cells.row_weight[j],
                     real(term.to_sketch * ws_row_sign(signs, cells.top + j)), value[j],
                     stiffness[j], &cells.sum, &cells.size);
  }
}

__device__ void add_field(const ws_layout &layout, const ws_sketches &sketches, ws_term term,
                          int field, Cells &cells) {
  const uint8_t *region = layout.field[field].region;
  const ws_node_run *columns = sketches.runs[0][region[0]];
  const int column = cells.x - columns[cells.x >= columns[0].end].shift;
#pragma unroll 1
  for (int run = 0; run <= (region[1] == WS_REGION_PML); run++) {
    const ws_node_run rows =
        ws_run_within(sketches.runs[1][region[1]][run], cells.top, cells.top + kRows);
    if (rows.end - rows.begin == kRows) {
      add_rows<true>(layout, sketches, term, field, column, rows, cells);
    } else if (rows.begin < rows.end) {
      add_rows<false>(layout, sketches, term, field, column, rows, cells);
    }
  }
}

__device__ bool meets_pml(const ws_sketches &sketches, int axis, int first, int count) {
  const ws_node_run *pml = sketches.runs[axis][WS_REGION_PML];
  return first < pml[0].end || (first + count > pml[1].begin && pml[1].begin < pml[1].end);
}

__device__ void add_fields(const ws_layout &layout, const ws_sketches &sketches, ws_term term,
                           Cells &cells) {
  const bool in_pml[2] = {meets_pml(sketches, 0, cells.x, 1),
                          meets_pml(sketches, 1, cells.top, kRows)};
  unsigned fields = sketches.fields;
  for (int axis = 0; axis < 2; axis++) fields &= in_pml[axis] ? ~0U : ~sketches.pml_fields[axis];
  for (; fields != 0; fields &= fields - 1) {
    add_field(layout, sketches, term, __ffs(int(fields)) - 1, cells);
  }
}

// For a whole warp, whose lanes have the same rows. Each finds the weight of one.
__device__ void find_row_weights(const ws_layout &layout, const ws_sketches &sketches,
                                 Cells &cells) {
  const int y = min(cells.top + int(threadIdx.x % kRows), layout.axis[1].size - 1);
  const float weight = ws_pml_weight(&layout, &sketches, cells.shot, 1, y);
#pragma unroll
  for (int j = 0; j < kRows; j++) cells.row_weight[j] = __shfl_sync(kAllLanes, weight, j);
}

// Bands are numbered on through the shots.
__global__ void __launch_bounds__(kAuxiliaryThreads, WS_BITS == 32 ? 3 : 2)
    add_term(const __grid_constant__ ws_layout layout, const __grid_constant__ ws_sketches sketches,
             ws_term term, int first_band) {
  static_assert(kBandParts == 2, "one part adds up the sums, and the other the sizes");
  __shared__ double sums[kBandParts][kColumns], sizes[kBandParts][kColumns];
  const int width = layout.axis[0].size, band = first_band + blockIdx.y;
  const int part = threadIdx.x / kColumns, column = threadIdx.x % kColumns;
  Cells cells = {band / sketches.bands, band % sketches.bands, int(blockIdx.x) * kColumns + column};
  cells.top = layout.field[WS_PRIMARY].own_begin + cells.band * WS_BAND_ROWS + part * kRows;
  find_row_weights(layout, sketches, cells);
  if (cells.x < width) add_fields(layout, sketches, term, cells);
  sums[part][column] = cells.sum;
  sizes[part][column] = cells.size;
  __syncthreads();
  if (cells.x >= width) return;
  double total = 0;
  for (int i = 0; i < kBandParts; i++) total += (part == 0 ? sums : sizes)[i][column];
  // No other thread adds to this entry, but an atomic addition need not wait for a load.
  atomicAdd(
      (part == 0 ? sketches.state.sum : sketches.state.size) + int64_t{band} * width + cells.x,
      total);
}

__global__ void sketch_traces(const __grid_constant__ ws_layout layout,
                              const __grid_constant__ ws_sketches sketches) {
  each_in_share(WS_BUCKETS * ws_sketched_receivers(&layout, &sketches),
                [&](int64_t i) { ws_sketch_bucket(&layout, &sketches, i); });
}

__global__ void fill_residuals(const __grid_constant__ ws_layout layout,
                               const __grid_constant__ ws_sketches sketches) {
  each_in_share(ws_region_count(&layout, &sketches) + ws_sketched_receivers(&layout, &sketches),
                [&](int64_t i) { ws_write_residual(&layout, &sketches, i); });
}

}  // namespace

template <>
SketchKernels sketch_kernels<WS_BITS>() {
  return {add_term, sketch_traces, fill_residuals};
}

}  // namespace ws
