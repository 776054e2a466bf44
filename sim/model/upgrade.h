// Carries a state of version 1 of the numerics over to this version.
#pragma once

#include "sim/model/model.h"

// `state` holds that version's fields, for a model with the same sizes and the same width of PML.
// Only nodes in the PMLs change. The waves there go on outward, and up to a tenth of them returns.
// The result does not depend on the slab or the batch, and no rank waits for another.
wavesim_status ws_model_upgrade_state(const ws_model *model, ws_state *state, wavesim_error *error);
