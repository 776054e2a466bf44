// The delay and the weight of each element of a source.
#pragma once

#include "sim/model/patch.h"

typedef struct {
  const ws_spec_source *source;
  ws_points points;
  ws_shift shift;  // that the shot gives them
  bool diverges;   // from its focus
  double speed, longest_path;
  const double *delays, *weights;  // the given ones, or NULL
} ws_beam;

// Refuses lists that do not fit the points. `patch` is scratch space. Collective.
wavesim_status ws_form_beam(ws_builder *builder, const ws_spec_source *source, ws_shift shift,
                            ws_medium_patch *patch, ws_beam *beam, wavesim_error *error);

// Steering and the Hann window take the points in their order. If the beam has either, this is a
// point that shows that they are not listed from one end to the other. Otherwise it is -1.
int64_t ws_point_out_of_order(const ws_beam *beam);

// Whether it has the delay of the element before it.
bool ws_fires_with_previous(const ws_beam *beam, int64_t element);
double ws_element_delay(const ws_beam *beam, int64_t element);  // after the source's own
double ws_element_weight(const ws_beam *beam, int64_t element);
