// Sources: the force that each kind puts on the nodes.
#pragma once

#include "sim/model/placer.h"

// Adds the shot's wavelets to the problem, and links to the nodes of the slab that they act on.
wavesim_status ws_place_sources(ws_point_placer *placer, const ws_spec_shot *shot,
                                wavesim_error *error);
