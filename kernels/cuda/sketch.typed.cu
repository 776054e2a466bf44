// The kernels of superposition, for one precision.
#include "kernels/cuda/kernels.cuh"
#include "kernels/engine/sketch_entries.h"

namespace ws {
namespace {

struct Column {
  int shot, band, x;
  double sum, size;
};

// Adds `Rows` rows of a field from `top` on, and returns how many. It loads them all first, so that
// the loads overlap.
template <int Rows>
__device__ int add_rows(const ws_layout &layout, const ws_sketches &sketches, ws_term term,
                        int field, int64_t first_cell, int top, Column &column) {
  const ws_field_layout &place = layout.field[field];
  const int64_t at = column.shot * layout.shot_bytes + place.offset + first_cell * sizeof(real);
  const real *state = reinterpret_cast<const real *>(term.state + at);
  real *sum = reinterpret_cast<real *>(term.sum + at);
  const real *plane = static_cast<const real *>(layout.medium.plane[sketches.stiffness]) +
                      ws_plane_index(layout.plane_pitch, column.x, top);
  real value[Rows], stiffness[Rows], total[Rows];
#pragma unroll
  for (int j = 0; j < Rows; j++) {
    value[j] = __ldg(state + j * place.pitch);
    stiffness[j] = __ldg(plane + j * layout.plane_pitch);
    total[j] = term.to_sum ? sum[j * place.pitch] : 0;
  }
  const uint32_t signs = ws_band_signs(field, column.band);
#pragma unroll
  for (int j = 0; j < Rows; j++) {
    if (term.to_sum) sum[j * place.pitch] = total[j] + real(term.to_sum) * value[j];
    ws_sketch_number(sketches.weight[field], ws_pml_weight(&layout, &sketches, 1, top + j),
                     sketches.least_squared, term.to_sketch * ws_row_sign(signs, top + j), value[j],
                     stiffness[j], &column.sum, &column.size);
  }
  return Rows;
}

__device__ void add_field(const ws_layout &layout, const ws_sketches &sketches, ws_term term,
                          int field, Column &column) {
  constexpr int kRows = 64 / sizeof(real);
  const ws_field_layout &place = layout.field[field];
  const ws_node_run *runs = sketches.runs[0][place.region[0]];
  const ws_node_run columns = runs[column.x >= runs[0].end];
  if (column.x < columns.begin || column.x >= columns.end) return;
  for (int run = 0; run < 2; run++) {
    const ws_node_run rows = ws_band_rows(&layout, &sketches, field, column.band, run);
    for (int y = rows.begin; y < rows.end;) {
      const int64_t cell = (y - rows.shift) * place.pitch + column.x - columns.shift;
      if (rows.end - y >= kRows) {
        y += add_rows<kRows>(layout, sketches, term, field, cell, y, column);
      } else if (rows.end - y >= 4) {
        y += add_rows<4>(layout, sketches, term, field, cell, y, column);
      } else {
        y += add_rows<1>(layout, sketches, term, field, cell, y, column);
      }
    }
  }
}

// A thread takes one column of one band, which is one entry of the sketch. A warp's columns start
// on a cache line.
__global__ void __launch_bounds__(kAuxiliaryThreads, 2)
    add_term(const __grid_constant__ ws_layout layout, const __grid_constant__ ws_sketches sketches,
             ws_term term, Share share) {
  const int width = layout.axis[0].size, across = int(ws_divide_up(width, kLanes));
  const int warps = kAuxiliaryThreads / kLanes, count = across * sketches.bands * layout.shots;
  const int first = (share.launch * gridDim.x + blockIdx.x) * warps + threadIdx.x / kLanes;
  for (int piece = first; piece < count; piece += share.launches * gridDim.x * warps) {
    const int row = piece / across, x = piece % across * kLanes + threadIdx.x % kLanes;
    if (x >= width) continue;
    const int64_t entry = int64_t{row} * width + x;
    Column column = {row / sketches.bands, row % sketches.bands, x};
    const double sum = sketches.state.sum[entry], size = sketches.state.size[entry];
    for (int field = 0; field < WS_EVOLVED_FIELDS; field++) {
      if (layout.field[field].width > 0) add_field(layout, sketches, term, field, column);
    }
    sketches.state.sum[entry] = sum + column.sum;
    sketches.state.size[entry] = size + column.size;
  }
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
