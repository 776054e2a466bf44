// Fills in a layout from a problem, all but the tables that windows write.
#pragma once

#include "kernels/engine/constants.h"

// Places each field in one shot of a copy of the state, and returns the size of that shot.
size_t ws_lay_out_fields(const ws_problem *problem, ws_field_layout fields[WS_FIELDS]);

// Sets the fields, and every number that is independent of the constant tables.
void ws_lay_out_scalars(const ws_problem *problem, const ws_shape *shape, ws_layout *layout);

// Each builds one set of constants on the host and points the layout at it, ready for the upload.
// The medium's set also holds the spans and the index maps. False if memory runs out.
typedef bool ws_lay_out_constants(const ws_problem *problem, const ws_tiling *tiling,
                                  ws_layout *layout, ws_constants *constants);
ws_lay_out_constants ws_lay_out_medium, ws_lay_out_shots;
