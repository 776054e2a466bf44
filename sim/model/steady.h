// When the waves of sources that last, such as sines and noise, have settled all over the grid.
#pragma once

#include "sim/model/builder.h"

// Times are in seconds, and hold for all shots.
typedef struct {
  bool lasts;      // some source sounds for longer than its waves take to settle
  bool settles;    // otherwise nothing absorbs the waves, and `start` is when they have arrived
  bool lingers;    // in a duct, waves near a mode's cut-off hardly move toward its ends
  bool is_tone;    // every shot has one, as below
  double start;    // 0 if no source lasts
  double window;   // the least time after that over which a map is steady
  double end;      // of the first such source to stop; INFINITY if none does
  double cut_off;  // the last end of a source that is steady, but stops too soon; or 0
} ws_steady_state;

// The frequency of a shot whose only sources, pulses apart, are sines of that one; otherwise 0.
double ws_steady_tone(const ws_builder *builder, int shot);

// It needs the stage ws_sketch_medium, and does not depend on the run's length.
ws_steady_state ws_find_steady_state(const ws_builder *builder);
bool ws_shot_lasts(const ws_builder *builder, int shot);  // the same for one shot
