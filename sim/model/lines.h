// Applies the derivative of a problem's planes, or its transpose, a row or a column at a time. The
// physics sees only a line of the medium as it is continued through the layers and margins.
#pragma once

#include "sim/model/derivatives.h"
#include "sim/model/patch.h"

// Adds what `maps` makes of `medium` to that; or if `transposed`, the other way round.
struct ws_medium_chain {
  const ws_property_values *maps;
  const ws_medium_values *medium;
  bool transposed;
};

// One term of a linear map, `effect += factor * cause`, or of its transpose.
static inline void ws_chain(bool transposed, double *effect, double factor, double *cause) {
  if (transposed) {
    *cause += factor * *effect;
  } else {
    *effect += factor * *cause;
  }
}

enum {
  WS_LINE_MARGIN = WS_MARGIN + WS_MAX_RADIUS,  // the entries of a line past each end of the grid
  WS_LINE_WORK = 2 * WS_MAX_RADIUS,
};

// Changes are relative: a small change over the value that it changes. Those of the planes count
// only from WS_MAX_RADIUS inside the line's ends. The ones to be found start at zero.
typedef struct {
  bool transposed;
  int axis, count;
  int across;       // the line's position on the other axis of the grid with its PML
  const int *node;  // of the user's grid along the axis, whose medium each entry has
  double *property[WS_PROPERTIES], *property_change[WS_PROPERTIES];  // NULL if the model lacks it
  double *plane_change[WS_MAX_PLANES];                               // of the planes in question
  double *work[WS_LINE_WORK];                                        // scratch space
} ws_line_chain;

typedef void ws_line_visitor(const ws_builder *builder, const ws_line_chain *line);

// Chains `count` planes, from `first` on, whose entries depend only on the medium on their own line
// along `axis`. A plane that the problem lacks counts as ones.
wavesim_status ws_chain_lines(const ws_builder *builder, const ws_medium_chain *chain, int axis,
                              int first, int count, ws_line_visitor *visit, wavesim_error *error);

// The value of a map that is an array, at `index` = y * nx + x.
double ws_property_at(const ws_builder *builder, ws_property property, int64_t index);
