// Counts how often the outlines of shapes reflect a scene's waves. In a room or a soft layer, the
// error of each reflection adds to those before it.
//
// Rays leave each emitter, and at an outline between two media take the stronger branch. The
// first few weaker branches are followed too. Each stretch of a ray counts for a receiver by its
// energy, its nearness, and how much would pass on the straight line between them.
#pragma once

#include "sim/model/dispersion.h"

typedef enum {
  WS_AT_RIGID,
  WS_AT_FREE,
  WS_AT_LEVEL,   // outline between two media
  WS_AT_CURVED,  // or slanted; from here on the error is of first order in the spacing
  WS_AT_STAIRCASE,
  WS_AT_RIGID_MASK,
  WS_REFLECTORS
} ws_reflector;

// Waves are grouped by the power of two of their number of reflections. One counts in full only if
// it is total, square on, and in the slowest medium.
enum { WS_REFLECTION_GROUPS = 16 };
typedef struct {
  double energy[WS_REFLECTION_GROUPS];
  double count[WS_REFLECTION_GROUPS][WS_REFLECTORS];  // times the energy
} ws_reflection_tally;

typedef struct {
  ws_reflection_tally trace[WS_MAX_LISTENERS];
  ws_reflection_tally field;  // at the run's end, or when most of the waves have gone
} ws_reflections;

// `frequency` decides the loss. `found` must start as zeros.
void ws_count_reflections(const ws_builder *builder, const ws_scene *scene, double frequency,
                          ws_reflections *found);

// A receiver that no ray comes in sight of is taken to hear the field.
const ws_reflection_tally *ws_heard_by(const ws_reflections *found, int listener);

// The relative L2 error of the waves, from that which each kind of reflection causes.
double ws_accumulated_error(const ws_reflection_tally *tally, const double each[WS_REFLECTORS]);
