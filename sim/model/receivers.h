// Receivers: the nodes that each one reads, and their weights.
#pragma once

#include "sim/model/placer.h"

// Sets model->components, once the receivers are counted.
ws_build_stage ws_choose_components;

// Adds links to the nodes that are read by those of the shot's receivers which the slab owns.
wavesim_status ws_place_receivers(ws_point_placer *placer, const ws_spec_shot *shot,
                                  wavesim_error *error);
