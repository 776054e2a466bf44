// One pass over every node before anything is built, to check the values and find their ranges.
#pragma once

#include "sim/model/patch.h"

// Over the whole grid. The ranges leave out obstacles.
typedef struct {
  ws_interval property[WS_PROPERTIES];
  ws_interval derived;
  bool has_obstacle[WS_OBSTACLE_KINDS];
} ws_medium_ranges;

// Widens `range` by some quantity that is derived from the properties of a sampled patch.
typedef void ws_derived_range(const ws_builder *builder, const ws_medium_patch *patch,
                              ws_interval *range);

// Collective. Refuses invalid values, warns of shapes that have no effect, and sets
// builder->outlines and the flags that say which obstacles there are. `derive` may be NULL.
wavesim_status ws_scan_medium(ws_builder *builder, ws_derived_range *derive,
                              ws_medium_ranges *ranges, wavesim_error *error);

// Collective. Refuses an invalid initial field, and sets builder->initial_wavenumber.
ws_build_stage ws_scan_initial;
