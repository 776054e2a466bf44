// The kernels of superposition, for one precision.
#include "kernels/cuda/kernels.cuh"
#include "kernels/engine/sketch_entries.h"

namespace ws {
namespace {

// A thread block takes some columns of one band. Each thread takes a few rows of one column.
constexpr int kRows = WS_BAND_ROWS / kBandParts, kColumns = kAuxiliaryThreads / kBandParts;

struct Cells {
  int shot, band, x, top;
  real sum;
  double size;
};

// Loads all of its rows first, so that the loads overlap.
__device__ void add_rows(const ws_layout &layout, const ws_sketches &sketches, ws_term term,
                         int field, int column, ws_node_run rows, Cells &cells) {
  const ws_field_layout &place = layout.field[field];
  const int pitch = int(place.pitch), plane_pitch = int(layout.plane_pitch);
  const int64_t at = cells.shot * layout.shot_bytes + place.offset +
                     (int64_t{rows.begin - rows.shift} * pitch + column) * sizeof(real);
  const real *state = reinterpret_cast<const real *>(term.state + at);
  real *sum = reinterpret_cast<real *>(term.sum + at);
  const real *plane = static_cast<const real *>(layout.medium.plane[sketches.stiffness]) +
                      ws_plane_index(plane_pitch, cells.x, rows.begin);
  real value[kRows], stiffness[kRows], total[kRows];
#pragma unroll
  for (int j = 0; j < kRows; j++) {
    const int row = min(j, rows.end - rows.begin - 1);
    value[j] = __ldg(state + row * pitch);
    stiffness[j] = __ldg(plane + row * plane_pitch);
    total[j] = term.to_sum ? sum[row * pitch] : 0;
  }
  const uint32_t signs = ws_band_signs(field, cells.band);
#pragma unroll
  for (int j = 0; j < kRows; j++) {
    const int y = rows.begin + j;
    if (y >= rows.end) break;
    if (term.to_sum) sum[j * pitch] = total[j] + real(term.to_sum) * value[j];
    ws_sketch_number(ws_row_weight(&layout, &sketches, field, y), real(sketches.least),
                     real(term.to_sketch * ws_row_sign(signs, y)), value[j], stiffness[j],
                     &cells.sum, &cells.size);
  }
}

__device__ void add_fields(const ws_layout &layout, const ws_sketches &sketches, ws_term term,
                           Cells &cells) {
  // Most cells lie in no PML, and skip those fields at once.
  const auto in_pml = [&](int axis, int begin, int end) {
    const ws_node_run *runs = sketches.runs[axis][WS_REGION_PML];
    return begin < runs[0].end || end > runs[1].begin;
  };
  unsigned fields = sketches.fields;
  if (!in_pml(0, cells.x, cells.x + 1)) fields &= ~sketches.pml_fields[0];
  if (!in_pml(1, cells.top, cells.top + kRows)) fields &= ~sketches.pml_fields[1];
  for (; fields != 0; fields &= fields - 1) {
    const int field = __ffs(int(fields)) - 1;
    const uint8_t *region = layout.field[field].region;
    const ws_node_run *columns = sketches.runs[0][region[0]];
    const int column = cells.x - columns[cells.x >= columns[0].end].shift;
#pragma unroll 1
    for (int run = 0; run <= (region[1] == WS_REGION_PML); run++) {
      const ws_node_run rows =
          ws_run_within(sketches.runs[1][region[1]][run], cells.top, cells.top + kRows);
      if (rows.begin < rows.end) add_rows(layout, sketches, term, field, column, rows, cells);
    }
  }
}

__global__ void __launch_bounds__(kAuxiliaryThreads, WS_BITS == 32 ? 6 : 4)
    add_term(const __grid_constant__ ws_layout layout, const __grid_constant__ ws_sketches sketches,
             ws_term term, int first_piece) {
  __shared__ double sums[kBandParts][kColumns], sizes[kBandParts][kColumns];
  const int width = layout.axis[0].size, across = (width + kColumns - 1) / kColumns;
  const int piece = first_piece + blockIdx.x, row = piece / across;
  const int part = threadIdx.x / kColumns, column = threadIdx.x % kColumns;
  Cells cells = {row / sketches.bands, row % sketches.bands, piece % across * kColumns + column};
  cells.top = layout.field[WS_PRIMARY].own_begin + cells.band * WS_BAND_ROWS + part * kRows;
  if (cells.x < width) add_fields(layout, sketches, term, cells);
  sums[part][column] = cells.sum;
  sizes[part][column] = cells.size;
  __syncthreads();
  if (part > 1 || cells.x >= width) return;
  double total = 0;
  for (int i = 0; i < kBandParts; i++) total += (part == 0 ? sums : sizes)[i][column];
  // No other thread adds to this entry, but an atomic addition need not wait for a load.
  atomicAdd((part == 0 ? sketches.state.sum : sketches.state.size) + int64_t{row} * width + cells.x,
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
