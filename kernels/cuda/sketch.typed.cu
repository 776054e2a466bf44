// The kernels of superposition, for one precision.
#include "kernels/cuda/kernels.cuh"
#include "kernels/engine/sketch_entries.h"

namespace ws {
namespace {

// A thread block takes some columns of one band. Each thread takes a few rows of one column.
constexpr int kRows = WS_BAND_ROWS / kBandParts, kColumns = kAuxiliaryThreads / kBandParts;

struct Cells {
  int shot, band, x, top;
  bool in_pml[2];  // some of them are, along each axis
  real sum;
  double size;
};

// Adds `Rows` rows of one field from `top` on, which it stores from `cell` on. Loads them all
// first, so that the loads overlap.
template <int Rows>
__device__ void add_rows(const ws_layout &layout, const ws_sketches &sketches, ws_term term,
                         int field, int top, int64_t cell, Cells &cells) {
  const int pitch = int(layout.field[field].pitch), plane_pitch = int(layout.plane_pitch);
  const int64_t at =
      cells.shot * layout.shot_bytes + layout.field[field].offset + cell * sizeof(real);
  const real *state = reinterpret_cast<const real *>(term.state + at);
  real *sum = reinterpret_cast<real *>(term.sum + at);
  const real *plane = static_cast<const real *>(layout.medium.plane[sketches.stiffness]) +
                      ws_plane_index(plane_pitch, cells.x, top);
  real value[Rows], stiffness[Rows], total[Rows];
#pragma unroll
  for (int j = 0; j < Rows; j++) {
    value[j] = __ldg(state + j * pitch);
    stiffness[j] = __ldg(plane + j * plane_pitch);
    total[j] = term.to_sum ? sum[j * pitch] : 0;
  }
  const uint32_t signs = ws_band_signs(field, cells.band);
  const ws_field_weight weight = sketches.weight[field];
#pragma unroll
  for (int j = 0; j < Rows; j++) {
    const float row = cells.in_pml[1] ? ws_pml_weight(&layout, &sketches, 1, top + j) : 1;
    if (term.to_sum) sum[j * pitch] = total[j] + real(term.to_sum) * value[j];
    ws_sketch_number(weight, real(sketches.least), row,
                     real(term.to_sketch * ws_row_sign(signs, top + j)), value[j], stiffness[j],
                     &cells.sum, &cells.size);
  }
}

__device__ void add_field(const ws_layout &layout, const ws_sketches &sketches, ws_term term,
                          int field, Cells &cells) {
  const ws_field_layout &place = layout.field[field];
  const ws_node_run *columns = sketches.runs[0][place.region[0]];
  const int column = cells.x - columns[cells.x >= columns[0].end].shift;
#pragma unroll 1
  for (int run = 0; run <= (place.region[1] == WS_REGION_PML); run++) {
    const ws_node_run rows =
        ws_run_within(sketches.runs[1][place.region[1]][run], cells.top, cells.top + kRows);
    int64_t cell = (rows.begin - rows.shift) * place.pitch + column;
    if (rows.end - rows.begin == kRows) {
      return add_rows<kRows>(layout, sketches, term, field, rows.begin, cell, cells);
    }
#pragma unroll 1
    for (int y = rows.begin; y < rows.end; y++, cell += place.pitch) {
      add_rows<1>(layout, sketches, term, field, y, cell, cells);
    }
  }
}

__device__ void add_fields(const ws_layout &layout, const ws_sketches &sketches, ws_term term,
                           Cells &cells) {
  unsigned fields = sketches.fields;
  for (int axis = 0; axis < 2; axis++) {
    const ws_node_run *pml = sketches.runs[axis][WS_REGION_PML];
    const int first = axis == 0 ? cells.x : cells.top, count = axis == 0 ? 1 : kRows;
    cells.in_pml[axis] = first < pml[0].end || first + count > pml[1].begin;
    if (!cells.in_pml[axis]) fields &= ~sketches.pml_fields[axis];
  }
  for (; fields != 0; fields &= fields - 1) {
    add_field(layout, sketches, term, __ffs(int(fields)) - 1, cells);
  }
}

// Bands are numbered on through the shots.
__global__ void __launch_bounds__(kAuxiliaryThreads, WS_BITS == 32 ? 24 / kRows : 2)
    add_term(const __grid_constant__ ws_layout layout, const __grid_constant__ ws_sketches sketches,
             ws_term term, int first_band) {
  __shared__ double sums[kBandParts][kColumns], sizes[kBandParts][kColumns];
  const int width = layout.axis[0].size, band = first_band + blockIdx.y;
  const int part = threadIdx.x / kColumns, column = threadIdx.x % kColumns;
  Cells cells = {band / sketches.bands, band % sketches.bands, int(blockIdx.x) * kColumns + column};
  cells.top = layout.field[WS_PRIMARY].own_begin + cells.band * WS_BAND_ROWS + part * kRows;
  if (cells.x < width) add_fields(layout, sketches, term, cells);
  sums[part][column] = cells.sum;
  sizes[part][column] = cells.size;
  __syncthreads();
  if (part > 1 || cells.x >= width) return;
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
