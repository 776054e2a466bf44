#include "sim/model/vicinity_derivative.h"

#include "sim/model/choices.h"

enum { SIZE = 2, MEMBERS };  // of a distortion's variables

// The variable of the density that lies `steps` along an axis from a node of the vicinity.
static int variable_at(int node, int axis, int steps) {
  const int own = (WS_WINDOW_HALO + node / WS_SPAN) * WS_WINDOW + WS_WINDOW_HALO + node % WS_SPAN;
  return own + steps * (axis == 0 ? 1 : WS_WINDOW);
}

static double density_of(const ws_medium_patch *patch, int variable) {
  const int inset = WS_VICINITY_HALO - WS_WINDOW_HALO;
  const int x = inset + variable % WS_WINDOW, y = inset + variable / WS_WINDOW;
  return patch->property[WS_DENSITY][y * patch->line[0].count + x];
}

void ws_tape_divisor(const ws_vicinity *vicinity, const ws_medium_patch *patch, ws_tape *tape,
                     ws_vicinity_variables *variables) {
  tape->variables = WS_WINDOW * WS_WINDOW;
  tape->count = 0;
  const int divisor = variables->divisor = ws_tape_variables(tape, 1);
  const int node = vicinity->nearest, own = variable_at(node, 0, 0);
  const bool is_at_floor = vicinity->density == 0.5 * density_of(patch, own);
  ws_tape_add(tape, divisor, (is_at_floor ? 0.5 : 1.0) / vicinity->density, own);
  for (int axis = 0; axis < 2 && !is_at_floor; axis++) {
    double row[3];
    for (int n = 0; n < 3; n++) row[n] = density_of(patch, variable_at(node, axis, n - 1));
    const ws_limited_slope slope = ws_limit_slope(vicinity->is_smooth, row);
    const double factor = -ws_offset_of(vicinity, node, axis) / vicinity->density;
    for (int n = 0; n < 3; n++) {
      ws_tape_add(tape, divisor, factor * slope.by[n], variable_at(node, axis, n - 1));
    }
  }
}

// Returns the variable of the shift that a link adds, and sets `value` to that shift.
static int tape_shift(const ws_vicinity *vicinity, const ws_medium_patch *patch,
                      const ws_way_link *link, int divisor, ws_tape *tape, double *value) {
  const int near = variable_at(link->from, 0, 0), far = variable_at(link->to, 0, 0);
  const double step = far > near ? 1.0 : -1.0, half = 0.5 * step / vicinity->density;
  const double length = half * (density_of(patch, near) + density_of(patch, far));
  const int shift = ws_tape_variables(tape, 1);
  ws_tape_add(tape, shift, half, near);
  ws_tape_add(tape, shift, half, far);
  ws_tape_add(tape, shift, -length, divisor);
  *value = length - step;
  return shift;
}

// Returns the variables of the blend of the way that a node had with the one along a link.
static int tape_blend(const ws_way_link *link, int before, int further, ws_tape *tape) {
  const ws_distortion gain = link->gain;
  const double gains[MEMBERS] = {gain.shift[0], gain.shift[1], gain.size};
  const int blend = ws_tape_variables(tape, MEMBERS);
  for (int m = 0; m < MEMBERS; m++) {
    ws_tape_add(tape, blend + m, 1.0 - link->share.value, before + m);
    ws_tape_add(tape, blend + m, link->share.value, further + m);
    ws_tape_add(tape, blend + m, gains[m] * link->share.slope, before + SIZE);
    ws_tape_add(tape, blend + m, -gains[m] * link->share.slope, further + SIZE);
  }
  return blend;
}

void ws_tape_distortions(const ws_vicinity *vicinity, const ws_medium_patch *patch, ws_tape *tape,
                         ws_vicinity_variables *variables) {
  int *distortion = variables->distortion;
  distortion[vicinity->nearest] = ws_tape_variables(tape, MEMBERS);
  for (int l = 0; l < vicinity->link_count; l++) {
    const ws_way_link *link = &vicinity->link[l];
    double value;
    const int shift = tape_shift(vicinity, patch, link, variables->divisor, tape, &value);
    const int further = ws_tape_variables(tape, MEMBERS), axis = abs(link->to - link->from) != 1;
    for (int m = 0; m < MEMBERS; m++) {
      ws_tape_add(tape, further + m, 1.0, distortion[link->from] + m);
    }
    ws_tape_add(tape, further + axis, 1.0, shift);
    ws_tape_add(tape, further + SIZE, ws_magnitude(vicinity->is_smooth, value).slope, shift);
    distortion[link->to] =
        link->share.value == 1.0 ? further : tape_blend(link, distortion[link->to], further, tape);
  }
}

void ws_tape_jump(const ws_vicinity *vicinity, const ws_medium_patch *patch,
                  const ws_vicinity_variables *variables, int node, int axis, double factor,
                  int effect, ws_tape *tape) {
  static const double weight[] = {-0.5, 1.0, 0.0, -1.0, 0.5};  // the faces' third difference
  double third = 0.0;
  for (int n = 0; n < 5; n++) {
    third += weight[n] * density_of(patch, variable_at(node, axis, n - 2));
  }
  third /= vicinity->density;
  factor *= ws_magnitude(vicinity->is_smooth, third).slope;
  for (int n = 0; n < 5; n++) {
    ws_tape_add(tape, effect, factor * weight[n] / vicinity->density,
                variable_at(node, axis, n - 2));
  }
  ws_tape_add(tape, effect, -factor * third, variables->divisor);
}
