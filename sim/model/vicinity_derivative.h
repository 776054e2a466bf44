// How a vicinity without shapes depends on the densities around it.
#pragma once

#include "sim/model/tape.h"
#include "sim/model/vicinity.h"

// Those densities lie on a square that is this much wider than the vicinity on every side.
enum { WS_WINDOW_HALO = 2, WS_WINDOW = WS_SPAN + 2 * WS_WINDOW_HALO };

// Variables of a tape whose first ones are the changes of the window's densities, with x fastest.
typedef struct {
  int divisor;  // its relative change, which is that of the point's density
  // The first of three: the shifts along x and y, and the size.
  int distortion[WS_SPAN_NODES];
} ws_vicinity_variables;

// These follow ws_survey_vicinity, and read its patch. The first begins the tape and sets the
// divisor, and the second sets the distortions.
void ws_tape_divisor(const ws_vicinity *vicinity, const ws_medium_patch *patch, ws_tape *tape,
                     ws_vicinity_variables *variables);
void ws_tape_distortions(const ws_vicinity *vicinity, const ws_medium_patch *patch, ws_tape *tape,
                         ws_vicinity_variables *variables);

// Adds to `effect` the change of the jump at a node along an axis, times `factor`.
void ws_tape_jump(const ws_vicinity *vicinity, const ws_medium_patch *patch,
                  const ws_vicinity_variables *variables, int node, int axis, double factor,
                  int effect, ws_tape *tape);
