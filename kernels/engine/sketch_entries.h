// What goes into each entry of the sketches and the residuals. A backend supplies only the loops.
#pragma once

#include "kernels/bits.h"
#include "kernels/engine/sketch.h"
#include "kernels/real.h"

WS_INLINE ws_node_run ws_run_within(ws_node_run run, int begin, int end) {
  run.begin = WS_MAX(run.begin, begin);
  run.end = WS_MIN(run.end, end);
  return run;
}

// Random bits, which give the rows of a band their signs.
WS_INLINE uint32_t ws_band_signs(int field, int band) {
  const uint32_t mixed = (uint32_t)(band * WS_EVOLVED_FIELDS + field + 1) * 0x9e3779b1U;
  return (mixed ^ mixed >> 15) * 0x85ebca6bU >> 16;
}
WS_INLINE int ws_row_sign(uint32_t signs, int y) {
  return signs >> (y & (WS_BAND_ROWS - 1)) & 1 ? -1 : 1;
}

// To a slow wave a cell of the PML is many cells wide, so a wrong number there has that many times
// the effect. This is the extra weight of a row or a column. It is capped, or a static field in the
// PML would hide the faults outside. sim/solver/ducts.h covers the case in which the cap matters.
// In a transposed problem the factor is in the numbers instead, so the weight is divided by it.
WS_INLINE float ws_pml_weight(const ws_layout *layout, const ws_sketches *sketches, int shot,
                              int axis, int node) {
  const ws_node_run *pml = sketches->runs[axis][WS_REGION_PML];
  if (node >= pml[0].end && node < pml[1].begin) return 1;
  const int64_t pitch = ws_plane_pitch(layout->axis[axis].size);
  const real *filter = (const real *)layout->axis[axis].damping +
                       ws_damping_start(layout, axis, shot) + WS_NODE_FILTER * pitch + WS_MARGIN +
                       node;
  const float direct = (float)filter[WS_DIRECT * pitch];
  if (direct == 0) return 1;
  const float passed = direct + (float)filter[WS_GAIN * pitch] / (float)filter[WS_RATE * pitch];
  return (layout->transposed ? passed : 1) / fmaxf(passed, 1.0F / WS_MOST_PML_WEIGHT);
}

// stiffness^(-1/4), to a few percent. The bits of a float are nearly its logarithm.
WS_INLINE float ws_inverse_fourth_root(float stiffness) {
  return ws_float_of_bits((uint32_t)(1.25 * 127 * 0x1p23) - ws_float_bits(stiffness) / 4);
}

// Adds a number to one entry of the state's sketch. `row` is its row's extra weight, and `sign` is
// 1, -1 or 0.
WS_INLINE void ws_sketch_number(ws_field_weight weight, real least, float row, real sign,
                                real value, real stiffness, real *sum, double *size) {
  const float scale = weight.is_force ? weight.factor * (float)stiffness : weight.factor;
  // The choice is made by masks, since a compiler does not vectorise a conditional product.
  const uint32_t is_held = -(uint32_t)(stiffness == 0);
  const uint32_t scaled = ws_float_bits(scale * ws_inverse_fourth_root((float)stiffness));
  const real factor =
      row * ws_float_of_bits((scaled & ~is_held) | (ws_float_bits(weight.held) & is_held));
  const double magnitude = factor * (WS_REAL_ABS(value) + least);
  *sum += sign * factor * value;
  *size += magnitude * magnitude;
}

// [0, WS_BUCKETS * sketched receivers): adds the layout's traces to one bucket. A window's traces
// are subtracted, and those of its check added.
WS_INLINE void ws_sketch_bucket(const ws_layout *layout, const ws_sketches *sketches, int64_t i) {
  const int64_t receivers = layout->receiver_taps.rows, period = sketches->stretch_samples;
  const int64_t bucket = i / receivers, begin = layout->first_sample - sketches->first_sample;
  const real *trace = (const real *)layout->traces + i % receivers;
  double sum = 0, size = 0;
  for (int64_t j = begin / period; j * period < begin + layout->samples; j++) {
    const int64_t origin = j * period - begin;  // the table's row for the stretch's first sample
    const int64_t skipped = WS_MAX(-origin, 0), end = WS_MIN(period, layout->samples - origin);
    const int sign = layout->summed_stretches > 0 ? 1 : -ws_stretch_sign(j);
    for (int64_t n = skipped + ((bucket - skipped) & (WS_BUCKETS - 1)); n < end; n += WS_BUCKETS) {
      const double sample = trace[(origin + n) * receivers];
      sum += (ws_mix((uint64_t)n) & 1 ? -sign : sign) * sample;
      size += sample * sample;
    }
  }
  sketches->traces.sum[i] += sum;
  sketches->traces.size[i] += size;
}

WS_INLINE ws_residual ws_region_residual(const ws_layout *layout, const ws_sketches *sketches,
                                         int64_t region) {
  const int width = layout->axis[0].size, bands = sketches->side / WS_BAND_ROWS;
  const int64_t row = region / sketches->across, shot = row / sketches->down;
  const int left = (int)(region % sketches->across) * sketches->side;
  const int top = (int)(row % sketches->down) * bands;
  ws_residual total = {0, 0};
  for (int band = top; band < WS_MIN(top + bands, sketches->bands); band++) {
    const int64_t first = (shot * sketches->bands + band) * width;
    for (int x = left; x < WS_MIN(left + sketches->side, width); x++) {
      const double weight = ws_pml_weight(layout, sketches, (int)shot, 0, x),
                   sum = sketches->state.sum[first + x];
      total.residual += weight * weight * sum * sum;
      total.size += weight * weight * sketches->state.size[first + x];
    }
  }
  return total;
}

WS_INLINE ws_residual ws_receiver_residual(const ws_layout *layout, const ws_sketches *sketches,
                                           int64_t receiver) {
  const int64_t buckets = WS_MIN(sketches->stretch_samples, WS_BUCKETS);
  ws_residual worst = {0, 0};
  double mean = 0;
  for (int64_t bucket = 0; bucket < buckets; bucket++) {
    const int64_t i = bucket * layout->receiver_taps.rows + receiver;
    const double square = sketches->traces.sum[i] * sketches->traces.sum[i];
    mean += sketches->traces.size[i] / (double)buckets;
    if (square <= worst.residual || isnan(worst.residual)) continue;
    worst.residual = square;
    worst.size = sketches->traces.size[i];
  }
  worst.size = WS_MAX(worst.size, mean);
  return worst;
}

// [0, regions + sketched receivers)
WS_INLINE void ws_write_residual(const ws_layout *layout, const ws_sketches *sketches, int64_t i) {
  const int64_t regions = ws_region_count(layout, sketches);
  sketches->residuals[i] = i < regions ? ws_region_residual(layout, sketches, i)
                                       : ws_receiver_residual(layout, sketches, i - regions);
}
