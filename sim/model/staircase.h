// The length of the smooth outline that a staircase of rigid nodes stands for.
//
// The staircase's faces form straight runs. A run of one face between turns to opposite sides is a
// step of a slanted outline, which is taken to pass through the middles of the runs. Other turns
// are real corners. A straight outline's length is then right to 2% at any slant.
#pragma once

#include "sim/model/patch.h"

enum { WS_STAIRCASE_REACH = 7 };  // the nodes around a cell that are read

// From 0 to 1: the share of its own length that a face of a cell counts for. It depends on the
// shapes at the nodes alone.
double ws_staircase_share(const ws_builder *builder, const ws_medium_patch *patch, int cell,
                          int axis, int end);
