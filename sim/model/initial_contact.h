// How the initial pressure meets obstacles and absorbing sides. Its spectrum misses the errors that
// arise there.
#pragma once

#include "sim/model/builder.h"

// Sums of squares along those outlines, over the sum of the squared pressure in the whole grid.
// Slopes are differences over one cell.
typedef struct {
  double at_sides, at_free;  // of the pressure on absorbing sides, and on free obstacles
  double slope;              // of its slope on any obstacle
  double normal_slope;       // of the part of that which points into a rigid one
  double slanted_slope;      // of the slope on a rigid one, times the sine of twice its slant
} ws_contact;

// Collective.
wavesim_status ws_measure_contact(ws_builder *builder, ws_contact *found, wavesim_error *error);
