// The field's slope from the stencil's own fluxes through the faces of a cell.
//
// Where the slope has a jump or a kink, as at an interface or an absorbing wall, the nearest nodes
// carry an error that is small in the pressure but large in its slope. The fluxes are free of it,
// since the scheme conserves them.
#pragma once

#include "sim/model/vicinity.h"

enum { WS_MOST_FACES = 4 };

// Weights for the change over a cell in the point's own medium, as a sum over some faces.
typedef struct {
  int count;
  struct {
    int shift;  // of its nodes against the vicinity's, along the axis
    double weight[WS_SPAN_NODES];
  } face[WS_MOST_FACES];
} ws_flux_weights;

// A slope along `axis`, at a point that is past node `before` of that axis of the whole grid.
typedef struct {
  const ws_medium_patch *patch;  // as ws_survey_vicinity has left it
  const ws_vicinity *vicinity;
  int axis, before;
  const double *across;  // [WS_SPAN]: the weights that interpolate along the other axis
} ws_slope_site;

// Returns the share, up to 1, by which these weights should replace others. They are set unless it
// is 0, which it is away from outlines and walls that cross the axis, and near obstacles.
double ws_weigh_fluxes(const ws_builder *builder, const ws_slope_site *site,
                       ws_flux_weights *fluxes);
