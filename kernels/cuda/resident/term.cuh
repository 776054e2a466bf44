// Adds a resident tile's own nodes to superposition's sum and to its sketch, as add_term in
// sketch.typed.cu does for a state in global memory.
#pragma once

#include "kernels/cuda/resident/slots.cuh"
#include "kernels/engine/sketch_entries.h"

namespace ws {
namespace {

// A lane's share of the sketch, for one column of a patch. That may cross into a second band.
class ColumnSketch {
 public:
  template <class Column>
  WS_DEVICE void begin(const ws_layout &layout, const ws_sketches &sketches, const Column &column) {
    x_ = column.x, top_ = column.y, owned_ = column.owned;
    const real *plane = static_cast<const real *>(layout.medium.plane[sketches.stiffness]) +
                        ws_plane_start(&layout, context.shot) +
                        ws_plane_index(layout.plane_pitch, x_, top_);
    WS_UNROLL for (int y = 0; y < kPatch; y++) {
      stiffness_[y] = owns(y) ? __ldg(plane + y * layout.plane_pitch) : 0;
    }
    // The four lanes of a patch each find the weight of one row.
    const int row = min(max(top_ + lane_index() % kPatch, 0), layout.axis[1].size - 1);
    row_weight_ = ws_pml_weight(&layout, &sketches, context.shot, 1, row);
  }

  // For all lanes. A cell counts only if it `exists`.
  WS_DEVICE void add(const ws_sketches &sketches, int field, int sign, int y, bool exists,
                     real value) {
    const float row_weight = __shfl_sync(kAllLanes, row_weight_, y, kPatch);
    sign *= ws_row_sign(ws_band_signs(field, band_of(y)), top_ + y);
    real sum = 0;
    double size = 0;
    ws_sketch_number(sketches.weight[field], real(sketches.least), row_weight, real(sign), value,
                     stiffness_[y], &sum, &size);
    WS_UNROLL for (int b = 0; b < 2; b++) {
      const bool counts = exists && band_of(y) == band_of(0) + b;
      sum_[b] += counts ? sum : 0, size_[b] += counts ? size : 0;
    }
  }

  WS_DEVICE void end(const ws_layout &layout, const ws_sketches &sketches) const {
    WS_UNROLL for (int b = 0; b < 2; b++) {
      bool has_cells = false;
      WS_UNROLL for (int y = 0; y < kPatch; y++) has_cells |=
          owns(y) && band_of(y) == band_of(0) + b;
      if (!has_cells) continue;
      const int64_t band = int64_t{context.shot} * sketches.bands + band_of(0) + b;
      atomicAdd(sketches.state.sum + band * layout.axis[0].size + x_, sum_[b]);
      atomicAdd(sketches.state.size + band * layout.axis[0].size + x_, size_[b]);
    }
  }

 private:
  WS_DEVICE bool owns(int y) const { return owned_ >> kPatch * y & 1; }
  WS_DEVICE int band_of(int y) const { return unsigned(max(top_ + y, 0)) / WS_BAND_ROWS; }

  int x_, top_;
  unsigned owned_;
  real stiffness_[kPatch];
  float row_weight_;
  real sum_[2] = {};
  double size_[2] = {};
};

// Finds the nodes on side 0.
template <int Unit>
WS_DEVICE void add_term(const ws_layout &layout, const Terms &terms, const OwnNodes<Unit> &own) {
  const ws_term term = ws_term_of_stretch(nullptr, terms.sum, uniform(context.stretch));
  own.each_set([&](const auto &columns) {
    ColumnSketch sketch[kPatch];
    WS_UNROLL for (int j = 0; j < kPatch; j++) sketch[j].begin(layout, terms.sketches, columns[j]);
    own.each_field(columns, 0, [&](const auto &field) {
      real *sum = reinterpret_cast<real *>(term.sum + field.offset);
      real total[kPatch][kPatch];
      own.each_cell(field, [&](int j, int y, bool exists, int index, unsigned, unsigned) {
        total[j][y] = exists ? __ldcg(sum + index) : 0;
      });
      own.each_cell(field, [&](int j, int y, bool exists, int index, unsigned address, unsigned) {
        const real value = load_shared<real>(address);
        if (exists) sum[index] = total[j][y] + real(term.to_sum) * value;
        sketch[j].add(terms.sketches, field.index, term.to_sketch, y, exists, value);
      });
    });
    WS_UNROLL for (int j = 0; j < kPatch; j++) sketch[j].end(layout, terms.sketches);
  });
}

}  // namespace
}  // namespace ws
