// The error that dispersion causes in one shot. Every component of every source goes along straight
// rays, on which the stencil and the time steps each shift its phase. The rays add up in energy.
#pragma once

#include "sim/model/paths.h"
#include "sim/model/sketch.h"
#include "sim/model/spectrum.h"

// A source, or the initial field.
typedef struct {
  const ws_spec_source *source;  // NULL for the initial field
  ws_spectrum spectrum;
  double strength;  // a factor on its power
  ws_point center;
  double aperture;  // the length of a line whose points fire together; otherwise 0
  bool spans[2];    // its waves are the same all along this axis
} ws_emitter;

enum { WS_MAX_EMITTERS = 4, WS_MAX_LISTENERS = 17 };

// The few sources and receivers that stand for a shot.
typedef struct {
  int emitter_count, listener_count;
  ws_emitter emitter[WS_MAX_EMITTERS];
  ws_point listener[WS_MAX_LISTENERS];
  double nearest;  // receiver to a first emitter that is one point, but not on it; or INFINITY
  ws_mean_medium whole, direct;  // the second is on the way to the farthest receiver
} ws_scene;

// The time over which the error of the steps builds up in a wave.
typedef enum {
  WS_CLOCK_NONE,      // it has been corrected
  WS_CLOCK_TRAVEL,    // since the wave was emitted
  WS_CLOCK_ABSOLUTE,  // since step 0, because a corrected wavelet is emitted early
  WS_CLOCK_SPREAD,    // since the wave was emitted, but only as far as it changes the envelope
} ws_clock;

// Relative L2 errors of the builder's model, if it had this resolution. The first is that of the
// worst trace. The second is that of the field, at the run's end or when most waves have left.
double ws_trace_dispersion(const ws_builder *builder, const ws_scene *scene,
                           ws_resolution resolution, ws_clock clock);
double ws_field_dispersion(const ws_builder *builder, const ws_scene *scene,
                           ws_resolution resolution, ws_clock clock);
