// Describes the result of a built model: its shapes, positions, wavelet and pictures.
#pragma once

#include "sim/setup/setup.h"

// Fills in `setup->description` and its hash, all but the region of snapshots and the config.
// Collective.
wavesim_status ws_describe_result(ws_setup *setup, bool with_pictures, ws_ranks *ranks,
                                  wavesim_error *error);
