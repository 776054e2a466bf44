// With `max_speed`, a small change of the medium must leave the PML and the mechanisms of loss as
// they are. What they need to know of the medium is therefore rounded to a geometric series.
#pragma once

#include "sim/model/builder.h"

// A range of positive numbers: with `max_speed` widened by up to 9% at each end, otherwise as it
// is.
static inline ws_interval ws_coarse_range(const ws_builder *builder, ws_interval range) {
  if (builder->spec->medium.max_speed == 0.0) return range;
  const double step = WS_LN2 / 8.0, offset = 0.3719;  // which keeps round numbers out of the series
  return (ws_interval){ws_exp(step * (floor(ws_log(range.low) / step - offset) + offset)),
                       ws_exp(step * (ceil(ws_log(range.high) / step - offset) + offset))};
}
